"""Each instruction at which a stack is looked at has its true chain, or says what it may be."""

import pytest

# Innermost first: a method, and the comment on its line.
EXACT = {
    0: [("Triple", "triple"), ("Right", "right"), ("OneExpression", "one expression")],
    1: [("Triple", "triple"), ("Left", "left"), ("InLoop", "in loop")],
    2: [("Moved", "moved")],
    4: [("Masked", "masked"), ("BesideDeadCode", "beside dead code")],
    5: [("Triple", "triple"), ("InFinally", "in finally")],
    6: [("Share", "share"), ("Divide", "divide")],
    7: [("Divide", "divide")],
    8: [("NextOf", "next of"), ("TwoStatics", "two statics")],
    9: [("Item", "item"), ("OneCheck", "one check")],
    10: [("Item", "item"), ("TwoChecks", "two checks")],
    11: [("lambda", "lambda"), ("ByDelegate", "by delegate")],
    12: [("AfterFinally", "after finally")],
}
MERGED, MERGED_PAIR, SCENE_COUNT = 3, 13, 14


def scene_frames(frames):
    """Those between the probe or the fault and the lambda that Main gave for the scene."""
    frames = [frame for frame in frames if frame["code"] == "managed" and not frame["framework"]]
    frames = frames[: [frame["name"] for frame in frames].index("Scene") - 1]
    is_scene = [frame["name"] != "Hit" and "b__" not in frame["name"] for frame in frames]
    first = is_scene.index(True)
    return frames[first - (frames[first]["name"] == "ByDelegate") :]


@pytest.mark.on("coreclr")
def test_moved_merged_and_folded_code_gets_its_true_frames(lens):
    program = lens.compile("attributed")
    commands = ["jit bt -json", "continue"] * SCENE_COUNT
    session = lens.debug(program, "handle SIGSEGV SIGFPE stop", "run", *commands, mode="optimized")
    stacks = [scene_frames(session.frames(2 + 2 * scene)) for scene in range(SCENE_COUNT)]

    for scene, expected in EXACT.items():
        found = [
            (
                "lambda" if "b__" in frame["name"] else frame["name"],
                frame["line"],
                frame["certainty"],
            )
            for frame in stacks[scene]
        ]
        assert found == [(name, program.line(f"// {mark}"), "exact") for name, mark in expected]

    [merged] = stacks[MERGED]
    first, second = (program.line(f"// merged {which}") for which in ("first", "second"))
    assert (merged["name"], merged["certainty"], merged["line"]) == ("Merged", "ambiguous", None)
    assert sorted(merged["lines"]) == [first, second]

    # Whether the JIT merges these differs by version.
    [pair] = stacks[MERGED_PAIR]
    assert program.line("// first pair") in pair.get("lines", [pair["line"]])


GETTERS = """
using System.Runtime.CompilerServices;
sealed class Box { public long Pad; public int Count { get; set; } public Box Next { get; set; } }
static class Program {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Sum(Box box) => box.Count + box.Next.Count;
    static int Main() {
        var box = new Box { Next = new Box() };
        return Sum(box) + Sum(box) + Sum(box);
    }
}
"""


def test_a_getter_whose_load_is_its_callers_null_check_still_stops_once_a_call(lens):
    program = lens.compile("getters", sources={"getters.cs": GETTERS})
    commands = ["break Box.get_Count", "ignore 1 100", "run", "info breakpoints"]
    session = lens.debug(program, *commands, mode="optimized")
    assert "already hit 6 times" in session["info breakpoints"]
