"""`jitlens inlines`: a whole run's decisions, and what today's JITs make of the classic reasons."""

import re
import signal

import pytest

from acceptance import decisions as acceptance
from support import process, toolchain

REMEMBERED = "noinline per IL/cached result"


def classic(lens, **options):
    library = lens.compile("classic_library", library=True, **options)
    return lens.compile("classic", references=[library], **options)


_reports = {}


@pytest.fixture
def calls(lens):
    """The decisions about a callee in one root, from one run that many tests share."""
    if lens.runtime.name not in _reports:
        result = lens.jitlens("inlines", "--json", "--", *classic(lens).command)
        _reports[lens.runtime.name] = result.json()
    report = _reports[lens.runtime.name]

    def find(root, callee, among="decisions"):
        return [each for each in report[among] if (each["root"], each["callee"]) == (root, callee)]

    return find


def outcomes(decisions):
    return [
        each["reason"] if each["outcome"] == "refused" else each["outcome"] for each in decisions
    ]


@pytest.mark.on("coreclr")
class TestClassicReasons:
    def test_size_is_a_limit_but_a_higher_one_than_32_bytes(self, calls):
        (medium,), (large,) = calls("Size.Run", "Size.Medium"), calls("Size.Run", "Size.Large")
        assert medium["outcome"] == "inlined" and medium["il_size"] > 32
        assert large["reason"] == "too many il bytes" and large["il_size"] > 128
        assert "AggressiveInlining" in large["explanation"]

    def test_a_remembered_refusal_gives_the_earlier_verdict(self, calls):
        (again,) = calls("Size.RunAgain", "Size.Large")
        assert again["reason"] == REMEMBERED and "attribute" not in again
        assert (again["verdict"], again["verdict_root"]) == ("too many il bytes", "Size.Run")
        assert again["explanation"] == calls("Size.Run", "Size.Large")[0]["explanation"]

    def test_no_inlining_is_told_from_a_verdict(self, calls):
        (kept,) = calls("Attributes.Run", "Attributes.Kept")
        assert (kept["reason"], kept["attribute"]) == (REMEMBERED, "NoInlining")
        assert "verdict" not in kept

    def test_virtual_and_interface_calls_need_a_known_class(self, calls):
        assert outcomes(calls("Dispatch.Run", "Shape.Sides")) == ["target not direct"]
        assert outcomes(calls("Dispatch.Run", "ISized.Width")) == ["target not direct"]
        assert outcomes(calls("Dispatch.Run", "Circle.Sides")) == ["inlined"]

    def test_marshal_by_ref_object_no_longer_matters(self, calls):
        assert outcomes(calls("Remoting.Run", "Account.Balance")) == ["inlined"]

    def test_a_loop_no_longer_matters(self, calls):
        assert outcomes(calls("Loops.Run", "Loops.Halve")) == ["inlined"]

    def test_catch_is_refused_and_finally_only_before_net10(self, lens, calls):
        refusal = "has exception handling"
        assert outcomes(calls("Handlers.Run", "Handlers.Catches")) == [refusal]
        cleans_up = "inlined" if lens.runtime.name == "net10" else refusal
        assert outcomes(calls("Handlers.Run", "Handlers.CleansUp")) == [cleans_up]
        assert outcomes(calls("Handlers.Run", "Handlers.Fail")) == ["does not return"]

    def test_asking_for_the_caller_keeps_a_frame_unless_it_is_by_reflection(self, calls):
        assert outcomes(calls("Inspection.Run", "Inspection.Directly")) == ["uses stack crawl mark"]
        assert outcomes(calls("Inspection.Run", "Inspection.ByReflection")) == ["inlined"]

    def test_inlining_crosses_assemblies_and_names_the_true_caller(self, calls):
        (outer,), (inner,) = calls("Assemblies.Run", "Tax.Add"), calls("Assemblies.Run", "Tax.Rate")
        assert outcomes([outer, inner]) == ["inlined", "inlined"]
        assert (inner["caller"], inner["depth"], inner["line"]) == ("Tax.Add", 1, 4)
        assert inner["file"].endswith("classic_library.cs")

    def test_getters_are_inlined(self, calls):
        assert outcomes(calls("Getters.Run", "Order.get_Total")) == ["inlined"]
        assert outcomes(calls("Getters.Run", "Order.get_Count")) == ["inlined"]

    def test_refused_aggressive_inlining_deserves_attention(self, lens, calls):
        for callee, reason in [("Locked", "is synchronized"), ("Scratch", "localloc size unknown")]:
            (refusal,) = calls("Forced.Run", f"Forced.{callee}")
            assert (refusal["reason"], refusal["attention"]) == (reason, "aggressive")
            assert refusal["line"] == classic(lens).line(f"= {callee}(x)")
        assert outcomes(calls("Forced.Run", "Forced.Triangle")) == ["inlined", "recursive"]
        last = calls("Forced.Small", "Forced.Stir")[-1]
        assert (last["caller"], last["reason"]) == ("Forced.Stir2", "inline exceeds budget")

    def test_tail_calls_are_made_or_refused_with_a_reason(self, calls):
        assert outcomes(calls("Tails.Forward", "Tails.Far")) == [REMEMBERED, "tail-called"]
        assert "loop" in calls("Tails.Countdown", "Tails.Countdown")[-1]["explanation"]
        (refusal,) = calls("Tails.Guarded", "Tails.Far", among="refused_tail_calls")
        assert refusal["reason"] == "Caller is synchronized" and "lock" in refusal["explanation"]


