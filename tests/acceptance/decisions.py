"""Holds the decisions of a run against the runtime's own events from the same process.

As a script it does so for Roslyn with every method optimized, and times the commands there.
"""

import contextlib
import json
import struct
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from support import toolchain, workloads
from support.browser import chromium
from support.lens import Lens
from support.runtime_events import PRIVATE, PUBLIC, read_trace, tracing

JIT_KEYWORDS = 0x1010
RICH_DEBUG_INFO_KEYWORD = 0x40000
METHOD_LOADED = 143
RICH_DEBUG_INFO = 189
OUTCOMES = {185: "inlined", 192: "refused", 188: "tail-called", 191: "tail-call-refused"}
RICH_HEADER = struct.Struct("<2xQ24x")  # the method that this chunk is about
COUNTS = struct.Struct("<II")  # of nodes and of mappings
NODE = struct.Struct("<QI8x")  # method, IL offset

QUESTIONS = [
    "jit why get_Count",
    "jit why CSharpSyntaxNode.Kind",
    "jit inlines Binder.BindExpressionInternal",
    "jit inlines LanguageParser.ParseMemberDeclarationCore",
    "jit disas Lexer.ScanSyntaxToken",
]
MOST_SECONDS = 0.2
LEAST_PLACED = 0.99


@dataclass
class Comparison:
    counted: Counter  # outcomes, by the runtime
    reported: Counter
    untraced: int  # made after the runtime closed its trace, on its way out
    placed: int  # with a caller and an IL offset
    copies: int  # inlined calls in the runtime's trees
    copies_agreeing: int  # that we report with the same IL offset and callee
    unexplained: set

    def text(self, has_offsets):
        total = self.reported.total()
        lines = [
            f"  {name}: {self.reported[name]} of {self.counted[name]}" for name in self.counted
        ]
        lines.append(f"  made after the trace closed: {self.untraced}")
        lines.append(f"  with a caller and an IL offset: {self.placed / total:.3%} of {total}")
        if has_offsets:
            lines.append(f"  at the runtime's own offsets: {self.copies_agreeing} of {self.copies}")
        return "\n".join([*lines, f"  reasons with no explanation: {sorted(self.unexplained)}"])


@dataclass
class Events:
    """What the trace says of the methods that were compiled while it was open."""

    outcomes: Counter
    copies: dict  # by the code's address: the handle and the IL offset of each inlinee


def read_events(trace):
    outcomes, pending, addresses, trees = Counter(), defaultdict(Counter), {}, {}
    for provider, event, thread, payload in read_trace(trace):
        if provider == PUBLIC and event in OUTCOMES:
            pending[thread][OUTCOMES[event]] += 1
        elif provider == PUBLIC and event == METHOD_LOADED:
            outcomes += pending.pop(thread, Counter())
            method, address = struct.unpack_from("<Q8xQ", payload)
            addresses[method] = address
            trees.setdefault(address, b"")
        elif provider == PRIVATE and event == RICH_DEBUG_INFO:
            (method,) = RICH_HEADER.unpack_from(payload)
            trees[addresses[method]] += payload[RICH_HEADER.size :]
    return Events(outcomes, {address: inlinees(tree) for address, tree in trees.items()})


def inlinees(tree):
    count = COUNTS.unpack_from(tree)[0] if tree else 0
    return [NODE.unpack_from(tree, COUNTS.size + node * NODE.size) for node in range(1, count)]


def count_agreeing(copies, inlined):
    """Pairs inlinees by offset. An offset that is alone in its method also names its handle."""
    names, agreeing = {}, 0
    for address, nodes in copies.items():
        callees = defaultdict(list)
        for decision in inlined[address]:
            callees[decision["il_offset"]].append(decision["callee"])
        for handle, offset in nodes:
            if len(set(callees[offset])) == 1:
                names.setdefault(handle, callees[offset][0])
        for handle, offset in sorted(nodes, key=lambda node: node[0] not in names):
            choices = [each for each in callees[offset] if each == names.get(handle, each)]
            if choices:
                callees[offset].remove(choices[0])
                agreeing += 1
    return agreeing


