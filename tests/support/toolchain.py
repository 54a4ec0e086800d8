"""Finds the runtimes, compilers and debuggers: those that .ci/setup installed, or the user's."""

import os
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
JITLENS = BUILD / "bin/jitlens"
LIBRARY = BUILD / "lib/jitlens/libjitlens.so"
PLUGIN = ROOT / "gdbscripts/jitlens.py"
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jitlens"
CORECLR = ("net8", "net9", "net10")
MONO = ("mono6.8", "mono6.12")


class Missing(Exception):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not installed; `make test` installs it")


@dataclass(frozen=True)
class Runtime:
    name: str
    host: Path  # dotnet or mono
    framework: Path  # the folder of its class library

    @property
    def is_mono(self) -> bool:
        return self.name in MONO


def _on_path(program: str) -> Path | None:
    found = shutil.which(program)
    return Path(found).resolve() if found else None


def _in_dotnet(major: str, pattern: str) -> tuple[Path, Path]:
    """The host of the first installation that has a match of `pattern`, and that match."""
    for host in (TOOLS / f"dotnet{major}/lib/dotnet/dotnet", _on_path("dotnet")):
        if host and (matches := sorted(host.parent.glob(pattern))):
            return host, matches[-1]
    raise Missing(f".NET's {pattern}")


@cache
def runtime(name: str) -> Runtime:
    if name in CORECLR:
        major = name.removeprefix("net")
        return Runtime(name, *_in_dotnet(major, f"shared/Microsoft.NETCore.App/{major}.*"))
    prefix = {"mono6.8": Path("/usr"), "mono6.12": TOOLS / "mono"}[name]
    if not (prefix / "bin/mono").exists():
        raise Missing(name)
    return Runtime(name, prefix / "bin/mono", prefix / "lib/mono/4.5")


@cache
def gdb(name: str) -> Path:
    """The name gdb13 stands for the GDB of the system, which is 13 on Debian 12."""
    path = {"gdb13": _on_path("gdb"), "gdb18": TOOLS / "gdb18/bin/gdb"}[name]
    if not path or not path.exists():
        raise Missing(name)
    return path


@cache
def compiler(name: str) -> tuple[str, str]:
    """The command of "csc", "vbc" or "fsc"."""
    folder = "FSharp" if name == "fsc" else "Roslyn/bincore"
    host, assembly = _in_dotnet("10", f"sdk/10.*/{folder}/{name}.dll")
    return str(host), str(assembly)


def sdk_file(pattern: str) -> Path:
    """A file or folder of the .NET 10 installation, such as "sdk/10.*/FSharp/FSharp.Core.dll"."""
    return _in_dotnet("10", pattern)[1]


@cache
def reference_assemblies(name: str) -> tuple[Path, ...]:
    """What a program for this runtime compiles against. .NET 8 and 9 share one compilation."""
    if name in MONO:
        folder = runtime("mono6.8").framework
        return tuple(folder / f"{stem}.dll" for stem in ("mscorlib", "System", "System.Core"))
    if name == "net10":
        folder = sdk_file("packs/Microsoft.NETCore.App.Ref/10.*/ref/*")
    else:
        folder = runtime("net8").framework
    return tuple(sorted(folder.glob("*.dll")))
