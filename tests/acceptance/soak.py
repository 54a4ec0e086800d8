"""Samples a program with heavy threads, collections and exceptions for a long time."""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path

from support import process, toolchain
from support.lens import Lens

READINGS = 20
ALLOWED_GROWTH = 64  # in MiB, from the first half of the run to the second


def resident_mebibytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) // 1024


def soak(lens, seconds):
    program = lens.compile("under_sampling")
    report = lens.folder / "profile.json"
    command = [toolchain.JITLENS, "profile", "--json", "-o", report, "--", *program.command]
    with process.started([*command, "churn", str(seconds)], lens.variables()) as profiler:
        assert profiler.stderr.readline() == "started\n"
        child = int(Path(f"/proc/{profiler.pid}/task/{profiler.pid}/children").read_text())
        sizes = {"program": [], "profiler": []}
        for _ in range(READINGS):
            time.sleep(seconds / (READINGS + 2))
            sizes["program"].append(resident_mebibytes(child))
            sizes["profiler"].append(resident_mebibytes(profiler.pid))
        _, errors = profiler.communicate(timeout=seconds + process.TIMEOUT)
    assert (profiler.returncode, errors) == (0, "mistakes 0\n"), errors

    (profile,) = process.json_objects(report.read_text())
    counts = ", ".join(f"{profile[key]:,} {key}" for key in ("samples", "dropped", "cut_short"))
    print(f"{lens.runtime.name}: {counts}")
    is_bounded = True
    for name, readings in sizes.items():
        early, late = max(readings[: READINGS // 2]), max(readings[READINGS // 2 :])
        print(f"  the {name} held at most {early} MiB in the first half, and {late} in the second")
        is_bounded &= late - early <= ALLOWED_GROWTH
    return is_bounded


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--runtime", nargs="+", default=["net10", "mono6.8"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [soak(Lens(Path(folder), name), options.seconds) for name in options.runtime]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
