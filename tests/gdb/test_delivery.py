"""What `make install`, `make dist` and `make deb` give works far from the checkout."""

import shutil

import pytest

from support import toolchain
from support.lens import own_frames
from support.process import run


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run(["make", "dist", "deb", f"PACKAGES={folder}"], cwd=toolchain.ROOT)
    return folder


def assert_shows_the_inlined_caller(lens, launcher):
    program = lens.compile("../demo/logger")
    commands = ["break Log.Write", "ignore 1 2", "run", "jit bt -json", "info sharedlibrary"]
    session = lens.batch(
        [launcher, "run", "--mode", "optimized"], commands, ["--", *program.command]
    )
    frames = [(frame["display"], frame["kind"]) for frame in own_frames(session.frames())]
    assert frames[1:] == [("Shop.Audit", "inlined"), ("Program.Main", "physical")]
    assert str(launcher.resolve().parents[1]) in session["info sharedlibrary"]


def test_a_copy_installed_from_sources_that_are_then_deleted_works(lens, packages):
    (archive,) = packages.glob("jitlens-*.*.[0-9].tar.gz")
    lens.run(["tar", "-xf", archive])
    (sources,) = lens.folder.glob("jitlens-*")
    prefix = lens.folder / "my tools"
    # The archive keeps the files' times, so this spares compiling, but not linking.
    shutil.copytree(toolchain.BUILD / "objects", sources / "build/objects")
    lens.run(["make", "install", f"PREFIX={prefix}"], cwd=sources)
    shutil.rmtree(sources)
    (lens.folder / "link").symlink_to(prefix / "bin/jitlens")
    assert_shows_the_inlined_caller(lens, lens.folder / "link")
    plugin = prefix / "share/jitlens/jitlens.py"
    assert "default" in lens.batch([lens.gdb], [f"source {plugin}", "jit mode"])["jit mode"]


def test_the_binary_archive_runs_where_it_is_unpacked(lens, packages):
    lens.run(["tar", "-xf", *packages.glob("*-linux-x64.tar.gz"), "--strip-components=1"])
    assert_shows_the_inlined_caller(lens, lens.folder / "bin/jitlens")


def test_the_debian_package_has_the_program_and_its_manual(lens, packages):
    lens.run(["dpkg-deb", "--extract", *packages.glob("*.deb"), "."])
    assert_shows_the_inlined_caller(lens, lens.folder / "usr/bin/jitlens")
    manual = lens.run(["zcat", "usr/share/man/man1/jitlens.1.gz"]).stdout
    assert ".SS compare" in manual and r"\-\-print\-env" in manual


@pytest.mark.parametrize(
    ("words", "completions"),
    [
        ("ex", ["exec"]),
        ("exec --p", ["--print-env"]),
        ("run --mode un", ["unoptimized"]),
        ("exec -- app.dll --p", []),
    ],
)
def test_bash_completes_subcommands_options_and_modes(words, completions):
    script = f"""
        source {toolchain.ROOT}/plugin/cli/completion.bash
        COMP_WORDS=(jitlens {words}) COMP_CWORD={len(words.split())}
        _jitlens {toolchain.JITLENS}
        echo "${{COMPREPLY[@]}}"
    """
    assert run(["bash", "-c", script]).stdout.split() == completions
