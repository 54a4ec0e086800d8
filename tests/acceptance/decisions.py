"""Holds the decisions of a run against the runtime's own events from the same process.

As a script it does so for Roslyn with every method optimized, and times the commands there.
"""

import json
import struct
import sys
import tempfile
import timeit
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
RICH_HEADER = struct.Struct("<2xQ16xI4x")  # the method, and the number of the chunk
NODE = struct.Struct("<QIII")  # method, IL offset, first child, next sibling
CHUNK_NUMBER_MASK = 0x7FFFFFFF

QUESTIONS = [
    "jit why get_Count",
    "jit why SyntaxNode.Kind",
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
    placed: int  # with a caller and an IL offset
    copies: int  # inlined calls in the runtime's trees
    copies_agreeing: int  # with the same IL offsets all the way from the root, and the same callee
    unexplained: set

    def text(self, has_offsets):
        total = self.reported.total()
        lines = [f"  {name}: {self.reported[name]} of {self.counted[name]}" for name in self.counted]
        lines.append(f"  with a caller and an IL offset: {self.placed / total:.3%} of {total}")
        if has_offsets:
            lines.append(f"  at the runtime's own offsets: {self.copies_agreeing} of {self.copies}")
        return "\n".join([*lines, f"  reasons with no explanation: {sorted(self.unexplained)}"])


def runtime_copies(data):
    """Each inlinee of a rich debug info, as the IL offsets that lead to it, and its handle."""
    pending = [((), NODE.unpack_from(data, 8)[2])]
    while pending:
        path, node = pending.pop()
        if node:
            handle, offset, child, sibling = NODE.unpack_from(data, 8 + node * NODE.size)
            yield (*path, offset), handle
            pending += [(path, sibling), ((*path, offset), child)]


def reported_copies(report):
    by_address = defaultdict(lambda: defaultdict(list))
    path = []
    for decision in report["decisions"]:
        if decision["outcome"] == "inlined":
            path[decision["depth"] :] = [decision["il_offset"]]
            address = report["versions"][decision["version"]]["address"]
            by_address[address][tuple(path)].append(decision["callee"])
    return by_address


def compare(lens, command):
    trace, output = lens.folder / "events.nettrace", lens.folder / "decisions.json"
    providers = f"{PUBLIC}:{JIT_KEYWORDS:#x}:5,{PRIVATE}:{RICH_DEBUG_INFO_KEYWORD:#x}:5"
    lens.jitlens("inlines", "--all", "--json", "-o", output, "--", *command, env=tracing(trace, providers))
    report = json.loads(output.read_text())

    counted, addresses, trees = Counter(), {}, {}
    for provider, event, payload in read_trace(trace):
        if provider == PUBLIC and event in OUTCOMES:
            counted[OUTCOMES[event]] += 1
        elif provider == PUBLIC and event == METHOD_LOADED:
            method, address = struct.unpack_from("<Q8xQ", payload)
            addresses[method] = address
        elif provider == PRIVATE and event == RICH_DEBUG_INFO:
            method, chunk = RICH_HEADER.unpack_from(payload)
            earlier = trees[method] if chunk & CHUNK_NUMBER_MASK else b""
            trees[method] = earlier + payload[RICH_HEADER.size :]

    ours, names, copies, agreeing = reported_copies(report), {}, 0, 0
    for method, data in trees.items():
        for path, handle in runtime_copies(data):
            callees = ours[addresses[method]][path]
            copies += 1
            if len(callees) == 1:
                names.setdefault(handle, callees[0])
            agreeing += bool(callees) and names.get(handle, callees[0]) in callees

    rows = report["decisions"] + report["refused_tail_calls"]
    return Comparison(
        counted,
        Counter(row["outcome"] for row in rows),
        sum(row["caller"] is not None and row["il_offset"] is not None for row in rows),
        copies,
        agreeing,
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
    timed = "python t = time.time(); gdb.execute({!r}, to_string=True); print(time.time() - t)"
    commands = [timed.format(question) for question in QUESTIONS]
    start = ["python import time", "set breakpoint pending on", "break _exit", "run"]
    transcript = lens.debug(command, *start, *commands, mode="optimized")
    return dict(zip(QUESTIONS, (float(transcript[each]) for each in commands), strict=True))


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
        steps = {
            f"opening the page ({page.stat().st_size >> 20} MB)": lambda: browser.get(page.as_uri()),
            "a key in its search": lambda: browser.find_element("id", "search").send_keys("e"),
            "choosing a method": lambda: browser.find_element("css selector", ".method + *").click(),
        }
        return {name: timeit.timeit(step, number=1) for name, step in steps.items()}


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
