import json
import re
import signal
import time
from pathlib import Path

import pytest

from support import process, toolchain

ONE_SCREEN = 40


def compare(lens, program, *arguments, options=(), status=1, **more):
    command = ["compare", "--json", *options, "--", *program.command, *arguments]
    return lens.jitlens(*command, status=status, **more).json()


def lost(result):
    return {
        (stop["location"], frame["name"], frame["kind"])
        for stop in result["stops"]
        for frame in stop["lost"]
    }


def cured(lens, program, report):
    """The program with NoInlining on just the methods that the text of the report lists."""
    source = program.sources[0].read_text()
    cure = report.partition("Cure:")[2].partition("\nOr,")[0]
    for name in re.findall(r"(?m)^    \w+\.(\w+)", cure):
        attribute = r"(\[MethodImpl\(MethodImplOptions.AggressiveInlining\)\]\s*(#endif\s*)?)?"
        declaration = rf"{attribute}((public|protected) (static |override )?void {name}\()"
        source, count = re.subn(
            declaration, r"\n\2[MethodImpl(MethodImplOptions.NoInlining)] \3", source
        )
        assert count == 1, name
    return lens.compile("cured", sources={"cured.cs": source})


@pytest.mark.on("net10", "mono6.8")
@pytest.mark.parametrize(
    ("name", "hidden"), [("../demo/logger", "Shop.Audit"), ("layered_logger", "Repository.Save")]
)
def test_a_logger_is_explained_in_one_screen_and_the_cure_works(lens, name, hidden):
    program = lens.compile(name, mcs=lens.runtime.is_mono)
    report = lens.jitlens("compare", "--", *program.command, status=1).stdout
    print(report)
    verdict = report.splitlines()[0]
    assert verdict.startswith("DIFFERENT") and hidden in verdict and "output differs" in verdict
    assert re.search(rf"{hidden} \w+\.cs:\d+ +-- inlined", report)
    assert "[CallerMemberName]" in report
    assert len(report.splitlines()) <= ONE_SCREEN
    after = lens.jitlens("compare", "--", *cured(lens, program, report).command)
    assert after.stdout.startswith("SAME")


def test_repeats_are_folded_and_the_rebuilt_stack_is_checked(lens):
    (stop,) = compare(lens, lens.compile("layered_logger"))["stops"]
    assert (stop["unoptimized_count"], stop["optimized_count"]) == (3, 3)
    assert stop["reconstruction"] == "exact"
    assert [frame["name"] for frame in stop["unoptimized"]][1:] == [
        "Write",
        "Save",
        "Store",
        "Main",
    ]
    assert stop["fates"][2]["reason"] == "aggressive inline attribute"


@pytest.mark.on("net8", "net10")
def test_it_stops_at_each_way_of_looking_at_the_stack(lens):
    result = compare(lens, lens.compile("compared"), "looks")
    assert lost(result) == {
        ("new StackTrace", "Trace", "inlined"),
        ("Assembly.GetCallingAssembly", "AskerProxy", "inlined"),
        ("throw System.IndexOutOfRangeException", "get_Quantity", "inlined"),
    }
    assert "MethodBase.GetCurrentMethod" in {stop["location"] for stop in result["stops"]}
    assert result["output_differs"] is False


@pytest.mark.on("net10", "mono6.12")
def test_threads_and_timing_make_no_difference(lens):
    result = compare(lens, lens.compile("compared"), "threads", status=0)
    throws = [stop for stop in result["stops"] if "InvalidOperation" in stop["location"]]
    for side in ("unoptimized", "optimized"):
        assert sum({repr(stop[side]): stop[f"{side}_count"] for stop in throws}.values()) == 12


def test_framework_frames_count_only_when_asked_for(lens):
    program, at = lens.compile("compared"), ["--at", "List<Guid>.AddWithResize"]
    assert not lost(compare(lens, program, "list", options=at, status=0))
    result = compare(lens, program, "list", options=[*at, "--framework"])
    assert all(frame["framework"] for stop in result["stops"] for frame in stop["lost"])
    assert lost(result) and not result["cure"]


def test_a_tail_call_is_found_at_a_named_location(lens):
    options = ["--at", "Compared.Count", "--at", "Compared.Misspelt"]
    result = compare(lens, lens.compile("compared"), "tail", options=options)
    assert lost(result) == {("Compared.Count", "Forward", "tail")}
    assert result["notes"] == ["Neither run reached Compared.Misspelt."]


