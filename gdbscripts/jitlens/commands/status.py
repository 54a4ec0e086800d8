from collections.abc import Iterator

import _jitlens
from jitlens import session, text
from jitlens.command import Command, Options, Parser
from jitlens.errors import Error
from jitlens.hooks import environment
from jitlens.model import Status

_LABEL_WIDTH = 11
_MEBIBYTE = 1 << 20


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    tiers = ", ".join(f"{count:,} {tier}" for tier, count in status["tiers"].items())
    yield "Runtime", f"{status['runtime']} {status['version']}"
    yield "Methods", f"{status['methods']:,}" + (f" ({tiers})" if tiers else "")
    if status["freed"]:
        yield "Freed", text.counted(status["freed"], "method")
    yield "Decisions", f"{status['decisions']:,} ({status['inlinees']:,} inlined copies)"
    yield "Memory", f"{status['memory'] / _MEBIBYTE:.1f} MiB"
    if status["dropped"]:
        dropped = text.counted(status["dropped"], "method")
        yield "Dropped", f"{dropped}; the first because: {status['dropped_because']}"
    else:
        yield "Dropped", "nothing"
    if status["damage"]:
        yield "Damage", status["damage"]
    for note in status["notes"]:
        yield "Note", note


class ShowStatus(Command):
    """Show the runtime, what has been recorded, and anything that was dropped."""

    name = "status"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_json()

    def run(self, options: Options) -> None:
        try:
            status = _jitlens.store_status(session.target())
            rows = list(_rows(status))
            report: dict[str, object] = {**status, "problem": None}
        except Error as error:
            rows = [("Runtime", str(error))]
            report = {**dict.fromkeys(Status.__annotations__), "problem": str(error)}
        if options.json:
            text.write_json({"format": 1, **report, "mode": environment.mode()})
            return
        rows.append(("Next run", f"mode {environment.mode()}"))
        text.write_lines(
            text.styled(label.ljust(_LABEL_WIDTH), "title") + text.safe(value)
            for label, value in rows
        )
