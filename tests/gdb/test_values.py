"""Arguments, locals and objects, against what the program itself says of them."""

import re
from pathlib import Path

import pytest

from support import cores
from support.toolchain import JITLENS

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


def check_every_stop(lens, program, mode, excuses=()):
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
        and not any(excuse in found[name][expression] for excuse in excuses)
    ]
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.on("coreclr", "mono")
def test_every_kind_of_value_reads_as_the_program_prints_it(lens):
    check_every_stop(lens, lens.compile("values", optimize=False), "unoptimized")


@pytest.mark.on("net10", "mono6.8")
@pytest.mark.parametrize("mode", ["default", "optimized"])
def test_a_release_build_has_each_value_right_or_not_at_all(lens, mode):
    excuses = ["optimized out", "No symbol"]
    check_every_stop(lens, lens.compile("values"), mode, excuses)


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


def test_cores_have_the_values_even_when_the_program_is_gone(lens):
    program = lens.compile("values", optimize=False).copy_to(lens.folder / "app")
    claims = claims_of(lens, program)["Primitives"]
    dump = cores.createdump_core(lens, program.command, "default")
    lens.debug(program, "run", "continue", "continue", "gcore objects.core", env=cores.SMALL)
    objects = claims_of(lens, program)["Objects"]
    transcript = lens.batch([JITLENS, "core", "objects.core"], questions(objects))
    assert answers(transcript.outputs, objects) == objects

    program.path.with_suffix(".pdb").unlink()
    transcript = lens.batch([JITLENS, "core", dump], questions(claims))
    assert answers(transcript.outputs, claims) == claims

    # With no metadata, a field is unknown. What needs none still reads.
    program.path.unlink()
    transcript = lens.batch([JITLENS, "core", dump], questions(claims))
    found = answers(transcript.outputs, claims)
    assert found["big"] == claims["big"] and found["money"] == claims["money"]
    assert found["colour"] in (claims["colour"], "<incomplete type>")


@pytest.mark.on("net9", "net10")
def test_conditions_see_fields_before_the_program_has_ever_stopped(lens):
    program = lens.compile("values", optimize=False)
    at_colour = f"values.cs:{program.line('Zoo.Access.Read | ')}"
    transcript = lens.debug(
        program,
        f"break {at_colour} if colour == 'Zoo.Colour.Blue'",
        "break Program.Objects if this->field == 12",
        "break Counter.Passed if this->Value == 9 && $jit_length(*cells) == 2",
        "run",
        "continue",
        arguments=["without-stops"],
    )
    assert "Breakpoint 1, Zoo.Program.Primitives (seed=3)" in transcript["run"]
    assert "Breakpoint 3, Zoo.Counter.Passed (this=0x" in transcript["continue"]
    assert "Error in testing" not in transcript.text


def test_listings_have_the_names_in_scope_and_none_of_the_compilers(lens):
    program = lens.compile("values", optimize=False)
    both = ["info args", "info locals"]
    commands = ['break Truth.Stop if $_regex($jit_string(name), "Scopes|Lambda|Async")']
    for resume in ("run", "continue", "continue"):
        commands += [resume, "up", *both]
    transcript = lens.debug(program, *commands, arguments=["without-stops"])
    arguments, locals_ = (
        [re.findall(r"^(\S+) = ", output, re.MULTILINE) for output in transcript.all(command)]
        for command in both
    )
    assert arguments == [["seed"], ["own", "this"], ["request"]]
    assert locals_ == [["twin", "step", "outer"], ["seed", "shared"], ["started", "fresh"]]


def test_an_inlined_frame_names_its_arguments_and_does_not_see_its_callers(lens):
    commands = ["run", "frame function Layers.Service.Order", "info args", "print stops"]
    program = lens.compile("attributes", options=["-nowarn:612"])
    transcript = lens.debug(program, *commands, mode="optimized")
    assert transcript["info args"] == "stops = <optimized out>\n"
    assert shown(transcript["print stops"]) == "<optimized out>"


