"""`jit catch`, `jit exception`, and the stop at an unhandled exception."""

import pytest

from support.lens import own_frames


def chain(exception):
    return [exception["type"], *(name for inner in exception["inner"] for name in chain(inner))]


@pytest.mark.on("coreclr", "mono6.8")
def test_a_throw_stops_with_its_stack_and_its_exception(lens):
    program = lens.compile("debugged")
    transcript = lens.debug(
        program,
        *("jit catch", "run", "continue", "jit bt -json", "delete"),
        *("jit catch InvalidOperationException", "continue", "jit exception", "delete"),
        *("break InCatch", "continue", "jit exception -json"),
        *("tbreak AfterCatch", "continue", "jit exception -json", "continue", "jit bt -json"),
        mode="optimized",
        arguments=["throws"],
    )
    null, derived, _, _, unhandled = transcript.all("continue")
    assert "Exception thrown: System.TimeoutException: late" in transcript["run"]
    assert "// times out" in transcript["run"]

    assert "Exception thrown: System.NullReferenceException" in null
    assert [(frame["name"], frame["line"], frame["kind"]) for frame in transcript.frames()[:2]] == [
        ("get_Zone", program.line("Label.Zone;"), "inlined"),
        ("Route", program.line("// routes"), "physical"),
    ]

    assert "// throws" in derived
    assert transcript["jit exception"].splitlines() == [
        r"Post.LostParcelException: parcel \x1b[31m7",
        "  caused by System.FormatException: bad zip",
    ]

    assert chain(transcript.json(11)["exception"]) == [
        *("System.ApplicationException", "Post.LostParcelException", "System.FormatException")
    ]
    assert transcript.json(14)["exception"] is None

    assert "Unhandled exception: Post.LostParcelException" in unhandled and "// throws" in unhandled
    names = [frame["name"] for frame in own_frames(transcript.frames(16))]
    assert names == ["Lose", "Fail", "Throws", "Main"]