@pytest.mark.on("net8", "net10")
def test_a_run_that_aborts_is_a_difference_in_status(lens):
    runs = compare(lens, lens.compile("compared"), "crash")["runs"]
    assert (runs["unoptimized"]["status"], runs["optimized"]["status"]) == (0, -signal.SIGABRT)


def test_calls_that_could_not_stop_are_noted(lens):
    program = lens.compile("compared")
    at = f"compared.cs:{program.line('// merged')}"
    [note] = compare(lens, program, "merged", options=["--at", at], status=0)["notes"]
    assert note.startswith(f"In the optimized run, {at} may not always stop in Compared.Main")


def test_reaching_no_location_is_no_pass(lens):
    result = lens.jitlens("compare", "--at=Misspelt", "--", *lens.compile("echo").command, status=2)
    assert result.stdout.startswith("NOT COMPARED")


def test_both_runs_get_the_arguments_and_an_input_that_never_ends(lens):
    command = [*lens.compile("compared").command, "input", "it's >\ntwo"]
    launcher = [toolchain.JITLENS, "compare", "--json", "--", *command]
    with process.started(launcher, lens.variables()) as child:
        print("typed", file=child.stdin, flush=True)
        assert child.wait(process.TIMEOUT) == 1
        (output,) = json.loads(child.stdout.read())["output"]
    assert output["lines"] == [
        {"line": 2, "unoptimized": "two typed Proxy", "optimized": "two typed Main"}
    ]


def test_the_exit_status_and_stops_of_one_run_only_are_reported(lens):
    command = [*lens.compile("compared").command, "status"]
    lens.jitlens("compare", "--at=Compared.Count", "-o", "report", "--", *command, status=1)
    report = (lens.folder / "report").read_text()
    assert report.startswith("DIFFERENT: the exit status differs.")
    assert "ended with status 0, the optimized one with status 3" in report
    assert "Only the optimized run stopped at:\n    Compared.Count, 1 time" in report


def test_the_default_mode_finds_a_fault_that_needs_warming_up(lens):
    options = ["--mode", "default", "--max-stops", "5"]
    result = compare(lens, lens.compile("compared"), "warm", options=options)
    assert lost(result) == {("new StackFrame", "Proxy", "inlined")}


def is_gone(pid):
    status = Path(f"/proc/{pid}/stat")
    return not status.exists() or status.read_text().rpartition(") ")[2].startswith("Z")


def wait_until(condition):
    deadline = time.monotonic() + process.TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_interrupt_gives_the_report_so_far_and_leaves_no_process(lens):
    command = [toolchain.JITLENS, "compare", "--", *lens.compile("compared").command, "hang"]
    with process.started(command, lens.variables(), cwd=lens.folder) as child:
        wait_until((lens.folder / "started").exists)
        child.send_signal(signal.SIGINT)
        report, _ = child.communicate(timeout=process.TIMEOUT)
        for pid in (lens.folder / "started").read_text().split():
            wait_until(lambda pid=pid: is_gone(pid))
    assert child.returncode == 1
    assert "hides Compared.Proxy" in report and "The optimized run was interrupted." in report


def test_a_run_past_the_time_limit_is_no_pass(lens):
    options = ["--timeout", "1", "--at", "Compared.Count"]
    result = compare(lens, lens.compile("compared"), "wait", options=options, status=2)
    assert (result["finished"], result["output_differs"]) == (False, None)
    assert "time limit of 1 s" in result["notes"][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--mode", "unoptimized"], "unoptimized anyway"),
        (["--max-stops", "many"], "whole number"),
        (["-o", "/absent/report"], "/absent/report"),
        (["--at", "Main\nshell touch ran"], "is not a location"),
    ],
)
def test_a_bad_request_is_refused_before_the_program_runs(lens, options, cause):
    result = lens.jitlens("compare", *options, "--", *lens.compile("echo").command, status=2)
    assert cause in result.stderr and result.stderr.count("\n") == 1


def test_jit_compare_uses_the_breakpoints_and_leaves_gdb_as_it_was(lens):
    state = [
        "show exec-wrapper",
        "jit mode",
        "python print([b.enabled for b in gdb.breakpoints() if b.visible])",
    ]
    commands = ["break Compared.Count", *state, "jit compare -json", *state, "run", "jit bt -json"]
    session = lens.debug(lens.compile("compared"), *commands, arguments=["tail"])
    assert lost(session.json("jit compare -json")) == {("Compared.Count", "Forward", "tail")}
    for command in state:
        before, after = session.all(command)
        assert before == after
    assert session.frames()[0]["name"] == "Count"
