"""Breakpoints of the plugin's own, which the user never sees."""

from collections.abc import Callable

import gdb
from jitlens import cache, session
from jitlens.errors import as_warning


class Probe(gdb.Breakpoint):  # type: ignore[misc]
    """Calls `action` whenever the selected inferior passes `address`, until its process ends."""

    def __init__(self, address: int, action: Callable[[], None]) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        self.owner = gdb.selected_inferior()
        self._action = action
        _probes.append(self)

    def stop(self) -> bool:
        if gdb.selected_inferior() == self.owner:
            cache.clear()
            with as_warning():
                self._action()
        return False


_probes: list[Probe] = []
_ready_handlers: list[Callable[[], None]] = []


def _announce_ready() -> None:
    for handler in _ready_handlers:
        handler()


@as_warning()
def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if session.is_library(event.new_objfile) and session.is_live():
        if session.has_store():
            _announce_ready()
        if address := session.library_symbol("jitlens_on_ready"):
            Probe(address, _announce_ready)


def _remove_probes(inferior: gdb.Inferior) -> None:
    for probe in [probe for probe in _probes if probe.owner == inferior]:
        _probes.remove(probe)
        if probe.is_valid():
            probe.delete()


def when_ready(handler: Callable[[], None]) -> None:
    """Calls `handler` for each live process, once its runtime has started or GDB has attached."""
    if not _ready_handlers:
        gdb.events.new_objfile.connect(_on_new_objfile)
        session.when_process_ends(_remove_probes)
    _ready_handlers.append(handler)
