"""The plugin beside what users bring: hooks, filters, a terminal, an editor, other inferiors."""

import re

import pytest

from support import toolchain
from support.lens import own_frames
from support.terminal import on_terminal

USERS_SCRIPT = """
define hook-stop
  echo own hook\\n
  python print("in", gdb.selected_frame().name())
end
python
from gdb.FrameDecorator import FrameDecorator
class Shouted(FrameDecorator):
    def function(self):
        return str(super().function()).upper()
class Shout:
    name, priority, enabled = "shout", 100, True
    def filter(self, frames):
        return map(Shouted, frames)
gdb.frame_filters["shout"] = Shout()
end
"""


@pytest.mark.on("net8", "net10")
def test_a_plain_gdb_keeps_the_users_hook_and_filter_and_leaves_no_files(lens):
    (lens.folder / "own.gdb").write_text(USERS_SCRIPT)
    temporary = lens.folder / "a temporary 'folder'"
    temporary.mkdir()
    transcript = lens.batch(
        [lens.gdb],
        [
            *(f"source {toolchain.PLUGIN}", "source own.gdb", f"source {toolchain.PLUGIN}"),
            *("jit mode optimized", "run", "continue 1", "continue", "continue", "bt"),
            'shell stat -c %a "$TMPDIR"/jitlens-*',
        ],
        ["--args", *lens.compile("lost_frames").command],
        env={"TMPDIR": str(temporary)},
    )
    assert transcript.text.count("own hook\nin ") == 4
    assert "TAILS.SECOND [TAIL CALL]" in transcript["bt"] and "SCENE.MAIN" in transcript["bt"]
    assert transcript[-1] == "700\n"
    assert not list(temporary.glob("jitlens-*"))


def test_a_python_script_of_the_user_can_source_the_plugin(lens):
    (lens.folder / "own.py").write_text(f"gdb.execute('source {toolchain.PLUGIN}')")
    transcript = lens.batch([lens.gdb], ["source own.py", "help jit"])
    assert "jit bt" in transcript["help jit"]


def test_two_inferiors_each_have_their_own_methods_and_probes(lens):
    first, second = lens.compile("debugged"), lens.compile("faults")
    transcript = lens.debug(
        first,
        *("break Weigh", "run", f"add-inferior -exec {lens.runtime.host}", "inferior 2"),
        *(f"run {second.path} crash", "jit bt -json", "inferior 1", "jit bt -json", "continue"),
        arguments=["steps"],
    )
    assert own_frames(transcript.frames(5))[0]["name"] == "Clear"
    assert own_frames(transcript.frames(7))[0]["name"] == "Weigh"
    assert "exited normally" in transcript["continue"] and "Cannot insert" not in transcript.text


def test_a_child_that_gdb_follows_is_debugged_like_any_program(lens):
    program = lens.compile("debugged")
    transcript = lens.batch(
        [lens.gdb],
        [
            *(f"source {toolchain.PLUGIN}", "set follow-fork-mode child", "break Scale.Weigh"),
            *("run", "jit bt -json"),
        ],
        ["--args", "/bin/sh", "-c", '"$@"; true', "sh", *program.command, "steps"],
    )
    assert [frame["name"] for frame in own_frames(transcript.frames())] == [
        "Weigh",
        "Steps",
        "Main",
    ]


def test_dotnet_run_gets_advice(lens):
    transcript = lens.debug([lens.runtime.host, "run"], "break Main", "run")
    assert "starts your program as a child process" in transcript["run"]


@pytest.mark.on("net8", "net10")
def test_an_editor_sets_breakpoints_steps_and_lists_frames_through_mi(lens):
    program = lens.compile("debugged")
    command = [toolchain.JITLENS, "run", "--mode", "optimized", "-nx", "--interpreter=mi", "--"]
    with on_terminal([*command, *program.command, "steps"], lens.variables()) as gdb:
        stopped = r"\*stopped.*\n"
        gdb.until(r"\(gdb\) ")
        gdb.type(
            f"-break-insert -f --source debugged.cs --line {program.line('// adjusts')}\n",
            r"\^done",
        )
        gdb.type("-break-insert -f Program.Steps\n", r"\^done")
        assert re.search(r'bkptno="2".*func="Post.Program.Steps"', gdb.type("-exec-run\n", stopped))
        gdb.type("-exec-step\n", stopped)
        assert 'func="Post.Office.Send"' in gdb.type("-stack-info-frame\n", r"\^done.*\n")
        assert 'bkptno="1"' in gdb.type("-exec-continue\n", stopped)
        frames = gdb.type("-stack-list-frames 0 2\n", r"\^done.*\n")
        assert re.findall(r'func="Post.(\S+?)".*?line="(\d+)"', frames) == [
            ("Office.Stamp", str(program.line("// adjusts"))),
            ("Office.Send", str(program.line("// first stamp"))),
            ("Program.Steps", str(program.line("// sends"))),
        ]
        gdb.type("-break-delete\n", r"\^done")
        assert "exited-normally" in gdb.type("-exec-continue\n", stopped)


@pytest.mark.on("net8", "net10")
def test_a_terminal_gets_completion_colour_and_the_tui(lens):
    program = lens.compile("debugged")
    command = [toolchain.JITLENS, "run", "--mode", "optimized", "-nx", "-ex", "set height 0", "--"]
    variables = lens.variables({"TERM": "xterm"})
    with on_terminal([*command, *program.command, "calls"], variables) as gdb:
        prompt = r"\(gdb\) "
        gdb.until(prompt)
        gdb.type("break Rate\n", prompt)
        gdb.type("run\n", prompt)
        assert "Post.Office.Send" in gdb.type("jit meth\tOffice.Se\t\n", prompt)
        assert re.search(r"\x1b\[33[\d;]*mPost.Office.Rate\x1b\[m", gdb.type("jit bt\n", prompt))

        gdb.type("ignore 1 99\n", prompt)
        said = gdb.type("continue\n", prompt)
        assert "zone" in said and "warning" not in said
        gdb.type("break Stamp\n", prompt)
        assert "warning" not in gdb.type("print 1\n", prompt)

        gdb.type("tui enable\n", r"string zone")
        gdb.type("up\n", r"north")
