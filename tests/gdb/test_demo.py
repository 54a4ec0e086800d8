import re

import pytest

from support import toolchain


@pytest.mark.on("net10", "mono6.8")
def test_the_demo_shows_the_wrong_caller_the_true_stack_and_the_report(lens):
    hosts = [] if lens.runtime.is_mono else [lens.runtime.host]
    # Stands in the way of the user's own SDK, so that the runtime under test is the one used.
    (lens.folder / "dotnet").symlink_to("/bin/false")
    path = {"PATH": f"{lens.folder}:/usr/bin:/bin"}
    output = lens.run([toolchain.ROOT / "tests/demo/demo.sh", "demo", *hosts], path).stdout
    print(output)
    _, unoptimized, optimized, report = output.split("\n=== ")
    assert re.findall(r"called by Shop\.(\w+)", unoptimized) == ["Checkout", "Refund", "Audit"]
    checkout, refund, audit = optimized.split("logged: called by ")[1:]
    assert refund.startswith("Shop.Refund") and "inlined" not in refund
    assert audit.startswith("Program.Main") and re.search(r"Shop\.Audit .*:38 .*inlined", audit)
    if not lens.runtime.is_mono:
        assert checkout.startswith("Program.Main")
        assert re.search(r"Shop\.Checkout .*:25 .*inlined", checkout)
    assert "DIFFERENT" in report and "Cure:" in report
