"""The store against GDB's JIT interface. The toy JIT gives each layout on purpose."""

import re

import pytest

from support import process, toolchain, workloads

TOY = toolchain.BUILD / "tools/toy_jit"
both_gdbs = pytest.mark.on("net8", "net10")


def names(backtrace):
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+) \(.*?\) at \S*toy\.cs:(\d+)", backtrace, re.M)


def copies(root):
    return [("List<int>.Inner", "31"), ("Toy.Outer", "21"), (root, "12")]


def with_plugin(lens, commands, *arguments):
    return lens.batch([lens.gdb, "-ix", toolchain.PLUGIN], commands, ["--args", TOY, *arguments])


@both_gdbs
def test_a_plain_gdb_steps_through_chunks_that_interleave_around_libraries(lens):
    layout = ["low=Toy.A", "high=Toy.B", "fill=1000", "low=Toy.C", "high=Toy.D", "fill=1000"]
    steps = ["step"] * 4
    commands = ["set breakpoint pending on", "break Toy.B", "run", *steps, "bt", "up", "down"]
    commands += ["finish", "next", "next", "next", "break List<int>.Inner", "break Toy..ctor"]
    session = lens.batch([lens.gdb], commands, ["--args", TOY, *layout, "call"])
    assert names(session["bt"]) == [("Toy.C", "11"), *copies("Toy.B"), *copies("Toy.A")]
    assert " in main " in session["bt"]
    assert names(session["up"]) == [("List<int>.Inner", "31")]
    assert "Toy.B () at /src/toy.cs:13" in session["finish"]
    assert "<no source>" not in "".join(session.all("next"))
    assert re.search(r"^14\t", "".join(session.all("next")).replace("warning: ", ""), re.M)
    assert "(4 locations)" in session["break List<int>.Inner"]
    assert "(4 locations)" in session["break Toy..ctor"]


OBJECTS_WITH_A = "python print(sum(bool(o.lookup_global_symbol('Toy.A')) for o in gdb.objfiles()))"


@both_gdbs
def test_the_remainder_is_loaded_at_a_stop_and_gives_way_to_its_chunk(lens):
    look = ["bt", OBJECTS_WITH_A]
    commands = ["break stop_here", "run", *look, "continue", *look, "continue", *look]
    session = with_plugin(
        lens, commands, "low=Toy.A", "call", "high=Toy.B", "call", "fill=999", "call"
    )
    both = copies("Toy.B") + copies("Toy.A")
    assert [names(output) for output in session.all("bt")] == [copies("Toy.A"), both, both]
    assert session.all(OBJECTS_WITH_A) == ["1\n"] * 3


@both_gdbs
def test_a_reused_address_has_its_new_name(lens):
    renames = ["call", "temp=Toy.B", "call", "churn=1000", "temp=Toy.C", "call"]
    commands = [
        "break stop_here",
        "run",
        "bt",
        "continue",
        "bt",
        "continue",
        "bt",
        "jit status -json",
    ]
    session = with_plugin(lens, commands, "temp=Toy.A", *renames)
    assert [names(output) for output in session.all("bt")] == [copies(f"Toy.{n}") for n in "ABC"]
    assert session.json()["methods"] == 65


@both_gdbs
@pytest.mark.parametrize("plugin", [[], ["-ix", toolchain.PLUGIN]], ids=["plain", "plugin"])
def test_a_chunk_that_gdb_read_on_attach_is_not_loaded_twice(lens, plugin):
    arguments = ["low=Toy.A", "wait", "high=Toy.B", "fill=1000", "call"]
    with process.started([TOY, *arguments]) as toy:
        assert toy.stdout.readline() == "ready\n"
        resume = f"shell echo > /proc/{toy.pid}/fd/0"
        commands = [OBJECTS_WITH_A, "break stop_here", resume, "continue", "bt", OBJECTS_WITH_A]
        commands += ["detach"]
        session = lens.batch([lens.gdb, *plugin, "-p", str(toy.pid)], commands)
    assert names(session["bt"]) == copies("Toy.B") + copies("Toy.A")
    assert session.all(OBJECTS_WITH_A) == ["1\n"] * 2
    assert "Unable to find JITed code" not in session.text


def test_libdwarf_agrees_with_every_record_of_a_real_compiler(lens):
    command = workloads.roslyn(lens.folder / "output.dll", classes=1)
    commands = ["catch syscall exit_group", "run", "jit status -json", "jit verify -json"]
    session = lens.debug(command, *commands)
    status, verified = session.json(-2), session.json(-1)
    assert verified["records"] == status["methods"] > 10_000
    assert verified["ranges"] > 0 and status["dropped"] == 0
