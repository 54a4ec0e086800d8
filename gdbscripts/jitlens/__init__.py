"""The Python API of jitlens, for scripts that run in GDB. docs/python.md describes it.

Results are the dictionaries that commands print as JSON, and are about the selected inferior.
Each function raises `Error` when it has no answer, such as for a program without the library.
"""

import _jitlens
import gdb
from jitlens import session, stack
from jitlens.decisions.model import Decision
from jitlens.errors import Error
from jitlens.model import CompiledMethod, Frame, ManagedException, Status, Thread

__all__ = [
    "CompiledMethod",
    "Decision",
    "Error",
    "Frame",
    "ManagedException",
    "Status",
    "Thread",
    "exception",
    "frames",
    "inlines",
    "methods",
    "status",
    "threads",
    "why",
]


def frames(thread: gdb.InferiorThread | None = None, limit: int | None = None) -> list[Frame]:
    """The logical stack of a thread, by default the selected one, innermost first."""
    session.target()
    with session.selecting(thread or gdb.selected_thread()):
        return stack.of_selected_thread(limit)["frames"]


def threads(limit: int | None = None) -> list[Thread]:
    """Every thread, with its logical stack."""
    session.target()
    return stack.of_all_threads(limit)


def methods(pattern: str | None = None) -> list[CompiledMethod]:
    """Each compiled version of the methods that match, oldest first."""
    return _jitlens.compiled_methods(session.target(), pattern)


def inlines(method: str | None = None) -> list[Decision]:
    """The decisions that the JIT made while it compiled `method`; by default, all of them."""
    if method is None:
        return _jitlens.decisions_of_run(session.target(), True)["decisions"]
    return _jitlens.decisions_in(session.target(), method)["decisions"]


def why(method: str) -> list[Decision]:
    """The decisions on calls of `method`."""
    return _jitlens.decisions_about(session.target(), method)["decisions"]


def exception() -> ManagedException | None:
    """The selected thread's, from its throw to the end of its catch block."""
    return stack.current_exception()[0]


def status() -> Status:
    return _jitlens.store_status(session.target())
