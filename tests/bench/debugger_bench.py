"""GDB's own CPU time, as the number of methods grows."""

import statistics

from bench.measuring import Figure, median_ratio
from support import toolchain, workloads

CLOCK = "python import time; print(time.process_time())"
LATER_STOPS = 9

# GDB takes chunks in while the program runs. What follows the last of them belongs to the stop.
NOTE_CHUNKS = (
    "python import time; taken = []; gdb.events.new_objfile.connect("
    "lambda e: e.new_objfile.filename.startswith('<') and taken.append(time.process_time()))"
)
SINCE_LAST_CHUNK = "python print(time.process_time() - taken[-1])"


def intervals(session):
    times = [float(output) for output in session.all(CLOCK)]
    return [after - before for before, after in zip(times, times[1:], strict=False)]


def session_times(bench, count):
    """To take in `count` methods and stop; for that stop and a later one, each with its `bt`."""
    later = ["continue", "bt", CLOCK] * LATER_STOPS
    session = bench.lens.debug(
        bench.lens.compile("../bench/many_methods"),
        *(NOTE_CHUNKS, "run", CLOCK, "continue", CLOCK, "bt", SINCE_LAST_CHUNK, CLOCK, *later),
        arguments=[str(count)],
        timeout=1800,
    )
    assert f"Method{count + 1} " in session["bt"]
    intake, _, *stops = intervals(session)
    return intake, float(session[SINCE_LAST_CHUNK]), statistics.median(stops)


def measure_intake(bench):
    command = ["--args", toolchain.BUILD / "tools/object_a_method", "5000"]
    (peer,) = intervals(bench.lens.batch([bench.lens.gdb], [CLOCK, "run", CLOCK], command))
    ours = statistics.median(session_times(bench, 5000)[0] for _ in range(bench.rounds))
    yield Figure(
        "GDB takes in 5,000 methods (peer: an object a method)", ours, peer / 100, peer, "s"
    )


def measure_stops(bench):
    rounds = [session_times(bench, 50_000) for _ in range(bench.rounds)]
    intake, first, stop = map(statistics.median, zip(*rounds, strict=True))
    yield Figure("50,000 methods: intake, spread over the run", intake, unit="s")
    yield Figure("50,000 methods: first stop and bt", first, 0.5, unit="s")
    yield Figure("50,000 methods: a later stop and bt", 1000 * stop, 20, unit="ms")
    growth = session_times(bench, 500_000)[0] / intake / 10
    yield Figure("500,000 methods: intake a method, over that at 50,000", growth, 1.5)


def measure_compare(bench):
    command = workloads.roslyn(bench.lens.folder / "output.dll")
    optimized = workloads.EVERYTHING_OPTIMIZED
    plain, ours = bench.interleave(
        lambda: sum(
            bench.cpu_seconds(command, settings)
            for settings in (optimized, optimized | {"DOTNET_JITMinOpts": "1"})
        ),
        lambda: bench.cpu_seconds([toolchain.JITLENS, "compare", "--", *command]),
    )
    yield Figure(
        "compare on Roslyn: CPU time over its two plain runs'", median_ratio(ours, plain), 1.3
    )


def measure_pending_breakpoints(bench):
    """The plain GDB has none. The peer is that GDB with the same five."""
    command = workloads.roslyn(bench.lens.folder / "output.dll")
    locations = ("Nowhere.First", "Unheard", "No.Such.Third(int)", "absent.cs:4", "missing.cs:5")
    breaks = [word for location in locations for word in ("-ex", f"break {location}")]
    quiet = ["-nx", "-batch", "-ex", "handle SIG34 SIGSEGV nostop noprint"]
    gdb = [bench.lens.gdb, *quiet, "-ex", "set breakpoint pending on"]
    plain, ours, peer = bench.interleave(
        lambda: bench.cpu_seconds([*gdb, "-ex", "run", "--args", *command]),
        lambda: bench.cpu_seconds(
            [toolchain.JITLENS, "run", *quiet, *breaks, "-ex", "run", "--", *command]
        ),
        lambda: bench.cpu_seconds([*gdb, *breaks, "-ex", "run", "--args", *command]),
    )
    name = "Roslyn, five pending breakpoints: CPU over a plain GDB's"
    yield Figure(name, median_ratio(ours, plain), 1.1, median_ratio(peer, plain))
