"""What is particular to Mono. The tests of the commands themselves run on both runtimes."""

import re
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest

from support import cores, process, toolchain, workloads
from support.lens import own_frames

BT = "jit bt -json"
STATUS = "jit status -json"
ZIP = [("Customer.get_Zip", "faulting getter"), ("Program.ZipOf", "null address")]
AT_THE_STOP = [
    ("Program.Stop<int>", "// stop"),
    ("Program.Inner", "// inner"),
    ("Program.Outer", "first copy"),
    ("Program.Main.lambda#1", "through the framework"),
    ("Program.Main", "through the framework"),
]


def assert_stack_begins(frames, program, expected):
    frames = own_frames(frames)[: len(expected)]
    assert [(frame["display"], frame["line"], frame["certainty"]) for frame in frames] == [
        (name, program.line(text), "exact") for name, text in expected
    ]


def stacks(transcript):
    return [process.json_objects(text)[0]["threads"][0]["frames"] for text in transcript.all(BT)]


@pytest.mark.on("mono")
def test_each_inlined_copy_has_its_lines_from_an_mdb_through_the_precompiled_mscorlib(lens):
    program = lens.compile("mono_frames", mcs=True)
    gdb = lens.debug(program, "run", BT, "bt", STATUS, "continue", BT, arguments=["stop"])
    first, second = stacks(gdb)
    assert_stack_begins(first, program, AT_THE_STOP)
    assert_stack_begins(second, program, [*AT_THE_STOP[:2], ("Program.Outer", "second copy")])
    assert "in System.Collections.Generic.List<T>.ForEach (" in gdb["bt"] and "??" not in gdb["bt"]
    assert (gdb.json(STATUS)["dropped"], gdb.json(STATUS)["notes"]) == (0, [])


@pytest.mark.on("mono6.12")
def test_precompiled_code_has_the_lines_that_the_public_api_gives(lens):
    """Only this Mono comes with mscorlib's PDB."""
    commands = ("tbreak Program.Stop<int>", "run", "jit disas System.Collections.Generic.List*")
    program = lens.compile("mono_frames")
    read, asked = (
        re.sub(
            r"0x\w+", "", lens.debug(program, *commands, arguments=["stop"], env=env)[commands[-1]]
        )
        for env in ({}, {"JITLENS_MONO_API": "public"})
    )
    assert len(set(re.findall(r"List.cs:\d+", read))) > 10 and read == asked


@pytest.mark.on("mono")
def test_gdb_unwinds_a_precompiled_method_at_every_instruction(lens):
    walk = (
        "python while gdb.newest_frame().name() != 'Program.Main': "
        "print('caller', gdb.newest_frame().older().name()); gdb.execute('nexti', to_string=True)"
    )
    program = lens.compile("mono_frames")
    gdb = lens.debug(program, "tbreak List<T>.ForEach", "run", walk, arguments=["quiet"])
    callers = Counter(re.findall(r"^caller (.*)", gdb[walk], re.MULTILINE))
    assert callers["Program.Main"] > 20 and len(callers) == 1


@pytest.mark.on("mono6.8")
def test_fields_show_before_mono_has_needed_the_layout_of_their_types(lens):
    commands = ("break Program.ZipOf", "run", "print *customer")
    gdb = lens.debug(lens.compile("mono_frames"), *commands, arguments=["handled"])
    assert "since = {_dateTime = {_dateData = 0}, _offsetMinutes = 0}" in gdb[commands[-1]]
    assert "visits = System.DayOfWeek.Friday" in gdb[commands[-1]]


@pytest.mark.on("mono6.8")
def test_an_mdb_of_another_build_is_not_used(lens):
    program = lens.compile("mono_frames", mcs=True).copy_to(lens.folder)
    other = lens.compile("mono_frames", mcs=True, optimize=False).path.with_suffix(".exe.mdb")
    program.path.with_suffix(".exe.mdb").write_bytes(other.read_bytes())
    gdb = lens.debug(program, "run", BT, "jit status", arguments=["stop"])
    frames = own_frames(gdb.frames())
    assert [(frame["display"], frame["line"]) for frame in frames] == [
        (name, None) for name, _ in AT_THE_STOP
    ]
    assert re.search("mono_frames.*does not match", gdb["jit status"])


@pytest.mark.on("mono")
def test_catch_finds_the_check_that_failed(lens):
    program = lens.compile("mono_frames")
    expected = [
        [("Program.At", "range check"), ("Program.Sum", "out of range")],
        ZIP,
        [("Program.ZipOf", "null address")],  # the call itself fails
        [("Program.NameOf", "one cast"), ("Program.Lowered", "// casts")],
        [("Program.Box.get_Pair", "struct getter"), ("Program.Lowered", "// copies")],
        [("Program.Main.lambda#8", "divides")],
    ]
    stops = ["run", BT, *["continue", BT] * (len(expected) - 1)]
    kinds = ("IndexOutOfRange", "NullReference", "InvalidCast", "DivideByZero")
    catches = [f"jit catch {kind}Exception" for kind in kinds]
    gdb = lens.debug(program, *catches, *stops, arguments=["handled"])
    for frames, places in zip(stacks(gdb), expected, strict=True):
        assert_stack_begins(frames, program, places)


