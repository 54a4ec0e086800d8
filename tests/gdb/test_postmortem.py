"""Cores and running processes give the stacks that the source says."""

import os
import shutil

import pytest

from support import cores, process, toolchain
from support.lens import own_frames

OPTIMIZED = {"DOTNET_TieredCompilation": "0"}


def described(frames):
    return [(frame["display"], frame["line"]) for frame in own_frames(frames)]


def true_stack(program, innermost="journal_append(cents) + 1"):
    return [
        ("Ledger.Commit", program.line(innermost)),
        ("Ledger.Post", program.line("static int Post")),
        ("Ledger.Charge", program.line("static int Charge")),
        ("Service.Handle", program.line("= Ledger.Charge(order)")),
        ("Service.Main", program.line("= Handle(arguments.Length)")),
    ]


def needs_kernel_cores():
    if not cores.kernel_writes_cores_here():
        pytest.skip("this machine's core_pattern sends cores elsewhere")


@pytest.mark.on("net8", "net10")
def test_each_kind_of_core_has_the_live_stack_and_decisions_with_the_files_gone(lens):
    installed = shutil.copytree(toolchain.LIBRARY.parent, lens.folder / "lib", symlinks=True)
    program = lens.compile("outage").copy_to(lens.folder / "app")
    command = [*program.command, "native"]
    questions = ["jit bt -json", "jit inlines -json Service.Handle", "bt"]
    live = lens.debug(command, "run", *questions, "gcore gcore.core", env=OPTIMIZED | cores.SMALL)
    assert described(live.frames()) == true_stack(program)
    moved = OPTIMIZED | {"CORECLR_PROFILER_PATH": str(installed / toolchain.LIBRARY.name)}
    paths = [lens.folder / "gcore.core"]
    paths += [cores.createdump_core(lens, command, kind, moved) for kind in ("default", "full")]
    paths += [cores.kernel_core(lens, command, moved)] if cores.kernel_writes_cores_here() else []
    shutil.rmtree(installed)
    for pattern in ("*.dll", "*.pdb"):
        for file in program.path.parent.glob(pattern):
            file.unlink()

    reports = process.json_objects(lens.jitlens("report", "--json", *paths).stdout)
    assert [described(each["threads"][0]["frames"]) for each in reports] == [
        true_stack(program)
    ] * len(paths)
    assert {(each["signal"], each["signature"]) for each in reports} == {
        ("SIGSEGV", reports[0]["signature"])
    }
    assert reports[0]["signature_frames"][:3] == ["journal_append", "Ledger.Commit", "Ledger.Post"]

    dump = lens.batch([toolchain.JITLENS, "core", "default.core"], questions)
    assert described(dump.frames()) == true_stack(program)
    assert dump.json(1)["decisions"] == live.json(2)["decisions"] != []
    plain = lens.batch([lens.gdb, program.runtime.host, paths[0]], ["bt"])
    for backtrace in (dump["bt"], plain["bt"]):
        assert f"outage.cs:{program.line('static int Post')}" in backtrace
    for path in paths:
        path.unlink()


