"""Compares our readers with System.Reflection.Metadata. As a script: on every assembly at hand."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from support import toolchain
from support.programs import compile_program


@dataclass
class Comparison:
    assemblies: int = 0
    with_symbols: int = 0
    methods: int = 0
    differences: list[tuple[bytes, bytes]] = field(default_factory=list)


def compare(paths: Iterable[Path]) -> Comparison:
    def start(command: list[str]) -> subprocess.Popen[bytes]:
        with tempfile.TemporaryFile() as names:
            names.write(listing)
            names.seek(0)
            return subprocess.Popen(command, stdin=names, stdout=subprocess.PIPE, env=variables)

    listing = b"".join(bytes(path) + b"\n" for path in paths)
    variables = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    result = Comparison()
    with (
        start([str(toolchain.BUILD / "tools/metadata_dump")]) as ours,
        start(compile_program("metadata_oracle").command) as theirs,
    ):
        assert ours.stdout and theirs.stdout
        for our_line, their_line in zip_longest(ours.stdout, theirs.stdout, fillvalue=b""):
            if their_line.startswith(b"mvid "):
                result.assemblies += 1
                result.with_symbols += b" symbols 1 " in their_line
            elif not their_line.startswith(b"file "):
                result.methods += 1
            if our_line != their_line:
                result.differences.append((our_line, their_line))
    return result


def main() -> int:
    roots = [toolchain.runtime(name).host.parent for name in toolchain.CORECLR]
    roots.append(toolchain.runtime("mono6.8").framework)
    result = compare(sorted({path for root in roots for path in root.rglob("*.dll")}))
    for ours, theirs in result.differences[:20]:
        print(f"ours:   {ours[:400]!r}\ntheirs: {theirs[:400]!r}")
    print(
        f"{result.assemblies} assemblies ({result.with_symbols} with a PDB), "
        f"{result.methods} methods: {len(result.differences)} differences"
    )
    return 1 if result.differences or not result.methods else 0


if __name__ == "__main__":
    sys.exit(main())