@pytest.mark.on("mono")
@pytest.mark.parametrize("options", ["", "--debug"])
def test_the_programs_own_traces_are_untouched_and_gdb_never_stops(lens, options):
    command = [*lens.compile("mono_frames", mcs=True).command, "handled"]
    env = {"MONO_ENV_OPTIONS": f"-O=-aot {options}"}
    plain = lens.run(command, env)
    assert plain.stdout.count("Exception: ") == 6
    assert ("mono_frames.cs:" in plain.stdout) == bool(options)
    assert lens.jitlens("exec", "--", *command, env=env) == plain
    assert "exited normally" in lens.debug(command, "run", env=env)["run"]


@pytest.mark.on("mono6.8")
def test_the_verbose_output_that_the_user_asks_for_is_all_there(lens):
    command = [*lens.compile("mono_frames").command, "quiet"]
    env = {"MONO_VERBOSE_METHOD": "Main"}
    plain, ours = (
        re.findall(r"^(?:INLINE \w+|inline failed.*|converting method)", run.stdout, re.MULTILINE)
        for run in (lens.run(command, env), lens.jitlens("exec", "--", *command, env=env))
    )
    assert "inline failed: call" in plain and ours == plain


@pytest.mark.on("mono")
@pytest.mark.parametrize("where", ["unhandled", "thread"])
def test_an_unhandled_exception_stops_once_and_at_its_throw(lens, where):
    program = lens.compile("mono_frames")
    gdb = lens.debug(program, "run", BT, "continue", arguments=[where])
    assert "NullReferenceException" in gdb["run"] and "cleaned up" not in gdb["run"]
    assert_stack_begins(gdb.frames(), program, ZIP)
    assert "exited with code" in gdb["continue"]


@pytest.mark.on("mono6.8")
def test_an_exception_that_a_filter_declines_stops_before_the_end(lens):
    gdb = lens.debug(lens.compile("mono_frames"), "run", "jit exception", arguments=["filter"])
    assert "NullReferenceException" in gdb["jit exception"] and "exited" not in gdb["run"]


@pytest.mark.on("mono")
def test_the_current_exception_is_that_of_the_innermost_handler(lens):
    program = lens.compile("mono_handlers")
    expected = re.findall(r"<(.*)>", lens.run(program.command).stdout)
    stops = ["jit exception", "continue"] * len(expected)
    gdb = lens.debug(program, "break Program.Stopped", "run", *stops)
    answers = {
        "": "This thread has no current exception.",
        "?": "The runtime does not keep the exception of this handler.",
    }
    assert len(expected) == 12
    assert [text.strip() for text in gdb.all("jit exception")] == [
        answers.get(message, f"System.FormatException: {message}") for message in expected
    ]


@pytest.mark.on("mono")
def test_a_catch_block_has_its_exception_from_its_first_instruction(lens):
    program = lens.compile("mono_handlers", mcs=True)
    start = f"break mono_handlers.cs:{program.line('the first statement')}"
    walk = ["jit exception", "nexti"] * 3
    gdb = lens.debug(program, start, "run", "continue", *walk)
    assert gdb.all("jit exception") == ["System.FormatException: second\n"] * 3


@pytest.mark.on("mono6.8")
def test_a_stack_overflow_stops_in_the_recursion(lens):
    program = lens.compile("mono_frames")
    gdb = lens.debug(program, "run", "jit bt -json 3", arguments=["overflow"])
    assert "StackOverflowException" in gdb["run"]
    assert_stack_begins(gdb.frames(-1), program, [("Program.Descend", "descends")] * 3)


@pytest.mark.on("mono")
def test_a_native_crash_stops_and_its_cores_need_none_of_the_programs_files(lens):
    program = lens.compile("mono_frames").copy_to(lens.folder / "app")
    command = [*program.command, "crash"]
    gdb = lens.debug(command, "run", BT, "gcore gcore.core")
    assert "received signal SIGSEGV" in gdb["run"] and "strlen" in gdb.frames()[0]["name"]
    paths = [lens.folder / "gcore.core"]
    if cores.kernel_writes_cores_here():
        paths.append(cores.kernel_core(lens, command, {"MONO_DEBUG": "no-gdb-backtrace"}))
    shutil.rmtree(program.path.parent)
    reports = process.json_objects(lens.jitlens("report", "--json", *paths).stdout)
    assert len(reports) == len(paths)
    for frames in (gdb.frames(), *(report["threads"][0]["frames"] for report in reports)):
        assert_stack_begins(frames, program, [("Program.Main", "crashes")])