@pytest.mark.on("mono6.8")
def test_locals_and_their_scopes_come_from_an_mdb_file_too(lens):
    source = """class P {
        static void Main(string[] words) {
            int outer = 40 + words.Length;
            { long twin = 1; outer += (int)twin; }
            { string twin = "second"; System.Action use = () => outer += twin.Length;
              use(); }
        } }"""
    program = lens.compile("old", sources={"old.cs": source}, optimize=False, mcs=True)
    commands = ["break old.cs:6", "run", "print twin", "print outer", "print words"]
    transcript = lens.debug(program, *commands, mode="unoptimized")
    assert list(map(shown, transcript.outputs[2:])) == ['"second"', "41", "string[] of length 0"]


def test_types_that_share_a_name_are_never_taken_for_each_other(lens):
    def plugin(fields):
        text = f"namespace Plugin {{ public class Twin {{ {fields} }} }}"
        return lens.compile("plugin", sources={"plugin.cs": text}, library=True).path

    plugins = [plugin("public int A = 1;"), plugin('public string B = "b"; public long C = 2;')]
    at_stop = ["frame function Twins.Show", "print *first", "print *second", "print own"]
    commands = ["run", *at_stop, "continue", *at_stop]
    program = lens.compile("twins", optimize=False)
    transcript = lens.debug(program, *commands, arguments=plugins)
    one, other = "Plugin.Twin = {A = 1}", 'Plugin.Twin = {B = "b", C = 2}'
    assert list(map(shown, transcript.all("print *first"))) == [one, other]
    assert list(map(shown, transcript.all("print *second"))) == [other, one]
    assert set(map(shown, transcript.all("print own"))) == {"{Managed = 7}"}


def test_an_editor_can_expand_objects_and_lists(lens):
    program = lens.compile("values", optimize=False)
    script = [
        "-enable-pretty-printing",
        f"-break-insert -f values.cs:{program.line('Animal animal = dog')}",
        "-exec-run",
        "-var-create dog * dog",
        "-var-list-children --all-values dog",
        "-var-list-children --all-values dog.Meals",
        '-interpreter-exec console "set var dog->Meals = 0"',
        "-var-create hungry * dog",
        "-var-list-children --all-values hungry",
    ]
    options = ["-nx", "-q", "--interpreter=mi2", "--", *program.command, "without-stops"]
    output = lens.jitlens("run", *options, input="\n".join(script) + "\n").stdout
    values = dict(re.findall(r'child={name="([^"]+)",[^}]*?value="(.*?)",type=', output))
    assert values["dog.Name"] == '\\"Rex\\"' and values["dog.legs"] == "3"
    assert [values["dog.Meals.[0]"], values["dog.Meals.[1]"]] == ["3", "8"]
    assert values["hungry.Meals"] == "null"


@pytest.mark.on("net8", "mono6.8")
def test_an_exception_has_its_bases_its_message_and_all_that_it_aggregates(lens):
    source = """using System;
    class Late<T> : TimeoutException {
        public Late(Exception inner) : base("größe\\0🙂", inner) { }
    }
    class P {
        static void Show(Exception error) { }
        static void Main() => Show(new AggregateException(
            "both", new Late<int[]>(new FormatException("deep")), new Exception((string)null)));
    }"""
    program = lens.compile("errors", sources={"errors.cs": source}, optimize=False)
    ask = "jitlens.objects.exception_at(int(gdb.parse_and_eval('error')))"
    commands = ["break P.Show", "run", f"python import json, jitlens; print(json.dumps({ask}))"]
    found = lens.debug(program, *commands, mode="unoptimized").json()

    def outline(exception):
        return exception["type"], exception["message"], list(map(outline, exception["inner"]))

    late = ("Late<int[]>", "größe\0🙂", [("System.FormatException", "deep", [])])
    plain = ("System.Exception", None, [])
    assert outline(found) == ("System.AggregateException", "both", [late, plain])
    assert found["inner"][0]["base_types"][:2] == [
        "System.TimeoutException",
        "System.SystemException",
    ]
