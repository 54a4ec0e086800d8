"""A bad core gives what can be trusted, and one line on the rest."""

import shutil
import struct

import pytest

from support import toolchain
from support.lens import Lens

TOY = toolchain.BUILD / "tools/toy_jit"
STORE_MAGIC = b"\x7fjitlens"
WHOLE = ["List<int>.Inner", "Toy.Outer", "Toy.New", "List<int>.Inner", "Toy.Outer", "Toy.Old"]


def make_core(lens, command, stop):
    commands = ["set breakpoint pending on", *stop, "gcore toy.core"]
    lens.batch([lens.gdb], commands, ["--args", *command])
    return (lens.folder / "toy.core").read_bytes()


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    """Toy.Old is in a full chunk and calls Toy.New, which is in the open one."""
    command = [TOY, "low=Toy.Old", "fill=1000", "high=Toy.New", "abort", "call"]
    return make_core(Lens(tmp_path_factory.mktemp("toy")), command, ["run"])


def segments(core):
    """The type, file offset, address and size of each."""
    (start,), (count,) = struct.unpack_from("<Q", core, 32), struct.unpack_from("<H", core, 56)
    return [struct.unpack_from("<I4xQQ8xQ", core, start + 56 * index) for index in range(count)]


def header_offset(core):
    return next(
        offset for _, offset, _, _ in segments(core) if core.startswith(STORE_MAGIC, offset)
    )


def newest_chunk(core):
    """Its address and its offset in the file."""
    (address,) = struct.unpack_from("<Q", core, header_offset(core) + 88)
    _, offset, start, _ = next(s for s in segments(core) if s[2] <= address < s[2] + s[3])
    return address, offset + address - start


def patched(core, offset, data):
    return core[:offset] + data + core[offset + len(data) :]


def examine(lens, core, status):
    """The managed frames of the report and its one problem, having checked GDB's own `bt` too."""
    (lens.folder / "bad.core").write_bytes(core)
    report = lens.jitlens("report", "--json", "bad.core", status=status).json()
    (problem,) = report["problems"]
    frames = report["threads"][0]["frames"]
    managed = [frame["display"] for frame in frames if frame["code"] == "managed"]
    assert sum(frame["display"] is None and frame["module"] is None for frame in frames) <= 1
    session = lens.batch([toolchain.JITLENS, "core", "bad.core"], ["bt"])
    assert problem in session.start
    assert [name for name in WHOLE[2::3] if name in session["bt"]] == managed[2::3]
    return managed, problem


def test_an_overwritten_record_is_left_out_and_ends_the_stack(lens, good):
    managed, problem = examine(lens, good.replace(b"Toy.Old\0", b"Toy.Bad\0"), status=0)
    assert managed == WHOLE[:3]
    assert "fails its checksum" in problem


def test_a_list_that_loops_is_read_once(lens, good):
    address, offset = newest_chunk(good)
    managed, problem = examine(lens, patched(good, offset, struct.pack("<Q", address)), status=0)
    assert managed == WHOLE[:3]
    assert "list breaks off" in problem


@pytest.mark.parametrize(
    ("offset", "data", "cause"),
    [
        (16, b"\x63", "format version 99"),
        (24, b"?", "overwritten"),
        (0, b"?", "lacks the library's"),
    ],
)
def test_a_header_that_cannot_be_trusted_gives_native_frames_only(lens, good, offset, data, cause):
    managed, problem = examine(lens, patched(good, header_offset(good) + offset, data), status=2)
    assert managed == []
    assert cause in problem


def test_overwritten_dwarf_is_never_shown(lens, good):
    (lens.folder / "bad.core").write_bytes(good.replace(b"toy.cs\0\0\0\0", b"bad.cs\0\0\0\0"))
    session = lens.batch([toolchain.JITLENS, "core", "bad.core"], ["bt", "jit verify", "detach"])
    assert "differs from its record" in session["jit verify"]
    assert "Toy.Old () at /src/toy.cs:12" in session["bt"]
    assert "bad.cs" not in session.text


def test_a_core_of_another_program_has_its_native_stack(lens):
    """Its name holds what a terminal or GDB would obey."""
    program = lens.folder / "a 'b\033[2J\nshell touch obeyed"
    shutil.copy("/bin/true", program)
    make_core(lens, [program], ["set startup-with-shell off", "catch syscall exit_group", "run"])
    report = lens.jitlens("report", "toy.core", status=2)
    session = lens.batch([toolchain.JITLENS, "core", "toy.core"], ["bt"])
    for output in (report.stdout + report.stderr, session.text):
        assert "had not loaded the jitlens library" in output
        assert "\033" not in output
    assert "_exit" in report.stdout
    assert not (lens.folder / "obeyed").exists()


def test_what_is_no_core_is_named_and_the_others_are_still_reported(lens, good):
    files = {"text": b"hello", "empty": b"", "cut": good[: len(good) // 2], "a core's name": good}
    files["arm"] = patched(good, 18, b"\xb7")
    for name, content in files.items():
        (lens.folder / name).write_bytes(content)
    result = lens.jitlens("report", *files, TOY, "absent", ".", status=2)
    causes = [
        "not a core",
        "not a core",
        "truncated",
        "architecture",
        "a program",
        "absent",
        "regular",
    ]
    for line, cause in zip(result.stderr.splitlines(), causes, strict=True):
        assert cause in line
    assert "Toy.Old" in result.stdout
    assert "not a core" in lens.jitlens("core", "text", "-batch", status=2).stderr
