"""Makes GDB use hardware breakpoints in code that it cannot write to.

Unless `jitlens run` started it, CoreCLR maps its code shared and read-only. GDB would fail to
insert a software breakpoint there and say nothing, but in a region that is declared read-only it
uses a debug register, and complains when all four are taken.
"""

import re

import gdb
from jitlens import session
from jitlens.capture import output_of
from jitlens.hooks import symbols

_MAPPING = re.compile(r"^ *(0x\w+) +(0x\w+) +0x\w+ +0x\w+ +([r-][w-][x-][ps])", re.MULTILINE)
_REGION = re.compile(r"^(\d+) +[yn]\s+(0x\w+) +(0x\w+)", re.MULTILINE)
_CODE = "r-xs"
_RESERVED = ("---s", "---p")  # where more code may go before the next stop

_declared: set[range] = set()


def _protected_ranges() -> set[range]:
    runs: list[tuple[range, bool]] = []
    for start, end, access in _MAPPING.findall(output_of("info proc mappings")):
        if access != _CODE and access not in _RESERVED:
            continue
        addresses, is_shared = range(int(start, 16), int(end, 16)), access.endswith("s")
        if runs and runs[-1][0].stop == addresses.start:
            before, was_shared = runs.pop()
            addresses, is_shared = range(before.start, addresses.stop), is_shared or was_shared
        runs.append((addresses, is_shared))
    return {addresses for addresses, is_shared in runs if is_shared}


def _declare(wanted: set[range]) -> None:
    if wanted == _declared:
        return
    gdb.execute("set mem inaccessible-by-default off")
    for number, start, end in _REGION.findall(output_of("info mem")):
        if range(int(start, 16), int(end, 16)) in _declared - wanted:
            gdb.execute(f"delete mem {number}")
    for addresses in wanted - _declared:
        gdb.execute(f"mem {addresses.start:#x} {addresses.stop:#x} ro", to_string=True)
    _declared.clear()
    _declared.update(wanted)


def _update() -> None:
    if gdb.selected_inferior().was_attached and session.is_live():
        _declare(_protected_ranges())


def install() -> None:
    symbols.when_loaded(_update)
    session.when_process_ends(lambda _: _declare(set()))