@pytest.mark.on("coreclr")
def test_the_decisions_are_those_of_the_runtimes_own_events(lens):
    comparison = acceptance.compare(lens, classic(lens).command)
    assert comparison.copies > 1000
    assert acceptance.is_faithful(lens, comparison), comparison.text(True)


def test_the_text_leads_with_what_deserves_attention_and_hides_the_framework(lens):
    output = lens.jitlens("inlines", "--", *classic(lens).command).stdout
    attention, _, trees = output.partition("\nProgram.Main(")
    assert re.search(r"Forced.Run -> Forced.Locked\(int\) .*: is synchronized", attention)
    assert "Size.Large" not in attention and "Size.Large" in trees
    assert "\nSystem." not in output


def test_a_debug_build_says_why_there_are_no_decisions(lens):
    output = lens.jitlens("inlines", "--", *classic(lens, optimize=False).command).stdout
    assert "Optimization is off" in output and "Release" in output


def check(lens, contents, status, *options):
    (lens.folder / "hot.txt").write_bytes(contents)
    command = classic(lens).command
    return lens.jitlens("inlines", *options, "--expect", "hot.txt", "--", *command, status=status)


def test_met_expectations_pass_as_windows_saves_them(lens):
    lines = [
        "\ufeff# the hot path",
        "Tax.Rate is inlined into Assemblies.Run  # through Tax.Add",
        "",
        "  Order.Total\tis always inlined",
        "Scale(int) is inlined into Attributes.Run.",
        "Scale(int, int) is never inlined",
        "Size.Large is not inlined into Size.RunAgain",
    ]
    assert "5 of 5 expectations met" in check(lens, "\r\n".join(lines).encode(), 0).stdout


def test_each_unmet_expectation_says_what_happened(lens):
    failures = {
        "Size.Large is inlined into Size.RunAgain": "size.cs:25: too many il bytes",
        "Scale is inlined into Attributes.Run": "marked NoInlining",
        "Size.Tiny is never inlined": "inlined into Size.Run",
        "Size.Tiny is inlined into Loops.Run": "never weighed",
        "Size.Tinny is never inlined": "Did you mean:\n  Size.Tiny(int)",
        "Handlers.Fail is never inlined": "Handlers.Fail was never compiled",
        "Size.Tiny is never inlined into Handlers.Fail": "Handlers.Fail was never compiled",
    }
    results = check(lens, "\n".join(failures).encode(), 1, "--json").json()["expectations"]
    for result, (text, failure) in zip(results, failures.items(), strict=True):
        assert (result["text"], result["met"]) == (text, False) and failure in result["failure"]


def test_an_unoptimized_run_proves_no_expectation(lens):
    result = check(lens, b"Size.Tiny is never inlined", 1, "--mode", "unoptimized")
    assert "never weighed" in result.stdout


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"A is inlined into B\nA should be inlined\n", "hot.txt:2: expected"),
        (b"# nothing\n", "holds no expectation"),
        ("A is never inlined".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_of_expectations_is_refused_before_the_run(lens, contents, cause):
    result = check(lens, contents, 2)
    assert cause in result.stderr and result.stdout == ""


ENDINGS = """
class Program {
    static int Twice(int x) => x * 2;
    static int Main(string[] arguments) {
        System.Console.WriteLine(Twice(arguments.Length));
        if (arguments[0] == "throw") throw new System.Exception();
        if (arguments[0] == "wait") System.Threading.Thread.Sleep(-1);
        return 3;
    }
}
"""


@pytest.mark.parametrize(("ending", "note"), [("return", "status 3"), ("throw", "SIGABRT")])
def test_a_failing_program_still_gets_its_report(lens, ending, note):
    program = lens.compile("endings", sources={"endings.cs": ENDINGS})
    result = lens.jitlens("inlines", "--json", "--", *program.command, ending)
    assert "Program.Twice" in [each["callee"] for each in result.json()["decisions"]]
    assert note in result.stderr and result.stdout.count("\n") == 1


UNLOADING = """
using System;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
public class Program {
    public static int Twice(int x) => x * 2;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunOnce() {
        var method = new DynamicMethod("Fleeting", typeof(int), null);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Call, typeof(Program).GetMethod("Twice"));
        il.Emit(OpCodes.Ret);
        method.CreateDelegate<Func<int>>()();
    }
    static void Main() {
        for (int round = 0; round < 10; round++) {
            RunOnce();
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }
}
"""


def test_code_that_was_freed_during_the_run_is_still_reported(lens):
    program = lens.compile("unloading", sources={"unloading.cs": UNLOADING})
    decisions = lens.jitlens("inlines", "--json", "--", *program.command).json()["decisions"]
    assert [each["root"] for each in decisions if each["callee"] == "Program.Twice"] == [
        "Fleeting"
    ] * 10


def test_an_interrupt_gives_the_run_so_far(lens):
    program = lens.compile("endings", sources={"endings.cs": ENDINGS})
    command = [toolchain.JITLENS, "inlines", "--", *program.command, "wait"]
    with process.started(command, lens.variables()) as running:
        assert running.stdout.readline() == "2\n"
        running.send_signal(signal.SIGINT)
        output, errors = running.communicate(timeout=process.TIMEOUT)
    assert "Program.Twice(int)" in output and "SIGINT" in errors
