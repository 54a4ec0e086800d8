"""As much of a `gdb.Breakpoint` as the locations of a `dprintf` need. GDB gives Python none."""

import re
import tempfile
from dataclasses import dataclass

import gdb
from jitlens import command_hooks
from jitlens.capture import output_of

_SAVED = re.compile(r'^(?:with .*? -- )?dprintf (.*?),\s*"', re.MULTILINE)
_ROW = re.compile(r"^([\d.]+)\s.*?\b([ynN])[-*]?\s+(0x[0-9a-f]+)", re.MULTILINE)

# GDB can disable a lone location only with its whole dprintf. These are their addresses, by number.
_switched_off: dict[str, int] = {}


def _run(command: str) -> str:
    with command_hooks.outside_breakpoint_commands():
        return output_of(command)


class Place:
    def __init__(self, number: str, address: int, is_enabled: bool) -> None:
        self._number = number
        self._is_enabled = is_enabled
        self.address = address
        self.thread_groups = [gdb.selected_inferior().num]

    @property
    def enabled(self) -> bool:
        return self._is_enabled

    @enabled.setter
    def enabled(self, is_wanted: bool) -> None:
        if "." not in self._number and not is_wanted:
            _switched_off[self._number] = self.address
        _run(f"{'enable' if is_wanted else 'disable'} {self._number}")


@dataclass(frozen=True)
class Dprintf:
    number: str
    location: str

    @property
    def locations(self) -> list[Place]:
        rows = _ROW.findall(_run(f"info breakpoints {self.number}"))
        places = [Place(number, int(address, 16), flag == "y") for number, flag, address in rows]
        if self.number in _switched_off and [_switched_off[self.number]] != [
            p.address for p in places
        ]:
            del _switched_off[self.number]
            _run(f"enable {self.number}")
            return self.locations
        is_off_by_user = [(number, flag) for number, flag, _ in rows] == [(self.number, "n")]
        return [] if is_off_by_user and self.number not in _switched_off else places


def newest() -> Dprintf:
    """Only a saved script has its location."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as script:
        gdb.execute(f"save breakpoints {script.name}", to_string=True)
        return Dprintf(str(gdb.convenience_variable("bpnum")), _SAVED.findall(script.read())[-1])