@pytest.mark.on("net9", "mono6.12")
def test_a_report_names_the_exception_and_folds_equal_threads(lens):
    needs_kernel_cores()
    program = lens.compile("outage")
    core = cores.kernel_core(
        lens, [*program.command, "native" if lens.runtime.is_mono else "throw"]
    )
    text = lens.jitlens("report", core, core).stdout
    assert lens.runtime.is_mono or "InvalidOperationException: the ledger is closed" in text
    failing = text.split("\n\n")[1]
    assert failing.startswith("Failing: Thread 1") and "Ledger.Charge" in failing
    assert "Service.Idle" in text.partition("3 threads with the same stack")[2].split("\n\n")[0]
    assert "2 cores, by signature:\n    2  " in text

    os.truncate(core, core.stat().st_size // 2)
    result = lens.jitlens("report", core, status=None)
    assert "the core is truncated" in result.stdout and "Traceback" not in result.stderr
    core.unlink()


def test_a_minimal_dump_is_named_as_the_cause(lens):
    core = cores.createdump_core(lens, [*lens.compile("outage").command, "native"], "minimal")
    result = lens.jitlens("report", core, status=2)
    assert "minimal dump" in result.stderr
    assert "journal_append" in result.stdout and "Ledger" not in result.stdout


def serve(service, line):
    service.stdin.write(line)
    service.stdin.flush()
    return service.stdout.readline() + service.stdout.readline()


@pytest.mark.on("coreclr")
def test_a_late_attach_shows_existing_code_sets_breakpoints_and_does_no_harm(lens):
    program = lens.compile("outage")
    with process.started([*program.command, "serve"], lens.variables(OPTIMIZED)) as service:
        assert service.stdout.readline() == "ready\n"
        report = lens.jitlens("report", "--json", "--pid", str(service.pid)).json()
        innermost, *callers = own_frames(report["threads"][0]["frames"])
        (name, line), *true_callers = true_stack(program)
        assert described(callers) == true_callers
        assert innermost["display"] == name and line in innermost.get("lines", [innermost["line"]])
        assert not any(thread["cut_short"] for thread in report["threads"])

        # Receipt is compiled only after the attach.
        send = f"shell echo a > /proc/{service.pid}/fd/0"
        commands = ["break Service.Receipt", send, "continue", "jit bt -json", "jit status -json"]
        session = lens.batch([toolchain.JITLENS, "attach", str(service.pid)], commands)
        assert [name for name, _ in described(session.frames())] == [
            "Service.Receipt",
            "Service.Main",
        ]
        assert "that jitlens did not see compiled" in session[0]
        assert session.json()["dropped"] == 0
        assert "attached late" in session.json()["notes"][0]
        assert serve(service, "") + serve(service, "b\n") == "c2\nready\nc4\nready\n"
        assert service.communicate("")[1] == "" and service.returncode == 0


@pytest.mark.on("net10", "mono6.8")
def test_a_process_that_has_the_library_needs_no_socket(lens):
    program = lens.compile("outage")
    command = [toolchain.JITLENS, "exec", "--", *program.command, "serve"]
    env = lens.variables(OPTIMIZED | {"DOTNET_EnableDiagnostics_IPC": "0"})
    with process.started(command, env) as service:
        assert service.stdout.readline() == "ready\n"
        report = lens.jitlens("report", "--json", "--pid", str(service.pid)).json()
        frames = report["threads"][0]["frames"]
        assert described(frames) == true_stack(program)
        assert all(frame["certainty"] == "exact" for frame in own_frames(frames))
        assert serve(service, "a\n") == "c2\nready\n"


def test_attach_names_the_reason_when_it_cannot(lens):
    with process.started(["cat"]) as other:
        assert "no diagnostics socket" in lens.jitlens("attach", str(other.pid), status=2).stderr
    assert "no process" in lens.jitlens("report", "--pid", str(other.pid), status=2).stderr
    assert "not the id of a process" in lens.jitlens("attach", "1; quit", status=2).stderr


def test_the_example_scripts_answer_from_a_core(lens):
    program = lens.compile("outage")
    core = cores.createdump_core(lens, [*program.command, "native"], "default", OPTIMIZED)
    scripts = sorted((toolchain.PLUGIN.parent / "examples").glob("*.py"))
    session = lens.batch([toolchain.JITLENS, "core", core], [f"source {path}" for path in scripts])
    hidden, refusals, where = session.outputs
    assert (
        f"Ledger.Post, line {program.line('static int Post')}: inlined into Service.Handle"
        in hidden
    )
    assert "Ledger.Post -> Ledger.Commit" in refusals
    assert where.startswith(f"   3  Service.Idle, line {program.line('Thread.Sleep')}: threads [")
