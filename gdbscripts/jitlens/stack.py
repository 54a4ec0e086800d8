"""Logical stacks from GDB's frames."""

import itertools
import os
from collections.abc import Iterator
from typing import NamedTuple, cast

import _jitlens
import gdb
from jitlens import exceptions, objects, session
from jitlens.errors import Error
from jitlens.hooks import failed_checks, last_stop, stubs, symbols
from jitlens.model import Frame, ManagedException, Thread

_UNWINDS_CLEANLY = (gdb.FRAME_UNWIND_NO_REASON, gdb.FRAME_UNWIND_OUTERMOST)
_INTERRUPTS = (gdb.SIGTRAMP_FRAME, gdb.DUMMY_FRAME)
_MARKERS = {
    gdb.SIGTRAMP_FRAME: "<signal handler called>",
    gdb.DUMMY_FRAME: "<function called from gdb>",
}
_VIRTUAL = (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME)

_SIGNAL_CONTEXT_SIZE = 304  # of the kernel's ucontext, which its siginfo follows

# Frames past a limit in which to find the method that a catch block belongs to.
_LOOK_AHEAD = 200
_LOWEST_MAPPING = 0x10000

_NATIVE = cast(
    Frame,
    dict.fromkeys(Frame.__required_keys__)
    | {"framework": False, "code": "native", "kind": "physical", "certainty": "exact"},
)


class PhysicalFrame(NamedTuple):
    levels: list[gdb.Frame]  # GDB's frames for it, innermost first
    is_interrupted: bool


def physical_frames() -> Iterator[PhysicalFrame]:
    """Those of the selected thread, innermost first; at a throw, from the method that threw."""
    if exceptions.is_at_throw():
        return itertools.dropwhile(
            lambda frame: not exceptions.is_method(frame.levels[0]), _unwind()
        )
    return _unwind()


def innermost_frames(limit: int) -> Iterator[PhysicalFrame]:
    """Enough for `limit` logical frames. Inlined recursion puts dozens in one physical frame."""
    count = 0
    for frame in physical_frames():
        yield frame
        count += len(frame.levels)
        if count >= limit + _LOOK_AHEAD:
            return


def _is_lost(frame: gdb.Frame) -> bool:
    if frame.type() != gdb.NORMAL_FRAME or frame.name() or not stubs.is_unknown_code(frame.pc()):
        return False
    # A call through a bad pointer has pushed its return address and nothing else, which GDB sees.
    newer = frame.newer()
    has_faulted = newer is None or newer.type() == gdb.SIGTRAMP_FRAME
    return not (has_faulted and frame.pc() < _LOWEST_MAPPING)


def _unwind() -> Iterator[PhysicalFrame]:
    frame = gdb.newest_frame()
    levels = []
    is_interrupted = True
    while frame is not None:
        levels.append(frame)
        kind = frame.type()
        try:
            frame = None if _is_lost(frame) else frame.older()
        except gdb.error:
            frame = None
        if kind not in _VIRTUAL or frame is None:
            yield PhysicalFrame(levels, is_interrupted)
            levels = []
            is_interrupted = kind in _INTERRUPTS


def _frame_pointer(frame: gdb.Frame) -> int:
    try:
        return int(frame.read_register("rbp"))
    except gdb.error:
        return 0


def current_exception() -> tuple[ManagedException | None, bool]:
    """That of the selected thread, also if only a handler's frame has it; and if that is known."""
    if exception := exceptions.current():
        return exception, True
    for physical in physical_frames():
        frame = physical.levels[0]
        address = frame.pc() - (not physical.is_interrupted)
        rax = int(frame.read_register("rax")) if physical.is_interrupted else 0
        found = _jitlens.handled_exception(session.target(), address, _frame_pointer(frame), rax)
        if found is not None:
            exception = objects.exception_at(found) if found else None
            return exception, exception is not None
    return None, True


