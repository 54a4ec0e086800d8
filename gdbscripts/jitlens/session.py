"""The store of the selected inferior, be that a process or a core."""

import array
import contextlib
import re
import struct
from collections.abc import Callable, Iterable, Iterator

import _jitlens
import gdb
from jitlens import cache
from jitlens.capture import output_of
from jitlens.errors import Error

_STORE_SYMBOL = "jitlens_store"
_ANY_FUNCTION = "jitlens_on_match"
_LIBRARY_NAMES = ("libjitlens.so", "libmono-profiler-jitlens.so")
_CORE_SEGMENT = re.compile(r"(0x[0-9a-f]+)->0x[0-9a-f]+ at 0x[0-9a-f]+: load\d+a? .*HAS_CONTENTS")
_ADDRESS = re.compile(r"0x[0-9a-f]+")
_POINTER = struct.Struct("<Q")

_targets: dict[int, _jitlens.Target] = {}
_is_unloading = False


class Memory:
    def __init__(self, inferior: gdb.Inferior) -> None:
        self._inferior = inferior

    def read(self, address: int, size: int) -> memoryview | None:
        try:
            return memoryview(self._inferior.read_memory(address, size))
        except (gdb.error, ValueError, OverflowError, MemoryError):
            return None

    def write(self, address: int, data: bytes) -> bool:
        try:
            with cache.kept():
                self._inferior.write_memory(address, data)
        except gdb.error:
            return False
        return True

    def pointer(self, address: int) -> int | None:
        data = self.read(address, _POINTER.size)
        return None if data is None else int(_POINTER.unpack(data)[0])


def memory() -> Memory:
    return Memory(gdb.selected_inferior())


def string_at(address: int) -> str:
    value = gdb.Value(address).cast(gdb.lookup_type("char").pointer())
    return str(value.string("utf-8", "replace"))


def pack_addresses(addresses: Iterable[int]) -> bytes:
    """As the extension takes them."""
    return array.array("Q", addresses).tobytes()


def is_live() -> bool:
    inferior = gdb.selected_inferior()
    return bool(inferior.pid) and inferior.connection.type != "core"


def is_library(objfile: gdb.Objfile) -> bool:
    return (objfile.filename or "").endswith(_LIBRARY_NAMES)


def library_function(name: str) -> int | None:
    """Its address. In an expression, GDB would first compare the name with every source file's."""
    if not any(map(is_library, gdb.objfiles())):
        return None
    try:
        with gdb.with_parameter("language", "c"):
            return int(gdb.decode_line(name)[1][0].pc)
    except gdb.error:
        return None


def _store_symbol() -> int | None:
    # A command that fails makes GDB stop waiting for `run`, so first see that there are symbols.
    if not library_function(_ANY_FUNCTION):
        return None
    with gdb.with_parameter("language", "c"):
        address = _ADDRESS.search(output_of(f"info address {_STORE_SYMBOL}"))
    return int(address[0], 16) if address else None


def _find_store() -> int | None:
    symbol = _store_symbol()
    address = symbol and memory().pointer(symbol)
    if address and _jitlens.is_store(memory(), address):
        return address
    if is_live():
        return None
    # A core may lack the library's globals, or the library's file may be gone.
    with gdb.with_parameter("width", 0):
        segments = _CORE_SEGMENT.findall(output_of("maint info sections"))
    starts = (int(start, 16) for start in segments)
    return next((start for start in starts if _jitlens.is_store(memory(), start)), None)


@cache.until_resume
def _current_target() -> _jitlens.Target | None:
    inferior = gdb.selected_inferior()
    if not inferior.pid:
        return None
    if inferior.num not in _targets:
        address = _find_store()
        if address is None:
            return None
        _targets[inferior.num] = _jitlens.open_target(memory(), address, is_live())
    _jitlens.refresh_target(_targets[inferior.num])
    return _targets[inferior.num]


def last_seen_target() -> _jitlens.Target | None:
    """Perhaps out of date, for an unwinder."""
    return _targets.get(gdb.selected_inferior().num)


def has_store() -> bool:
    return _current_target() is not None


def target() -> _jitlens.Target:
    """Up to date with the last stop. Raises `Error`, with the cause, when there is none."""
    current = _current_target()
    if current is not None:
        return current
    if not gdb.selected_inferior().pid:
        raise Error("The program is not running.")
    raise Error(
        "This program has not loaded the jitlens library: either no .NET runtime has started "
        "in it, or it was not started with `jitlens run` or `jitlens exec`."
    )


def when_process_ends(handler: Callable[[gdb.Inferior], None]) -> None:
    """It exited, was killed or detached from, called exec, or gave way to a core. May repeat."""
    gdb.events.exited.connect(lambda event: handler(event.inferior))

    def on_clear(_event: object) -> None:
        if not _is_unloading and not any(map(is_library, gdb.objfiles())):
            handler(gdb.selected_inferior())

    gdb.events.clear_objfiles.connect(on_clear)


@contextlib.contextmanager
def unloading() -> Iterator[None]:
    """GDB reports the removal of one object as if all were gone."""
    global _is_unloading
    _is_unloading = True
    try:
        yield
    finally:
        _is_unloading = False


def forget(inferior: gdb.Inferior) -> None:
    _targets.pop(inferior.num, None)
    cache.clear()


@contextlib.contextmanager
def selecting(thread: gdb.InferiorThread) -> Iterator[None]:
    """Selects a thread, and then the user's thread and frame again."""
    before = gdb.selected_thread()
    if thread == before:
        yield
        return
    frame = gdb.selected_frame() if before is not None and before.is_stopped() else None
    thread.switch()
    try:
        yield
    finally:
        if before is not None:
            before.switch()
        if frame is not None and frame.is_valid():
            frame.select()
