import argparse
import contextlib
import importlib
import io
import sys
import tempfile
from pathlib import Path

from bench.measuring import Bench
from support.lens import Lens


def measures(words):
    for path in sorted(Path(__file__).parent.glob("*_bench.py")):
        for name, function in vars(importlib.import_module(f"bench.{path.stem}")).items():
            if name.startswith("measure_") and (not words or any(word in name for word in words)):
                yield function


def main():
    parser = argparse.ArgumentParser(prog="bench")
    parser.add_argument("words", nargs="*", help="take only the measures named so")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(f"{'Measure':58} {'jitlens':>10} {'peer':>10} {'target':>10}", flush=True)
    missed = 0
    for measure in measures(options.words):
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
            figures = list(measure(Bench(Lens(Path(folder)), options.rounds)))
        for figure in figures:
            print(figure, flush=True)
            missed += not figure.is_met
    return bool(missed)


sys.exit(main())
