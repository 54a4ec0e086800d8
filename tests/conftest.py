"""The `lens` fixture: jitlens on one runtime and one GDB, in a temporary folder.

A test runs on .NET 10 with the system's GDB unless it says `@pytest.mark.on("coreclr", "mono")`.
"""

import os

import pytest

from support import toolchain
from support.lens import Lens

# Every runtime once, and each family under both GDBs.
MATRIX = {
    "coreclr": [("net8", "gdb13"), ("net9", "gdb13"), ("net10", "gdb18")],
    "mono": [("mono6.8", "gdb13"), ("mono6.12", "gdb18")],
}


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("on"):
        pairs = [
            pair
            for family, members in MATRIX.items()
            for pair in members
            if family in marker.args or pair[0] in marker.args
        ]
        assert pairs, f"no runtime is called {marker.args}"
        metafunc.parametrize("lens", pairs, ids="-".join, indirect=True)


@pytest.fixture
def lens(request, tmp_path):
    runtime, gdb = getattr(request, "param", ("net10", "gdb13"))
    try:
        return Lens(tmp_path, runtime, gdb)
    except toolchain.Missing as missing:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(missing))
