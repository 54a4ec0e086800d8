"""Each thread's current managed exception."""

from collections.abc import Iterator

import _jitlens
import gdb
from jitlens import objects, session, text
from jitlens.model import ManagedException

THROW_SYMBOL = "jitlens_on_throw"
UNHANDLED_SYMBOL = "jitlens_on_unhandled"


def current() -> ManagedException | None:
    """That of the selected thread, from its throw to the end of its catch block."""
    found = _jitlens.current_exception(session.target(), gdb.selected_thread().ptid[1])
    return objects.exception_at(found[0]) if found else None


def is_in_flight() -> bool:
    """The selected thread has thrown an exception that no catch block has."""
    found = _jitlens.current_exception(session.target(), gdb.selected_thread().ptid[1])
    return found is not None and not found[1]


def is_at_throw() -> bool:
    """The selected thread stands in the library, which the runtime is telling of an exception."""
    return gdb.newest_frame().name() in (THROW_SYMBOL, UNHANDLED_SYMBOL)


def is_method(frame: gdb.Frame) -> bool:
    """As opposed to the runtime's code that dispatches an exception."""
    newer = frame.newer()
    is_return = newer is not None and newer.type() != gdb.SIGTRAMP_FRAME
    method = _jitlens.method_at(session.target(), frame.pc() - is_return)
    return method is not None and method["code"] == "managed"


def lines(exception: ManagedException, heading: str = "", depth: int = 0) -> Iterator[str]:
    indent = "  " * depth
    first, *more = (exception["message"] or "").splitlines() or [""]
    name = text.styled(exception["type"], "highlight")
    yield f"{indent}{heading}{name}{': ' if first else ''}{text.safe(first)}"
    yield from (f"{indent}    {text.safe(line)}" for line in more)
    for inner in exception["inner"]:
        yield from lines(inner, "caused by ", depth + 1)
