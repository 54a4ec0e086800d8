"""The library only watches: the JIT emits the same code with it as without it."""

import re

import pytest

from support.workloads import EVERYTHING_OPTIMIZED

# When a later tier begins depends on the clock.
FIRST_TIER = {"DOTNET_TC_CallCounting": "0"}


def listings(path):
    """Each method's disassembly, by its heading."""
    methods = re.split(r"(?m)^(?=; Assembly listing)", path.read_text())[1:]
    return {listing.partition("\n")[0]: listing for listing in methods}


@pytest.mark.on("coreclr")
@pytest.mark.parametrize(
    "settings", [FIRST_TIER, EVERYTHING_OPTIMIZED], ids=["default", "optimized"]
)
def test_the_disassembly_is_the_same_with_and_without_the_library(lens, settings):
    program = lens.compile("../demo/logger")
    env = {
        **settings,
        "DOTNET_JitDisasm": "*",
        "DOTNET_JitDisasmDiffable": "1",
        "DOTNET_JitStdOutFile": "listing",
    }
    plain = lens.run(program.command, env)
    expected = listings((lens.folder / "listing").rename(lens.folder / "plain"))
    assert lens.jitlens("exec", "--", *program.command, env=env) == plain
    actual = listings(lens.folder / "listing")
    # The finalizer thread may or may not get to compile its methods before the program ends.
    common = expected.keys() & actual.keys()
    assert any("Program:Main" in heading for heading in common)
    assert len(common) > 0.9 * len(expected)
    assert [heading for heading in common if actual[heading] != expected[heading]] == []
