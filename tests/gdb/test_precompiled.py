import json
import shutil
from collections import Counter

import pytest

from support import toolchain

# Precompiled code is used, and never replaced.
PRECOMPILED = {"DOTNET_TieredCompilation": "0"}
UNOPTIMIZED = {"DOTNET_TieredCompilation": "0", "DOTNET_ReadyToRun": "0", "DOTNET_JITMinOpts": "1"}
EVERY_STOP = "run\nwhile $_isvoid($_exitcode)\njit bt -json\ncontinue\nend\n"


def stops(output):
    """What follows each line "stop N" of framework.cs, by N."""
    return {part.split()[0]: part.splitlines()[1:] for part in f"\n{output}".split("\nstop ")[1:]}


def is_of_interest(name):
    """Not the runtime's dispatch of an exception, which .NET shows only in part."""
    return not name.startswith(
        ("System.Runtime.EH.", "System.Runtime.ExceptionServices.InternalCalls.", "Tour.raise")
    )


def name_of(frame):
    return f"{frame['type']}.{frame['name']}"


def can_be(frames, truth):
    """Whether `truth` follows from some choice among the candidates of the ambiguous frames."""
    if not frames:
        return not truth
    frame = frames[0]
    chains = frame["candidates"] if frame["certainty"] == "ambiguous" else [[]]
    options = [[*filter(is_of_interest, map(name_of, chain)), name_of(frame)] for chain in chains]
    if frame.get("more_candidates"):
        options += [truth[: end + 1] for end, name in enumerate(truth) if name == name_of(frame)]
    return any(
        truth[: len(names)] == names and can_be(frames[1:], truth[len(names) :])
        for names in options
    )


@pytest.mark.on("net8", "net10")
def test_inferred_stacks_through_the_framework_are_true_or_marked(lens):
    program = lens.compile("framework", optimize=False)
    truths = stops(lens.run([*program.command, "print"], UNOPTIMIZED).stdout)
    (lens.folder / "script").write_text(EVERY_STOP)
    found = stops(lens.debug(program, "source script", env=PRECOMPILED)[0])
    assert found.keys() == truths.keys()

    verdicts, kinds = Counter(), Counter()
    for stop, lines in found.items():
        truth = [
            name for line in truths[stop] if is_of_interest(name := line.removeprefix("frame "))
        ]
        stack = json.loads(next(line for line in lines if line.startswith("{")))["threads"][0][
            "frames"
        ]
        frames = [
            frame
            for frame in stack
            if frame["code"] == "managed" and is_of_interest(name_of(frame))
        ]
        is_exact = all(
            frame["certainty"] == "exact" for frame in frames if frame["tier"] == "precompiled"
        )
        verdict = ("exact" if is_exact else "ambiguous") if can_be(frames, truth) else "wrong"
        if verdict == "wrong":
            print(
                stop,
                verdict,
                truth,
                [name_of(frame) + "?" * (frame["certainty"] != "exact") for frame in frames],
                sep="\n",
            )
        verdicts[verdict] += 1
        kinds.update(frame["kind"] for frame in frames if frame["type"].startswith("System."))
    print(dict(verdicts), dict(kinds))
    assert verdicts["wrong"] == 0
    assert verdicts["exact"] > 0.45 * len(truths)
    assert kinds["inlined"] > 50 and kinds["tail"] > 50


def test_precompiled_frames_are_ambiguous_once_their_file_is_another_build(lens):
    program = lens.compile("framework", optimize=False).copy_to(lens.folder / "app")
    framework = lens.folder / "dotnet/shared/Microsoft.NETCore.App" / lens.runtime.framework.name
    shutil.copytree(lens.runtime.framework, framework)
    shutil.copytree(lens.runtime.host.parent / "host", lens.folder / "dotnet/host")
    host = shutil.copy(lens.runtime.host, lens.folder / "dotnet")
    other = toolchain.runtime("net9").framework / "System.Private.CoreLib.dll"
    replace = f"shell cp --remove-destination {other} {framework}"
    gdb = lens.debug([host, program.path], "run", replace, "jit bt -json", env=PRECOMPILED)
    frames = [frame for frame in gdb.frames() if frame["tier"] == "precompiled"]
    assert [frame["name"] for frame in frames][-2:] == ["IntroSort", "Sort"]
    assert {(frame["kind"], frame["certainty"]) for frame in frames} == {("physical", "ambiguous")}
