"""`jit bt -attributes`, against the runtime's own reflection."""

import pytest

from support.lens import Lens


@pytest.mark.on("net10", "mono6.8")
def test_every_frame_has_the_attributes_that_reflection_finds(lens):
    program = lens.compile("attributes", options=["-nowarn:612"])
    # Mono's reflection loses the types of some arguments, so the truth comes from CoreCLR.
    truth = Lens(lens.folder)
    reflected = truth.run(
        [*truth.compile("attributes", options=["-nowarn:612"]).command, "-"]
    ).json()
    as_json, as_text = "jit bt -attributes -json", "jit bt -attributes"
    transcript = lens.debug(program, "run", as_json, as_text, "jit bt -json", mode="optimized")

    frames = transcript.frames(as_json)
    found = {frame["display"]: frame for frame in frames}
    assert found["Layers.Service.Order"]["kind"] == "inlined"
    assert len(reflected) == 3
    assert {name: found[name]["attributes"] for name in reflected} == reflected
    assert all(frame["attributes"] is None for frame in frames if frame["code"] == "native")
    assert not any("attributes" in frame for frame in transcript.frames())

    lines = [line.strip() for line in transcript[as_text].splitlines()]
    start = next(index for index, line in enumerate(lines) if "Layers.Store.Save" in line)
    assert [line for line in lines[start : start + 11] if line.startswith("[")] == [
        '[Layer(Level.High, typeof(Layers.LayerAttribute.Inner), [1, "two", Level.Low, [3], null], '
        "Rights = Rights.Read | Rights.Huge, Any = (Level)7, Inners = [Inner.Second], "
        "Status = HttpStatusCode.NotFound)]",
        '[type: Layer("data \\"größe\\"\\u001b[31m")]',
        "[type: Obsolete]",
        "[Kinds(true, 'é', -5, 18446744073709551615, 0.1, -3.141592653589793, null, [1, 2], null, "
        "FileAccess.ReadWrite)]",
        '[type: Layer("service")]',
        '[Layer("async")]',
        '[type: Layer("service")]',
    ]
