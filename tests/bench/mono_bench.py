"""What the library costs Mono's C# compiler."""

from bench.measuring import Figure, median_ratio
from support import toolchain, workloads

EXEC = [toolchain.JITLENS, "exec", "--"]
EVERYTHING_JITTED = {"MONO_ENV_OPTIONS": "-O=-aot"}


def mcs_ratio(bench, runtime, classes, settings):
    command = workloads.mcs(toolchain.runtime(runtime), bench.lens.folder / "output.dll", classes)
    plain, ours = bench.interleave(
        lambda: bench.cpu_seconds(command, settings),
        lambda: bench.cpu_seconds(EXEC + command, settings),
        repeat=3,
    )
    return median_ratio(ours, plain)


def measure_mono(bench):
    for runtime in toolchain.MONO:
        for classes in (100, 1):
            ratio = mcs_ratio(bench, runtime, classes, EVERYTHING_JITTED)
            yield Figure(f"mcs on {runtime}, -O=-aot, {classes} classes: CPU time", ratio, 1.3)
        ratio = mcs_ratio(bench, runtime, 100, {})
        yield Figure(f"mcs on {runtime}, default settings, 100 classes: the same", ratio)
