"""Breakpoints and stepping in managed code."""

import json
import re

import pytest

from support.lens import own_frames
from support.programs import PROGRAMS

IGNORE_ALL = "python for point in gdb.breakpoints(): point.ignore_count = 9999 * point.visible"
PRINT_HITS = "python print([point.hit_count for point in gdb.breakpoints() if point.visible])"
MISSES = "may not always stop"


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


def hit_counts(lens, locations, mode, program="copies"):
    breaks = (f"break {location}" for location in locations)
    transcript = lens.debug(
        lens.compile(program), *breaks, IGNORE_ALL, "run", PRINT_HITS, mode=mode
    )
    return dict(zip(locations, json.loads(transcript[PRINT_HITS]), strict=True)), transcript["run"]


@pytest.mark.on("net8", "net10", "mono6.12")
def test_a_copy_stops_once_a_call_whatever_became_of_its_code(lens):
    calls = {"Weight": 3, "Width": 8, "Depth": 7, "Same": 2, "Knock": 2, "Shake": 1, "Slot": 7}
    calls = {f"Crate.{name}": count for name, count in calls.items()} | {"Cube": 21}
    hits, said = hit_counts(lens, calls, "optimized")
    assert hits == calls and MISSES not in said


@pytest.mark.on("net8", "net10")
def test_copies_in_precompiled_code_stop_as_often_as_calls_in_unoptimized_code(lens):
    methods = ("Uri.IsImplicitFile", "Uri.InFact", "UriParser.SchemeName")
    calls, _ = hit_counts(lens, methods, "unoptimized")
    hits, said = hit_counts(lens, methods, "default")
    assert hits == calls and all(calls.values())
    assert "so the JIT compiles it" in said and MISSES not in said


def test_precompiled_code_that_is_in_use_stops_where_it_can_and_says_where_it_cannot(lens):
    transcript = lens.debug(
        lens.compile("copies"),
        *("tbreak Uri.AbsolutePath", "run", "break Uri.InFact", "delete"),
        *("break Uri.IsNotAbsoluteUri", "continue", "jit bt -json", "jit methods Uri.AbsolutePath"),
    )
    assert "its precompiled code is in use" in transcript["break Uri.InFact"]
    assert [(frame["name"], frame["kind"]) for frame in transcript.frames()][:2] == [
        ("get_IsNotAbsoluteUri", "inlined"),
        ("get_AbsolutePath", "physical"),
    ]
    assert re.findall(r"0x\w+ +\d+ +(\w+)", transcript[-1]) == ["precompiled"]


@pytest.mark.on("net8", "net10", "mono6.8")
def test_a_line_stops_each_time_that_it_runs(lens):
    runs = {
        "crate.Depth * crate.Slot": 7,  # its first load is hoisted
        "public int Depth": 7,
        "has no code": 2,
        "side * side": 21,
        "// relays": 1,  # it starts where its caller and its callee do
        "static int Fill": 1,  # a signature
        "Note(-1)": 1,  # the method is entered again after an await
        "return turns": 1,  # the compiler's own catch block follows
        "// in a lambda": 2,  # GDB would also slide it into the method around
    }
    program = lens.compile("copies")
    calls = {f"copies.cs:{program.line(text)}": count for text, count in runs.items()}
    calls |= {"Yard.Wait": 1, "Yard.*Wait*.MoveNext": 2}
    hits, said = hit_counts(lens, calls, "optimized")
    assert hits == calls and MISSES not in said


@pytest.mark.on("coreclr", "mono")
def test_a_line_that_the_jit_repeats_or_scatters_stops_each_time_that_it_runs(lens):
    lines = (PROGRAMS / "clones.cs").read_text().splitlines()
    runs = {
        f"clones.cs:{number}": int(said[1])
        for number, line in enumerate(lines, 1)
        if (said := re.search(r"// (\d+), ", line))
    }
    hits, said = hit_counts(lens, runs, "optimized", "clones")
    assert hits == runs
    assert all(runs[location] == 0 for location in re.findall(r"warning: (\S+)", said))


