"""The store at its largest: reading it from a core, and keeping it small as code comes and goes."""

import statistics

from bench.debugger_bench import CLOCK, LATER_STOPS, NOTE_CHUNKS, SINCE_LAST_CHUNK, intervals
from bench.measuring import Figure
from support import cores, process, toolchain

TOY = toolchain.BUILD / "tools/toy_jit"


def measure_report(bench):
    program = bench.lens.compile("../bench/many_methods")
    commands = ["run", "continue", "gcore many.core"]
    bench.lens.debug(program, *commands, arguments=["50000", "30"], env=cores.SMALL)
    # Its methods are tiny. Those of the toy are as large as the optimized compiler's.
    toy = ["--args", TOY, "low=Toy.A", "fill=50000", "high=Toy.B", "abort", "call"]
    bench.lens.batch([bench.lens.gdb], ["run", "gcore large.core"], toy)
    for core, what in (("many.core", "and 30 threads"), ("large.core", "of 18 decisions")):
        command = [toolchain.JITLENS, "report", core]
        seconds = statistics.median(bench.cpu_seconds(command) for _ in range(bench.rounds))
        yield Figure(f"report on a core of 50,000 methods {what}", seconds, 1.5, unit="s")


def measure_stops_among_large_records(bench):
    """The open chunk is nearly full, which is the worst case."""
    stops = ["call", *["fill=1", "call"] * LATER_STOPS]
    toy = ["--args", TOY, "fill=50900", "low=Toy.A", *stops]
    commands = [
        NOTE_CHUNKS,
        "tbreak main",
        "run",
        "break stop_here",
        "continue",
        "bt",
        SINCE_LAST_CHUNK,
        CLOCK,
    ]
    commands += ["continue", "bt", CLOCK] * LATER_STOPS
    session = bench.lens.batch([bench.lens.gdb, "-ix", toolchain.PLUGIN], commands, toy)
    assert "Toy.A" in session["bt"]
    what = "50,000 methods of 18 decisions"
    yield Figure(f"{what}: first stop and bt", float(session[SINCE_LAST_CHUNK]), 0.5, unit="s")
    later = 1000 * statistics.median(intervals(session))
    yield Figure(f"{what}: a later stop and bt", later, 20, unit="ms")


def peak_megabytes(*arguments):
    with (
        process.started([TOY, *arguments, "wait"]) as toy,
        open(f"/proc/{toy.pid}/status") as status,
    ):
        assert toy.stdout.readline() == "ready\n"
        return int(status.read().partition("VmHWM:")[2].split()[0]) / 1024


def measure_withdrawal(_bench):
    few, many = (peak_megabytes(f"churn={count}") for count in (10_000, 1_000_000))
    yield Figure("Peak memory: a million freed methods, over 10,000", many / few, 1.5)
