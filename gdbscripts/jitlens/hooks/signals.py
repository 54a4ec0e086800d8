"""Keeps GDB from stopping for the runtime's own signals, but not for a crash.

SIGSEGV and SIGFPE are passed on in silence, and a probe on the runtime's handler looks at each. One
from native code is a crash: the handler is made to return at once, the instruction faults again,
and this time GDB stops, as it would in any C program.
"""

import contextlib
import re
import signal
from collections.abc import Iterator

import _jitlens
import gdb
from jitlens import probe, session
from jitlens.capture import output_of
from jitlens.errors import as_warning
from jitlens.hooks import stubs

_FAULTS = ("SIGSEGV", "SIGFPE")
_STOP = "stop print pass"
_PASS = "nostop noprint pass"
_WORD_SIZE = 8

# How we last left each fault signal. The user has set any that is missing, and it stays theirs.
_ours: dict[str, str] = {}
_handlers: dict[int, dict[str, int]] = {}  # by inferior
_shown_crashes: set[tuple[int, int, int]] = set()


def _handling(name: str) -> str:
    answers = re.findall(r"\b(?:Yes|No)\b", output_of(f"info signals {name}"))
    flags = zip(answers, _STOP.split(), strict=True)
    return " ".join(word if flag == "Yes" else f"no{word}" for flag, word in flags)


def _handle(name: str, handling: str) -> None:
    if name in _ours and _handling(name) != _ours[name]:
        del _ours[name]
    if name in _ours:
        gdb.execute(f"handle {name} {handling}", to_string=True)
        _ours[name] = handling


@contextlib.contextmanager
def passing_aborts() -> Iterator[None]:
    """For a run that nobody watches. After a stop, the signal would end the other threads while GDB
    is still resuming them, and GDB would fail."""
    before = _handling("SIGABRT")
    gdb.execute(f"handle SIGABRT {_PASS}", to_string=True)
    try:
        yield
    finally:
        gdb.execute(f"handle SIGABRT {before}", to_string=True)


def _settle(_event: object = None) -> None:
    """With no process they pass: only against that can a user's `handle SIGSEGV stop` be seen."""
    has_process = any(inferior.pid for inferior in gdb.inferiors())
    for name in _FAULTS:
        is_watched = any(handlers[name] for handlers in _handlers.values())
        _handle(name, _PASS if is_watched or not has_process else _STOP)


def _is_managed(address: int | None) -> bool:
    return address is not None and _jitlens.method_at(session.target(), address) is not None


def _becomes_exception(fault: "_jitlens.Fault", handler: int) -> bool:
    """The runtime's stubs and helpers that may fault have no frame, and managed code calls them."""
    pc = fault["pc"]
    if _is_managed(pc) or stubs.stub_name(pc):
        return True
    is_helper = gdb.solib_name(pc) in (None, gdb.solib_name(handler))
    memory = session.memory()
    return is_helper and memory.read(pc, 1) is not None and _is_managed(memory.pointer(fault["sp"]))


def _on_fault() -> bool:
    frame = gdb.newest_frame()
    information, context, stack = (int(frame.read_register(name)) for name in ("rsi", "rdx", "rsp"))
    fault = _jitlens.read_fault(session.target(), information, context)
    name = signal.Signals(fault["signal"]).name
    if name not in _ours:
        return False
    if fault["was_sent"]:  # so it would not come again
        gdb.write(f"\nThread {gdb.selected_thread().num} was sent signal {name}.\n")
        return True
    if _becomes_exception(fault, frame.pc()):
        return False
    crash = (gdb.selected_thread().global_num, fault["pc"], fault["sp"])
    if crash in _shown_crashes:  # the user has seen it, and gone on
        _shown_crashes.remove(crash)
        return False
    _shown_crashes.add(crash)
    _handle(name, _STOP)
    with gdb.with_parameter("language", "c"):
        gdb.parse_and_eval(f"$pc = {session.memory().pointer(stack)}, $sp = {stack + _WORD_SIZE}")
    return False


def _gdb_name(number: int) -> str:
    return f"SIG{number}" if number >= signal.SIGRTMIN else signal.Signals(number).name


def _on_ready() -> None:
    signals = _jitlens.runtime_signals(session.target())
    for number in signals["own"]:
        gdb.execute(f"handle {_gdb_name(number)} {_PASS}", to_string=True)
    _handlers[gdb.selected_inferior().num] = signals["handlers"]
    for address in set(signals["handlers"].values()) - {0}:
        probe.Probe(address, _on_fault)
    _settle()


@as_warning()
def _on_process_end(inferior: gdb.Inferior) -> None:
    _handlers.pop(inferior.num, None)
    _shown_crashes.clear()
    for name in _FAULTS if not _handlers else ():
        _handle(name, _PASS)


def _on_new_thread(event: gdb.ThreadEvent) -> None:
    if len(event.inferior_thread.inferior.threads()) == 1:
        _settle()


def _on_stop(event: gdb.StopEvent) -> None:
    if isinstance(event, gdb.SignalEvent) and event.stop_signal in _FAULTS:
        _settle()


def install() -> None:
    _ours.update({name: _handling(name) for name in _FAULTS if _handling(name) in (_STOP, _PASS)})
    _settle()
    probe.when_ready(_on_ready)
    session.when_process_ends(_on_process_end)
    gdb.events.new_thread.connect(_on_new_thread)
    gdb.events.stop.connect(_on_stop)
