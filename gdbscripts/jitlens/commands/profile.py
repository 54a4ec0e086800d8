import os

import _jitlens
import gdb
from jitlens import session, text
from jitlens.command import Command, Options, Parser
from jitlens.errors import Error, as_warning

_DEFAULT_RATE = 1000
_HIGHEST_RATE = 10_000
_DEFAULT_ROWS = 20


def _positive(word: str) -> int:
    if not word.isdecimal() or not 0 < int(word) < 1 << 31:
        raise Error(f"'{word}' is not a positive whole number.")
    return int(word)


class Profile(Command):
    """Show where the time goes, inlined methods included.

    start   sample every running thread from now on, or from the next `run`
    stop    stop sampling; the end of the program does too
    report  show the hottest methods, lines, and calls that were not inlined

    After that, `jit disas` shows each instruction's share of the time.
    """

    name = "profile"

    def __init__(self) -> None:
        super().__init__()
        self._rate_of_next_run: int | None = None
        self._sampled: gdb.Inferior | None = None
        self._has_profile = False
        gdb.events.new_objfile.connect(self._on_new_objfile)
        gdb.events.exited.connect(self._on_exit)
        gdb.events.gdb_exiting.connect(lambda _: self._stop())

    def add_arguments(self, parser: Parser) -> None:
        parser.add_argument("action", choices=("start", "stop", "report"), help="see above")
        parser.add_argument(
            "-rate", type=_positive, default=_DEFAULT_RATE, metavar="N", help="samples a second"
        )
        parser.add_argument(
            "-top", type=_positive, default=_DEFAULT_ROWS, metavar="N", help="rows in each section"
        )
        parser.add_argument("-folded", metavar="FILE", help="also write the stacks, folded")
        parser.add_argument("-svg", metavar="FILE", help="also write a flame graph")
        parser.add_json()

    def run(self, options: Options) -> None:
        if options.action == "start":
            self._start(options.rate)
        elif options.action == "report":
            self._report(options)
        elif self._sampled is None and self._rate_of_next_run is None:
            raise Error("Nothing is being sampled.")
        else:
            self._stop()

    def _start(self, rate: int) -> None:
        inferior = gdb.selected_inferior()
        if rate > _HIGHEST_RATE:
            raise Error(f"The rate may be at most {_HIGHEST_RATE} samples a second.")
        if self._sampled is not None:
            raise Error("Sampling has started already. Use `jit profile stop` first.")
        if inferior.pid and inferior.connection.type != "native":
            raise Error("Only a live process on this machine can be sampled.")
        if not any(map(session.is_library, gdb.objfiles())) or not inferior.pid:
            self._rate_of_next_run = rate
            text.write_lines(["Sampling will start with the runtime."])
            return
        self._start_now(rate)

    def _start_now(self, rate: int) -> None:
        self._rate_of_next_run = None
        _jitlens.profile_start(gdb.selected_inferior().pid, rate)
        self._sampled = gdb.selected_inferior()
        self._has_profile = True

    @as_warning()
    def _on_new_objfile(self, event: gdb.NewObjFileEvent) -> None:
        if self._rate_of_next_run and session.is_library(event.new_objfile) and session.is_live():
            self._start_now(self._rate_of_next_run)

    def _on_exit(self, event: gdb.ExitedEvent) -> None:
        if event.inferior == self._sampled:
            self._stop()

    def _stop(self) -> None:
        self._rate_of_next_run = self._sampled = None
        _jitlens.profile_stop()

    def _report(self, options: Options) -> None:
        if not self._has_profile:
            raise Error("There is no profile. Use `jit profile start`, and let the program run.")
        for form, path in (("folded", options.folded), ("svg", options.svg)):
            if path:
                report = _jitlens.profile_report(form, 0)
                with open(os.path.expanduser(path), "w", encoding="utf-8") as file:
                    file.write(report)
        if options.json:
            text.write_json(_jitlens.profile_report("json", 0))
        else:
            report = _jitlens.profile_report("text", options.top)
            text.write_lines(map(text.safe, report.rstrip("\n").split("\n")))
