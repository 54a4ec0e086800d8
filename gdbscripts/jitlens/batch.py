"""Serves a subcommand of the launcher in a GDB that nobody sees.

`main(request)` of `reports/SUBCOMMAND.py` does the work and returns the exit status. GDB's own
messages are discarded, and an `Error` becomes one line and status 2.
"""

import contextlib
import importlib
import json
import os
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TextIO

import gdb
from jitlens import text
from jitlens.errors import as_gdb_error
from jitlens.hooks import environment, symbols

FINE = 0
DIFFERENCE = 1  # or an unmet expectation
TROUBLE = 2

_REQUEST_VARIABLE = "JITLENS_REQUEST"
_STDOUT = 1
_STDERR = 2


def _open_report(path: str | None) -> TextIO:
    return open(path or os.dup(_STDOUT), "w", encoding="utf-8", errors="replace")


def tell(message: str) -> None:
    """One line on the real standard error."""
    os.write(_STDERR, f"jitlens: {text.safe(message)}\n".encode())


@dataclass
class Request:
    subcommand: str
    mode: str | None  # already set in GDB
    options: list[tuple[str, str]]  # a flag's value is ""
    operands: list[str]

    def __post_init__(self) -> None:
        # Opened first, so that a bad path does not cost the user a whole run.
        self._report = _open_report(self.value("-o"))

    def values(self, option: str) -> list[str]:
        return [value for name, value in self.options if name == option]

    def value(self, option: str) -> str | None:
        return next(reversed(self.values(option)), None)

    def has(self, option: str) -> bool:
        return bool(self.values(option))

    def write_lines(self, lines: Iterable[str]) -> None:
        """Writes the report, to `-o` or the standard output. The lines are safe already."""
        self._report.writelines(line + "\n" for line in lines)
        self._report.flush()

    def write_json(self, value: object) -> None:
        self.write_lines([json.dumps(value, separators=(",", ":"))])

    def keep_output_out_of_json(self) -> None:
        """Call before `run`: if JSON goes to the standard output, the program's goes elsewhere."""
        if self.has("--json") and not self.has("-o"):
            gdb.set_parameter("exec-wrapper", environment.wrapper_redirecting(">&2"))


def _silence_gdb() -> None:
    with contextlib.suppress(gdb.error):  # not every GDB is built with it
        gdb.execute("set debuginfod enabled off")
    gdb.execute(f"set logging file {os.devnull}")
    gdb.execute("set logging redirect on")
    gdb.execute("set logging enabled on")
    # GDB 13 announces stops past any redirection. By now the program has the real stream.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    gdb.events.new_thread.connect(lambda _: os.dup2(nowhere, _STDOUT))


def _serve() -> int:
    gdb.execute(f"unset environment {_REQUEST_VARIABLE}")
    request = Request(**json.loads(os.environ.pop(_REQUEST_VARIABLE)))
    status: int = importlib.import_module(f"jitlens.reports.{request.subcommand}").main(request)
    return status


def main() -> None:
    status = TROUBLE
    try:
        _silence_gdb()
        symbols.leave_out_types()
        with as_gdb_error():
            status = _serve()
    except gdb.GdbError as error:
        for line in str(error).splitlines():
            tell(line)
    except KeyboardInterrupt:
        tell("interrupted")
    except Exception:
        os.write(_STDERR, traceback.format_exc().encode())
    gdb.execute(f"quit {status}")
