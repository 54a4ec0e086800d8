"""A line must be hit equally often in optimized and unoptimized code: `make line-counts`."""

import argparse
import collections
import contextlib
import io
import json
import re
import tempfile
from pathlib import Path
from random import Random

from accuracy.batch import Batch, plan_text
from support.lens import Lens

LINES_A_PROGRAM = 40
MOST_HITS = 400
STATEMENT = re.compile(r" {12}.*;$| {12,}(for|foreach|while|if) .*| {8}.* => .*")
RUN = f"""
points = [point for point in gdb.breakpoints() if point.visible]
for point in points:
    point.ignore_count = {MOST_HITS}
gdb.execute("run")
while gdb.selected_inferior().pid:
    for point in points:
        point.enabled = point.hit_count <= {MOST_HITS}
    gdb.execute("continue")
"""
REPORT = f"python print([min(point.hit_count, {MOST_HITS}) for point in points])"


def count_hits(lens, batch, locations, mode):
    (lens.folder / "plan").write_text(plan_text(batch.all_trials()))
    (lens.folder / "run.py").write_text(RUN)
    breaks = [f"break {location}" for location in locations]
    with contextlib.redirect_stdout(io.StringIO()):
        transcript = lens.debug(
            batch.build(lens.runtime.name),
            *("set debug-file-directory", *breaks, "source run.py", REPORT),
            mode=mode,
            arguments=["explore", "plan"],
        )
    return json.loads(transcript[REPORT]), transcript.text


def judge(lens, seed):
    batch = Batch([seed])
    lines = [
        f"P{seed}.{assembly}.cs:{number}"
        for assembly, text in batch.sources[seed].items()
        for number, line in enumerate(text.splitlines(), 1)
        if STATEMENT.match(line)
    ]
    locations = Random(seed).sample(lines, min(len(lines), LINES_A_PROGRAM))
    truths, _ = count_hits(lens, batch, locations, "unoptimized")
    hits, said = count_hits(lens, batch, locations, "optimized")
    for location, truth, found in zip(locations, truths, hits, strict=True):
        if truth == found:
            yield "equal" if truth else "never reached"
            continue
        verdict = "unequal, " + ("warned" if f"warning: {location} " in said else "with no warning")
        print(f"{location}: {truth} unoptimized, {found} optimized; {verdict}", flush=True)
        yield verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime")
    parser.add_argument("first_seed", type=int)
    parser.add_argument("last_seed", type=int)
    options = parser.parse_args()
    verdicts = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first_seed, options.last_seed + 1):
            verdicts.update(judge(Lens(Path(folder), options.runtime), seed))
    for verdict, count in verdicts.most_common():
        print(f"{count:6} {verdict}")


if __name__ == "__main__":
    main()
