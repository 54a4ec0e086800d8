"""What the library costs the program that it is in."""

import re
import statistics

from bench.measuring import Figure, median_ratio
from support import toolchain, workloads

EXEC = [toolchain.JITLENS, "exec", "--"]

# The peer: the runtime's own trace of compilations, inline decisions and IL maps, to a file.
EVENT_PIPE = {
    "DOTNET_EnableEventPipe": "1",
    "DOTNET_EventPipeOutputPath": "trace.nettrace",
    "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x21018:5",
}


def roslyn_ratios(bench, settings):
    command = workloads.roslyn(bench.lens.folder / "output.dll")
    plain, ours, peer = bench.interleave(
        lambda: bench.cpu_seconds(command, settings),
        lambda: bench.cpu_seconds(EXEC + command, settings),
        lambda: bench.cpu_seconds(command, settings | EVENT_PIPE),
    )
    return median_ratio(ours, plain), median_ratio(peer, plain)


def measure_roslyn_default(bench):
    ours, peer = roslyn_ratios(bench, {})
    yield Figure("Roslyn, default settings: CPU time over a plain run's", ours, 1.05, peer)


def measure_roslyn_optimized(bench):
    ours, peer = roslyn_ratios(bench, workloads.EVERYTHING_OPTIMIZED)
    yield Figure("Roslyn, every method optimized: the same", ours, (1 + peer) / 2, peer)


def measure_startup(bench):
    command = bench.lens.compile("echo").command
    plain, *others = bench.interleave(
        lambda: bench.wall_seconds(command),
        lambda: bench.wall_seconds(EXEC + command),
        lambda: bench.wall_seconds(command, EVENT_PIPE),
        repeat=5,
    )
    ours, peer = (
        1000 * statistics.median(time - base for time, base in zip(times, plain, strict=True))
        for times in others
    )
    yield Figure("Start-up: added time", ours, 50, peer, "ms")


def measure_service(bench):
    program = workloads.service(bench.lens)
    plain, ours = bench.interleave(
        lambda: float(bench.lens.run(program.command).stdout),
        lambda: float(bench.lens.run(EXEC + program.command).stdout),
    )
    yield Figure(
        "Warm service: CPU time a request, over a plain run's", median_ratio(ours, plain), 1.01
    )


def measure_memory(bench):
    command = workloads.roslyn(bench.lens.folder / "output.dll")
    session = bench.lens.debug(
        command,
        "set breakpoint pending on",
        "break _exit",
        "run",
        "jit status -json",
        mode="optimized",
    )
    status = session.json()
    bench.lens.run(command, workloads.EVERYTHING_OPTIMIZED | EVENT_PIPE)
    kilobytes_a_method = 1024 * status["methods"]
    trace = (bench.lens.folder / "trace.nettrace").stat().st_size / kilobytes_a_method
    yield Figure(
        "Optimized Roslyn: the store, a method",
        status["memory"] / kilobytes_a_method,
        4,
        trace,
        "KB",
    )

    # A small input, and a collector that keeps little, leave the process's size steady.
    command = workloads.roslyn(bench.lens.folder / "output.dll", classes=2, parallel=False)
    settings = workloads.EVERYTHING_OPTIMIZED | {"DOTNET_gcServer": "0", "DOTNET_gcConcurrent": "0"}
    # Under a debugger, code is in private memory. Otherwise it is in shared, which is not counted.
    settings["DOTNET_EnableWriteXorExecute"] = "0"
    at_exit = ["set breakpoint pending on", "break _exit", "run", "info proc status"]
    plain = bench.lens.batch([bench.lens.gdb], at_exit, ["--args", *command], env=settings)
    ours = bench.lens.debug(command, *at_exit, "jit status -json", env=settings)
    before, after = (
        int(re.search(r"RssAnon:\s*(\d+)", run["info proc status"])[1]) for run in (plain, ours)
    )
    yield Figure(
        "  all in: added anonymous memory, a method",
        (after - before) / ours.json()["methods"],
        4,
        unit="KB",
    )