@pytest.mark.on("net10", "mono6.12")
def test_calls_that_leave_no_trace_get_a_warning(lens):
    _, said = hit_counts(
        lens, ("Nullable.HasValue", "Math.Sqrt", "Version.Parse(string)"), "default"
    )
    assert "Nullable<T>.get_HasValue does not stop where it is inlined in precompiled" in said
    assert ("a call of System.Math.Sqrt with instructions" in said) != lens.runtime.is_mono
    assert "Version" not in said


@pytest.mark.on("net8", "net10")
def test_a_stop_at_one_of_several_locations_is_shown_with_its_number_and_symbol(lens):
    transcript = lens.debug(
        lens.compile("debugged"),
        *("break Bag.Put", "run", "continue", "info symbol $pc", "continue", "info symbol $pc"),
        *("info symbol malloc", "continue"),
        arguments=["calls"],
    )
    assert re.search(
        r"hit Breakpoint 1\.\d, Post.Bag<long>.Put \(.*item=2\)", transcript["continue"]
    )
    named = re.findall(r"^(\S+) \+ \d+ in section", transcript.text, re.MULTILINE)
    assert named == ["Post.Bag<long>.Put", "Post.Bag<T>.Put"]
    assert "malloc in section .text" in transcript["info symbol malloc"]
    assert "exited normally" in transcript[-1]


def test_a_stop_at_a_copy_without_code_has_its_frame(lens):
    program = lens.compile("copies")
    transcript = lens.debug(program, "break Same", "run", "jit bt -json", "bt", mode="optimized")
    assert "At an inlined call of Crate.Same" in transcript["run"]
    assert [(frame["name"], frame["line"]) for frame in own_frames(transcript.frames())][:2] == [
        ("Same", program.line("has no code")),
        ("Handle", program.line("Crate.Same(total)")),
    ]
    assert "#0  Crate.Same [inlined]" in transcript["bt"]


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


@pytest.mark.on("net8", "net10", "mono6.12")
def test_next_at_a_throw_goes_on_to_the_catch_block(lens):
    program = lens.compile("debugged")
    transcript = lens.debug(
        program, "jit catch LostParcelException", "run", "next", arguments=["steps"]
    )
    assert line_shown(transcript["next"]) in map(program.line, ("// catches", "// recovers"))


@pytest.mark.on("net8", "net10", "mono6.8")
def test_finish_follows_an_exception_out_of_its_frame(lens):
    program = lens.compile("debugged")
    transcript = lens.debug(program, "break Program.Fail", "run", "finish", arguments=["steps"])
    assert line_shown(transcript["finish"]) in map(program.line, ("// catches", "// recovers"))


@pytest.mark.on("net8", "net10")
def test_a_bare_line_a_relative_one_and_a_dprintf_keep_their_places_as_code_arrives(lens):
    program = lens.compile("debugged")
    transcript = lens.debug(
        program,
        *("break Steps", "run", "tbreak +2", f"break {program.line('// charges')}"),
        *(f'dprintf debugged.cs:{program.line("// weighs")},"weighing %d\\n", grams', "continue"),
        *("continue", "continue", "break debugged.cs:Send"),
        arguments=["steps"],
    )
    assert [line_shown(said) for said in transcript.all("continue")[:2]] == [
        program.line("// calls delegate"),
        program.line("// charges"),
    ]
    assert re.findall(r"^weighing.*", transcript.text, re.MULTILINE) == ["weighing 2"]
    assert "without its file: `break Send`" in transcript[-1] and "Error" not in transcript.text


def test_displays_outlive_the_loading_of_new_methods(lens):
    transcript = lens.debug(
        lens.compile("debugged"),
        *("break Steps", "run", "next", "display/x 255", "step", "next", "info display"),
        arguments=["steps"],
    )
    assert "/x 255 = 0xff" in transcript["step"]
    assert transcript["info display"].count("/x 255") == 1
