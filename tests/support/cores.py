"""Makes cores of a crashing program in the four ways that people do."""

from pathlib import Path

from support import toolchain
from support.lens import Lens
from support.process import Command, Variables

CREATEDUMP_TYPES = {"minimal": "1", "default": None, "full": "4"}

# Keeps the reserved address space, and so a full core, small.
SMALL = {"DOTNET_GCHeapHardLimit": "0x4000000", "DOTNET_GCgen0size": "0x400000"}


def kernel_writes_cores_here() -> bool:
    return Path("/proc/sys/kernel/core_pattern").read_text().strip() in ("core", "core.%p")


def _exec(command: Command, with_library: bool) -> list[str | Path]:
    return [toolchain.JITLENS, "exec", "--", *command] if with_library else [*command]


def kernel_core(
    lens: Lens, command: Command, env: Variables | None = None, with_library: bool = True
) -> Path:
    if not kernel_writes_cores_here():
        raise toolchain.Missing("a core_pattern of `core`")
    unlimited = ["sh", "-c", 'ulimit -c unlimited && exec "$@"', "sh"]
    lens.run([*unlimited, *_exec(command, with_library)], SMALL | dict(env or {}), status=None)
    (written,) = [*lens.folder.glob("core"), *lens.folder.glob("core.[0-9]*")]
    return written.rename(lens.folder / "kernel.core")


def createdump_core(lens: Lens, command: Command, kind: str, env: Variables | None = None) -> Path:
    path = lens.folder / f"{kind}.core"
    settings = {"DOTNET_DbgEnableMiniDump": "1", "DOTNET_DbgMiniDumpName": str(path)}
    if number := CREATEDUMP_TYPES[kind]:
        settings["DOTNET_DbgMiniDumpType"] = number
    lens.run(_exec(command, True), SMALL | settings | dict(env or {}), status=None)
    return path
