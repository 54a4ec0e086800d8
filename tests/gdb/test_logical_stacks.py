"""The stacks of an optimized build, against those of a debug build, which loses no frame."""

import re

import pytest

from support.lens import own_frames
from support.scenes import is_exact, places, readings, visit_scenes

AMBIGUOUS_WITH_TAIL_CALLS = {"TwoTailPaths", "TailCycle", "RecursionAsLoop"}
MAY_BE_AMBIGUOUS = {*AMBIGUOUS_WITH_TAIL_CALLS, "TailBehindDelegate", "AsyncIteratorLambda"}
SCENE_COUNT = 15


@pytest.mark.on("coreclr", "mono6.8")
def test_every_lost_frame_comes_back_or_is_a_candidate(lens):
    truth = visit_scenes(lens, lens.compile("lost_frames", optimize=False), SCENE_COUNT, "default")
    program = lens.compile("lost_frames")
    for mode in ("optimized", "default"):
        for scene, (frames,) in visit_scenes(lens, program, SCENE_COUNT, mode).items():
            true_stack = places(truth[scene][0])
            assert true_stack in readings(frames), (mode, scene)
            assert is_exact(frames) or scene in MAY_BE_AMBIGUOUS, (mode, scene)


def test_frames_are_marked_and_show_in_gdbs_own_backtrace(lens):
    program = lens.compile("lost_frames")
    scenes = visit_scenes(lens, program, SCENE_COUNT, "optimized", "jit bt", "bt")

    frames, text, backtrace = scenes["TailChain"]
    assert [(frame["display"], frame["kind"]) for frame in own_frames(frames)] == [
        ("Trap.Here", "physical"),
        ("Tails.Last", "physical"),
        ("Tails.Second", "tail"),
        ("Tails.Inlined", "inlined"),
        ("Tails.First", "tail"),
        ("Scene.TailChain", "physical"),
        ("Scene.Main", "physical"),
    ]
    line = program.line("return Last(value - 3)")
    assert re.search(rf"^ +Tails.Second +at \S+:{line}  \[tail call\]$", text, re.MULTILINE)
    printed = re.findall(
        r"^#\d+ +(?:0x\w+ in )?((?:Tails|Scene|Trap)\S+).* at .*:(\d+)$", backtrace, re.M
    )
    assert [(name, int(line)) for name, line in printed] == places(frames)

    for scene in AMBIGUOUS_WITH_TAIL_CALLS:
        assert not is_exact(scenes[scene][0]), scene
    frames, text, backtrace = scenes["TwoTailPaths"]
    fork = own_frames(frames)[2]
    assert fork["display"] == "Tails.Fork" and fork["line"] is None
    assert sorted(chain[0]["name"] for chain in fork["candidates"]) == ["Left", "Right"]
    assert "- Tails.Left" in text and "- Tails.Right" in text
    assert "Tails.Fork" in backtrace and "Tails.Left" not in backtrace


LIBRARY = """
using System.Diagnostics;
using System.Runtime.CompilerServices;
public static class Journal
{
    public static int Note(int value) => Origin() + value; // notes
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Origin() => new StackTrace().FrameCount + 1; // looks
}
"""
APPLICATION = "class App { static int Main(string[] words) => Journal.Note(words.Length) & 0; }"


def test_a_method_inlined_from_another_assembly_shows_at_a_stack_trace_call(lens):
    library = lens.compile("journal", sources={"journal.cs": LIBRARY}, library=True)
    program = lens.compile("app", sources={"app.cs": APPLICATION}, references=[library])
    transcript = lens.debug(
        program, "break StackTrace..ctor()", "run", "jit bt -json", mode="optimized"
    )
    frames = own_frames(transcript.frames())
    assert [(f["display"], f["module"], f["line"], f["kind"], f["certainty"]) for f in frames] == [
        ("Journal.Origin", "journal", library.line("// looks"), "physical", "exact"),
        ("Journal.Note", "journal", library.line("// notes"), "inlined", "exact"),
        ("App.Main", "app", 1, "physical", "exact"),
    ]


def test_a_stack_of_ten_thousand_frames_is_whole_and_folds(lens):
    transcript = lens.debug(
        lens.compile("faults"),
        *("run", "jit bt -json", "jit bt", "jit bt 5", "bt -1"),
        mode="optimized",
        arguments=["deep", "5000"],
    )
    names = [frame["name"] for frame in own_frames(transcript.frames())]
    assert names == ["Descend", "Rest"] * 5000 + ["Descend", "Main"]
    assert re.search(r"frames above repeat 4,99\d more times", transcript["jit bt"])
    assert len(transcript["jit bt"].splitlines()) < 40
    assert len(transcript["jit bt 5"].splitlines()) == 5
    assert re.match(r"#100\d\d ", transcript["bt -1"])


CLEARS_ITS_FRAME = """
using System;
using System.Runtime.CompilerServices;
struct Wide { public object A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P; }
class App
{
    [MethodImpl(MethodImplOptions.NoInlining)] static void Fill(out Wide wide) => wide = default;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Use(int count, string label)
    {
        Fill(out Wide wide);
        return count + label.Length + (wide.A == null ? 0 : 1);
    }
    static int Main() => Use(41, "text") & 0;
}
"""


@pytest.mark.on("coreclr")
def test_a_breakpoint_comes_after_a_prologue_that_clears_the_frame(lens):
    program = lens.compile("app", sources={"app.cs": CLEARS_ITS_FRAME})
    transcript = lens.debug(program, "break App.Use", "run", "info args", mode="optimized")
    assert "count = 41" in transcript["info args"] and '"text"' in transcript["info args"]


DELEGATES = """
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
static class App
{
    static Func<int, int> call = value => Target(value + 1);
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Target(int value) => new StackTrace(true).FrameCount + value;
    static int Main()
    {
        int first = call(1);
        BINDING;
        return call(first) & 0;
    }
}
"""
BY_REFLECTION = 'call = typeof(App).GetMethod("Target").CreateDelegate<Func<int, int>>()'


@pytest.mark.on("net8", "net10")
@pytest.mark.parametrize("binding", ["", BY_REFLECTION], ids=["lambda", "reflection"])
def test_only_the_programs_own_reflection_puts_a_delegate_in_doubt(lens, binding):
    program = lens.compile("app", sources={"app.cs": DELEGATES.replace("BINDING", binding)})
    commands = ["break App.Target", "run", "continue", "jit bt -json"]
    frames = own_frames(lens.debug(program, *commands, mode="optimized").frames())
    lengths = sorted(len(stack) for stack in readings(frames))
    assert lengths == ([2, 3] if binding else [3])


def test_tail_calls_through_the_runtimes_dispatcher_show_their_callers(lens):
    program = lens.compile("dispatched", options=["--tailcalls+"])
    commands = ["run", "jit bt -json", "continue", "jit bt -json"]
    transcript = lens.debug(program, *commands, mode="optimized")
    through, past = transcript.frames(1), transcript.frames(3)
    assert any(frame["name"] == "DispatchTailCalls" for frame in through)
    assert is_exact(through) and is_exact(past)
    assert places(through)[1:4] == [
        ("Dispatched.widest", program.line("// stops")),
        ("Dispatched.wide", program.line("// from wide")),
        ("Dispatched.narrow", program.line("// through wide")),
    ]
    assert places(past)[2] == ("Dispatched.narrow", program.line("// skips wide"))
