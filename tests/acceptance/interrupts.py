"""Interrupts Roslyn at random moments, and checks GDB's own backtrace of every thread."""

import argparse
import contextlib
import io
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support import process, workloads
from support.lens import Lens

IN_GDB = Path(__file__).with_name("interrupts_in_gdb.py")
THREAD_START = re.compile(r" (__)?(GI___)?clone3? \(| _start \(")
# The C library gives no frame rules for a new thread's first instructions, in any program.
NEWBORN = re.compile(r"#0 .*clone3? \(.*\n#1 +0x0+ in \?\? \(\)")
PROGRAM_START = re.compile(r"__libc_start_main.*\n#\d+ +0x\w+ in \?\? \(\)$")


def problems_of(thread):
    """Only a native library, or the host program, may lack a name."""
    stack = thread.strip()
    frames = [line for line in stack.splitlines() if line.startswith("#")]
    if "Backtrace stopped" in stack or not frames:
        return ["stopped"]
    if NEWBORN.fullmatch(stack):
        return []
    found = []
    if not THREAD_START.search(frames[-1]) and not PROGRAM_START.search(stack):
        found.append("no thread start")
    # GDB turns address randomization off, so the host program is always in the same place.
    if re.search(r"0x(?!00005555555)\w+ in \?\? \(\)$", stack, re.MULTILINE):
        found.append("unnamed frame")
    return found


def interrupt(lens, command, seed, count, longest_pause):
    """The stack of each thread at each of up to `count` stops of one run."""
    call = f"python main({seed}, {count}, {longest_pause})"
    transcript = lens.debug(command, f"source {IN_GDB}", call, timeout=3000)
    stops = process.json_objects(transcript[call])
    return [re.split(r"^Thread \d+ .*\n", stop["stacks"], flags=re.MULTILINE)[1:] for stop in stops]


def check_roslyn(lens, count, seed=1, classes=400, longest_pause=0.06):
    """Counts what it saw, and returns that with the stacks that are wrong."""
    output = lens.folder / "ledgers.dll"
    command = workloads.roslyn(output, classes)
    lens.run(command)
    expected = output.read_bytes()
    seen = Counter()
    wrong = []
    while seen["stops"] < count:
        output.unlink()
        stops = interrupt(lens, command, seed + seen["runs"], count - seen["stops"], longest_pause)
        assert stops, "the program was never interrupted"
        assert output.read_bytes() == expected, "the compiler's output has changed"
        seen.update(runs=1, stops=len(stops))
        for stack in (thread for stop in stops for thread in stop):
            seen.update(stacks=1, frames=stack.count("\n#") + 1)
            seen.update({"compiler stacks": "Microsoft.CodeAnalysis" in stack})
            seen.update(re.findall(r" in (\[[\w ]+\])", stack))
            if problems := problems_of(stack):
                wrong.append(f"{', '.join(problems)}:\n{stack}")
    return seen, wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--gdb", default="gdb13")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        lens = Lens(Path(folder), gdb=options.gdb)
        seen, wrong = check_roslyn(lens, options.count, options.seed)
    print(*wrong, sep="\n")
    print(", ".join(f"{count:,} {what}" for what, count in seen.items()), f"; {len(wrong)} wrong")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
