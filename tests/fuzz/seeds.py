"""`seeds.py NAME FOLDER` writes the first inputs of a fuzz target: what the function NAME gives."""

import struct
import sys
import tempfile
from pathlib import Path

from support import process, toolchain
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


def values() -> list[bytes]:
    """A type log that gives each of an assembly's first types a few fields, and that assembly."""

    def numbers(*items: int) -> bytes:
        return b"".join(
            bytes(0x80 | item >> shift & 0x7F for shift in range(0, 28, 7)) + bytes([item >> 28])
            for item in items
        )

    seeds = []
    for name, options in (("values", []), ("attributes", ["-nowarn:612"])):
        image = compile_program(name, options=options).path.read_bytes()
        start = image.index(b"BSJB")
        size = struct.unpack_from("<I", image, image.index(struct.pack("<IHH", 72, 2, 5)) + 12)[0]
        guid = image.index(b"#GUID", start) - 8
        mvid = image[start + struct.unpack_from("<I", image, guid)[0] :][:16]
        module = b"\1\0" + mvid + numbers(0x30000000, size)
        names = ["System.Object", "System.ValueType", "System.Enum", "System.Exception"]
        log = b""
        for row, definition in enumerate(names + [f"T{row}`1" for row in range(12)], 1):
            log += bytes([8 * row % 128 or 1, 1]) + (module if row == 1 else b"\0")
            log += (
                bytes([row]) + definition.encode() + bytes([0, 0, 8 * ((row - 1) % 4 or row > 1)])
            )
            log += bytes([24, 1, 8, 2, row, 8, 0, row + 1, 16]) + b"_message\0"
        seeds.append(struct.pack("<H", len(log)) + log + image)
    return seeds


def store() -> list[bytes]:
    with tempfile.NamedTemporaryFile() as image:
        process.run(
            [toolchain.BUILD / "tools/toy_jit", "low=Toy.A", "fill=1", f"save={image.name}"]
        )
        return [image.read()]


def core() -> list[bytes]:
    """One segment, of four notes: a thread, the process, its entry point and its mapped files."""
    files = struct.pack("<5Q", 1, 4096, 0x1000, 0x2000, 0) + b"/bin/x\0\0"
    contents = {1: bytes(336), 3: bytes(136), 6: struct.pack("<QQ", 9, 0x1800), 0x46494C45: files}
    notes = b"".join(
        struct.pack("<III8s", 5, len(body), kind, b"CORE") + body for kind, body in contents.items()
    )
    header = struct.pack("<16sHHIQQQIHHH6x", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1)
    return [header + struct.pack("<II6Q", 4, 0, 120, 0, 0, len(notes), 0, 4) + notes]


def rundown() -> list[bytes]:
    """The description of one event, and then that event."""
    provider = "Microsoft-Windows-DotNETRuntimeRundown\0".encode("utf-16-le")
    description = struct.pack("<I", 1) + provider + struct.pack("<I", 144)
    trace = b"Nettrace\x14\0\0\0!FastSerialization.1"
    for name, payload in ((b"MetadataBlock", description), (b"EventBlock", bytes(40))):
        block = struct.pack("<HH16x4B", 20, 1, 0x81, 1, 0, len(payload)) + payload
        trace += struct.pack("<3B3I", 5, 5, 1, 2, 2, len(name)) + name
        trace += struct.pack("<BI", 6, len(block))
        trace += bytes(-len(trace) % 4) + block + b"\6"
    return [trace + b"\1"]


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(globals()[sys.argv[1]]()):
        (folder / f"seed-{number}").write_bytes(content)
