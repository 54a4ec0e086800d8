import pytest

from support.large_methods import FIRST_STATEMENT_LINE, SHAPES, program
from support.lens import own_frames


@pytest.mark.on("net10", "mono6.8")
@pytest.mark.parametrize(
    ("shape", "inlined"), [("instructions", []), ("inlinees", ["Inner", "Outer"])]
)
def test_the_stack_is_exact_near_the_end_of_a_huge_method(lens, shape, inlined):
    _, count = SHAPES[shape]
    stop = count - 7
    commands = ["run", "jit bt -json", "jit why Program.Inner -json"]
    built = program(lens, shape)
    transcript = lens.debug(built, *commands, mode="optimized", arguments=[str(stop)])
    frames = [frame for frame in own_frames(transcript.frames()) if frame["name"] != "raise"]
    assert [frame["name"] for frame in frames] == ["Count", *inlined, "Huge", "Main"]
    assert frames[-2]["line"] == FIRST_STATEMENT_LINE + stop - 1
    assert {frame["certainty"] for frame in frames} == {"exact"}
    if inlined:
        assert len(transcript.json()["decisions"]) == count
