"""The C extension. Each section is a file of plugin/python."""

from typing import Any, Literal, NewType, NotRequired, Protocol, TypedDict

from jitlens.decisions.model import Listing, Report
from jitlens.model import Attributes, CompiledMethod, Frame, ManagedException, Method, Status

class Error(Exception): ...

# session.c

Target = NewType("Target", object)

class Memory(Protocol):
    def read(self, address: int, size: int) -> memoryview | None: ...
    def write(self, address: int, data: bytes) -> bool: ...

def is_store(memory: Memory, address: int, /) -> bool: ...
def open_target(memory: Memory, address: int, is_live: bool, /) -> Target: ...
def refresh_target(target: Target, /) -> None: ...

# stubs.c

def stub_name(memory: Memory, pc: int, is_in_library: bool, /) -> str | None: ...
def unwind_stub(
    memory: Memory, is_in_library: bool, thread_pointer: int, registers: list[int], /
) -> tuple[int, tuple[int, ...]] | None: ...

# frame_rules.c

class FrameRules(TypedDict):
    start: int
    base: str  # the frame's address is this register plus `size`
    size: int
    depths: dict[str, int]  # of the saved registers, below that address

def frame_rules(target: Target, address: int, /) -> FrameRules | None: ...

# compare.c

Samples = NewType("Samples", object)

def create_samples() -> Samples: ...
def add_sample(
    target: Target,
    samples: Samples,
    location: str,
    visible_depth: int,
    exception_types: str | None,
    frames: list[DescribedFrame],
    /,
) -> None: ...
def compare_samples(
    unoptimized: Samples, optimized: Samples, counts_framework: bool, /
) -> list[Any]: ...

# profile.c

def profile_start(process: int, samples_per_second: int, /) -> None: ...
def profile_stop() -> None: ...
def profile_report(form: str, rows: int, /) -> Any: ...
def profile_shares(process: int, start: int, size: int, /) -> list[tuple[int, float]]: ...

# launch.c

def launch_modes() -> list[str]: ...
def launch_environment(library: str, mode: str, inherited: list[str], /) -> dict[str, str]: ...

# symbols.c

def next_stale_object(target: Target, held_addresses: bytes, /) -> int | None: ...
def next_missing_object(target: Target, /) -> tuple[int, bytes] | None: ...
def object_for_stack(target: Target, words: bytes, /) -> bytes | None: ...

# core_file.c

class CoreFile(TypedDict):
    executable: str | None
    pid: int | None
    signal: int | None
    signal_lwp: int | None
    maps_library: bool
    size: int
    full_size: int

def describe_core(path: bytes, /) -> CoreFile: ...

# methods.c

def complete_method(target: Target, prefix: str, /) -> list[str]: ...
def compiled_methods(target: Target, pattern: str | None, /) -> list[CompiledMethod]: ...
def method_at(target: Target, address: int, /) -> CompiledMethod | None: ...
def find_methods(target: Target, pattern: str, /) -> list[Method]: ...

# stack.c

# A `struct physical_frame`, GDB's frame, and what `suspected_checks` gave for it or else nothing.
DescribedFrame = tuple[int, bool, int, tuple[int, int, int], int, object, bytes]

def logical_stack(
    target: Target, physical: list[DescribedFrame], /
) -> list[tuple[int, bool, Frame]]:
    """From each `struct physical_frame` to (physical_index, is_inferred, frame)."""

def suspected_checks(
    target: Target, frame: object, helper: int, return_address: int, is_alone: bool, /
) -> bytes:
    """For a thread that stands at the first instruction of a failed check's helper."""

# signals.c

class RuntimeSignals(TypedDict):
    own: list[int]
    handlers: dict[str, int]

class Fault(TypedDict):
    signal: int
    was_sent: bool
    pc: int
    sp: int

def runtime_signals(target: Target, /) -> RuntimeSignals: ...
def read_fault(target: Target, information: int, context: int, /) -> Fault: ...

# status.c

def store_status(target: Target, /) -> Status: ...

# decisions.c

def decisions_in(target: Target, pattern: str, /) -> Report: ...
def decisions_about(target: Target, pattern: str, /) -> Report: ...
def decisions_at(target: Target, pc: int, /) -> Report: ...
def decisions_of_run(target: Target, with_framework: bool, /) -> Report: ...
def check_expectation(
    target: Target, callee: str, caller: str | None, wants_inlined: bool, /
) -> str | None: ...
def disassemble_at(target: Target, pc: int, is_intel: bool, /) -> Listing: ...

# verify.c

def verify_store(target: Target, /) -> dict[str, int]: ...

# breakpoints.c

def await_locations(target: Target, nul_terminated: bytes, /) -> None: ...

class Entry(TypedDict):
    address: int  # zero for a copy at which some calls cannot stop
    name: str
    is_in_dwarf: bool
    file: str | None
    line: int  # zero for a method
    host: str  # the method whose code holds it
    host_start: int
    is_precompiled: bool

class Arrival(TypedDict):
    depth: int
    node: int
    name: str | None  # of that node
    line: int

def location_entries(target: Target, location: str, only_at: int, /) -> list[Entry]: ...
def location_arrivals(target: Target, location: str, addresses: bytes, /) -> list[Arrival | None]:
    """None outside managed code."""

def location_blind_spot(target: Target, location: str, /) -> tuple[str | None, str]:
    """Why some calls may leave no trace, and of which method."""

def alias_object(aliases: list[tuple[str, int, int]], /) -> bytes: ...
def extent_object(target: Target, /) -> bytes: ...
def anchor_object(contents: bytearray, /) -> None: ...
def step_destinations(
    target: Target, addresses: bytes, enters_calls: bool, has_thrown: bool, /
) -> tuple[bool, list[int]]:
    """The members of `struct destinations`: is_in_handler, and the addresses."""

# thrown.c

def current_exception(target: Target, lwp: int, /) -> tuple[int, bool] | None:
    """The object's address, and whether a catch block has it."""

def handled_exception(target: Target, address: int, rbp: int, rax: int, /) -> int | None:
    """The object of the handler at `address`: 0 if it is unknown, None outside any."""

# values.c

class ManagedType(TypedDict):
    name: str
    tag: str | None  # under which GDB has it
    kind: Literal["primitive", "struct", "class", "array"]

class ManagedObject(TypedDict):
    type: ManagedType
    contents: int  # the address of its fields, its boxed value, its characters or its items
    length: NotRequired[int]  # of a string or an array
    element: NotRequired[ManagedType]
    dimensions: NotRequired[list[list[int]]]  # a lower bound and a length each

def next_type_object(target: Target, wants_plain_references: bool, /) -> tuple[bool, bytes]: ...
def is_class(target: Target, tag: str, /) -> bool | None: ...
def inspect_object(target: Target, address: int, /) -> ManagedObject | None: ...
def exception_at(target: Target, address: int, /) -> ManagedException | None: ...

# attributes.c

def method_attributes(target: Target, mvid: bytes, token: int, /) -> Attributes | None: ...
