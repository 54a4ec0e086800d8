"""Figures, and rounds in which the rivals take turns, so that they share the machine's moods."""

import resource
import statistics
import time
from dataclasses import dataclass

from support.lens import Lens


@dataclass
class Figure:
    name: str
    value: float
    target: float | None = None  # at most
    peer: float | None = None
    unit: str = ""

    @property
    def is_met(self):
        return self.target is None or self.value <= self.target

    def __str__(self):
        cells = (
            "" if number is None else f"{number:.4g} {self.unit}".strip()
            for number in (self.value, self.peer, self.target)
        )
        row = f"{self.name:58} " + " ".join(f"{cell:>10}" for cell in cells)
        return row + ("" if self.is_met else "  MISSED")


@dataclass
class Bench:
    lens: Lens
    rounds: int

    def interleave(self, *rivals, repeat=1):
        """Calls each rival once a round, in a rotating order. Gives a list of results for each."""
        results = [[] for _ in rivals]
        for round_number in range(self.rounds * repeat):
            for turn in range(len(rivals)):
                index = (round_number + turn) % len(rivals)
                results[index].append(rivals[index]())
        return results

    def cpu_seconds(self, command, env=None, **options):
        """Of the command and all that it waits for."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.lens.run(command, env, **options)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def wall_seconds(self, command, env=None, **options):
        start = time.perf_counter()
        self.lens.run(command, env, **options)
        return time.perf_counter() - start


def median_ratio(results, baselines):
    return statistics.median(result / base for result, base in zip(results, baselines, strict=True))
