import pytest

from .batch import Batch
from .generator import generate
from .journal import Frame
from .score import Score
from .verdict import Grade, judge

SEEDS = range(1, 11)
TRUTH = [Frame("P1.A.Leaf", 3), Frame("P1.A.Middle", 7), Frame("P1.A.Root", 12)]


def frame(name, line, *candidates, type="P1.A", certainty="exact"):
    certainty = "ambiguous" if candidates else certainty
    fields = {"kind": "physical", "certainty": certainty, "candidates": candidates}
    return {"type": type, "name": name, "line": line, **fields}


LEAF, MIDDLE, ROOT = frame("Leaf", 3), frame("Middle", 7), frame("Root", 12)
OTHER = frame("Other", 9)


@pytest.mark.parametrize(
    ("frames", "grade"),
    [
        ([LEAF, MIDDLE, ROOT], Grade.RIGHT),
        ([LEAF, frame("Max", 1, type="System.Linq.Enumerable"), MIDDLE, ROOT], Grade.RIGHT),
        ([LEAF, ROOT], Grade.WRONG),
        ([LEAF, frame("Middle", 8), ROOT], Grade.WRONG),
        ([LEAF, frame("Middle", None), ROOT], Grade.WRONG),
        ([LEAF, frame("Root", 12, [MIDDLE], [OTHER])], Grade.AMONG_CANDIDATES),
        ([LEAF, frame("Middle", None, certainty="ambiguous"), ROOT], Grade.AMONG_CANDIDATES),
        ([LEAF, frame("Root", 12, [OTHER], [])], Grade.NOT_AMONG_CANDIDATES),
        ([OTHER, frame("Root", 12, [MIDDLE], [])], Grade.WRONG),
    ],
)
def test_an_answer_gets_the_grade_that_it_deserves(frames, grade):
    answer = {"threads": [{"frames": [*frames, frame("Main", 1, type="Driver")]}]}
    assert judge(answer, TRUTH).grade is grade


def test_a_stack_that_never_reaches_the_driver_is_no_answer():
    answer = {"threads": [{"frames": [LEAF, MIDDLE, ROOT]}]}
    assert judge(answer, TRUTH).grade is Grade.UNANSWERED


def test_a_seed_decides_the_program():
    assert generate(5) == generate(5) != generate(6)


@pytest.mark.on("mono6.8")
def test_two_runtimes_agree_on_the_truth_even_in_handlers(lens):
    batch = Batch(SEEDS)
    ours, theirs = batch.explore(), batch.explore(lens.runtime.name)
    pairs = [
        (event, theirs[trial].events[ordinal])
        for trial, record in ours.items()
        for ordinal, event in record.events.items()
        if ordinal in theirs[trial].events
    ]
    assert any(event.in_handler for event, _ in pairs)
    assert [event.frames for event, _ in pairs] == [event.frames for _, event in pairs]


def assert_stacks_hold(lens, mode):
    score = Score()
    score.add(Batch(SEEDS), lens, mode, together=True)
    assert not score.faults
    failures = score.graded(Grade.WRONG, Grade.UNANSWERED, Grade.NOT_AMONG_CANDIDATES)
    assert not failures, "\n".join(case.text() for case in failures)
    # Only a floor, as so few stacks cannot measure the target.
    assert len(score.graded(Grade.RIGHT)) >= 0.75 * len(score.cases) > 0


@pytest.mark.on("coreclr", "mono")
def test_generated_stacks_are_right_or_honestly_ambiguous(lens):
    assert_stacks_hold(lens, "optimized")


@pytest.mark.on("net10")
def test_they_are_so_after_tiered_warm_up_too(lens):
    assert_stacks_hold(lens, "tiered")


@pytest.mark.on("net10")
@pytest.mark.parametrize("seed", [2158, 11167], ids=["a_long_run", "two_copies_of_a_cloned_loop"])
def test_equal_calls_give_no_wrong_frame(lens, seed):
    score = Score()
    score.add(Batch([seed]), lens, "tiered", together=False)
    assert not score.faults
    assert score.graded(Grade.RIGHT)
    assert not score.graded(Grade.WRONG, Grade.UNANSWERED)


@pytest.mark.on("net10")
@pytest.mark.parametrize(
    "seed",
    [1440, 3331],
    ids=["blocks that the C# compiler merged", "calls merged before a finally block"],
)
def test_merged_code_gives_no_wrong_line(lens, seed):
    score = Score()
    score.add(Batch([seed]), lens, "optimized")
    assert not score.faults
    assert score.graded(Grade.AMONG_CANDIDATES)
    assert not score.graded(Grade.WRONG, Grade.UNANSWERED)


@pytest.mark.on("net10")
@pytest.mark.parametrize(
    "seed",
    [7592, 11071, 11115, 11161, 11006],
    ids=[
        "a merged call beside them",
        "in a finally block with no clone",
        "in two loops of a finally block",
        "an argument's call under an inlinee's mark",
        "each under its own mark",
    ],
)
def test_equal_calls_are_all_told_apart(lens, seed):
    score = Score()
    score.add(Batch([seed]), lens, "optimized")
    assert len(score.graded(Grade.RIGHT)) == len(score.cases) > 0
