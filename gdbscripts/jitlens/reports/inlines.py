"""`jitlens inlines`: the decisions of a whole run."""

import contextlib
from collections.abc import Iterator

import _jitlens
import gdb
from jitlens import batch, session, text
from jitlens.decisions import expectations, model, page, wording
from jitlens.errors import Error

# Programs go on after these, so the run is not over.
_HARMLESS_SIGNALS = "SIGPIPE SIGUSR1 SIGUSR2 SIGCONT SIGXCPU SIGPWR"


def _stops() -> Iterator[None]:
    """Runs the program, and yields each time that it may be about to end."""
    signals: list[str] = []
    gdb.events.stop.connect(lambda event: signals.append(getattr(event, "stop_signal", "")))
    gdb.execute(f"handle {_HARMLESS_SIGNALS} nostop noprint pass")
    gdb.Breakpoint("_exit", internal=True)
    gdb.execute("run", to_string=True)
    while gdb.selected_inferior().pid:
        if session.has_store():
            yield
        if "SIGINT" in signals:
            batch.tell("interrupted; this is the run so far")
            gdb.execute("kill", to_string=True)
            return
        gdb.execute("continue", to_string=True)
    if (number := gdb.convenience_variable("_exitsignal")) is not None:
        batch.tell(f"the program was ended by signal {number}")
    elif status := gdb.convenience_variable("_exitcode"):
        batch.tell(f"the program exited with status {status}")


def _summary(report: model.Report, has_framework: bool) -> Iterator[str]:
    versions = report["versions"]
    scope = "" if has_framework else " with your own code"
    methods = text.counted(len(versions), "compiled method")
    yield f"{methods}{scope}: {wording.tally(report['decisions'])}."
    notes = [version["note"] for version in versions if version["note"]]
    for note in dict.fromkeys(notes):
        yield f"No decisions in {notes.count(note):,} of them: {note}"
    yield from wording.attention_lines(report)


def _text(request: batch.Request, report: model.Report) -> Iterator[str]:
    yield from _summary(report, request.has("--all"))
    if request.has("--html"):
        yield ""
        yield text.safe(f"The trees are in {request.value('--html')}.")
        return
    for version, decisions in model.trees(report):
        if decisions:
            yield ""
            yield from wording.version_lines(version, decisions)


def main(request: batch.Request) -> int:
    wanted = [each for path in request.values("--expect") for each in expectations.read(path)]
    with contextlib.ExitStack() as files:
        html = request.value("--html")
        page_file = files.enter_context(open(html, "w", encoding="utf-8")) if html else None
        request.keep_output_out_of_json()
        report, results = None, []
        for _ in _stops():
            report = _jitlens.decisions_of_run(session.target(), request.has("--all"))
            results = list(map(expectations.check, wanted))
        if report is None:
            raise Error("the program was killed, or ended before a .NET runtime loaded the library")
        if page_file:
            page_file.write(page.render(report))
    if request.has("--json"):
        request.write_json(model.as_json(report) | ({"expectations": results} if wanted else {}))
    else:
        request.write_lines(expectations.lines(results) if wanted else _text(request, report))
    return batch.FINE if all(result["met"] for result in results) else batch.DIFFERENCE