def _native_frame(level: gdb.Frame, template: Frame) -> Frame:
    place = level.find_sal()
    name = _MARKERS.get(level.type()) or level.name()
    library = gdb.solib_name(level.pc())
    frame = template.copy()
    if name is None and (name := stubs.stub_name(level.pc())):
        frame["code"] = "stub"
    frame["name"] = frame["display"] = name
    frame["module"] = os.path.basename(library) if library else None
    frame["file"] = place.symtab.filename if place.symtab else None
    frame["line"] = place.line or None
    if level.type() in _VIRTUAL:
        frame["kind"] = "inlined" if level.type() == gdb.INLINE_FRAME else "tail"
    frame["level"] = level.level()
    frame["pc"] = level.pc()
    return frame


def _signal_at(physical: list[PhysicalFrame], index: int) -> int:
    """The signal that interrupted a frame, or zero."""
    try:
        if index == 0:
            return int(gdb.convenience_variable("_siginfo")["si_signo"])
        handler_return = physical[index - 1].levels[-1]
        if handler_return.type() != gdb.SIGTRAMP_FRAME:
            return 0
        information = int(handler_return.read_register("rsp")) + _SIGNAL_CONTEXT_SIZE
        return int.from_bytes(session.memory().read(information, 4) or b"", "little")
    except gdb.error:
        return 0


def describe(physical: list[PhysicalFrame]) -> "list[_jitlens.DescribedFrame]":
    """The frames as C takes them."""
    return [
        (
            levels[-1].pc(),
            is_interrupted,
            _frame_pointer(levels[-1]),
            last_stop.entered(len(levels)) if is_interrupted and index == 0 else (0, 0, 0),
            _signal_at(physical, index) if is_interrupted else 0,
            levels[-1],
            failed_checks.suspects_for(levels[-1]),
        )
        for index, (levels, is_interrupted) in enumerate(physical)
    ]


def _can_read_store() -> bool:
    try:
        return session.has_store()
    except Error:
        return False


def resolve(physical: list[PhysicalFrame]) -> Iterator[tuple[PhysicalFrame, list[Frame]]]:
    """Each physical frame that is logically on the stack, with its logical frames."""
    if not _can_read_store():
        yield from ((each, _native_frames(each.levels, _NATIVE)) for each in physical)
        return
    described = describe(physical)
    logical = _jitlens.logical_stack(session.target(), described)
    for index, group in itertools.groupby(logical, key=lambda item: item[0]):
        levels = physical[index].levels
        found = list(group)
        frames = [frame for _, _, frame in found]
        if frames[0]["code"] == "native":
            yield physical[index], _native_frames(levels, frames[0])
            continue
        outward = reversed(levels)
        for _, is_inferred, frame in reversed(found):
            level = None if is_inferred else next(outward, None)
            frame["level"] = None if level is None else level.level()
            frame["pc"] = None if level is None else described[index][0]
        yield physical[index], frames


def _native_frames(levels: list[gdb.Frame], verdict: Frame) -> list[Frame]:
    """Only the innermost has a callee to be in doubt about."""
    certain = verdict.copy()
    certain["certainty"] = "exact"
    certain.pop("candidates", None)
    certain.pop("more_candidates", None)
    certain.pop("lines", None)
    return [_native_frame(level, verdict if level is levels[0] else certain) for level in levels]


def of_selected_thread(limit: int | None = None) -> Thread:
    """With a limit, only that many of the innermost frames, at no cost for the others."""
    thread = gdb.selected_thread()
    result = Thread(id=thread.num, lwp=thread.ptid[1], name=thread.name, frames=[], cut_short=None)
    if thread.is_running():
        result["cut_short"] = "the thread is running"
        return result
    symbols.synchronize()
    physical = list(innermost_frames(limit) if limit else physical_frames())
    result["frames"] = [frame for _, frames in resolve(physical) for frame in frames][:limit]
    reason = physical[-1].levels[-1].unwind_stop_reason() if physical else None
    if physical and _is_lost(physical[-1].levels[-1]):
        result["cut_short"] = "nothing describes the code of its last frame"
    elif physical and reason not in _UNWINDS_CLEANLY:
        result["cut_short"] = gdb.frame_stop_reason_string(reason)
    return result


def of_all_threads(limit: int | None = None) -> list[Thread]:
    symbols.synchronize()
    stacks = []
    threads = sorted(gdb.selected_inferior().threads(), key=lambda thread: int(thread.num))
    for thread in threads:
        with session.selecting(thread):
            stacks.append(of_selected_thread(limit))
    return stacks
