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


def loop_ratios(bench, lens, calls, peer_settings):
    command = [*lens.compile("../bench/steady_work").command, "calls", str(calls)]
    plain, ours, peer = bench.interleave(
        lambda: float(lens.run(command).stderr),
        lambda: float(lens.run(PROFILE + command).stderr),
        lambda: float(lens.run(command, peer_settings).stderr),
    )
    return median_ratio(ours, plain), median_ratio(peer, plain)


def measure_sampling_on_coreclr(bench):
    ours, peer = loop_ratios(bench, bench.lens, 20_000_000, SAMPLE_PROFILER)
    yield Figure("Sampled reflection loop: CPU time over a plain run's", ours, 1.02, peer)


def measure_sampling_on_mono(bench):
    """Debian's Mono comes without the log profiler, and ignores the option."""
    ours, peer = loop_ratios(bench, Lens(bench.lens.folder, "mono6.12"), 200_000, CALL_PROFILER)
    yield Figure("The same on Mono", ours, 1.02, peer)


def measure_sampling_pauses(bench):
    """A kernel that ticks more slowly takes fewer samples, so the cost is scaled up to 1,000."""
    command = [*bench.lens.compile("../bench/steady_work").command, "pauses"]
    plain, ours = bench.interleave(
        lambda: bench.lens.run(command), lambda: bench.lens.run(PROFILE + command)
    )
    percentages = []
    for base, result in zip(plain, ours, strict=True):
        profile = result.json()
        samples_a_millisecond = profile["samples"] / profile["sampled_ms"]
        percentages.append(
            100 * (float(result.stderr) - float(base.stderr)) / samples_a_millisecond
        )
    name = "A thread's time in the handler, at 1,000 samples a second"
    yield Figure(name, statistics.median(percentages), 2, unit="%")


def measure_sampling_roslyn(bench):
    command = workloads.roslyn(bench.lens.folder / "output.dll")
    profiles = [bench.lens.run(PROFILE + command).json() for _ in range(bench.rounds)]
    lost = sum(profile["cut_short"] + profile["dropped"] for profile in profiles)
    samples = sum(profile["samples"] + profile["dropped"] for profile in profiles)
    yield Figure(
        "Roslyn's samples that miss their thread's start", 100 * lost / samples, 1, unit="%"
    )
