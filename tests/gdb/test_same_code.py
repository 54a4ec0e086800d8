"""The library only watches: the JIT emits the same code with it as without it."""

import re

import pytest

from support.workloads import EVERYTHING_OPTIMIZED


def listings(path):
    """Each method's disassembly. Another thread may compile its methods earlier or later."""
    return sorted(re.split(r"(?m)^(?=; Assembly listing)", path.read_text()))


@pytest.mark.on("coreclr")
@pytest.mark.parametrize("settings", [{}, EVERYTHING_OPTIMIZED], ids=["default", "optimized"])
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
    assert any("Program:Main" in listing for listing in expected)
    assert listings(lens.folder / "listing") == expected
