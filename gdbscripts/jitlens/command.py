"""The base of every `jit` command: options, help, completion and errors."""

import argparse
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar

import _jitlens
import gdb
from jitlens import session, text
from jitlens.errors import Error, as_gdb_error

Options = argparse.Namespace

_HELP_WIDTH = 80

_METHOD_HELP = (
    "a method as you would type it: Total, Price.Total, the full name, a property's name, "
    "a glob such as Price.*, or Total(int) for one overload"
)


class _JoinWords(argparse.Action):
    """Lets a name have spaces, as in `Total(int, int)`, with no quotes."""

    def __call__(self, parser: object, options: Options, words: Any, flag: object = None) -> None:
        setattr(options, self.dest, " ".join(words or ()) or None)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=_HELP_WIDTH)

    def _format_args(self, action: argparse.Action, default_metavar: str) -> str:
        if isinstance(action, _JoinWords):
            return str(action.metavar) if action.nargs == "+" else f"[{action.metavar}]"
        return super()._format_args(action, default_metavar)


class Parser(argparse.ArgumentParser):
    """Options are spelled as in GDB, with one dash."""

    takes_method = False

    def add_json(self) -> None:
        self.add_argument("-json", action="store_true", help="print one JSON object on one line")

    def add_method(self, *, required: bool = False, metavar: str = "METHOD") -> None:
        """Sets `options.method` to what was typed, or to None."""
        self.takes_method = True
        self.add_argument(
            "method",
            action=_JoinWords,
            nargs="+" if required else "*",
            metavar=metavar,
            help=_METHOD_HELP,
        )

    def error(self, message: str) -> NoReturn:
        raise gdb.GdbError(f"{self.prog}: {text.safe(message)}\n{self.format_usage().rstrip()}")

    def words_after(self, prefix: str) -> Iterable[str]:
        for action in self._actions:
            if prefix.startswith("-"):
                yield from action.option_strings
            elif not action.option_strings:
                yield from action.choices or ()
        if self.takes_method and not prefix.startswith("-") and session.has_store():
            yield from _jitlens.complete_method(session.target(), prefix)


class Command(gdb.Command):  # type: ignore[misc]
    """Subclass this in a file under `commands`. The subclass's docstring is its help."""

    name: str  # what follows `jit`

    def __init__(self) -> None:
        self.parser = Parser(f"jit {self.name}", formatter_class=_Formatter, add_help=False)
        self.add_arguments(self.parser)
        summary, _, details = inspect.cleandoc(self.__doc__ or "").partition("\n")
        self.parser.description = details.strip() or None
        self.__doc__ = f"{summary}\nU{self.parser.format_help()[1:].rstrip()}"
        super().__init__(self.parser.prog, gdb.COMMAND_DATA)

    def add_arguments(self, parser: Parser) -> None:
        """Declares the options, if there are any."""

    def run(self, options: Options) -> None:
        raise NotImplementedError

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        with as_gdb_error(), text.styling(from_tty):
            self.run(self.parser.parse_args(gdb.string_to_argv(argument)))

    def complete(self, line: str, word: str | None) -> list[str]:
        if word is None:
            return []
        # GDB's word starts after the last dot or dash, and only that part is replaced.
        prefix = line.rpartition(" ")[2]
        try:
            words = [text.safe(w) for w in self.parser.words_after(prefix) if w.startswith(prefix)]
        except Error:
            return []
        return [whole[len(prefix) - len(word) :] for whole in words]


class Prefix(gdb.Command):  # type: ignore[misc]
    """Look into optimized .NET code: logical stacks, inline decisions, compiled methods."""

    def __init__(self) -> None:
        super().__init__("jit", gdb.COMMAND_DATA, gdb.COMPLETE_NONE, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'Undefined jit command: "{text.safe(argument)}".  Try "help jit".')
        gdb.execute("help jit", from_tty)


_Self = TypeVar("_Self", bound=Command)
_Run = Callable[[_Self, Options], None]


def needs_store(run: _Run[_Self]) -> _Run[_Self]:
    """The command works only on a process or a core that has the library."""

    @functools.wraps(run)
    def checked(self: _Self, options: Options) -> None:
        session.target()
        run(self, options)

    return checked


def needs_stack(run: _Run[_Self]) -> _Run[_Self]:
    """The command works only on a thread that stands still."""

    @functools.wraps(run)
    def checked(self: _Self, options: Options) -> None:
        thread = gdb.selected_thread()
        if thread is None:
            raise Error("No stack: the program is not running.")
        if thread.is_running():
            raise Error("The selected thread is running. Use `interrupt` to stop it.")
        run(self, options)

    return checked
