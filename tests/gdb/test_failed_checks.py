"""Which of a method's range checks failed. The truth is a debug build's."""

import pytest

from support import toolchain
from support.cores import createdump_core
from support.scenes import is_exact, places, readings

TOLD = """ByLength ByField ByConstant ByTheKindOfCheck BeforeASwap InLists ByAScratchRegister
    BesideASwitch"""


def stack_at_crash(lens, scene, repeats=0, mode="optimized", **build):
    program = lens.compile("failed_checks", **build)
    arguments = [scene, str(repeats)]
    return lens.debug(program, "run", "jit bt -json", mode=mode, arguments=arguments).frames()


def true_stack(lens, scene):
    return places(stack_at_crash(lens, scene, mode="default", optimize=False))


@pytest.mark.on("coreclr")
@pytest.mark.parametrize("scene", TOLD.split())
def test_the_registers_tell_which_check_failed(lens, scene):
    # Earlier failures at the same place must not count.
    frames = stack_at_crash(lens, scene, repeats=3)
    assert is_exact(frames) and places(frames) == true_stack(lens, scene)


# Another thread could have swapped the two fields between the check and the stop.
@pytest.mark.on("coreclr")
@pytest.mark.parametrize("scene", ["InTheSameWay", "BesideAThread"])
def test_checks_that_look_alike_stay_open(lens, scene):
    frames = stack_at_crash(lens, scene)
    assert not is_exact(frames) and true_stack(lens, scene) in readings(frames)


@pytest.mark.on("coreclr")
def test_no_length_counts_that_another_threads_collection_could_have_moved(lens):
    frames = stack_at_crash(lens, "ByLengthBesideAThread")
    is_helper_managed = any(frame["name"] == "ThrowIndexOutOfRangeException" for frame in frames)
    assert is_exact(frames) != is_helper_managed
    assert true_stack(lens, "ByLengthBesideAThread") in readings(frames)


def test_a_program_that_fails_many_checks_is_left_alone(lens):
    frames = stack_at_crash(lens, "ByField", repeats=1001)
    assert not is_exact(frames) and true_stack(lens, "ByField") in readings(frames)


def test_a_core_has_only_the_callee_saved_registers(lens):
    def stack_in_core(scene):
        command = [*lens.compile("failed_checks").command, scene, "0"]
        core = createdump_core(lens, command, "default", {"DOTNET_TieredCompilation": "0"})
        return lens.batch([toolchain.JITLENS, "core", core], ["jit bt -json"]).frames()

    told = stack_in_core("ByAMaskNotYetApplied")
    assert is_exact(told) and places(told) == true_stack(lens, "ByAMaskNotYetApplied")
    untold = stack_in_core("ByField")
    assert not is_exact(untold) and true_stack(lens, "ByField") in readings(untold)
