"""Lets `step` enter methods, compiled or not, and each kind of step follow exceptions.

GDB steps over a call into code without lines, and each managed call starts in a stub. So for the
length of one step, probes wait wherever the thread may turn up.
"""

import itertools
import signal
from dataclasses import dataclass, field

import _jitlens
import gdb
from jitlens import command_hooks, exceptions, probe, session, stack
from jitlens.errors import as_warning
from jitlens.hooks import breakpoints, last_stop

_ANY_SOURCE = ":0"  # LOCATION_ANY_SOURCE
_HANDLER_SEARCH_LIMIT = 100  # frames


@dataclass
class _Step:
    thread: gdb.InferiorThread
    addresses: bytes
    enters_calls: bool
    has_thrown: bool = False
    is_in_runtime: bool = False  # it starts at a throw
    is_in_handler: bool = False
    probes: dict[int, probe.Probe] = field(default_factory=dict)

    def is_selected(self) -> bool:
        return bool(gdb.selected_thread() == self.thread)

    def on_throw(self) -> None:
        if self.is_selected() and not self.has_thrown:
            self.has_thrown = True
            self.place_probes()

    def place_probes(self) -> None:
        self.is_in_handler, destinations = _jitlens.step_destinations(
            session.target(), self.addresses, self.enters_calls, self.has_thrown
        )
        for address in set(destinations) - self.probes.keys():
            self.probes[address] = probe.Probe(address, self.is_selected)


_step: _Step | None = None


@as_warning()
def _finish(_event: object = None) -> None:
    global _step
    if _step is None:
        return
    step, _step = _step, None
    for each in step.probes.values():
        each.remove()
    breakpoints.await_also(_ANY_SOURCE, False)


@as_warning()
def _start(*, enters_calls: bool = False, leaves_frame: bool = False) -> None:
    global _step
    _finish()
    thread = gdb.selected_thread()
    if thread is None or thread.is_running() or not session.is_live() or not session.has_store():
        return
    frames = list(itertools.islice(stack.physical_frames(), _HANDLER_SEARCH_LIMIT))
    if leaves_frame:  # so its own handlers are no places to stop
        frames = [
            frame for frame in frames if frame.levels[-1].level() > gdb.selected_frame().level()
        ]
    addresses = (frame.levels[0].pc() - (not frame.is_interrupted) for frame in frames)
    is_at_throw = exceptions.is_at_throw()
    _step = _Step(thread, session.pack_addresses(addresses), enters_calls, is_at_throw, is_at_throw)
    _step.place_probes()
    if address := session.library_function(exceptions.THROW_SYMBOL):
        _step.probes[address] = probe.Probe(address, _step.on_throw)
    breakpoints.await_also(_ANY_SOURCE, not leaves_frame)


def _on_new_code() -> None:
    if _step is not None:
        _step.place_probes()


def _leave_runtime() -> None:
    """A step from a throw, or past the end of a catch block, goes on to where a method resumes."""
    if _step is None or not _step.is_selected() or last_stop.signal_number() != signal.SIGTRAP:
        return
    frame = gdb.newest_frame()
    if _step.is_in_runtime:
        _step.is_in_runtime = False
        if not exceptions.is_method(frame):
            gdb.execute("continue")
    elif _step.is_in_handler and frame.find_sal().symtab is None:
        gdb.execute("continue")


def install() -> None:
    command_hooks.before("step", lambda: _start(enters_calls=True))
    command_hooks.before("next", _start)
    for command in ("finish", "until", "advance"):
        command_hooks.before(command, lambda: _start(leaves_frame=True))
    command_hooks.before("stop", _leave_runtime)
    probe.when_ready(lambda: probe.at_library_symbol("jitlens_on_match", _on_new_code))
    gdb.events.stop.connect(_finish)
    gdb.events.exited.connect(_finish)
