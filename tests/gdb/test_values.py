"""Arguments, locals and objects, against what the program itself says of them."""

import re
from pathlib import Path

import pytest

HEADING = re.compile(r"[\w.<>\[\],]+ of length [\dx]+ = ")


def claims_of(lens, program):
    """For each stop in turn, the expressions and the text that each should give."""
    stops, claims = {}, {}
    for line in lens.run([*program.command, "without-stops"]).stdout.splitlines():
        if line.startswith("stop "):
            stops[line.removeprefix("stop ")], claims = claims, {}
        else:
            expression, _, text = line.partition(" => ")
            claims[expression] = text
    return stops


def shown(output):
    """What `print` said, without the history number and the headings of sequences."""
    return HEADING.sub("", re.sub(r"^\$\d+ = ", "", output.strip()))


def questions(claims):
    return ["frame function Zoo.Truth.Stop", "up", *(f"print {claim}" for claim in claims)]


def answers(outputs, claims):
    return dict(zip(claims, map(shown, outputs[-len(claims) :]), strict=True))


def check_every_stop(lens, program, mode):
    stops = claims_of(lens, program)
    assert len(stops) == 12
    commands, ends = [], {}
    for name, claims in stops.items():
        commands += ["continue" if commands else "run", *questions(claims)]
        ends[name] = len(commands)
    transcript = lens.debug(program, *commands, mode=mode)
    found = {name: answers(transcript.outputs[: ends[name]], stops[name]) for name in stops}
    wrong = [
        (name, expression, found[name][expression], text)
        for name, claims in stops.items()
        for expression, text in claims.items()
        if found[name][expression] != text
    ]
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.on("coreclr", "mono")
def test_every_kind_of_value_reads_as_the_program_prints_it(lens):
    check_every_stop(lens, lens.compile("values", optimize=False), "unoptimized")


def walk(lens, mode):
    script = Path(__file__).with_name("walk_values.py")
    program = lens.compile("moving_values")
    quiet = "set suppress-cli-notifications on"
    commands = ["run", quiet, f"source {script}"]
    result = lens.debug(program, *commands, mode=mode, arguments=["walk"]).json()
    assert result["steps"] > 300 and not result["wrong"], "\n".join(result["wrong"][:20])
    return result


@pytest.mark.on("coreclr", "mono")
def test_optimized_code_shows_no_stale_value_at_any_instruction(lens):
    seen = walk(lens, "optimized")["seen"]
    assert {"Moving.Floats:v32", "Moving.Leaf:v15"} <= set(seen)
    assert "Moving.Shuffle:v24" in seen or lens.runtime.is_mono


@pytest.mark.on("net8", "net10", "mono6.8")
def test_unoptimized_code_shows_every_value_in_every_caller(lens):
    result = walk(lens, "unoptimized")
    assert result["hidden_in_callers"] == []
    assert {"Moving.Shuffle:v20", "Moving.Branches:v84", "Moving.Handlers:v52"} <= set(
        result["seen"]
    )


@pytest.mark.on("net8", "net10", "mono6.8")
@pytest.mark.parametrize("mode", ["optimized", "default"])
def test_a_value_that_changes_is_current_or_optimized_out(lens, mode):
    program = lens.compile("moving_values")
    lines = lens.run([*program.command, "quiet"]).stdout.splitlines()
    claims = [line.split(" => ") for line in lines]
    commands = []
    for expression, _ in claims:
        commands += ["continue" if commands else "run", "frame function Moving.Check", "up"]
        commands += [f"print {expression}"]
    transcript = lens.debug(program, *commands, mode=mode, arguments=["stops"])
    found = list(zip(claims, map(shown, transcript.outputs[3::4]), strict=True))
    assert [
        item for item in found if item[1] != item[0][1] and "optimized out" not in item[1]
    ] == []
    assert sum(text == claim[1] for claim, text in found) >= 10
