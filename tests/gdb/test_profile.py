import os
import re
import signal
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from support import browser, process, task_clocks, toolchain, workloads

LOOPS = ("Shares.Large", "Shares.Medium", "Shares.Small", "Shares.Apart")
SVG = "{http://www.w3.org/2000/svg}"


def by_name(profile):
    return {method["display"]: method for method in profile["methods"]}


def assert_true_shares(profile, output, names=LOOPS, key="self_ms"):
    """Against the CPU time that the kernel charged to each loop."""
    truth = [int(number) for number in re.search(r"truth (.*)", output)[1].split()]
    found = [by_name(profile)[name][key] for name in names]
    shares = [100 * part / sum(found) for part in found]
    assert shares == pytest.approx([100 * part / sum(truth) for part in truth], abs=3)
    assert sum(found) == pytest.approx(sum(truth), rel=0.1)


@pytest.mark.on("net8", "net10", "mono6.8")
def test_inlined_loops_get_their_own_time_in_every_form(lens):
    program = lens.compile("time_shares")
    files = ("--folded", "stacks.txt", "--svg", "graph.svg")
    result = lens.jitlens(
        "profile", "--mode", "optimized", "--json", *files, "--", *program.command, "30"
    )
    profile = result.json()
    assert_true_shares(profile, result.stderr)
    assert profile["dropped"] <= profile["samples"] / 50
    if task_clocks.are_allowed():
        assert profile["samples"] > 0.8 * profile["sampled_ms"] and not profile["ticks_only"]
    assert profile["cut_short"] <= profile["samples"] / 50

    methods = by_name(profile)
    assert methods["Shares.Small"]["inlined_self_ms"] == methods["Shares.Small"]["self_ms"]
    assert methods["Shares.Apart"]["inlined_total_ms"] == 0
    assert [caller["display"] for caller in methods["Shares.Small"]["callers"]] == ["Shares.Outer"]
    assert methods["Shares.Main"]["total_ms"] >= sum(methods[name]["total_ms"] for name in LOOPS)
    line = profile["lines"][0]
    assert (line["method"], line["line"]) == ("Shares.Large", program.line("the large loop"))
    call = next(call for call in profile["not_inlined"] if call["callee"] == "Shares.Apart")
    assert (call["caller"], call["line"]) == ("Shares.Round", program.line("the real call"))
    assert "NoInlining" in (call["cause"] or call["reason"])

    lines = (lens.folder / "stacks.txt").read_text().splitlines()
    stacks = {stack: int(spent) for stack, spent in (line.rsplit(" ", 1) for line in lines)}
    assert sum(stacks.values()) == profile["sampled_ms"]
    path = "Shares.Main;Shares.Round;Shares.Outer;Shares.Small"
    in_small = sum(spent for stack, spent in stacks.items() if stack.endswith(path))
    assert in_small == methods["Shares.Small"]["self_ms"]

    boxes = ET.parse(lens.folder / "graph.svg").findall(f"{SVG}g[{SVG}title]")
    classes = {box[0].text.split("\n")[0]: box.get("class") for box in boxes}
    assert (classes["Shares.Large"], classes["Shares.Apart"]) == ("box inlined", "box managed")


def test_time_in_the_kernel_and_under_a_deep_stack_keeps_its_share(lens):
    result = lens.jitlens("profile", "--json", "--", *lens.compile("blind_shares").command)
    names = ("Blind.Shallow", "Blind.InKernel", "Blind.Deep")
    assert_true_shares(result.json(), result.stderr, names, "total_ms")


def test_the_ticks_alone_give_the_same_shares_where_perf_events_are_forbidden(lens):
    profiler = [*task_clocks.FORBIDDEN, toolchain.JITLENS, "profile", "--mode", "optimized"]
    result = lens.run([*profiler, "--json", "--", *lens.compile("time_shares").command, "30"])
    profile = result.json()
    assert_true_shares(profile, result.stderr)
    assert profile["ticks_only"] or profile["samples"] > 0.8 * profile["sampled_ms"]


@pytest.mark.on("net10", "mono6.8")
def test_gdb_samples_between_start_and_stop(lens):
    program = lens.compile("time_shares")
    report = "jit profile report -json"
    transcript = lens.debug(
        program,
        "jit profile report",
        "tbreak Shares.Round",
        "run",
        "jit profile start",
        "tbreak System.Console.get_Error",
        "continue",
        "jit profile stop",
        report,
        "jit disas Round",
        "continue",
        report,
        "jit profile report -top 1",
        mode="optimized",
        arguments=["30"],
    )
    assert "There is no profile" in transcript["jit profile report"]
    first, second = (process.json_objects(text)[0] for text in transcript.all(report))
    assert first == second
    assert_true_shares(first, transcript.text)
    text = transcript["jit profile report -top 1"]
    assert re.search(r"100%  Shares.Large\n +100% inlined into Shares.Round\n\n", text)
    shares = re.findall(r"([\d.]+)% +(?:=> )?0x", transcript["jit disas Round"])
    in_round = sum(by_name(first)[name]["self_ms"] for name in LOOPS[:3])
    assert sum(map(float, shares)) == pytest.approx(100 * in_round / first["sampled_ms"], abs=2)


