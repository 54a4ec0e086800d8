import re

import pytest

from acceptance import interrupts
from support import toolchain

SINGLE_STEP = toolchain.ROOT / "build/tools/single_step"
REPLACE_AT_ONCE = {"DOTNET_TC_OnStackReplacement_InitialCounter": "1", "DOTNET_OSR_HitLimit": "1"}
METHODS = ("TailJump", "LooksLikeAnEpilogue", "Localloc", "StackProbe", "Switch", "Compare")
IN_EVERY_MODE = {
    *(f"Frames.{name}" for name in METHODS),
    *("(funclet)", "IL_STUB_PInvoke", "IL_STUB_ReversePInvoke", "[precode]", "[write barrier]"),
    *("[delegate stub]", "[interface dispatch stub]", "[unboxing stub]"),
}
WITH_TIERS = {"(OSR)", "(precompiled)", "[call counting stub]", "[generic lookup stub]"}


def functions(backtrace):
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(.+?)(?: \(.*)?$", backtrace, re.MULTILINE)


@pytest.mark.on("coreclr")
@pytest.mark.parametrize("mode", ["default", "optimized"])
def test_the_stack_is_that_of_the_processor_at_every_instruction(lens, mode):
    command = [SINGLE_STEP, *lens.compile("frame_shapes").command]
    result = lens.jitlens("exec", "--mode", mode, "--", *command, env=REPLACE_AT_ONCE)
    report = result.json()
    assert report["failures"] == 0, result.stdout
    assert set(report["steps"]) >= IN_EVERY_MODE | (WITH_TIERS if mode == "default" else set())


@pytest.mark.on("coreclr")
def test_the_search_for_epilogues_agrees_with_disassembly_of_the_whole_core_library(lens):
    library = lens.runtime.framework / "System.Private.CoreLib.dll"
    result = lens.run([toolchain.ROOT / "build/tools/precompiled_frames", library])
    assert result.json()["failures"] == 0, result.stdout
    assert result.json()["functions"] > 10_000


@pytest.mark.on("mono6.8")
def test_the_stack_is_that_of_the_processor_at_every_instruction_on_mono(lens):
    result = lens.jitlens("exec", "--", SINGLE_STEP, *lens.compile("frame_shapes").command)
    report = result.json()
    assert report["failures"] == 0, result.stdout
    trampolines = {"[trampoline]", "[jit trampoline]", "[vcall trampoline]", "[unbox trampoline]"}
    assert set(report["steps"]) >= {"(precompiled)", "Frames.Localloc", *trampolines}


@pytest.mark.on("coreclr")
def test_gdb_names_stubs_and_sees_through_faults_and_hijacks(lens):
    program = lens.compile("awkward_stops")
    script = toolchain.ROOT / "tests/gdb/awkward_stops_in_gdb.py"
    transcript = lens.debug(
        program,
        f"source {script}",
        "run",
        "python step_into_stub()",
        "bt",
        "jit bt -json",
        "python signal_here()",
        "continue",
        "bt",
        "continue",
        "bt",
        "continue",
        "python wait_for_hijack()",
        "bt",
        "python step_through_hijack()",
        mode="optimized",
    )
    in_stub, after_fault, after_fault_in_stub, hijacked = map(functions, transcript.all("bt"))
    assert in_stub[:3] == ["[interface dispatch stub]", "Awkward.Count", "Awkward.Main"]
    assert "the runtime's [interface dispatch stub]" in transcript["python signal_here()"]
    innermost, caller, *_ = transcript.frames()
    assert (innermost["code"], caller["display"]) == ("stub", "Awkward.Count")

    # The faulting load is the method's first instruction.
    signal = after_fault.index("<signal handler called>")
    assert after_fault[signal + 1 : signal + 3] == ["Awkward.Read", "Awkward.Main"]
    signal = after_fault_in_stub.index("<signal handler called>")
    assert after_fault_in_stub[signal + 1 : signal + 4] == in_stub[:3]

    collector = hijacked.index("[return through the collector]")
    assert hijacked[collector - 1 : collector + 2 : 2] == ["Awkward.Busy", "Awkward.Spin"]
    assert transcript.json("python step_through_hijack()") == {"callers": ["Awkward.Spin"]}
    for backtrace in transcript.all("bt"):
        assert interrupts.problems_of(backtrace) == []


def test_every_thread_of_roslyn_unwinds_to_its_start_whenever_it_is_interrupted(lens):
    seen, wrong = interrupts.check_roslyn(lens, count=10, classes=10)
    assert wrong == []
    assert seen["compiler stacks"] > 0