@pytest.mark.on("mono")
def test_each_refusal_has_monos_reason_or_a_derived_one(lens):
    program = lens.compile("mono_reasons")
    lines = enumerate(program.sources[0].read_text().splitlines(), 1)
    expected = {number: line.split("; // ")[1] for number, line in lines if "; // " in line}
    found = {}
    for decision in lens.jitlens("inlines", "--json", "--", *program.command).json()["decisions"]:
        if decision["root"] == "Program.Run" and decision["outcome"] == "inlined":
            found[decision["line"]] = "inlined"
        elif decision["root"] == "Program.Run":
            assert decision["explanation"]
            found[decision["line"]] = "Mono: " * ("derived" not in decision) + decision["reason"]
    assert found == expected


@pytest.mark.on("mono")
def test_the_public_api_alone_gives_inferred_stacks_and_says_so(lens):
    program = lens.compile("mono_frames", mcs=True)
    env = {"JITLENS_MONO_API": "public"}
    gdb = lens.debug(program, "run", BT, "jit status", arguments=["stop"], env=env)
    stop, *callers = own_frames(gdb.frames())
    assert (stop["name"], stop["line"]) == ("Stop", program.line("// stop"))
    # Nothing public tells the two copies of Inner apart.
    assert (callers[0]["name"], callers[0]["certainty"]) == ("Outer", "ambiguous")
    assert {chain[0]["name"] for chain in callers[0]["candidates"] if chain} == {"Inner"}
    assert_stack_begins(callers[1:], program, AT_THE_STOP[3:4])
    assert "only Mono's public API is used" in gdb["jit status"]


@pytest.mark.on("mono6.8")
def test_freed_code_is_withdrawn_and_a_dynamic_methods_tail_call_is_recorded(lens):
    methods = "jit methods -json"
    calls = "jit inlines -json Lasting"
    gdb = lens.debug(lens.compile("mono_domains"), "run", BT, methods, calls, arguments=["unload"])
    counts = Counter(method["display"] for method in gdb.json(methods)["methods"])
    assert (counts["Program.InEveryDomain"], counts["Lasting"]) == (1, 1)
    assert counts["Brief"] < 20  # the collector takes any word on a stack for a reference
    assert own_frames(gdb.frames())[0]["display"] == "Program.Stop"
    outcomes = [(each["callee"], each["outcome"]) for each in gdb.json(calls)["decisions"]]
    assert outcomes == [("Program.Stop", "refused"), ("Program.Stop", "tail-called")]


def without_stamps(assembly):
    """mcs gives each of its outputs the time and a random GUID."""
    content = bytearray(assembly.read_bytes())
    time = content.index(b"PE\0\0") + 8
    (heap,) = struct.unpack_from("<I", content, content.index(b"#GUID\0") - 8)
    guid = content.index(b"BSJB") + heap
    return bytes(content[:time] + content[time + 4 : guid] + content[guid + 16 :])


@pytest.mark.on("mono")
def test_mcs_on_several_threads_gets_code_of_the_same_size_and_writes_the_same(lens):
    host, compiler, *arguments = workloads.mcs(lens.runtime, lens.folder / "unused", classes=1)
    arguments = [argument for argument in arguments if not argument.startswith("-out:")]
    driver = [lens.compile("mono_domains").path, "threads", compiler, "2", *arguments]
    folders = [lens.folder / str(index) for index in range(2)]
    for folder in folders:
        folder.mkdir()

    def run(*launcher):
        command = [*launcher, host, "-O=-aot", "--jitmap", *driver]
        with process.started(command, cwd=lens.folder) as mono:
            streams = mono.communicate(timeout=process.TIMEOUT)
        jit_map = Path(f"/tmp/perf-{mono.pid}.map")  # where Mono lists its code
        sizes = re.findall(r"^\w+ (\w+) (Mono\.CSharp\..*)", jit_map.read_text(), re.MULTILINE)
        jit_map.unlink()
        outputs = {without_stamps(folder / "output.dll") for folder in folders}
        return mono.returncode, streams, outputs, Counter(sizes)

    (*plain, expected), (*ours, sizes) = run(), run(toolchain.JITLENS, "exec", "--")
    assert ours == plain and plain[0] == 0 and len(plain[2]) == 1
    assert sizes == expected and len(sizes) > 1000


@pytest.mark.on("mono")
@pytest.mark.parametrize("option", ["-O=-aot", "-O=aot"])
def test_the_library_makes_mono_initialize_no_class(lens, option):
    host, *arguments = workloads.mcs(lens.runtime, lens.folder / "output.dll", classes=1)
    command = [host, "--stats", option, *arguments]
    plain, ours = (
        re.findall(r"^(?:Initialized|Used) classes: .*", run.stdout, re.MULTILINE)
        for run in (lens.run(command), lens.jitlens("exec", "--", *command))
    )
    assert ours == plain and len(plain) == 3
