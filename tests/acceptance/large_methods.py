"""Programs with one huge method. As a script, checks that our cost grows about as the method does."""

import resource
import statistics
import sys
import tempfile
from pathlib import Path

from support import toolchain, workloads
from support.lens import Lens

ROUNDS = 5
GROWTH = 4
MOST_COST_GROWTH = 2 * GROWTH  # a quadratic cost would grow by GROWTH squared
NOISE_SECONDS = 0.01

FRAME = """\
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
static class Program {
    static int left;
    [DllImport("libc.so.6")] static extern int raise(int signal);
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Count() { if (--left == 0) raise(5); }
    [MethodImpl(MethodImplOptions.AggressiveInlining)] static void Inner() => Count();
    [MethodImpl(MethodImplOptions.AggressiveInlining)] static void Outer() => Inner();
    static void Main(string[] arguments) { left = int.Parse(arguments[0]); Huge(left); }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Huge(int x) {
@
        return x;
    }
}
"""
FIRST_STATEMENT_LINE = FRAME.splitlines().index("@") + 1

# A statement that calls Count once, and how many of them make the method large.
SHAPES = {
    "instructions": ("x = (x * 31 + left) ^ (x >> 3); Count();", 10_000),  # 11 IL instructions each
    "inlinees": ("Outer();", 3_000),  # two inlinees each
}


def program(lens, shape, divisor=1):
    """Its argument is the number of the statement at which it stops."""
    statement, count = SHAPES[shape]
    source = FRAME.replace("@", "\n".join([statement] * (count // divisor)))
    return lens.compile(shape, sources={f"{shape}.cs": source})


def cpu_seconds(lens, command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    lens.run(command, workloads.EVERYTHING_OPTIMIZED | {"DOTNET_ReadyToRun": "1"})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def added_seconds(lens, built):
    command = [*built.command, "0"]
    watched = [toolchain.JITLENS, "exec", "--", *command]
    rounds = (cpu_seconds(lens, watched) - cpu_seconds(lens, command) for _ in range(ROUNDS))
    return statistics.median(rounds)


def main():
    is_linear = True
    with tempfile.TemporaryDirectory() as folder:
        lens = Lens(Path(folder))
        for shape, (_, count) in SHAPES.items():
            base, small, large = (
                added_seconds(lens, program(lens, shape, divisor)) for divisor in (count, GROWTH, 1)
            )
            print(
                f"{shape}: {count // GROWTH} statements add {(small - base) * 1000:.0f} ms of CPU, "
                f"and {count} add {(large - base) * 1000:.0f} ms"
            )
            is_linear &= large - base <= MOST_COST_GROWTH * max(small - base, NOISE_SECONDS)
    return 0 if is_linear else 1


if __name__ == "__main__":
    sys.exit(main())
