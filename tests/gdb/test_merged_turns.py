"""A statement before a loop and an equal one in it. The truth is a debug build's."""

import pytest

from support.scenes import places, readings

STOP_COUNT = 28


def stacks(lens, mode, **build):
    commands = ["jit bt -json", "continue"] * STOP_COUNT
    session = lens.debug(
        lens.compile("merged_turns", **build), "jit catch", "run", *commands, mode=mode
    )
    return [session.frames(2 + 2 * stop) for stop in range(STOP_COUNT)]


@pytest.mark.on("coreclr")
def test_code_that_stands_for_both_never_claims_to_be_one(lens):
    truths = [places(frames) for frames in stacks(lens, "default", optimize=False)]
    shown = [readings(frames) for frames in stacks(lens, "optimized")]
    assert len({tuple(truth) for truth in truths}) == STOP_COUNT
    assert [
        truth for truth, allowed in zip(truths, shown, strict=True) if truth not in allowed
    ] == []
