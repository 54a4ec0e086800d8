"""Checks logical stacks on real code: the C# and F# compilers, optimized against unoptimized.

Both runs stop at the same methods. A stop of the optimized run is right if the unoptimized run has
a stop left with the very same frames. The whole stacks are left in build/real-code-*.json.
"""

import argparse
import difflib
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support import toolchain, workloads
from support.lens import Lens

# Methods from every phase, too large to be inlined, so that both runs stop equally often.
WORKLOADS = {
    "roslyn": (
        lambda output: workloads.roslyn(output, classes=3, parallel=False),
        """
        LanguageParser.ParseIdentifierToken LanguageParser.ParseTypeCore Lexer.ScanNumericLiteral
        Binder.BindIdentifier Binder.BindMemberAccessWithBoundLeft Binder.CheckValue
        Binder.ResultSymbol MethodTypeInferrer.InferTypeArgs NullableWalker.VisitConversion
        LocalRewriter.MakeConversionNodeCore DefiniteAssignmentPass.AssignImpl
        CodeGenerator.EmitExpressionCore ILBuilder.EmitBranch MetadataWriter.SerializeTypeReference
        """,
    ),
    "fsharp": (
        lambda output: workloads.fsharp(output, modules=2),
        """
        CheckExpressions.TcExprUndelayed CheckExpressions.TcItemThen CheckPatterns.TcPat
        ConstraintSolver.SolveTyparEqualsType NameResolution.ResolveExprLongIdentPrim
        Optimizer.OptimizeVal Optimizer.OptimizeExprOp PostTypeCheckSemanticChecks.CheckExprOp
        IlxGen.GenGetStorageAndSequel IlxGen.GenAsmCode ILBinaryWriter.GenILMethodBody
        """,
    ),
}
TARGET_SHARE = 0.97
NEVER_RECOMPILED = {"DOTNET_TieredCompilation": "0"}


def names(frames):
    return [f"{frame['type']}.{frame['name']}" for frame in frames]


def verdict(stop):
    if stop["reconstruction"] == "exact":
        return "right"
    if any(frame["certainty"] == "ambiguous" for frame in stop["optimized"]):
        return "ambiguous" if stop["reconstruction"] == "ambiguous" else "ambiguous, not matched"
    return "WRONG yet exact" if stop["reconstruction"] == "differs" else "exact, not matched"


def judge(stops):
    """Yields each stack of the optimized run once, with a verdict and a number of stops."""
    seen = set()
    unclaimed = {}
    for stop in stops:
        identity = json.dumps([stop["location"], stop["optimized"]])
        if not stop["optimized"] or identity in seen:
            continue
        seen.add(identity)
        kind, count = verdict(stop), stop["optimized_count"]
        if kind == "right":
            truth = json.dumps([stop["location"], stop["unoptimized"]])
            right = min(count, unclaimed.setdefault(truth, stop["unoptimized_count"]))
            unclaimed[truth] -= right
            yield stop, kind, right
            kind, count = "exact, too often", count - right
        if count:
            yield stop, kind, count


def describe(frame):
    marks = [frame["kind"], frame["certainty"], f"IL {frame['il_offset']}"]
    return f"{frame['display']}{frame['parameters']}  [{', '.join(marks)}]"


def faults(stop):
    """The places where the two stacks part, with a frame of context, and the other doubts."""
    truth, ours = stop["unoptimized"], stop["optimized"]
    matcher = difflib.SequenceMatcher(None, names(truth), names(ours), autojunk=False)
    found = [
        "\n".join(
            f"    {sign} {describe(frame)}"
            for sign, frames in (
                (" ", ours[max(first - 1, 0) : first]),
                ("-", truth[start:end]),
                ("+", ours[first:last]),
                (" ", ours[last : last + 1]),
            )
            for frame in frames[:12]
        )
        for tag, start, end, first, last in matcher.get_opcodes()
        if tag != "equal" and truth
    ]
    doubts = [
        f"      {describe(callee)}\n    ? {describe(frame)}"
        for callee, frame in zip(ours, ours[1:], strict=False)
        if frame["certainty"] == "ambiguous" and not any(describe(frame) in text for text in found)
    ]
    return found + doubts or ["\n".join(f"      {describe(frame)}" for frame in ours[:6])]


def check(name, lens, options):
    command, locations = WORKLOADS[name]
    report = toolchain.BUILD / f"real-code-{name}.json"
    lens.jitlens(
        *("compare", "--json", "-o", report, "--timeout=3000"),
        *(["--mode=default", "--framework"] if options.precompiled else []),
        f"--max-stops={options.max_stops}",
        *(f"--at={location}" for location in locations.split()),
        *("--", *command(lens.folder / "output.dll")),
        env={
            "DOTNET_gcServer": "0",
            "DOTNET_PROCESSOR_COUNT": "1",
            **(NEVER_RECOMPILED if options.precompiled else {}),
        },
        status=1,
        timeout=6000,
    )
    result = json.loads(report.read_text())
    totals, causes = Counter(), Counter()
    # With --mode=default, compare goes on sampling past the cap, where there is nothing to match.
    runs = result["runs"]
    late = runs["optimized"]["stops"] - runs["unoptimized"]["stops"] if options.precompiled else 0
    for stop, kind, count in judge(result["stops"]):
        if kind.endswith(("not matched", "too often")) and count <= late:
            late -= count
            continue
        totals[kind] += count
        for fault in set(faults(stop) if kind != "right" else ()):
            causes[kind, fault] += count
    for kind in sorted(totals):
        ranked = [(fault, count) for (of, fault), count in causes.most_common() if of == kind]
        for fault, count in ranked[: options.show]:
            print(f"{name}: {kind}, {count} stops ('-' unoptimized, '+' rebuilt):\n{fault}")
    print(*(note for note in result["notes"] if not note.startswith("Only the first")), sep="\n")
    stacks = sum(bool(stop["optimized"]) for stop in result["stops"])
    print(f"{name}: {totals.total()} stops, {stacks} stacks")
    for kind, count in totals.most_common():
        print(f"  {kind:24} {count:6} {count / totals.total():7.1%}")
    is_honest = all(kind == "right" or kind.startswith("ambiguous") for kind in totals)
    return is_honest and (options.precompiled or totals["right"] >= TARGET_SHARE * totals.total())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help="roslyn, fsharp")
    parser.add_argument("--max-stops", type=int, default=150, help="at each method")
    parser.add_argument("--show", type=int, default=8, help="faults of each kind")
    parser.add_argument("--precompiled", action="store_true", help="check ReadyToRun code instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        passed = [check(name, Lens(Path(folder)), options) for name in options.workloads]
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
