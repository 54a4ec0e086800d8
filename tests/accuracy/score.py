"""Judges a batch on one runtime in one mode, and adds up the verdicts."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from .batch import choose_stops
from .journal import FIRST_EXCEPTION, Event, Trial, read_journal
from .verdict import Grade, Verdict, describe, judge

MONO_ALWAYS_THROWS = {"MONO_ENV_OPTIONS": "-O=-exception"}


@dataclass
class Case:
    trial: Trial
    ordinal: int
    truth: Event
    answer: dict | None
    verdict: Verdict
    runtime_frames: list | None  # what the runtime's own StackTrace said at the same stop

    @property
    def place(self):
        return self.truth.kind + (" in a handler" if self.truth.in_handler else "")

    def text(self):
        seed, value, damage = self.trial
        head = (
            f"seed {seed} (input {value}, damage {damage}, event {self.ordinal}) at {self.place}: "
            f"{self.verdict.grade.value}: {self.verdict.cause}"
        )
        return "\n    ".join([head, *describe(self.answer, self.truth.frames)])


def ask(batch, lens, mode, plan):
    """Mono turns a failed check whose catch block ignores the exception into a jump. A trial that
    thus throws less gets the stop at its first exception from a second run, without that."""
    result, command = batch.ask(lens, mode, plan)
    records = read_journal(result.stdout)
    if lens.runtime.is_mono:
        second, _ = batch.ask(lens, mode, plan, MONO_ALWAYS_THROWS)
        for trial, forced in read_journal(second.stdout).items():
            if trial in records and records[trial].stops_at_exceptions < forced.stops_at_exceptions:
                records[trial].stops[FIRST_EXCEPTION] = forced.stops[FIRST_EXCEPTION]
    return records, result, command


@dataclass
class Score:
    cases: list = field(default_factory=list)
    faults: list = field(default_factory=list)  # of the run as a whole
    command: list = field(default_factory=list)  # the launcher's arguments in the last run

    def add(self, batch, lens, mode, workers=1, together=False):
        """`together` is one process: quicker, but programs add doubt to each other's calls."""
        truths = batch.explore()
        plans = {}
        for trial, ordinals in choose_stops(truths).items():
            plans.setdefault(None if together else trial.seed, {})[trial] = ordinals
        batch.build(lens.runtime.name)
        with ThreadPoolExecutor(workers) as pool:
            runs = pool.map(lambda plan: ask(batch, lens, mode, plan), plans.values())
            for plan, (records, result, self.command) in zip(plans.values(), runs, strict=True):
                self._add_run(truths, plan, records, result)

    def _add_run(self, truths, plan, records, result):
        for trial in plan:
            record = records.get(trial)
            if not record or record.result is None:
                ending = (result.stdout[-300:] + result.stderr[-1200:]).strip()
                self.faults.append(f"the run ended before finishing seed {trial.seed}:\n{ending}")
                break
            if record.result != truths[trial].result:
                self.faults.append(f"{trial} gave {record.result}, not {truths[trial].result}")
        for trial, ordinals in plan.items():
            record = records.get(trial)
            for ordinal in ordinals:
                truth = truths[trial].events[ordinal]
                answer = record and record.stops.get(ordinal)
                event = record and record.events.get(ordinal)
                verdict = judge(answer, truth.frames)
                self.cases.append(
                    Case(trial, ordinal, truth, answer, verdict, event and event.frames)
                )

    def graded(self, *grades):
        return [case for case in self.cases if case.verdict.grade in grades]

    def summary(self):
        lines = []
        for grade in Grade:
            cases = self.graded(grade)
            lines.append(figure(grade.value, len(cases), len(self.cases)))
            if grade is not Grade.RIGHT:
                causes = Counter(case.verdict.cause for case in cases)
                lines += [f"{count:12}  {cause}" for cause, count in causes.most_common()]
        compared = [case for case in self.cases if case.runtime_frames is not None]
        right = sum(case.runtime_frames == case.truth.frames for case in compared)
        kept = sum(len(case.runtime_frames) for case in compared)
        frames = sum(len(case.truth.frames) for case in compared)
        lines.append(figure("the runtime's StackTrace: stacks right", right, len(compared)))
        lines.append(figure("the runtime's StackTrace: frames kept", kept, frames))
        return "\n".join(lines + self.faults)


def figure(label, count, total):
    return f"{count / max(total, 1):8.2%}  {label} ({count} of {total})"
