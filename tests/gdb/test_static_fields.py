"""Stacks that a static field settles, unless it can change. The truth is a debug build's."""

import pytest

from support.scenes import is_exact, places, readings, visit_scenes

SCENE_COUNT = 13


def exact_scenes(lens, *options):
    debug = lens.compile("static_fields", optimize=False, options=options)
    truth = visit_scenes(lens, debug, SCENE_COUNT, "default")
    optimized = lens.compile("static_fields", options=options)
    scenes = visit_scenes(lens, optimized, SCENE_COUNT, "optimized")
    for scene, (frames,) in scenes.items():
        assert places(truth[scene][0]) in readings(frames), scene
    return {scene for scene, (frames,) in scenes.items() if is_exact(frames)}


@pytest.mark.on("coreclr")
def test_only_a_field_that_nothing_changes_settles_a_stack(lens):
    told = {"ReadonlyField", "ItemAtAKnownIndex", "FieldThatTookAnItem", "AnyItem"}
    assert exact_scenes(lens) == told


def test_a_program_that_reflects_on_fields_leaves_only_the_readonly_ones(lens):
    assert exact_scenes(lens, "-define:REFLECTS") == {"ReadonlyField"}
