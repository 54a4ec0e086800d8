"""The library under strain. `make hold` runs these at full size."""

import os
import re
from pathlib import Path

import pytest

from support import process
from support.lens import own_frames
from support.programs import cached

IS_FULL_SIZE = bool(os.environ.get("HOLD_FULL_SIZE"))
MEBIBYTE = 1 << 20
RESIDENT = "python print(open(f'/proc/{gdb.selected_inferior().pid}/statm').read().split()[1])"
QUESTIONS = ("jit bt -json", "jit methods -json", "jit status -json", RESIDENT)


def churn(lens, kind, count, stops):
    commands = ["run", *QUESTIONS, *(stops - 1) * ["continue", *QUESTIONS], "continue"]
    gdb = lens.debug(
        lens.compile("churn"),
        *commands,
        arguments=[kind, str(count)],
        env={"CHURN_STOPS": "1"},
        timeout=3000,
    )
    assert f"done {count}\n" in gdb[-1]
    for answer in gdb.all("jit status -json"):
        assert process.json_objects(answer)[0]["dropped"] == 0
    return gdb


def answers(gdb, command):
    return [process.json_objects(answer)[0] for answer in gdb.all(command)]


def assert_memory_is_bounded(gdb, allowance):
    """Between the two stops, three times as much code came and went as before the first."""
    early, late = (status["memory"] for status in answers(gdb, "jit status -json"))
    resident = [int(pages) * os.sysconf("SC_PAGESIZE") for pages in gdb.all(RESIDENT)]
    print(f"store: {early} then {late} bytes; resident: {resident[0]} then {resident[1]}")
    assert late < early + 4 * MEBIBYTE
    assert resident[1] < resident[0] + allowance


def addresses_with_several_methods(listing):
    addresses = [method["address"] for method in listing["methods"]]
    return len(addresses) - len(set(addresses))


@pytest.mark.on("net8", "net10")
def test_collected_dynamic_methods_leave_no_name_and_no_memory_behind(lens):
    count = 1_000_000 if IS_FULL_SIZE else 8_000
    gdb = churn(lens, "dynamic", count, stops=2)
    for stack, number in zip(answers(gdb, "jit bt -json"), (count // 4, count), strict=True):
        names = [frame["display"] for frame in stack["threads"][0]["frames"]]
        assert names[names.index("Churn.Stop") + 1] == f"Dynamic{number}"
    listing = answers(gdb, "jit methods -json")[-1]
    assert sum(method["display"].startswith("Dynamic") for method in listing["methods"]) < 1000
    assert addresses_with_several_methods(listing) == 0
    assert_memory_is_bounded(gdb, 24 * MEBIBYTE)


@pytest.mark.on("net8", "net10")
def test_unloaded_assemblies_take_their_methods_and_generic_instances_with_them(lens):
    count = 8_000 if IS_FULL_SIZE else 200
    gdb = churn(lens, "collectible", count, stops=2)
    for stack, number in zip(answers(gdb, "jit bt -json"), (count // 4, count), strict=True):
        names = [frame["display"] for frame in stack["threads"][0]["frames"]]
        guest = f"G{number:04}"
        expected = [
            f"{guest}.Visit.lambda#1",
            f"System.Collections.Generic.List<{guest}.Own>.ForEach",
            f"{guest}.Visit",
        ]
        assert [name for name in names if re.search(r"G\d{4}", name or "")] == expected
    listing = answers(gdb, "jit methods -json")[-1]
    guests = {
        guest for method in listing["methods"] for guest in re.findall(r"G\d{4}", method["display"])
    }
    assert min(guests) > f"G{count - 50:04}"
    assert addresses_with_several_methods(listing) == 0
    assert_memory_is_bounded(gdb, 24 * MEBIBYTE)


@pytest.mark.on("net9", "net10")
def test_each_method_that_32_threads_compile_at_once_is_recorded_once(lens):
    depth = 25
    listing = answers(churn(lens, "threads", depth, stops=1), "jit methods -json")[0]
    names = [
        method["display"]
        for method in listing["methods"]
        if method["name"] == "Descend" and method["tier"] == "quick"
    ]
    assert len(set(names)) == (32 + 1) * (depth + 1)
    assert addresses_with_several_methods(listing) == 0


def test_forks_and_child_processes_run_while_another_thread_compiles(lens):
    gdb = churn(lens, "children", 100 if IS_FULL_SIZE else 4, stops=1)
    names = [frame["name"] for frame in own_frames(gdb.frames())]
    assert names[-3:] == ["Stop", "StartChildren", "Main"]


@pytest.fixture
def failing_heap():
    source = Path(__file__).with_name("failing_heap.c")

    def build(folder):
        process.run(
            ["gcc", "-O1", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", folder / "heap.so"]
        )

    return cached(source.read_text(), build) / "heap.so"


def test_the_program_goes_on_whichever_allocation_fails(lens, failing_heap):
    command = ["exec", "--", *lens.compile("names").command, "finish"]
    variables = {"LD_PRELOAD": str(failing_heap), "DOTNET_TieredCompilation": "0"}
    total = int(lens.jitlens(*command, env=variables).stderr.split()[0])
    assert total > 1000
    failures = [("FAIL_AT", ordinal) for ordinal in range(1, total + 1 if IS_FULL_SIZE else 16)]
    failures += [("FAIL_EVERY", period) for period in (1, 2, 3, 5, 7, 11, 13, 17, 29, 53, 101)]
    print(f"{len(failures)} runs; {total} allocations in a run")
    for name, number in failures:
        result = lens.jitlens(*command, env={**variables, name: str(number)})
        assert re.fullmatch(r"\d+ allocations\n", result.stdout + result.stderr)


def test_jit_status_counts_the_methods_lost_to_failed_allocations(lens, failing_heap):
    def status(*settings):
        command = ["env", f"LD_PRELOAD={failing_heap}", *settings, *lens.compile("names").command]
        return lens.debug(
            command, "run", "jit status -json", env={"DOTNET_TieredCompilation": "0"}
        ).json()

    whole, starved = status(), status("FAIL_EVERY=53")
    assert whole["dropped"] == 0
    assert starved["dropped_because"] == "out of memory"
    assert starved["methods"] < whole["methods"] <= starved["methods"] + starved["dropped"]
