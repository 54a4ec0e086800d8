"""Every command, on a small program and on two large ones, slowest first. One round of each."""

from bench.debugger_bench import CLOCK, intervals
from bench.measuring import Figure
from support import toolchain, workloads

IN_GDB = (
    *("bt", "jit bt", "jit bt -all", "jit bt -attributes", "thread apply all bt", "info locals"),
    *("jit status", "jit methods", "jit why get_Count", "jit why get_*", "jit inlines"),
    *("jit disas", "jit exception", "complete jit why Sys", "jit catch", "break List.Add"),
    *("delete", "jit verify", "next", "step", "finish"),
)
IN_SHELL = (
    ("default", "exec"),
    ("default", "run", "-nx", "-batch", "-ex", "run"),
    ("default", "profile"),
    ("optimized", "inlines"),
    ("optimized", "inlines", "--all", "--html", "page.html"),
    ("optimized", "compare"),
)
NOTICEABLE_SECONDS = 0.1


def in_gdb(bench, title, command, location):
    timed = [word for each in IN_GDB for word in (each, CLOCK)]
    session = bench.lens.debug(command, f"break {location}", "run", CLOCK, *timed, mode="optimized")
    assert location in session["jit bt"]
    times = sorted(zip(intervals(session), IN_GDB, strict=True), reverse=True)
    for seconds, name in times:
        is_last = seconds < NOTICEABLE_SECONDS
        yield Figure(f"{title}: {'any other in GDB' if is_last else name}", seconds, unit="s")
        if is_last:
            return


def in_shell(bench, title, command):
    """The peer is the program alone; for `compare`, both of its runs."""
    optimized = workloads.EVERYTHING_OPTIMIZED
    plain = {
        "default": bench.cpu_seconds(command),
        "optimized": bench.cpu_seconds(command, optimized),
    }
    unoptimized = bench.cpu_seconds(command, optimized | {"DOTNET_JITMinOpts": "1"})
    for mode, name, *options in IN_SHELL:
        words = [toolchain.JITLENS, name, "--mode", mode, *options, "--", *command]
        seconds = bench.cpu_seconds(words, status=None if name == "compare" else 0)
        peer = plain[mode] + (unoptimized if name == "compare" else 0)
        label = f"{name} --all --html" if "--html" in options else name
        yield Figure(f"{title}: jitlens {label}", seconds, peer=peer, unit="s")


def measure_commands(bench):
    lens = bench.lens
    programs = (
        ("The demo", lens.compile("../demo/logger").command, "Log.Write"),
        ("A service's start", [*workloads.service(lens).command, "listen"], "Console.WriteLine"),
        ("F#", workloads.fsharp(lens.folder / "output.dll"), "writeILMetadataAndCode"),
    )
    for title, command, location in programs:
        yield from in_shell(bench, title, command)
        yield from in_gdb(bench, title, command, location)
