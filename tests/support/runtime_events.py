"""The runtime's own account of a run, from an EventPipe trace: a truth that jitlens has no part in.

The trace is in the NetTrace format, version 4.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PUBLIC = "Microsoft-Windows-DotNETRuntime"
PRIVATE = "Microsoft-Windows-DotNETRuntimePrivate"

_FILE_HEADER = len(b"Nettrace") + 4 + len(b"!FastSerialization.1")
_BEGIN_OBJECT = 5
_TRACE_OBJECT_SIZE = 48
_ACTIVITY_ID_SIZE = 16

# Which fields of an event's header differ from those of the event before.
_HAS_METADATA_ID = 1
_HAS_SEQUENCE = 2
_HAS_THREAD = 4
_HAS_STACK = 8
_HAS_ACTIVITY_IDS = 16 | 32
_HAS_SIZE = 128


class Event(NamedTuple):
    provider: str
    id: int
    thread: int
    payload: bytes


def tracing(path: Path, providers: str) -> dict[str, str]:
    """The environment in which the runtime writes a trace, with room enough to drop nothing."""
    return {
        "DOTNET_EnableEventPipe": "1",
        "DOTNET_EventPipeOutputPath": str(path),
        "DOTNET_EventPipeConfig": providers,
        "DOTNET_EventPipeCircularMB": "1000",
        "DOTNET_EventPipeRundown": "0",
        "DOTNET_EventPipeEnableStackwalk": "0",
    }


def _blocks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = _FILE_HEADER
    while data[at] == _BEGIN_OBJECT:
        (length,) = struct.unpack_from("<3x8xI", data, at)
        name = data[at + 15 : at + 15 + length]
        at += 16 + length
        size = _TRACE_OBJECT_SIZE
        if name != b"Trace":
            (size,) = struct.unpack_from("<I", data, at)
            at = (at + 7) & ~3
        yield name, data[at : at + size]
        at += size + 1


def _payloads(block: bytes) -> Iterator[tuple[int, int, bytes]]:
    (at,) = struct.unpack_from("<H", block)

    def number() -> int:
        nonlocal at
        value = shift = 0
        while True:
            value |= (block[at] & 0x7F) << shift
            at, shift = at + 1, shift + 7
            if block[at - 1] < 0x80:
                return int(value)

    metadata_id = thread = size = 0
    while at < len(block):
        flags = block[at]
        at += 1
        if flags & _HAS_METADATA_ID:
            metadata_id = number()
        if flags & _HAS_SEQUENCE:
            _sequence, _capturing_thread, _processor = number(), number(), number()
        if flags & _HAS_THREAD:
            thread = number()
        if flags & _HAS_STACK:
            number()
        number()  # the time
        at += _ACTIVITY_ID_SIZE * (flags & _HAS_ACTIVITY_IDS).bit_count()
        if flags & _HAS_SIZE:
            size = number()
        yield metadata_id, thread, block[at : at + size]
        at += size


def read_trace(path: Path) -> Iterator[Event]:
    kinds: dict[int, tuple[str, int]] = {}
    for name, block in _blocks(path.read_bytes()):
        if name == b"MetadataBlock":
            for _, _, payload in _payloads(block):
                provider = payload[4:].decode("utf-16-le", "replace").partition("\0")[0]
                metadata_id, event_id = struct.unpack_from(f"<I{2 * len(provider) + 2}xI", payload)
                kinds[metadata_id] = (provider, event_id)
        elif name == b"EventBlock":
            for metadata_id, thread, payload in _payloads(block):
                yield Event(*kinds[metadata_id], thread, payload)
