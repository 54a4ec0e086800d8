"""Notes which range or overflow checks may have failed, before the throw destroys the evidence."""

from dataclasses import dataclass, field

import _jitlens
import gdb
from jitlens import probe, session

# Each stop takes far longer than the exception, so a program that lives on them is left alone.
_MOST_FAILURES = 1000
_WORD_SIZE = 8
# The starts of the names of threads that the runtime and our library keep for themselves.
_SERVICE_THREADS = (
    ".NET SynchManag",
    ".NET EventPipe",
    ".NET Debug",
    ".NET Finalizer",
    ".NET Tiered",
    ".NET BGC",
    ".NET Server GC",
    ".NET SigHandler",
    "jitlens-",
)


@dataclass
class _Process:
    last_start_up_thread: int
    probes: list[probe.Probe] = field(default_factory=list)
    suspects: dict[int, dict[int, bytes]] = field(default_factory=dict)  # by a frame's pc and sp
    failure_count: int = 0


_processes: dict[int, _Process] = {}


def suspects_for(frame: gdb.Frame) -> bytes:
    """Empty unless it was seen to call a failed check's helper."""
    process = _processes.get(gdb.selected_inferior().num)
    by_sp = process.suspects.get(frame.pc()) if process and process.suspects else None
    return by_sp.get(int(frame.read_register("rsp")), b"") if by_sp else b""


def _is_alone(process: _Process) -> bool:
    """Whether no other thread of the program can have stored to a field since the check."""
    has_runtime_begun = False
    for thread in sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num):
        is_service = (thread.name or "").startswith(_SERVICE_THREADS)
        has_runtime_begun |= is_service
        # The thread that would unload a profiler has no name.
        is_service |= has_runtime_begun and thread.num <= process.last_start_up_thread
        if not is_service and thread != gdb.selected_thread():
            return False
    return True


def _on_failure() -> None:
    process = _processes[gdb.selected_inferior().num]
    process.failure_count += 1
    if process.failure_count > _MOST_FAILURES:
        process.suspects.clear()
        for each in process.probes:
            each.enabled = False
        return
    frame = gdb.newest_frame()
    sp = int(frame.read_register("rsp"))
    if pc := session.memory().pointer(sp):
        by_sp = process.suspects.setdefault(pc, {})
        by_sp[sp + _WORD_SIZE] = _jitlens.suspected_checks(
            session.target(), frame, frame.pc(), pc, _is_alone(process)
        )


def _on_helper() -> None:
    address = int(gdb.newest_frame().read_register("rdi"))
    _processes[gdb.selected_inferior().num].probes.append(probe.Probe(address, _on_failure))


def _on_ready() -> None:
    # Elsewhere the helper may be in code that GDB cannot write to.
    inferior = gdb.selected_inferior()
    if not inferior.was_attached:
        _processes[inferior.num] = _Process(max(thread.num for thread in inferior.threads()))
        probe.at_library_symbol("jitlens_on_check_helper", _on_helper)


def _on_process_end(inferior: gdb.Inferior) -> None:
    _processes.pop(inferior.num, None)


def install() -> None:
    probe.when_ready(_on_ready)
    session.when_process_ends(_on_process_end)
