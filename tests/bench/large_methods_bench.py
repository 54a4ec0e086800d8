"""The library's cost grows about as a method does."""

import statistics
from functools import partial

from bench.measuring import Figure
from support import toolchain
from support.large_methods import SHAPES, program

GROWTH = 4
OPTIMIZED = {"DOTNET_TieredCompilation": "0"}


def added_seconds(bench, built):
    command = [*built.command, "0"]
    watched = bench.cpu_seconds([toolchain.JITLENS, "exec", "--", *command], OPTIMIZED)
    return watched - bench.cpu_seconds(command, OPTIMIZED)


def measure_large_methods(bench):
    for shape, (_, count) in SHAPES.items():
        programs = (program(bench.lens, shape, divisor) for divisor in (count, GROWTH, 1))
        rounds = bench.interleave(
            *(partial(added_seconds, bench, each) for each in programs), repeat=3
        )
        base, small, large = map(statistics.median, rounds)
        yield Figure(f"a method with many {shape}: added CPU", (large - base) * 1000, unit="ms")
        # A linear cost grows by GROWTH, and a quadratic one by its square.
        growth = (large - base) / (small - base)
        yield Figure(f"  against one of 1/{GROWTH} the size", growth, target=2 * GROWTH)
