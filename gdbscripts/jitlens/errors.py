"""The one place where a failure becomes a line for the user."""

import contextlib
from collections.abc import Iterator

import gdb
from _jitlens import Error
from jitlens.text import safe

__all__ = ["Error", "as_gdb_error", "as_warning"]

_EXPECTED = (Error, gdb.error, OSError)


@contextlib.contextmanager
def as_gdb_error() -> Iterator[None]:
    """Ends a command with the cause and no traceback."""
    try:
        yield
    except _EXPECTED as error:
        raise gdb.GdbError("\n".join(map(safe, str(error).split("\n")))) from None


@contextlib.contextmanager
def as_warning() -> Iterator[None]:
    """For event handlers, which must let GDB go on. Also works as a decorator."""
    try:
        yield
    except _EXPECTED as error:
        gdb.write(f"warning: jitlens: {safe(str(error))}\n", gdb.STDERR)
