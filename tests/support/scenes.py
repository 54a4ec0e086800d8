"""Programs that stop once in each of several scenes, and the stacks that they show there."""

from typing import Any

from support.lens import Lens, own_frames
from support.programs import Program

Place = tuple[str, int | None]


def visit_scenes(
    lens: Lens, program: Program, count: int, mode: str, *commands: str
) -> dict[str, Any]:
    """For each method that Main calls, its frames and then the output of `commands`."""
    at_stop = ["jit bt -json", *commands]
    script = ["run", *at_stop, *(["continue", *at_stop] * (count - 1))]
    transcript = lens.debug(program, *script, mode=mode)
    scenes = {}
    for start in range(1, len(script), len(at_stop) + 1):
        frames = transcript.frames(start)
        outputs = transcript.outputs[start + 1 : start + len(at_stop)]
        scenes[own_frames(frames)[-2]["name"]] = (frames, *outputs)
    assert len(scenes) == count
    return scenes


def places(frames: list[Any]) -> list[Place]:
    return [(frame["display"], frame["line"]) for frame in own_frames(frames)]


def readings(frames: list[Any]) -> list[list[Place]]:
    """Every stack that the frames allow."""
    stacks: list[list[Place]] = [[]]
    for frame in frames:
        lines = frame.get("lines") or [frame["line"]]
        options = [
            places([*chain, frame | {"line": line}])
            for chain in frame.get("candidates", [[]])
            for line in lines
        ]
        stacks = [stack + option for stack in stacks for option in options]
    return stacks


def is_exact(frames: list[Any]) -> bool:
    return all(frame["certainty"] == "exact" for frame in own_frames(frames))
