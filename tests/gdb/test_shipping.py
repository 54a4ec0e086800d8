"""Programs as people really ship them."""

import json
import os
import shutil

import pytest

from support import toolchain
from support.lens import own_frames
from support.programs import CACHE, PROGRAMS, Program

OPTIMIZED_WITH_PRECOMPILED_CODE = {"DOTNET_TieredCompilation": "0"}
AWKWARD_FOLDER = 'Mein "Läden" it\'s 店'


def stop(lens, command, *more):
    commands = ("run", "jit bt -json", "jit status -json", *more)
    return lens.debug(command, *commands, env=OPTIMIZED_WITH_PRECOMPILED_CODE)


def assert_true_stack(gdb, program, has_lines=True):
    lines = [program.line(text) for text in ("in Stop", "=> Stop(", "ForEach", "ForEach")]
    names = ["Läden.Stop", "Läden.価格", "Läden.Run.lambda#1", "Läden.Run"]
    expected = [
        (name, line if has_lines else None, "exact")
        for name, line in zip(names, lines, strict=True)
    ]
    frames = [frame for frame in own_frames(gdb.frames()) if frame["name"] not in ("abort", "Main")]
    assert [(frame["display"], frame["line"], frame["certainty"]) for frame in frames] == expected
    assert "System.Collections.Generic.List<T>.ForEach" in [
        frame["display"] for frame in gdb.frames()
    ]
    assert gdb.json("jit status -json")["dropped"] == 0


def notes(gdb):
    return "\n".join(gdb.json("jit status -json")["notes"])


@pytest.fixture
def shipped(lens):
    return lens.compile("shipped").copy_to(lens.folder / AWKWARD_FOLDER)


def make_self_contained(lens, program):
    folder = program.path.parent
    for file in [*lens.runtime.framework.iterdir(), toolchain.sdk_file("host/fxr/*/libhostfxr.so")]:
        if file.suffix in (".dll", ".so"):
            shutil.copy(file, folder)
    framework = {"name": "Microsoft.NETCore.App", "version": lens.runtime.framework.name}
    options = {"runtimeOptions": {"includedFrameworks": [framework]}}
    program.path.with_suffix(".runtimeconfig.json").write_text(json.dumps(options))


def bundle(lens, program, host):
    library = Program(toolchain.sdk_file("sdk/10.*/Microsoft.NET.HostModel.dll"), lens.runtime, ())
    bundler = lens.compile("bundler", options=[f"-r:{library.path}"]).copy_to(
        lens.folder / "bundler"
    )
    shutil.copy(library.path, bundler.path.parent)
    output = lens.folder / "published"
    lens.run([*bundler.command, program.path.parent, host.name, output])
    shutil.move(program.path.with_suffix(".pdb"), output)
    shutil.rmtree(program.path.parent)
    return output / host.name


def test_an_apphost_in_an_awkward_folder(lens, shipped):
    gdb = stop(lens, [shipped.add_apphost()])
    assert_true_stack(gdb, shipped)
    assert notes(gdb) == ""


def test_a_self_contained_application(lens, shipped):
    make_self_contained(lens, shipped)
    gdb = stop(lens, [shipped.add_apphost()])
    assert_true_stack(gdb, shipped)
    assert notes(gdb) == ""


def test_a_single_file_application(lens, shipped):
    assert_true_stack(stop(lens, [bundle(lens, shipped, shipped.add_apphost())]), shipped)


def test_a_single_file_application_that_holds_the_runtime(lens, shipped):
    make_self_contained(lens, shipped)
    gdb = stop(lens, [bundle(lens, shipped, shipped.add_apphost("singlefilehost"))])
    assert_true_stack(gdb, shipped)
    assert notes(gdb) == ""


@pytest.mark.on("net8", "net10")
def test_an_assembly_loaded_from_bytes_has_the_lines_of_the_pdb_that_came_with_it(lens, shipped):
    gdb = stop(lens, [*shipped.command, shipped.path, shipped.path.with_suffix(".pdb")])
    assert_true_stack(gdb, shipped)


