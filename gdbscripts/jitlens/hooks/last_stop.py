"""Why the program stopped, and so which frame GDB should show."""

import itertools
import signal
from collections.abc import Iterator

import _jitlens
import gdb
from jitlens import command_hooks, displays, exceptions, probe, session, text
from jitlens.errors import as_warning
from jitlens.hooks import breakpoints, symbols

_SEARCH_LIMIT = 200  # frames

_hit_counts: dict[gdb.Breakpoint, int] = {}
_just_hit: list[gdb.Breakpoint] = []

# The thread that stopped before an instruction, not in it; the inline depth that it entered; and
# the inlined copy whose call it stopped for, if the instruction is not that copy's.
_thread_before_instruction: gdb.InferiorThread | None = None
_depth: int | None = None
_copy = (0, 0)  # its node and line


def entered(shown_depth: int) -> tuple[int, int, int]:
    """For `struct physical_frame`, given how many levels GDB has for the innermost frame."""
    if gdb.selected_thread() != _thread_before_instruction:
        return 0, 0, 0
    return (0, *_copy) if _copy[0] else (min(shown_depth, _depth or shown_depth), 0, 0)


def _frames() -> Iterator[gdb.Frame]:
    frame = gdb.newest_frame()
    for _ in range(_SEARCH_LIMIT):
        yield frame
        if (frame := frame.older()) is None:
            return


def _describe_borrowed_stop(arrival: "_jitlens.Arrival") -> str:
    """GDB is about to show the instruction's own place, which is another."""
    if not arrival["name"]:
        return f"At line {arrival['line']}, which has no instruction of its own:"
    line = f"line {arrival['line']}, in " if arrival["line"] else ""
    return f"At {line}an inlined call of {text.safe(arrival['name'])}:"


def _select_named_frame(hit: list[gdb.Breakpoint]) -> None:
    """An inlined call may start at the same address, and GDB would show that."""
    global _depth, _copy
    pc = gdb.newest_frame().pc()
    arrivals = filter(None, (breakpoints.arrival_at(pc, point) for point in hit))
    arrival = max(arrivals, key=lambda each: (each["depth"], each["node"]), default=None)
    if arrival is None:
        return
    _depth, _copy = arrival["depth"], (arrival["node"], arrival["line"])
    if any(_copy) and not all(point.silent for point in hit):
        text.write_lines(["", _describe_borrowed_stop(arrival)])
    inlined = list(itertools.takewhile(lambda frame: frame.type() == gdb.INLINE_FRAME, _frames()))
    if _depth and _depth <= len(inlined):
        inlined[len(inlined) - _depth].older().select()


def _show_exception(heading: str) -> None:
    if exception := exceptions.current():
        text.write_lines(["", *exceptions.lines(exception, heading)])
    methods = [frame for frame in _frames() if exceptions.is_method(frame)]
    with_source = [frame for frame in methods if frame.find_sal().symtab is not None]
    for frame in (with_source or methods)[:1]:
        frame.select()


def _symbols_can_wait(hit: list[gdb.Breakpoint]) -> bool:
    """See `stale_hit`. The banner needs only the method that was hit."""
    if not any(map(command_hooks.has_locations, hit)) or command_hooks.has_users("hook-stop"):
        return False
    return gdb.newest_frame().function() is not None and not any(point.commands for point in hit)


@as_warning()
def _before_banner() -> None:
    global _thread_before_instruction, _depth, _copy
    hit = [point for point in _just_hit if point.is_valid()]
    _just_hit.clear()
    _thread_before_instruction, _depth, _copy = gdb.selected_thread(), None, (0, 0)
    if gdb.selected_thread() is None or not _symbols_can_wait(hit):
        symbols.synchronize()
    if gdb.selected_thread() is None or not session.has_store():
        return
    place = gdb.newest_frame().name()
    if place == exceptions.THROW_SYMBOL:
        if not all(point.silent for point in hit):
            _show_exception("Exception thrown: ")
    elif place == exceptions.UNHANDLED_SYMBOL or (
        exceptions.is_in_flight() and signal_number() == signal.SIGABRT
    ):
        _show_exception("Unhandled exception: ")
    elif hit:
        _select_named_frame(hit)
    if not any(point.commands for point in hit):  # a `gdb.execute` here would run them too soon
        displays.restore()


def signal_number() -> int:
    """The kernel's reason for the stop; SIGTRAP for a breakpoint or a step."""
    return int(gdb.convenience_variable("_siginfo")["si_signo"])


def _on_stop(event: gdb.StopEvent) -> None:
    global _thread_before_instruction
    if isinstance(event, gdb.SignalEvent):
        _thread_before_instruction = None


def _on_modified(point: gdb.Breakpoint) -> None:
    if point.visible and point.hit_count > _hit_counts.get(point, 0):
        _just_hit[:] = [*(other for other in _just_hit if other is not point), point]
    _hit_counts[point] = point.hit_count


def install() -> None:
    command_hooks.before("stop", _before_banner)
    gdb.events.stop.connect(_on_stop)
    gdb.events.cont.connect(lambda _: _just_hit.clear())
    gdb.events.breakpoint_modified.connect(_on_modified)
    gdb.events.breakpoint_deleted.connect(lambda point: _hit_counts.pop(point, None))
    probe.when_ready(lambda: probe.at_library_symbol(exceptions.UNHANDLED_SYMBOL, lambda: True))
