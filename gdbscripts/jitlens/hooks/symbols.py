"""Gives GDB, whenever the program stops, the methods and the types that it has not heard of."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator

import _jitlens
import gdb
from jitlens import cache, command_hooks, object_files, session
from jitlens.errors import as_warning

_IN_MEMORY = re.compile(r"<in-memory@(0x[0-9a-f]+)")

# The files that each inferior has loaded: those of methods by the object's id, and those of types.
_files: dict[int, dict[int, str]] = {}
_type_files: dict[int, list[str]] = {}
_handlers: list[Callable[[], None]] = []
_is_suspended = False
_shows_values = True


def _loaded_files() -> dict[int, str]:
    return _files.setdefault(gdb.selected_inferior().num, {})


def address_in_memory(objfile: gdb.Objfile) -> int | None:
    """That of an object which GDB has read through its JIT interface."""
    name = _IN_MEMORY.match(objfile.filename or "")
    return int(name[1], 16) if name else None


def when_loaded(handler: Callable[[], None]) -> None:
    """Calls `handler` at each stop, once GDB has all methods."""
    _handlers.append(handler)


def _drop_stale_objects() -> None:
    held = session.pack_addresses(filter(None, map(address_in_memory, gdb.objfiles())))
    while stale := _jitlens.next_stale_object(session.target(), held):
        if path := _loaded_files().pop(stale, None):
            object_files.unload(path)


def load(identity: int, contents: bytes) -> None:
    """Gives GDB an object until its process ends."""
    _loaded_files()[identity] = object_files.load_code(contents)


def leave_out_types() -> None:
    """For a GDB in which nobody will look at a value. Conditions still get their types."""
    global _shows_values
    _shows_values = False


def shows_values() -> bool:
    return _shows_values


@functools.cache
def _serves_an_editor() -> bool:
    with open("/proc/self/cmdline", "rb") as file:
        options = file.read().partition(b"\0--args\0")[0]
    return bool(re.search(rb"\0--?i(nterpreter)?[=\0]mi", options))


def load_new_types() -> None:
    # GDB/MI fails to list any field of an object if one is a null reference to an array type.
    replaces_others, contents = _jitlens.next_type_object(session.target(), _serves_an_editor())
    paths = _type_files.setdefault(gdb.selected_inferior().num, [])
    while replaces_others and paths:
        object_files.unload(paths.pop())
    if contents:
        paths.append(object_files.load(contents))


@contextlib.contextmanager
def suspended() -> Iterator[None]:
    """Meanwhile, symbols come only through `load`."""
    global _is_suspended
    _is_suspended = True
    try:
        yield
    finally:
        _is_suspended = False
        cache.clear()


@as_warning()
@cache.until_resume
def synchronize() -> None:
    if _is_suspended or not session.has_store():
        return
    with command_hooks.outside_breakpoint_commands():
        _drop_stale_objects()
        if _shows_values:
            load_new_types()
        while missing := _jitlens.next_missing_object(session.target()):
            load(*missing)
        for handler in _handlers:
            handler()


@as_warning()
def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if address_in_memory(event.new_objfile) and session.has_store():
        _drop_stale_objects()
    elif session.is_library(event.new_objfile) and not session.is_live():
        synchronize()


@as_warning()
def _forget(inferior: gdb.Inferior) -> None:
    session.forget(inferior)
    for path in (*_files.pop(inferior.num, {}).values(), *_type_files.pop(inferior.num, [])):
        object_files.unload(path)


def _on_stop(_event: object) -> None:
    synchronize()


def install() -> None:
    # `last_stop` does so before the banner, but `attach` stops before there is a hook.
    gdb.events.stop.connect(_on_stop)
    gdb.events.new_objfile.connect(_on_new_objfile)
    session.when_process_ends(_forget)
