"""Breakpoints and stepping in managed code."""

import re

import pytest

from support.lens import own_frames

IGNORE_ALL = "python for point in gdb.breakpoints(): point.ignore_count = 9999 * point.visible"
PRINT_HITS = "python print([point.hit_count for point in gdb.breakpoints() if point.visible])"


@pytest.mark.on("net9", "net10", "mono6.12")
def test_each_call_hits_once_in_every_tier_copy_and_run(lens):
    program = lens.compile("debugged")
    hits = {
        "Office.Stamp": 200,  # inlined
        "Post.Office.Stamp if 1": 200,
        "Post.Office.Send": 100,
        f"debugged.cs:{program.line('// second stamp')}": 100,
        f"debugged.cs:{program.line('// adjusts')}": 200,
        "Sort": 1,  # replaced on the stack in mid-loop
        "Rate": 101,
        "Rate(string, int)": 1,
        "Bag.Put": 3,
        "Version.Parse(string)": 1,  # precompiled
        f"debugged.cs:{program.line('// weighs')}": 0,  # GDB would slide it into another method
        "NoSuch.Method": 0,
    }
    count_hits = (IGNORE_ALL, "run", PRINT_HITS)
    transcript = lens.debug(
        program,
        *(f"break {location}" for location in hits),
        *(*count_hits, "jit mode optimized", *count_hits),
        arguments=["calls"],
    )
    assert transcript.all(PRINT_HITS) == [f"{list(hits.values())}\n"] * 2
    assert "Error" not in transcript.text and "warning: jitlens" not in transcript.text


@pytest.mark.on("net8", "net10")
def test_breakpoints_on_existing_code_take_conditions_and_commands(lens):
    program = lens.compile("debugged")
    rates = f"debugged.cs:{program.line('// rates')}"
    script = lens.folder / "session.gdb"
    script.write_text(
        'break Office.Send if value == 17\ncommands\nprintf "sending %d\\n", value\ncontinue\nend\n'
    )
    transcript = lens.debug(
        program,
        *("tbreak Rate", "run", f"source {script}", "break Bag.Put", f"break {rates} if 0"),
        *('dprintf Sort,"sorting %d\\n", turns', "continue", "jit bt -json", "run"),
        mode="optimized",
        arguments=["calls"],
    )
    assert "Temporary breakpoint 1, Post.Office.Rate (grams=0)" in transcript["run"]
    assert "is set in managed code" in transcript[f"source {script}"]
    assert re.findall(r"Breakpoint 2, \S+|sending \d+", transcript["continue"]) == [
        *("Breakpoint 2, Post.Office.Send", "sending 17") * 5
    ]
    assert own_frames(transcript.frames())[0]["display"] == "Post.Bag<int>.Put"
    assert transcript.all("run")[1].count("sending 17") == 5
    assert transcript.text.count("sorting 200000") == 2 and "Error" not in transcript.text


def test_a_breakpoint_changes_nothing_that_the_jit_inlines(lens):
    def decisions(*commands):
        transcript = lens.debug(
            lens.compile("debugged"),
            *(*commands, "break Sort", "run", "jit inlines Send -json"),
            mode="optimized",
            arguments=["calls"],
        )
        return transcript.json("jit inlines Send -json")["decisions"]

    plain = decisions()
    assert [each["outcome"] for each in plain if each["callee"] == "Post.Office.Stamp"] == [
        "inlined"
    ] * 2
    assert decisions("break Stamp", "ignore 1 9999") == plain


def line_shown(output):
    return int(re.findall(r"^(\d+)\t", output, re.MULTILINE)[-1])


@pytest.mark.on("net8", "net10", "mono6.8")
def test_step_enters_uncompiled_inlined_and_indirect_callees_and_follows_a_throw(lens):
    program = lens.compile("debugged")
    walk = [
        ("run", "// sends"),
        ("step", "// first stamp"),
        ("step", "// stamps"),
        ("up", "// first stamp"),
        ("down", "// stamps"),
        ("next", "// adjusts"),
        ("finish", "// second stamp"),
        (f"until {program.line('// rates')}", "// rates"),
        ("continue", "// calls interface"),
        ("step", "// weighs"),
        ("next", "// calls delegate"),
        ("step", "// charges"),
        ("continue", "// fails"),
    ]
    transcript = lens.debug(
        program,
        *("break Steps", f"break debugged.cs:{program.line('// calls interface')}"),
        f"break debugged.cs:{program.line('// fails')}",
        *(*(command for command, _ in walk), *["next"] * 4),
        mode="optimized",
        arguments=["steps"],
    )
    for (command, mark), output in zip(walk, transcript.outputs[3:], strict=False):
        assert line_shown(output) == program.line(mark), command
    after_throw = [line_shown(output) for output in transcript.all("next")[-4:-1]]
    assert program.line("// recovers") in after_throw and program.line("// sorts") in after_throw


def test_displays_outlive_the_loading_of_new_methods(lens):
    transcript = lens.debug(
        lens.compile("debugged"),
        *("break Steps", "run", "next", "display/x 255", "step", "next", "info display"),
        arguments=["steps"],
    )
    assert "/x 255 = 0xff" in transcript["step"]
    assert transcript["info display"].count("/x 255") == 1