def compare(lens, command):
    trace, output = lens.folder / "events.nettrace", lens.folder / "decisions.json"
    providers = f"{PUBLIC}:{JIT_KEYWORDS:#x}:5,{PRIVATE}:{RICH_DEBUG_INFO_KEYWORD:#x}:5"
    options = ["--all", "--json", "-o", output]
    settings = tracing(trace, providers) | {"DOTNET_RichDebugInfo": "1"}
    lens.jitlens("inlines", *options, "--", *command, env=settings)
    report, events = json.loads(output.read_text()), read_events(trace)

    rows, inlined, untraced = [], defaultdict(list), 0
    for row in report["decisions"] + report["refused_tail_calls"]:
        address = report["versions"][row["version"]]["address"]
        if address not in events.copies:
            untraced += 1
            continue
        rows.append(row)
        if row["outcome"] == "inlined":
            inlined[address].append(row)
    return Comparison(
        events.outcomes,
        Counter(row["outcome"] for row in rows),
        untraced,
        sum(row["caller"] is not None and row["il_offset"] is not None for row in rows),
        sum(map(len, events.copies.values())),
        count_agreeing(events.copies, inlined),
        {row["reason"] for row in rows if row["outcome"] != "inlined" and not row["explanation"]},
    )


def has_true_offsets(lens):
    return lens.runtime.name != "net10"  # whose inline trees have garbage for IL offsets


def is_faithful(lens, comparison):
    return (
        comparison.reported == comparison.counted
        and comparison.placed >= LEAST_PLACED * comparison.reported.total()
        and (comparison.copies_agreeing == comparison.copies or not has_true_offsets(lens))
        and not comparison.unexplained
    )


def answer_times(lens, command):
    timed = "python t = time.process_time(); gdb.execute({!r}, to_string=True); "
    timed += "print(json.dumps(dict(seconds=time.process_time() - t)))"
    commands = [timed.format(question) for question in QUESTIONS]
    start = ["python import json, time", "set breakpoint pending on", "break _exit", "run"]
    with contextlib.redirect_stdout(None):
        transcript = lens.debug(command, *start, *commands, mode="optimized")
    return dict(
        zip(QUESTIONS, (transcript.json(each)["seconds"] for each in commands), strict=True)
    )


def roslyn(lens):
    """The SDK's compiler needs .NET 9, so .NET 8 runs the older one that comes with Mono."""
    _, compiler, *arguments = workloads.roslyn(lens.folder / "out.dll")
    if lens.runtime.name == "net8":
        compiler = toolchain.runtime("mono6.12").framework / "csc.exe"
    settings = lens.compile("echo").path.with_suffix(".runtimeconfig.json")
    return [lens.runtime.host, "exec", "--runtimeconfig", settings, compiler, *arguments]


def page_times(lens, command):
    page = lens.folder / "roslyn.html"
    lens.jitlens("inlines", "--all", "--html", page, "--", *command)
    with chromium() as browser:

        def busy_seconds():
            browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
            metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        browser.get(page.as_uri())
        opened = busy_seconds()
        browser.find_element("id", "search").send_keys("e")
        searched = busy_seconds()
        browser.find_element("css selector", ".method + *").click()
        return {
            f"opening the page ({page.stat().st_size >> 20} MB)": opened,
            "a key in its search": searched - opened,
            "choosing a method": busy_seconds() - searched,
        }


def main():
    is_met = True
    for runtime in sys.argv[1:] or toolchain.CORECLR:
        with tempfile.TemporaryDirectory() as folder:
            lens = Lens(Path(folder), runtime)
            command = roslyn(lens)
            comparison = compare(lens, command)
            print(runtime, comparison.text(has_true_offsets(lens)), sep="\n")
            times = answer_times(lens, command)
            for step, seconds in (times | page_times(lens, command)).items():
                print(f"  {seconds:.3f} s  {step}")
            is_met &= is_faithful(lens, comparison) and max(times.values()) <= MOST_SECONDS
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
