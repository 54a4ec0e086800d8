"""Breakpoints of the plugin's own, which the user never sees."""

import re
from collections.abc import Callable

import gdb
from jitlens import cache, session
from jitlens.capture import output_of
from jitlens.errors import as_warning

_ENTRY_POINT = re.compile(r"Entry point: (0x\w+)")


class _ProbeAddress(gdb.Function):  # type: ignore[misc]
    """$_jit_probe(INFERIOR, ADDRESS): where one of jitlens's own breakpoints goes."""

    def invoke(self, owner: gdb.Value, address: gdb.Value) -> gdb.Value | int:
        if gdb.selected_inferior().num == int(owner):
            return address
        # GDB sets every breakpoint in every inferior. In the others, it goes where it does no harm.
        entry = _ENTRY_POINT.search(output_of("info files"))
        return int(entry[1], 16) if entry else 0


class Probe(gdb.Breakpoint):  # type: ignore[misc]
    """Calls `action` whenever the selected inferior passes `address`, until its process ends.

    The program stops if `action` returns true.
    """

    def __init__(self, address: int, action: Callable[[], bool | None]) -> None:
        self._owner = gdb.selected_inferior()
        super().__init__(f"*$_jit_probe({self._owner.num}, {address:#x})", internal=True)
        self.silent = True
        self._action = action
        _probes[self] = self._owner

    def stop(self) -> bool:
        with as_warning():
            if gdb.selected_inferior() == self._owner:
                cache.clear()
                return bool(self._action())
        return False

    def remove(self) -> None:
        _probes.pop(self, None)
        if self.is_valid():
            self.delete()


_probes: dict[Probe, gdb.Inferior] = {}
_silent_pc: int | None = None
_ready_handlers: list[Callable[[], None]] = []


def at_library_symbol(name: str, action: Callable[[], bool | None]) -> None:
    if address := session.library_function(name):
        Probe(address, action)


def _announce_ready() -> None:
    for handler in _ready_handlers:
        handler()


@as_warning()
def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if session.is_library(event.new_objfile) and session.is_live():
        if session.has_store():
            _announce_ready()
        at_library_symbol("jitlens_on_ready", _announce_ready)


def _remove_probes(inferior: gdb.Inferior) -> None:
    for probe in [probe for probe, owner in _probes.items() if owner == inferior]:
        probe.remove()


def _on_stop(event: gdb.StopEvent) -> None:
    """GDB would announce a probe by its number, so it is silent, and the frame is shown here.

    GDB stays silent for a step into an inlined call from there, as that executes nothing.
    """
    global _silent_pc
    hit = getattr(event, "breakpoints", ())
    is_probe = bool(hit) and all(isinstance(point, Probe) for point in hit)
    is_step = type(event) is gdb.StopEvent and _silent_pc is not None
    if is_probe or (is_step and gdb.newest_frame().pc() == _silent_pc):
        _silent_pc = gdb.newest_frame().pc()
        gdb.write(output_of("frame").partition(" ")[2].lstrip(" "))
        gdb.execute("display")
    else:
        _silent_pc = None


def when_ready(handler: Callable[[], None]) -> None:
    """Calls `handler` for each live process, once its runtime has started or GDB has attached."""
    if not _ready_handlers:
        _ProbeAddress("_jit_probe")
        gdb.events.new_objfile.connect(_on_new_objfile)
        gdb.events.stop.connect(_on_stop)
        session.when_process_ends(_remove_probes)
    _ready_handlers.append(handler)
