"""Where a comparison stops."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import gdb
from jitlens import exceptions
from jitlens.errors import Error

_WHOLE_STACK = 2**32 - 1


@dataclass(frozen=True)
class Site:
    location: str  # its name in the report
    commands: tuple[str, ...]  # that set its breakpoints
    reads_stack: bool = False
    visible_depth: int = _WHOLE_STACK  # frames that the program sees, the called method included

    @property
    def has_condition(self) -> bool:
        return any(re.search(r"\bif\b", command) for command in self.commands)


def _constructors(name: str) -> Site:
    """Those that read the current stack, not an exception's."""
    overloads = ("", "bool", "int", "int, bool")
    commands = [f"break System.Diagnostics.{name}..ctor({overload})" for overload in overloads]
    return Site(f"new {name}", tuple(commands), reads_stack=True)


def _reflection(name: str, visible_depth: int) -> Site:
    return Site(name, (f"break System.Reflection.{name}",), visible_depth=visible_depth)


# Environment.StackTrace makes a StackTrace.
DEFAULT = (
    _constructors("StackTrace"),
    _constructors("StackFrame"),
    _reflection("MethodBase.GetCurrentMethod", 2),
    _reflection("Assembly.GetCallingAssembly", 3),
    Site("throw", ("jit catch",)),
)


def at(location: str) -> Site:
    if not location.isprintable():
        raise Error(f"{location!r} is not a location.")
    return Site(location, (f"break {location}",))


def _like(point: gdb.Breakpoint) -> Site:
    name = "throw" if point.location.endswith(exceptions.THROW_SYMBOL) else point.location
    condition = f" if {point.condition}" if point.condition else ""
    return Site(name, (f"break {point.location}{condition}",))


def of_user() -> list[Site]:
    """The enabled breakpoints."""
    points = [point for point in gdb.breakpoints() if point.visible and point.enabled]
    return [_like(point) for point in points if point.location]


@contextlib.contextmanager
def breakpoints_at(sites: Sequence[Site]) -> Iterator[dict[gdb.Breakpoint, Site]]:
    """These breakpoints, and meanwhile none of the user's."""
    users = [point for point in gdb.breakpoints() if point.visible and point.enabled]
    ours: dict[gdb.Breakpoint, Site] = {}
    try:
        for point in users:
            point.enabled = False
        for site in sites:
            before = set(gdb.breakpoints())
            with gdb.with_parameter("breakpoint pending", True):
                for command in site.commands:
                    gdb.execute(command, to_string=True)
            for point in set(gdb.breakpoints()) - before:
                if point.visible:
                    point.silent = True
                    ours[point] = site
        yield ours
    finally:
        for point in ours:
            if point.is_valid():
                point.delete()
        for point in users:
            point.enabled = True
