"""Unwinds and names the runtime's stubs, which have no record and so no symbols.

GDB calls an unwinder at stops that it never shows, so the unwinder may not refresh the store, load
symbols or run a command.
"""

import contextlib
import functools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gdb.unwinder import Unwinder, register_unwinder

import _jitlens
import gdb
from jitlens import session
from jitlens.capture import output_of

_RUNTIME_LIBRARY = "libcoreclr.so"
_KERNEL_LIBRARY = "system-supplied DSO"
REGISTERS = ("rip", "rsp", "rbp", "rbx", "r12", "r13", "r14", "r15")
_WORD_MASK = (1 << 64) - 1
_SECTION = re.compile(rf"(0x\w+) - (0x\w+) is \.\S+(?: in {_KERNEL_LIBRARY}.*)?$", re.MULTILINE)

# Native code that is in no shared library, for each process that has loaded ours.
_program_sections: dict[int, list[range]] = {}


class _FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


@functools.cache
def _runtime_routine(_process: int, pc: int) -> str | None:
    return _jitlens.stub_name(session.memory(), pc, True)


def _is_in_function(pc: int) -> bool:
    block = gdb.current_progspace().block_for_pc(pc)
    return block is not None and not block.is_static and not block.is_global


def _is_described(process: int, pc: int) -> bool:
    return _is_in_function(pc) or any(pc in section for section in _program_sections[process])


def stub_name(pc: int) -> str | None:
    """Such as "[precode]"; None for methods and for ordinary native code."""
    process = gdb.selected_inferior().pid
    if process not in _program_sections:
        return None
    if library := gdb.solib_name(pc):
        return _runtime_routine(process, pc) if library.endswith(_RUNTIME_LIBRARY) else None
    return None if _is_described(process, pc) else _jitlens.stub_name(session.memory(), pc, False)


def is_unknown_code(pc: int) -> bool:
    """Nothing tells how to unwind it, so GDB can only guess at its callers."""
    process = gdb.selected_inferior().pid
    if process not in _program_sections or gdb.solib_name(pc):
        return False
    return not _is_described(process, pc) and stub_name(pc) is None


def read_register(frame: Any, name: str) -> int | None:
    try:
        return int(frame.read_register(name)) & _WORD_MASK
    except (gdb.error, ValueError):
        return None


def unwind_info(frame: Any, address: int, code: int, caller: Mapping[str, int | None]) -> Any:
    word = frame.architecture().integer_type(64, False)
    info = frame.create_unwind_info(
        _FrameId(gdb.Value(address).cast(word), gdb.Value(code).cast(word))
    )
    for name, value in caller.items():
        if value is not None:
            info.add_saved_register(name, gdb.Value(value).cast(word))
    return info


class _StubUnwinder(Unwinder):  # type: ignore[misc]
    def __call__(self, frame: Any) -> Any:
        pc = read_register(frame, "rip")
        if pc is None or stub_name(pc) is None:
            return None
        before = [read_register(frame, name) for name in REGISTERS]
        unwound = _jitlens.unwind_stub(
            session.memory(),
            gdb.solib_name(pc) is not None,
            read_register(frame, "fs_base") or 0,
            [value or 0 for value in before],
        )
        if unwound is None:
            return None
        frame_address, after = unwound
        known = zip(REGISTERS, before, after, strict=False)
        caller = {name: None if old is None else new for name, old, new in known}
        return unwind_info(frame, frame_address, pc, caller)


def note_program() -> None:
    """For a core too, where the library's file may be gone."""
    sections = _SECTION.findall(output_of("info files"))
    _program_sections[gdb.selected_inferior().pid] = [
        range(int(start, 16), int(end, 16)) for start, end in sections
    ]
    _runtime_routine.cache_clear()


def _note_if_ours() -> None:
    if any(map(session.is_library, gdb.objfiles())):
        note_program()


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    objfile = event.new_objfile
    if session.is_library(objfile) or (objfile.filename or "").startswith(_KERNEL_LIBRARY):
        _note_if_ours()


def _explain_stop(event: gdb.StopEvent) -> None:
    """GDB has just said `?? ()`."""
    with contextlib.suppress(gdb.error):
        if isinstance(event, gdb.SignalEvent) and (name := stub_name(gdb.newest_frame().pc())):
            gdb.write(f"This is the runtime's {name}; `up` leads to its caller.\n")


def install() -> None:
    gdb.events.stop.connect(_explain_stop)
    register_unwinder(None, _StubUnwinder("jitlens-stubs"), replace=True)
    gdb.events.new_objfile.connect(_on_new_objfile)
    _note_if_ours()
