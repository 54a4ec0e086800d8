"""Arguments, locals and objects, against what the program itself says of them."""

import re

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


@pytest.mark.on("coreclr")
def test_every_kind_of_value_reads_as_the_program_prints_it(lens):
    check_every_stop(lens, lens.compile("values", optimize=False), "default")
