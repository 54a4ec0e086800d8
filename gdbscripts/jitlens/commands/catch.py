import fnmatch
import re

import gdb
from jitlens import cache, exceptions, text
from jitlens.command import Command, Options, Parser
from jitlens.errors import Error, as_gdb_error

_TYPE_NAME = re.compile(r"[\w.+`<>,*?\[\] ]+")


def _is_named(type_name: str, wanted: str) -> bool:
    patterns = (wanted, f"*.{wanted}", f"{wanted}<*>", f"*.{wanted}<*>")
    return any(fnmatch.fnmatchcase(type_name, pattern) for pattern in patterns)


class _ExceptionIs(gdb.Function):  # type: ignore[misc]
    """$_jit_exception_is(TYPE): whether the current exception is a TYPE, or derives from it."""

    def invoke(self, name: gdb.Value) -> bool:
        cache.clear()
        with as_gdb_error():
            exception = exceptions.current()
            types = (exception["type"], *exception["base_types"]) if exception else ()
            return any(_is_named(each, name.string().replace("+", ".")) for each in types)


class Catch(Command):
    """Stop where a managed exception is thrown, before any frame is unwound.

    With TYPE, only for that type and those derived from it. The namespace may be
    left out. This sets an ordinary breakpoint: `delete`, `disable`, `ignore` and
    `commands` work on it.
    """

    name = "catch"

    def __init__(self) -> None:
        super().__init__()
        _ExceptionIs("_jit_exception_is")

    def add_arguments(self, parser: Parser) -> None:
        parser.add_argument("type", nargs="?", metavar="TYPE", help="such as IOException")

    def run(self, options: Options) -> None:
        if options.type and not _TYPE_NAME.fullmatch(options.type):
            raise Error(f"{options.type} is not the name of a type.")
        condition = f' if $_jit_exception_is("{options.type}")' if options.type else ""
        with gdb.with_parameter("breakpoint pending", True):
            gdb.execute(f"break -qualified {exceptions.THROW_SYMBOL}{condition}", to_string=True)
        number = int(gdb.convenience_variable("bpnum"))
        text.write_lines([f"Breakpoint {number} (throw of {options.type or 'any exception'})"])