@pytest.mark.on("net10", "mono6.8")
def test_an_embedded_pdb_needs_no_file(lens):
    program = lens.compile("shipped", debug="embedded")
    assert_true_stack(stop(lens, [*program.command, program.path]), program)


@pytest.mark.parametrize("fault", ["missing", "stale", "windows", "truncated", "huge"])
def test_an_unusable_pdb_costs_only_the_lines_and_is_explained(lens, shipped, fault):
    pdb = shipped.path.with_suffix(".pdb")
    content, cause = {
        "missing": (None, "no PDB was found"),
        "stale": (lens.compile("names").path.with_suffix(".pdb").read_bytes(), "does not match"),
        "windows": (b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + bytes(4064), "Windows format"),
        "truncated": (pdb.read_bytes()[:200], "damaged"),
        "huge": (pdb.read_bytes(), "larger than"),
    }[fault]
    pdb.unlink()
    if content:
        pdb.write_bytes(content)
    if fault == "huge":
        os.truncate(pdb, (1 << 30) + 1)
    gdb = stop(lens, shipped)
    assert_true_stack(gdb, shipped, has_lines=False)
    assert notes(gdb).startswith("no source lines for shipped: ")
    assert cause in notes(gdb)


@pytest.mark.parametrize("root", ["C:\\Users\\Zoë\\my src\\", "/_/"])
def test_sources_built_elsewhere_are_found_by_their_names(lens, root):
    program = lens.compile("shipped", options=[f"-pathmap:{CACHE}/={root}"])
    shutil.copy(PROGRAMS / "shipped.cs", lens.folder)
    gdb = lens.debug(program, f"break shipped.cs:{program.line('in Stop')}", "run", "jit bt -json")
    assert "abort(); // in Stop" in gdb["run"]
    assert gdb.frames()[0]["file"].startswith(root.replace("\\", "/"))


def test_fsharp(lens):
    core = toolchain.sdk_file("sdk/10.*/FSharp/FSharp.Core.dll")
    program = lens.compile("shipped_fsharp").copy_to(lens.folder / "app")
    shutil.copy(core, program.path.parent)
    frames = [
        frame
        for frame in stop(lens, program).frames()
        if frame["module"] == "shipped_fsharp" and frame["line"]
    ]
    line = program.line("List.map")
    assert [(frame["display"], frame["line"]) for frame in frames] == [
        ('Shop.stop "here"', program.line("in stop")),
        (f"Shop.main@{line}.Invoke", line),
        ("Shop.main", line),
    ]


def test_visual_basic(lens):
    program = lens.compile("shipped_basic")
    frames = [frame for frame in own_frames(stop(lens, program).frames()) if frame["line"]]
    assert [(frame["display"], frame["line"]) for frame in frames[:3]] == [
        ("Shop.Halt", program.line("in Halt")),
        ("Shop.Price", program.line("Return Halt")),
        ("Shop.Prices", program.line("Yield")),
    ]


@pytest.mark.on("net8", "net10")
def test_a_program_with_a_profiler_of_its_own_keeps_it(lens):
    sources = {name: (PROGRAMS / name).read_text() for name in ("shipped.cs", "other_profiler.c")}
    program = lens.compile("shipped", sources=sources)
    variables = {
        **OPTIMIZED_WITH_PRECOMPILED_CODE,
        "CORECLR_ENABLE_PROFILING": "1",
        "CORECLR_PROFILER": "{11111111-2222-3333-4444-555555555555}",
        "CORECLR_PROFILER_PATH": str(program.path.with_name("libother_profiler.so")),
    }
    gdb = lens.debug(program, "run", "jit bt -json", "jit status -json", env=variables)
    assert "the other profiler saw a compilation" in gdb["run"]
    assert_true_stack(gdb, program)
