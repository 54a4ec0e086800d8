"""What stops GDB. Each run first survives five faults and the runtime's signals."""

import pytest

from support.lens import own_frames
from support.toolchain import PLUGIN


def places(frames):
    return [(frame["display"], frame["line"]) for frame in frames]


@pytest.mark.on("coreclr", "mono")
def test_only_what_ends_the_program_stops_it_run_after_run(lens):
    program = lens.compile("faults")
    path = program.path
    transcript = lens.debug(
        program,
        *(f"run {path} nothing", f"run {path} null", "jit bt -json"),
        *(f"run {path} crash", "jit bt -json", f"run {path} divide", f"run {path} sent"),
        env={"DOTNET_TieredCompilation": "0"},
    )
    clean, unhandled, _, crash, _, division, sent = transcript.outputs[:7]
    for output in (clean, unhandled, crash, division, sent):
        assert "survived 5" in output and "warning: jitlens" not in output
    assert "exited normally" in clean and "received signal" not in clean

    assert "Truck.get_Power" in unhandled.splitlines()[-2]
    assert places(own_frames(transcript.frames(2))) == [
        ("Truck.get_Power", program.line("class Truck")),
        ("Fleet.get_Power", program.line("class Fleet")),
        ("Program.PowerOf", program.line("int PowerOf")),
        ("Program.Main", program.line('case "null"')),
    ]

    assert "received signal SIGSEGV" in crash and "write_slot (slot=0x0)" in crash
    frames = [frame for frame in transcript.frames(4) if frame["code"] != "stub"]
    assert [frame["name"] for frame in frames[:5]] == [
        *("write_slot", "Clear", "Visit", "visit_slots", "Main")
    ]
    assert all(frame["certainty"] == "exact" for frame in frames[:5])
    assert "received signal SIGFPE" in division and "divide (" in division
    assert "was sent signal SIGSEGV" in sent


def test_a_crash_ends_the_program_when_continued(lens):
    transcript = lens.debug(lens.compile("faults"), "run", "continue", arguments=["crash"])
    assert "received signal SIGSEGV" in transcript["run"]
    assert "received signal" not in transcript["continue"]


def test_the_users_own_handling_of_a_signal_is_kept(lens):
    transcript = lens.debug(
        lens.compile("faults"), "handle SIGFPE stop", "run", "continue", arguments=["nothing"]
    )
    assert "received signal SIGFPE" in transcript["run"] and "Program.Divide" in transcript["run"]
    assert "exited normally" in transcript["continue"]


def test_a_program_without_a_runtime_stops_at_its_crash_as_ever(lens):
    script = lens.folder / "crash.sh"
    script.write_text("kill -SEGV $$")
    plugin = f"source {PLUGIN}"
    transcript = lens.batch([lens.gdb], [plugin, "run", "jit bt"], ["--args", "/bin/sh", script])
    assert "received signal SIGSEGV" in transcript["run"]
    assert "has not loaded the jitlens library" in transcript["jit bt"]


@pytest.mark.on("net8", "net10")
def test_a_stack_overflow_shows_the_recursion(lens):
    transcript = lens.debug(
        lens.compile("faults"), "run", "jit bt -json", mode="optimized", arguments=["overflow"]
    )
    names = [frame["name"] for frame in own_frames(transcript.frames())]
    assert names.count("Rest") > 2000 and set(names[:-1]) == {"Descend", "Rest"}
    assert names[-1].startswith("<Main>b__")