def test_a_click_in_the_flame_graph_zooms_and_names_stay_text(lens):
    name = "<b>'größe' & more"
    program = lens.compile("time_shares")
    lens.jitlens(
        "profile", "--mode", "optimized", "--svg", "graph.svg", "--", *program.command, "3", name
    )
    with browser.chromium() as page:
        page.get((lens.folder / "graph.svg").as_uri())
        assert page.find_element("css selector", ".title").text.endswith(name)
        whole, large, medium = (
            page.find_element("xpath", f"//*[starts-with(*, '{label}\n')]/*[2]")
            for label in ("all", "Shares.Large", "Shares.Medium")
        )
        assert large.rect["width"] < 0.9 * whole.rect["width"]
        large.click()
        assert large.rect["width"] == pytest.approx(whole.rect["width"], abs=2)
        assert not medium.is_displayed()
        assert page.get_log("browser") == []


def test_gdb_can_sample_a_whole_run(lens):
    commands = ("jit profile start", "run", "jit profile report -json")
    transcript = lens.debug(lens.compile("time_shares"), *commands, arguments=["3"])
    assert by_name(transcript.json())["Shares.Main"]["total_ms"] > 0


@pytest.mark.on("net10", "mono6.8")
@pytest.mark.parametrize("work", ["waits", "churn"])
def test_sampling_disturbs_neither_system_calls_nor_the_runtime(lens, work):
    program = lens.compile("under_sampling")
    result = lens.jitlens("profile", "--json", "--", *program.command, work, "1")
    assert result.stderr == "started\nmistakes 0\n"
    assert by_name(result.json())["Sampled.Spin"]["self_ms"] > 0


@pytest.mark.on("mono6.8")
def test_time_in_monos_fault_handler_belongs_to_the_method_that_faulted(lens):
    command = [*lens.compile("under_sampling").command, "faults", "1"]
    profile = lens.jitlens("profile", "--json", "--", *command).json()
    callers = by_name(profile)["[signal handler]"]["callers"]
    assert callers[0]["display"] == "Sampled.Fail"
    assert profile["cut_short"] <= profile["samples"] / 100 + 1


def test_nearly_all_of_roslyns_samples_reach_the_start_of_their_thread(lens):
    command = workloads.roslyn(lens.folder / "out.dll", classes=40)
    profile = lens.jitlens("profile", "--json", "--", *command).json()
    assert profile["samples"] > 100
    assert profile["cut_short"] <= profile["samples"] / 100 + 2


def test_a_program_that_ends_waits_for_a_profiler_that_is_behind(lens):
    command = [toolchain.JITLENS, "profile", "--json", "--", *lens.compile("time_shares").command]
    with process.started([*command, "5"], lens.variables()) as profiler:
        children = Path(f"/proc/{profiler.pid}/task/{profiler.pid}/children")
        while not any(
            "jitlens-samples" in Path(f"/proc/{child}/maps").read_text()
            for child in children.read_text().split()
        ):
            time.sleep(0.005)
        profiler.send_signal(signal.SIGSTOP)
        assert profiler.stderr.readline().startswith("truth")
        time.sleep(2)

        profiler.send_signal(signal.SIGCONT)
        (profile,) = process.json_objects(profiler.communicate(timeout=process.TIMEOUT)[0])
    assert profile["cut_short"] < profile["samples"] / 10


def test_a_running_process_can_be_sampled_again_and_again_and_runs_on(lens):
    command = [toolchain.JITLENS, "exec", "--", *lens.compile("under_sampling").command]
    with process.started([*command, "waits", "1000"], lens.variables()) as running:
        assert running.stderr.readline() == "started\n"
        for _ in range(2):
            options = ("--json", "--pid", str(running.pid), "--seconds", "1")
            assert "Sampled.Spin" in by_name(lens.jitlens("profile", *options).json())
        assert running.poll() is None


def test_an_interrupt_ends_the_program_and_still_gives_the_report(lens):
    command = [toolchain.JITLENS, "profile", "--", *lens.compile("under_sampling").command]
    with process.started([*command, "waits", "1000"], lens.variables()) as profiler:
        assert profiler.stderr.readline() == "started\n"
        profiler.send_signal(signal.SIGTERM)
        report, _ = profiler.communicate(timeout=process.TIMEOUT)
    assert profiler.returncode == 0
    assert "samples stand for" in report


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rate", "fast"], "--rate needs a whole number from 1 to 10000, not 'fast'"),
        (["--svg", "missing/graph.svg"], "cannot write missing/graph.svg"),
        (["--pid", str(os.getpid())], "--pid takes neither a COMMAND"),
    ],
    ids=["rate", "file", "pid"],
)
def test_a_mistake_is_named_before_the_program_runs(lens, options, message):
    program = lens.compile("time_shares")
    result = lens.jitlens("profile", *options, "--", *program.command, "1", status=2)
    assert message in result.stderr
    assert "truth" not in result.stderr


def test_a_process_without_the_library_is_refused_and_left_alone(lens):
    with process.started(["sleep", "1000"]) as sleeper:
        result = lens.jitlens("profile", "--pid", str(sleeper.pid), status=2)
        assert "was not started with `jitlens exec`" in result.stderr
        assert sleeper.poll() is None
