"""The shapes of what commands print as JSON, and the Python API returns. None means unknown."""

from typing import Literal, NotRequired, TypedDict


class Method(TypedDict):
    name: str | None  # as in metadata, or the C symbol
    type: str | None
    display: str | None  # as C# programmers write it
    parameters: str | None
    module: str | None  # the assembly, or the native library
    framework: bool  # ships with the runtime
    code: Literal["managed", "stub", "native"]


class CompiledMethod(Method):
    tier: str
    address: int
    size: int
    inlinees: int


class Attribute(TypedDict):
    type: str
    arguments: list[object]
    named: dict[str, object]
    complete: bool  # false if the arguments could not be read to their end


class Attributes(TypedDict):
    method: list[Attribute]
    type: list[Attribute]


class Frame(Method):
    mvid: str | None  # with the token, names the method's definition
    token: int | None
    file: str | None
    line: int | None
    il_offset: int | None
    tier: str | None
    kind: Literal["physical", "inlined", "tail"]
    certainty: Literal["exact", "ambiguous"]

    # Absent from candidates. None for a frame that GDB does not have, such as a tail-called one.
    level: NotRequired[int | None]
    pc: NotRequired[int | None]

    attributes: NotRequired[Attributes | None]  # only when asked for

    # Only when ambiguous.
    candidates: NotRequired[list[list["Frame"]]]  # what may stand between this frame and its callee
    more_candidates: NotRequired[bool]  # the list is not complete
    lines: NotRequired[list[int]]  # what `line` may be, when that is in doubt


class Thread(TypedDict):
    id: int  # GDB's number
    lwp: int
    name: str | None
    frames: list[Frame]
    cut_short: str | None  # why the outermost frames are missing


class ManagedException(TypedDict):
    address: int
    type: str
    base_types: list[str]  # nearest first
    message: str | None
    inner: list["ManagedException"]


class Status(TypedDict):
    runtime: str
    version: str
    methods: int
    tiers: dict[str, int]
    inlinees: int
    decisions: int
    freed: int
    memory: int  # bytes
    dropped: int
    dropped_because: str | None
    damage: str | None
    notes: list[str]
