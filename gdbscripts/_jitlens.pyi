"""The C extension. Each section is a file of plugin/python."""

from typing import NewType, Protocol, TypedDict

from jitlens.model import CompiledMethod, Frame, Method, Status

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

# launch.c

def launch_modes() -> list[str]: ...
def launch_environment(library: str, mode: str, inherited: list[str], /) -> dict[str, str]: ...

# symbols.c

def next_stale_object(target: Target, held_addresses: bytes, /) -> int | None: ...
def next_missing_object(target: Target, /) -> tuple[int, bytes] | None: ...

# methods.c

def complete_method(target: Target, prefix: str, /) -> list[str]: ...
def compiled_methods(target: Target, pattern: str | None, /) -> list[CompiledMethod]: ...
def find_methods(target: Target, pattern: str, /) -> list[Method]: ...

# stack.c

def logical_stack(
    target: Target, physical: list[tuple[int, bool, int, int]], /
) -> list[tuple[int, bool, Frame]]:
    """From each `struct physical_frame` to (physical_index, is_inferred, frame)."""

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
def has_code_at(target: Target, address: int, /) -> bool: ...

# status.c

def store_status(target: Target, /) -> Status: ...
