import re

from support import toolchain


def ranks_of_parts():
    """Those of one row of docs/architecture.md share a rank."""
    ranks = {}
    lines = (toolchain.ROOT / "docs/architecture.md").read_text().splitlines()
    for rank, line in enumerate(lines):
        if heading := re.match(r"\| In `(\w+)/` ", line):
            top = heading[1]
        elif line.startswith("| `"):
            ranks |= {f"{top}/{name}": rank for name in re.findall(r"\w+", line.split("|")[1])}
    return ranks


def test_a_part_includes_only_those_that_are_listed_before_it():
    ranks = ranks_of_parts()
    for path in (*toolchain.ROOT.glob("jit/*/**/*.[ch]"), *toolchain.ROOT.glob("plugin/**/*.[ch]")):
        part = "/".join(path.relative_to(toolchain.ROOT).parts[:2])
        for other in re.findall(r'#include "(\w+/\w+)/', path.read_text()):
            assert other == part or ranks[other] < ranks[part], f"{path} includes {other}"
