"""Makes cores of a crashing program in the four ways that people do."""

import shlex
from pathlib import Path

from support.lens import Lens
from support.process import Command, Variables

CREATEDUMP_TYPES = {"minimal": "1", "default": None, "full": "4"}

# Keeps the reserved address space, and so a full core, small.
SMALL = {"DOTNET_GCHeapHardLimit": "0x4000000", "DOTNET_GCgen0size": "0x400000"}


def kernel_writes_cores_here() -> bool:
    return Path("/proc/sys/kernel/core_pattern").read_text().strip() in ("core", "core.%p")


def _environment(lens: Lens, env: Variables | None) -> dict[str, str]:
    """As a systemd unit would have it, and then `env`."""
    lines = lens.jitlens("exec", "--print-env").stdout.splitlines()
    pairs = (shlex.split(line)[0].partition("=") for line in lines)
    return {name: value for name, _, value in pairs} | SMALL | dict(env or {})


def kernel_core(lens: Lens, command: Command, env: Variables | None = None) -> Path:
    unlimited = ["sh", "-c", 'ulimit -c unlimited && exec "$@"', "sh"]
    lens.run([*unlimited, *command], _environment(lens, env), status=None)
    (written,) = [*lens.folder.glob("core"), *lens.folder.glob("core.[0-9]*")]
    return written.rename(lens.folder / "kernel.core")


def createdump_core(lens: Lens, command: Command, kind: str, env: Variables | None = None) -> Path:
    path = lens.folder / f"{kind}.core"
    settings = {"DOTNET_DbgEnableMiniDump": "1", "DOTNET_DbgMiniDumpName": str(path)}
    if number := CREATEDUMP_TYPES[kind]:
        settings["DOTNET_DbgMiniDumpType"] = number
    lens.run(command, _environment(lens, env) | settings, status=None)
    return path
