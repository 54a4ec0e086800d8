"""Notes the registers when a range or overflow check fails, before the throw overwrites them."""

from dataclasses import dataclass, field

import _jitlens
import gdb
from jitlens import probe, session

# Each stop takes far longer than the exception, so a program that lives on them is left alone.
_MOST_FAILURES = 1000
_WORD_SIZE = 8


@dataclass
class _Process:
    probes: list[probe.Probe] = field(default_factory=list)
    clues: dict[int, dict[int, bytes]] = field(default_factory=dict)  # by a frame's pc and sp
    failure_count: int = 0


_processes: dict[int, _Process] = {}


def clues_for(frame: gdb.Frame) -> bytes:
    """Empty unless it was seen to call a failed check's helper."""
    process = _processes.get(gdb.selected_inferior().num)
    by_sp = process.clues.get(frame.pc()) if process and process.clues else None
    return by_sp.get(int(frame.read_register("rsp")), b"") if by_sp else b""


def _on_failure() -> None:
    process = _processes[gdb.selected_inferior().num]
    process.failure_count += 1
    if process.failure_count > _MOST_FAILURES:
        process.clues.clear()
        for each in process.probes:
            each.enabled = False
        return
    frame = gdb.newest_frame()
    sp = int(frame.read_register("rsp"))
    if pc := session.memory().pointer(sp):
        by_sp = process.clues.setdefault(pc, {})
        by_sp[sp + _WORD_SIZE] = _jitlens.check_clues(
            session.last_seen_target() or session.target(), frame
        )


def _on_helper() -> None:
    address = int(gdb.newest_frame().read_register("rdi"))
    _processes[gdb.selected_inferior().num].probes.append(probe.Probe(address, _on_failure))


def _on_ready() -> None:
    # Elsewhere the helper may be in code that GDB cannot write to.
    if not gdb.selected_inferior().was_attached:
        _processes[gdb.selected_inferior().num] = _Process()
        probe.at_library_symbol("jitlens_on_check_helper", _on_helper)


def _on_process_end(inferior: gdb.Inferior) -> None:
    _processes.pop(inferior.num, None)


def install() -> None:
    probe.when_ready(_on_ready)
    session.when_process_ends(_on_process_end)
