"""What sampling costs the program, beside each runtime's own profiler."""

import statistics

from bench.measuring import Figure, median_ratio
from support import toolchain, workloads
from support.lens import Lens

PROFILE = [toolchain.JITLENS, "profile", "--json", "--"]
SAMPLE_PROFILER = {
    "DOTNET_EnableEventPipe": "1",
    "DOTNET_EventPipeOutputPath": "trace.nettrace",
    "DOTNET_EventPipeConfig": "Microsoft-DotNETCore-SampleProfiler:0:5",
}
CALL_PROFILER = {"MONO_ENV_OPTIONS": "--profile=log:calls,output=/dev/null"}


def loop_ratios(bench, lens, calls, peer_settings, peer_divisor=1):
    """A slow peer makes only a part of the calls, so that the others can run long enough."""
    program = [*lens.compile("../bench/steady_work").command, "calls"]
    command, shorter = ([*program, str(count)] for count in (calls, calls // peer_divisor))
    plain, ours, peer = bench.interleave(
        lambda: float(lens.run(command).stderr),
        lambda: float(lens.run(PROFILE + command).stderr),
        lambda: float(lens.run(shorter, peer_settings).stderr) * peer_divisor,
    )
    return median_ratio(ours, plain), median_ratio(peer, plain)


def measure_sampling_on_coreclr(bench):
    ours, peer = loop_ratios(bench, bench.lens, 20_000_000, SAMPLE_PROFILER)
    yield Figure("Sampled reflection loop: CPU time over a plain run's", ours, 1.02, peer)


def measure_sampling_on_mono(bench):
    """Debian's Mono comes without the log profiler, and ignores the option."""
    lens = Lens(bench.lens.folder, "mono6.12")
    ours, peer = loop_ratios(bench, lens, 1_000_000, CALL_PROFILER, peer_divisor=25)
    yield Figure("The same on Mono", ours, 1.02, peer)


def measure_sampling_pauses(bench):
    """Interruptions are timed one by one, which shows what a ratio of CPU times hides in noise."""
    command = [*bench.lens.compile("../bench/steady_work").command, "pauses"]
    plain, ours = bench.interleave(
        lambda: bench.lens.run(command), lambda: bench.lens.run(PROFILE + command)
    )
    added = (
        float(each.stderr) - float(base.stderr) for base, each in zip(plain, ours, strict=True)
    )
    yield Figure(
        "A sampled thread's time in interruptions", 100 * statistics.median(added), 2, unit="%"
    )
    profiles = [result.json() for result in ours]
    periods = (profile["sampled_ms"] / profile["samples"] for profile in profiles)
    yield Figure("Its CPU time for each sample", statistics.median(periods), 1.05, unit="ms")


def measure_sampling_roslyn(bench):
    command = workloads.roslyn(bench.lens.folder / "output.dll")
    profiles = [bench.lens.run(PROFILE + command).json() for _ in range(bench.rounds)]
    lost = sum(profile["cut_short"] + profile["dropped"] for profile in profiles)
    samples = sum(profile["samples"] + profile["dropped"] for profile in profiles)
    yield Figure(
        "Roslyn's samples that miss their thread's start", 100 * lost / samples, 1, unit="%"
    )
