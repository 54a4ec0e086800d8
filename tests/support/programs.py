"""Compiles test programs, into a cache keyed by their content that all checkouts share."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from support import toolchain
from support.process import run

PROGRAMS = toolchain.ROOT / "tests/programs"
CACHE = toolchain.TOOLS / "programs"
COMPILERS = {".cs": "csc", ".vb": "vbc", ".fs": "fsc"}
QUICK_START = {"DOTNET_gcServer": "0", "DOTNET_TieredCompilation": "1", "DOTNET_TieredPGO": "0"}


@dataclass(frozen=True)
class Program:
    """It lives in the cache: use `copy_to` before changing anything in its folder."""

    path: Path
    runtime: toolchain.Runtime
    sources: tuple[Path, ...]  # as the PDB names them

    @property
    def command(self) -> list[str]:
        return [str(self.runtime.host), str(self.path)]

    def line(self, text: str) -> int:
        """The number of the only source line that contains `text`."""
        numbers = [
            number
            for source in self.sources
            for number, line in enumerate(source.read_text().splitlines(), 1)
            if text in line
        ]
        assert len(numbers) == 1, f"{text!r} is on lines {numbers}"
        return numbers[0]

    def copy_to(self, folder: Path) -> "Program":
        shutil.copytree(self.path.parent, folder, dirs_exist_ok=True)
        return Program(folder / self.path.name, self.runtime, self.sources)

    def add_apphost(self, kind: str = "apphost") -> Path:
        """Writes the native launcher that `dotnet publish` would put beside a copy."""
        template = toolchain.sdk_file("packs/Microsoft.NETCore.App.Host.*/*/runtimes/*/native")
        placeholder = hashlib.sha256(b"foobar").hexdigest().encode()
        name = self.path.name.encode().ljust(len(placeholder), b"\0")
        apphost = self.path.with_suffix("")
        apphost.write_bytes((template / kind).read_bytes().replace(placeholder, name))
        apphost.chmod(0o755)
        return apphost


def cached(key: object, make: Callable[[Path], None]) -> Path:
    """The folder that `make` filled for this key, now or earlier."""
    folder = CACHE / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    CACHE.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / ".done").touch()
    return folder


def _read_sources(name: str) -> dict[str, str]:
    folder = PROGRAMS / name
    paths = folder.iterdir() if folder.is_dir() else folder.parent.glob(f"{folder.name}.*")
    sources = {path.name: path.read_text() for path in sorted(paths) if path.is_file()}
    assert sources, f"there is no program {folder}"
    return sources


def _compiler_command(suffix: str, runtime: toolchain.Runtime, mcs: bool) -> list[str]:
    if mcs:
        return [str(runtime.host), str(runtime.framework / "mcs.exe"), "-unsafe"]
    options = {
        ".cs": ["-deterministic", "-noconfig", "-nostdlib", "-unsafe"],
        ".vb": [
            "-deterministic",
            "-noconfig",
            "-nostdlib",
            "-vbruntime*",
            '-define:_MYTYPE="Empty"',
        ],
        ".fs": ["--deterministic", "--noframework", "--targetprofile:netcore"],
    }[suffix]
    references = [f"-r:{path}" for path in toolchain.reference_assemblies(runtime.name)]
    nologo = "--nologo" if suffix == ".fs" else "-nologo"
    return [*toolchain.compiler(COMPILERS[suffix]), nologo, *options, *references]


def _runtime_config(runtime: toolchain.Runtime) -> str:
    version = f"{runtime.name.removeprefix('net')}.0.0"
    framework = {"name": "Microsoft.NETCore.App", "version": version}
    return json.dumps({"runtimeOptions": {"framework": framework}}, indent=2)


def compile_program(
    name: str,
    runtime_name: str = "net10",
    *,
    sources: Mapping[str, str] | None = None,
    optimize: bool = True,
    debug: str | None = "portable",
    library: bool = False,
    references: Sequence[Program] = (),
    options: Sequence[str] = (),
    mcs: bool = False,
) -> Program:
    """Compiles tests/programs/NAME.* or NAME/*, or else `sources` (file name to text).

    C#, F# or Visual Basic go into one assembly, and each X.c into a libX.so beside it. `debug` is
    "portable", "embedded" or None; `mcs` takes Mono's compiler, which writes an .mdb file.
    """
    runtime = toolchain.runtime(runtime_name)
    texts = dict(sources or _read_sources(name))
    managed = [file for file in texts if Path(file).suffix in COMPILERS]
    suffix = Path(managed[0]).suffix
    output = Path(name).name + (".exe" if runtime.is_mono and not library else ".dll")
    switches = [f"out:{output}", f"target:{'library' if library else 'exe'}"]
    switches.append("optimize+" if optimize else "optimize-")
    if debug:
        switches.append("debug" if mcs else f"debug:{debug}")
    command = _compiler_command(suffix, runtime, mcs)
    command += [("--" if suffix == ".fs" else "-") + switch for switch in switches]
    command += [*(f"-r:{reference.path}" for reference in references), *options, *managed]

    def build(folder: Path) -> None:
        for file, text in texts.items():
            (folder / file).write_text(text)
        for source in folder.glob("*.c"):
            shared = ["-shared", "-fPIC", "-o", f"lib{source.stem}.so"]
            run(["gcc", "-O1", "-g", "-pthread", source, *shared], cwd=folder)
        run(command, QUICK_START, cwd=folder)

    built = cached((command, texts), build)

    def deploy(folder: Path) -> None:
        for origin in (*(reference.path.parent for reference in references), built):
            for file in origin.iterdir():
                if file.suffix in (".dll", ".exe", ".pdb", ".mdb", ".so"):
                    shutil.copy(file, folder)
        if not runtime.is_mono:
            (folder / output).with_suffix(".runtimeconfig.json").write_text(
                _runtime_config(runtime)
            )

    deployed = cached((built, runtime_name), deploy)
    return Program(deployed / output, runtime, tuple(built / file for file in managed))
