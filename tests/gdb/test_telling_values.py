"""Stacks that the code leaves open, and that values settle. The truth is a debug build's."""

import pytest

from support import toolchain
from support.cores import SMALL
from support.scenes import is_exact, places, readings, visit_scenes

SCENE_COUNT = 17


def true_stacks(lens):
    program = lens.compile("telling_values", optimize=False)
    scenes = visit_scenes(lens, program, SCENE_COUNT, "default")
    return {scene: places(frames) for scene, (frames,) in scenes.items()}


@pytest.mark.on("coreclr")
def test_values_settle_a_stack_and_never_mislead(lens):
    truth = true_stacks(lens)
    program = lens.compile("telling_values")
    scenes = visit_scenes(lens, program, SCENE_COUNT, "optimized", "jit bt")

    frames, text = scenes.pop("ByTheCompilersOwnMerging")
    kept = program.line("if (Trap.One == 2)") + 1
    assert not is_exact(frames) and f":{kept} or another" in text
    for scene, (frames, _) in scenes.items():
        assert truth[scene] in readings(frames), scene
        if not scene.startswith("By"):
            assert is_exact(frames), scene
            assert any(frame["kind"] == "tail" for frame in frames), scene


def test_a_core_has_the_values_too(lens):
    program = lens.compile("telling_values")
    core = lens.folder / "core"
    commands = ["run", *["continue"] * 4, f"gcore {core}"]
    lens.debug(program, *commands, mode="optimized", env=SMALL)
    frames = lens.batch([toolchain.JITLENS, "core", core], ["jit bt -json"]).frames()
    assert is_exact(frames)
    assert places(frames) == true_stacks(lens)["DecoratorsByReadonlyFields"]
