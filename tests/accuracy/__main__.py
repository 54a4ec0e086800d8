"""Judges logical stacks on generated programs. Exits with 1 if a run falls short of the target."""

import argparse
import os
import shlex
import sys
import time

from support import toolchain
from support.lens import Lens

from .batch import MODES, Batch
from .score import Score
from .verdict import Grade

SOURCES = toolchain.BUILD / "accuracy"
PROGRAMS_A_BUILD = 200
TARGET = 0.97
SHOWN = {
    "none": [],
    "wrong": [Grade.WRONG, Grade.UNANSWERED, Grade.NOT_AMONG_CANDIDATES],
    "all": [grade for grade in Grade if grade is not Grade.RIGHT],
}


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="accuracy", description=__doc__)
    runtimes = toolchain.CORECLR + toolchain.MONO
    parser.add_argument("--seeds", type=seed_range, default="1-200", help="N or FIRST-LAST")
    parser.add_argument("--runtime", nargs="+", choices=runtimes, default=toolchain.CORECLR)
    parser.add_argument("--mode", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--gdb", choices=("gdb13", "gdb18"), default="gdb13")
    parser.add_argument("--show", choices=SHOWN, default="all", help="which stacks to print")
    parser.add_argument("--together", action="store_true", help="many programs in one process")
    return parser.parse_args()


def keep_sources(batch):
    SOURCES.mkdir(parents=True, exist_ok=True)
    for seed, sources in batch.sources.items():
        for assembly, text in sources.items():
            (SOURCES / f"P{seed}.{assembly}.cs").write_text(text)


def run(batches, lens, mode, options):
    """Prints the failing stacks, and returns the summary and whether it meets the target."""
    start = time.monotonic()
    score = Score()
    for batch in batches:
        score.add(batch, lens, mode, 2 * os.cpu_count(), options.together)
    for case in score.graded(*SHOWN[options.show]):
        if case.answer is None and score.faults:
            continue
        print(case.text())
        print(f"    make accuracy SEEDS={case.trial.seed} RUNTIME={lens.runtime.name} MODE={mode}")
    programs = sum(len(batch.seeds) for batch in batches)
    if programs == 1:
        command = shlex.join(map(str, [toolchain.JITLENS, *score.command]))
        print(f"To stop there yourself, leave out -batch and -x:\n{command}")
    head = f"{lens.runtime.name}, {mode}: {programs} programs, {time.monotonic() - start:.0f} s"
    is_met = len(score.graded(Grade.RIGHT)) >= TARGET * len(score.cases)
    is_met &= not score.graded(Grade.WRONG) and not score.faults
    return f"{head}\n{score.summary()}", is_met


def main():
    options = parse_arguments()
    starts = range(0, len(options.seeds), PROGRAMS_A_BUILD)
    batches = [Batch(options.seeds[start : start + PROGRAMS_A_BUILD]) for start in starts]
    for batch in batches:
        keep_sources(batch)
    results = []
    for runtime in options.runtime:
        lens = Lens(SOURCES, runtime, options.gdb)
        for mode in ["optimized"] if lens.runtime.is_mono else options.mode:  # Mono has no tiers
            results.append(run(batches, lens, mode, options))
    print(*(summary for summary, _ in results), f"The sources are in {SOURCES}.", sep="\n\n")
    return 0 if all(is_met for _, is_met in results) else 1


sys.exit(main())
