"""`jitlens compare`."""

import os

import gdb
from jitlens import batch
from jitlens.compare import DEFAULT_MAX_STOPS, DEFAULT_TIMEOUT, report, result, run, sites, streams
from jitlens.errors import Error

_STDIN = 0


def _whole_number(request: batch.Request, option: str, fallback: int) -> int:
    given = request.value(option)
    if given is not None and not given.isdecimal():
        raise Error(f"{option} takes a whole number, not '{given}'")
    return int(given or fallback)


def main(request: batch.Request) -> int:
    locations = dict.fromkeys(request.values("--at"))
    plan = run.Plan(
        sites=[sites.at(location) for location in locations] or sites.DEFAULT,
        mode=request.mode or "optimized",
        max_stops=_whole_number(request, "--max-stops", DEFAULT_MAX_STOPS),
        timeout=_whole_number(request, "--timeout", DEFAULT_TIMEOUT),
        counts_framework=request.has("--framework"),
        input=streams.ReplayedInput(None if os.isatty(_STDIN) else _STDIN),
        tell=batch.tell,
    )
    # Only managed frames are compared, and the C library's debugging information is slow to read.
    gdb.execute("set debug-file-directory")
    found = result.compare(plan)
    if request.has("--json"):
        request.write_json(found)
    else:
        request.write_lines(report.lines(found))
    if found["differs"]:
        return batch.DIFFERENCE
    return batch.FINE if found["conclusive"] else batch.TROUBLE
