"""Small methods of Roslyn must be hit equally often in every mode: `make breakpoint-counts`."""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

from support import workloads
from support.lens import Lens

MODES = ("unoptimized", "optimized", "default")
METHODS = (
    "LanguageParser.ParseReturnStatement",
    "SourceNamedTypeSymbol.GetTypeParameterConstraintKinds",
    "BoundLockStatement.Accept",
    "BoundLockStatement.Update",
    "BoundLockStatement..ctor",
    "BoundLockStatement.Argument",
    "BoundYieldReturnStatement.Expression",
)
COUNT = "python for point in gdb.breakpoints(): point.ignore_count = 10**9 * point.visible"
REPORT = (
    "python import json; "
    "print(json.dumps({p.location: p.hit_count for p in gdb.breakpoints() if p.visible}))"
)


def count_hits(lens, methods, mode):
    command = workloads.roslyn(lens.folder / "out.dll", classes=10, parallel=False)
    breaks = [f"break {method}" for method in methods]
    return lens.debug(command, *breaks, COUNT, "run", REPORT, mode=mode, timeout=900).json(REPORT)


def main(methods):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        hits = [count_hits(Lens(Path(folder)), methods, mode) for mode in MODES]
    print(f"{'':56}", *(f"{mode:>12}" for mode in MODES))
    for method in methods:
        print(f"{method:56}", *(f"{counts[method]:12}" for counts in hits))
    return not all(counts == hits[0] and all(counts.values()) for counts in hits)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or METHODS))
