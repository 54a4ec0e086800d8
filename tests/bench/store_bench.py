"""The store at its largest: reading it from a core, and keeping it small as code comes and goes."""

import statistics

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
