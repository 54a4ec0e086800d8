"""Gives GDB, whenever the program stops, the methods that the library has not announced yet."""

import array
import atexit
import functools
import os
import re
import shutil
import tempfile

import _jitlens
import gdb
from jitlens import cache, session, stop_hook
from jitlens.errors import as_warning

_IN_MEMORY = re.compile(r"<in-memory@(0x[0-9a-f]+)")

# The files that each inferior has loaded, by the object's id. GDB reads them lazily, so they stay.
_files: dict[int, dict[int, str]] = {}


@functools.cache
def _private_folder() -> str:
    folder = os.path.realpath(tempfile.mkdtemp(prefix="jitlens-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _run_on_file(command: str, path: str) -> None:
    quoted = re.sub(r"[^\w/.-]", r"\\\g<0>", path)
    with cache.kept():
        gdb.execute(f"{command} {quoted}", to_string=True)


def _unload(path: str) -> None:
    if any(objfile.filename == path for objfile in gdb.objfiles()):
        _run_on_file("remove-symbol-file", path)
    os.unlink(path)


def _loaded_files() -> dict[int, str]:
    return _files.setdefault(gdb.selected_inferior().num, {})


def _drop_stale_objects() -> None:
    names = (_IN_MEMORY.match(objfile.filename or "") for objfile in gdb.objfiles())
    held = array.array("Q", (int(name[1], 16) for name in names if name)).tobytes()
    while stale := _jitlens.next_stale_object(session.target(), held):
        if path := _loaded_files().pop(stale, None):
            _unload(path)


@as_warning()
@cache.until_resume
def synchronize() -> None:
    if not session.has_store():
        return
    _drop_stale_objects()
    while missing := _jitlens.next_missing_object(session.target()):
        identity, contents = missing
        handle, path = tempfile.mkstemp(".o", "methods-", _private_folder())
        with open(handle, "wb") as file:
            file.write(contents)
        _loaded_files()[identity] = path
        _run_on_file("add-symbol-file", path)


@as_warning()
def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if _IN_MEMORY.match(event.new_objfile.filename or "") and session.has_store():
        _drop_stale_objects()
    elif session.is_library(event.new_objfile) and not session.is_live():
        synchronize()


@as_warning()
def _forget(inferior: gdb.Inferior) -> None:
    session.forget(inferior)
    for path in _files.pop(inferior.num, {}).values():
        _unload(path)


def install() -> None:
    stop_hook.connect(synchronize)
    gdb.events.new_objfile.connect(_on_new_objfile)
    session.when_process_ends(_forget)
