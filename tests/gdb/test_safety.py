"""The program's names are never obeyed, nothing is left behind, and limits are refused by name."""

import signal

import pytest

from support import process, toolchain
from support.lens import own_frames

# As in awkward_names.cs, with "?" for each control character.
NOISE = ' "it\'s" %s \\ $(touch ran) `touch ran`?shell touch ran??[2J<b>'
INNER, OUTER = (f"Odd.{name}{NOISE}" for name in ("Inner", "Outer"))


@pytest.mark.on("net8", "net10")
def test_names_stay_text_in_gdb(lens):
    gdb = lens.debug(
        lens.compile("awkward_names"),
        *("break Odd.Inn*", "jit catch", "run", "info breakpoints", "jit inlines Odd.Out*"),
        *("jit why Odd.Inn*", "jit disas", "complete jit why Odd.", "continue", "bt", "jit bt"),
        *("jit exception", "jit bt -json"),
        mode="optimized",
    )
    assert [frame["display"] for frame in own_frames(gdb.frames())][1:3] == [INNER, OUTER]
    for command in ("run", "jit inlines Odd.Out*", "jit why Odd.Inn*", "bt", "jit bt"):
        assert INNER in gdb[command]
    assert "shell touch ran\n    \\x1b[2J" in gdb["jit exception"]
    assert "\x1b" not in gdb.text
    assert not (lens.folder / "ran").exists()


def test_names_stay_text_in_reports_which_leave_no_temporary_file(lens):
    temporary = lens.folder / "temporary"
    temporary.mkdir()

    def report(*words, status=0):
        command = [*words, "--json", "--", *lens.compile("awkward_names").command]
        return lens.jitlens(*command, env={"TMPDIR": str(temporary)}, status=status).json()

    decisions = report("inlines")["decisions"]
    assert (OUTER, INNER) in [(each["caller"], each["callee"]) for each in decisions]
    stops = report("compare", status=1)["stops"]
    assert [frame["display"] for stop in stops for frame in stop["lost"]] == [INNER]
    assert not (lens.folder / "ran").exists()
    assert not list(temporary.glob("jitlens*")) and not list(temporary.glob("tmp*"))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_gdb_that_is_told_to_end_removes_its_files(lens, ending):
    program = lens.compile("awkward_names")
    options = ["-nx", "-ex", "jit catch", "-ex", "run", "-ex", "echo \\nstopped\\n"]
    command = [toolchain.JITLENS, "run", *options, "--", *program.command]
    with process.started(command, lens.variables({"TMPDIR": str(lens.folder)})) as gdb:
        assert "stopped\n" in gdb.stdout
        assert list(lens.folder.glob("jitlens-*/*.o"))
        gdb.send_signal(ending)
        gdb.wait(process.TIMEOUT)
    assert not list(lens.folder.glob("jitlens-*"))


def test_too_many_breakpoints_are_refused_with_the_limit(lens):
    breaks = [f"break Absent{number}.{'x' * 1000}" for number in range(33)]
    gdb = lens.debug(lens.compile("awkward_names"), *breaks, "run")
    assert "take more than 32768 bytes" in gdb["run"]
    assert "exited normally" in gdb["run"]
