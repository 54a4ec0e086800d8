"""`jitlens report`: the stacks of cores, or of a running process."""

import functools
from collections.abc import Callable

import gdb
from jitlens import batch
from jitlens.errors import Error
from jitlens.hooks import symbols
from jitlens.postmortem import opening, report


def _examine(open_subject: Callable[[], opening.Subject]) -> tuple[opening.Subject, report.Report]:
    """A process stands still only for this long."""
    with symbols.suspended():
        try:
            subject = open_subject()
            return subject, report.make(subject)
        finally:
            opening.close()


def main(request: batch.Request) -> int:
    gdb.execute("set auto-load off")
    openers = [functools.partial(opening.open_core, path) for path in request.operands]
    openers += [
        functools.partial(opening.open_process, int(p)) for p in request.values("--pid")[-1:]
    ]
    status = batch.FINE
    reports: list[report.Report] = []
    for opener in openers:
        try:
            subject, result = _examine(opener)
        except (Error, gdb.error, OSError) as error:
            batch.tell(str(error))
            status = batch.TROUBLE
            continue
        if request.has("--json"):
            request.write_json(result)
        else:
            request.write_lines([""] * bool(reports) + list(report.lines(subject, result)))
        if not subject.has_store:
            batch.tell(f"{subject.core or subject.pid}: {subject.problems[-1]}")
            status = batch.TROUBLE
        reports.append(result | {"threads": []})
    if len(reports) > 1 and not request.has("--json"):
        request.write_lines(["", *report.grouping_lines(reports)])
    return status
