"""`seeds.py NAME FOLDER` writes the first inputs of a fuzz target: what the function NAME gives."""

import struct
import sys
from pathlib import Path

from support import toolchain
from support.programs import compile_program


def metadata() -> list[bytes]:
    return [compile_program("names", debug=kind).path.read_bytes() for kind in (None, "embedded")]


def pdb() -> list[bytes]:
    return [compile_program("names").path.with_suffix(".pdb").read_bytes()]


def mdb() -> list[bytes]:
    program = compile_program("mono_frames", "mono6.8", mcs=True)
    return [program.path.with_suffix(".exe.mdb").read_bytes()]


def il() -> list[bytes]:
    switch = b"\x45" + struct.pack("<Iii", 2, 0, 1)
    code = b"\x02" + switch + b"\x00\xfe\x14\x28\x01\x00\x00\x06\x22\x00\x00\x80\x3f\xde\x00\x2a"
    fat = struct.pack("<HHII", 0x300B, 8, len(code), 0) + code + bytes(-len(code) % 4)
    return [
        bytes([len(code) << 2 | 2]) + code,
        fat + struct.pack("<BBHHHBHBI", 0x01, 16, 0, 2, 0, 1, 1, 1, 0),
        fat + struct.pack("<7I", 0x41 | 28 << 8, 1, 0, 1, 1, 1, 0),
    ]


def precompiled() -> list[bytes]:
    """One small image for each of the two encodings of statement maps."""
    name = "System.Diagnostics.FileVersionInfo.dll"
    return [
        (toolchain.runtime(runtime).framework / name).read_bytes() for runtime in ("net8", "net10")
    ]


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(globals()[sys.argv[1]]()):
        (folder / f"seed-{number}").write_bytes(content)
