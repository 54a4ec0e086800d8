"""Unwinds and names the runtime's stubs, which have no record and so no symbols.

GDB calls an unwinder at stops that it never shows, so nothing here may refresh the store, and
nothing may load symbols.
"""

import functools
import re
from typing import Any, NamedTuple

from gdb.unwinder import Unwinder, register_unwinder

import _jitlens
import gdb
from jitlens import session

_RUNTIME_LIBRARY = "libcoreclr.so"
_REGISTERS = ("rip", "rsp", "rbp", "rbx", "r12", "r13", "r14", "r15")
_WORD_MASK = (1 << 64) - 1
_SECTION = re.compile(r"(0x\w+) - (0x\w+) is \.\S+(?: in system-supplied DSO.*)?$", re.MULTILINE)


class _FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


@functools.cache
def _has_library(_process: int) -> bool:
    return any(map(session.is_library, gdb.objfiles()))


@functools.cache
def _program_sections(_process: int) -> list[range]:
    """Native code that is in no shared library."""
    listing = gdb.execute("info files", to_string=True)
    return [range(int(start, 16), int(end, 16)) for start, end in _SECTION.findall(listing)]


@functools.cache
def _runtime_routine(_process: int, pc: int) -> str | None:
    return _jitlens.stub_name(session.memory(), pc, True)


def _is_in_function(pc: int) -> bool:
    block = gdb.current_progspace().block_for_pc(pc)
    return block is not None and not block.is_static and not block.is_global


def stub_name(pc: int) -> str | None:
    """Such as "[precode]"; None for methods and for ordinary native code."""
    process = gdb.selected_inferior().pid
    if not (session.has_opened_store() or _has_library(process)):
        return None
    if library := gdb.solib_name(pc):
        return _runtime_routine(process, pc) if library.endswith(_RUNTIME_LIBRARY) else None
    if _is_in_function(pc) or any(pc in section for section in _program_sections(process)):
        return None
    return _jitlens.stub_name(session.memory(), pc, False)


def _read_register(frame: Any, name: str) -> int | None:
    try:
        return int(frame.read_register(name)) & _WORD_MASK
    except (gdb.error, ValueError):
        return None


class _StubUnwinder(Unwinder):  # type: ignore[misc]
    def __call__(self, frame: Any) -> Any:
        pc = _read_register(frame, "rip")
        if pc is None or stub_name(pc) is None:
            return None
        before = [_read_register(frame, name) for name in _REGISTERS]
        unwound = _jitlens.unwind_stub(
            session.memory(),
            gdb.solib_name(pc) is not None,
            _read_register(frame, "fs_base") or 0,
            [value or 0 for value in before],
        )
        if unwound is None:
            return None
        frame_address, after = unwound
        word = frame.architecture().integer_type(64, False)
        info = frame.create_unwind_info(
            _FrameId(gdb.Value(frame_address).cast(word), gdb.Value(pc).cast(word))
        )
        for name, old, new in zip(_REGISTERS, before, after, strict=False):
            if old is not None:
                info.add_saved_register(name, gdb.Value(new).cast(word))
        return info


def _forget(_event: object) -> None:
    _has_library.cache_clear()
    _program_sections.cache_clear()
    _runtime_routine.cache_clear()


def install() -> None:
    register_unwinder(None, _StubUnwinder("jitlens-stubs"), replace=True)
    gdb.events.new_objfile.connect(lambda e: session.is_library(e.new_objfile) and _forget(e))
    gdb.events.clear_objfiles.connect(_forget)
