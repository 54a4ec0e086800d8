"""`jitlens inlines`: the decisions of a whole run."""

import contextlib
from collections.abc import Iterator

import _jitlens
import gdb
from jitlens import batch, session, text
from jitlens.decisions import expectations, model, page, wording
from jitlens.errors import Error

_HARMLESS_SIGNALS = "SIGPIPE SIGUSR1 SIGUSR2 SIGCONT SIGXCPU SIGPWR"
_SIGNALS_OF_SHUTDOWN = ("SIGTERM", "SIGHUP", "SIGQUIT")  # the program may go on to clean up
_STATUS_MASK = 0xFF


def _stops() -> Iterator[None]:
    """Runs the program, and yields each time that it may be about to end, as its store will."""
    events: list[gdb.StopEvent] = []
    gdb.events.stop.connect(events.append)
    gdb.execute(f"handle {_HARMLESS_SIGNALS} nostop noprint pass")
    gdb.execute("set environment JITLENS_KEEP_FREED_CODE 1")
    last_call = gdb.Breakpoint("_exit", internal=True)
    gdb.execute("run")
    while session.is_live():
        if session.has_store():
            yield
        if last_call in getattr(events[-1], "breakpoints", ()):
            if status := int(gdb.newest_frame().read_register("rdi")) & _STATUS_MASK:
                batch.tell(f"the program exited with status {status}")
            return
        signal = getattr(events[-1], "stop_signal", None)
        if signal and signal not in _SIGNALS_OF_SHUTDOWN:
            batch.tell(f"the program was stopped by {signal}; this is its run so far")
            return
        with contextlib.suppress(gdb.error):  # GDB 13 fails if the signal kills many threads
            gdb.execute("continue")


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
        if session.is_live():
            gdb.execute("kill")
        if report is None:
            raise Error("the program was killed, or ended before a .NET runtime loaded the library")
        for line in wording.loss_lines(report):
            batch.tell(line)
        if page_file:
            page_file.write(page.render(report))
    if request.has("--json"):
        request.write_json(model.as_json(report) | ({"expectations": results} if wanted else {}))
    else:
        request.write_lines(expectations.lines(results) if wanted else _text(request, report))
    return batch.FINE if all(result["met"] for result in results) else batch.DIFFERENCE
