"""Equal calls that the marks leave open. The truth is a debug build's."""

import pytest

from support.scenes import is_exact, places, visit_scenes

SCENE_COUNT = 8


@pytest.mark.on("coreclr")
def test_each_is_told_from_the_others(lens):
    debug = lens.compile("equal_calls", optimize=False)
    truth = visit_scenes(lens, debug, SCENE_COUNT, "default")
    scenes = visit_scenes(lens, lens.compile("equal_calls"), SCENE_COUNT, "optimized")
    shown = {scene: is_exact(frames) and places(frames) for scene, (frames,) in scenes.items()}
    assert shown == {scene: places(frames) for scene, (frames,) in truth.items()}
