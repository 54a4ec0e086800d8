"""Every reason in the tables of the real JITs has an explanation."""

import re

import pytest

from support import process, toolchain

REASONS = toolchain.ROOT / "plugin/analysis/decisions/reasons.def"
# The JIT's table of observations has three runs that can refuse a call; the rest only inform.
RUNS_OF_REFUSALS = [
    ("invalid argument number", "too many il bytes"),
    ("debug codegen", "uses NextCallReturnAddress intrinsic"),
    ("this pointer argument is null", "rarely called, has gc struct"),
]


def strings_in_pointer_order(library):
    """A table of strings in a shared library is a run of relocations, one for each pointer."""
    image = library.read_bytes()
    relocations = process.run(["readelf", "--relocs", "--wide", library]).stdout
    for offset in re.findall(r"R_X86_64_RELATIVE +([0-9a-f]+)", relocations):
        start = int(offset, 16)
        yield image[start : start + 100].partition(b"\0")[0].decode("latin-1")


@pytest.mark.on("coreclr")
def test_every_refusal_in_the_jits_table_is_explained(lens):
    explained = set(re.findall(r'REASON\("([^"]+)"', REASONS.read_text()))
    table = list(strings_in_pointer_order(lens.runtime.framework / "libclrjit.so"))
    for first, last in RUNS_OF_REFUSALS:
        refusals = table[table.index(first) : table.index(last) + 1]
        assert refusals and set(refusals) <= explained
