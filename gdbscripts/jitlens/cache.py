"""Results that hold for as long as the debugged program stands still."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, ParamSpec, TypeVar

import gdb

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_results: dict[Hashable, Any] = {}


def until_resume(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Remembers a result for each inferior and set of arguments."""

    @functools.wraps(function)
    def cached(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        key = (function, gdb.selected_inferior().num, arguments, tuple(keywords.items()))
        if key not in _results:
            _results[key] = function(*arguments, **keywords)
        result: _Result = _results[key]
        return result

    return cached


def clear(_event: object = None) -> None:
    """Breakpoint handlers call this first: GDB has no event for a stop that it does not show."""
    _results.clear()


@contextlib.contextmanager
def kept() -> Iterator[None]:
    """For our own work on GDB, which raises events though the program is as it was."""
    before = dict(_results)
    try:
        yield
    finally:
        _results.update(before)


def install() -> None:
    for event in (
        gdb.events.cont,
        gdb.events.stop,
        gdb.events.exited,
        gdb.events.new_objfile,
        gdb.events.clear_objfiles,
        gdb.events.memory_changed,
        gdb.events.register_changed,
    ):
        event.connect(clear)
