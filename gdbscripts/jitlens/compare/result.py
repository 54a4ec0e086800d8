"""Makes both runs, and puts together what `-json` prints."""

from collections.abc import Iterator, Sequence
from typing import Any

import _jitlens
from jitlens.compare import sites, streams
from jitlens.compare.run import Plan, Run
from jitlens.hooks import environment


def _notes(plan: Plan, runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        if run.timed_out:
            yield f"The {run.mode} run was ended at the time limit of {plan.timeout:g} s."
        if run.was_interrupted:
            yield f"The {run.mode} run was interrupted."
        for warning in run.warnings if plan.sites != sites.DEFAULT else ():
            cause = warning.removeprefix("warning: ").partition(". ")[0].removesuffix(".")
            yield f"In the {run.mode} run, {cause}."
    for site in plan.sites:
        most = max(run.stops[site.location] for run in runs)
        if most >= plan.max_stops:
            later = ", and later four a second," if plan.mode == "default" else ""
            first = f"Only the first {plan.max_stops:,} stops at {site.location}"
            yield f"{first}{later} were compared."
        if not most and site not in sites.DEFAULT:
            yield f"Neither run reached {site.location}."


def _cure(stops: Sequence[Any]) -> list[Any]:
    methods: dict[object, Any] = {}
    for fate in (fate for stop in stops for fate in stop["fates"] if fate["needs_no_inlining"]):
        place = {key: fate[key] for key in ("display", "parameters", "file", "line")}
        method = methods.setdefault((fate["display"], fate["parameters"]), place | {"lost": False})
        method["lost"] |= fate["counts"]
    return list(methods.values())


def _result(plan: Plan, unoptimized: Run, optimized: Run) -> Any:
    stops = _jitlens.compare_samples(unoptimized.samples, optimized.samples, plan.counts_framework)
    readers = {site.location for site in plan.sites if site.reads_stack}
    for stop in stops:
        stop["reads_stack"] = stop["location"] in readers
    finished = None not in (unoptimized.status, optimized.status)
    both = {
        "standard output": (unoptimized.stdout, optimized.stdout),
        "standard error": (unoptimized.stderr, optimized.stderr),
    }
    found = (streams.describe_difference(name, *files) for name, files in both.items() if finished)
    output = list(filter(None, found))
    output_differs = any(not stream["only_order"] for stream in output) if finished else None
    status_differs = unoptimized.status != optimized.status if finished else None
    return {
        "format": 1,
        "mode": plan.mode,
        "differs": bool(output_differs or status_differs or any(stop["lost"] for stop in stops)),
        "finished": finished,
        "conclusive": finished and (bool(stops) or plan.sites == sites.DEFAULT),
        "output_differs": output_differs,
        "status_differs": status_differs,
        "runs": {
            side: {"status": run.status, "stops": run.stops.total()}
            for side, run in (("unoptimized", unoptimized), ("optimized", optimized))
        },
        "output": output,
        "cure": _cure(stops),
        "notes": list(_notes(plan, (optimized, unoptimized))),
        "stops": stops,
    }


def compare(plan: Plan) -> Any:
    """The optimized run comes first, since its lost frames are worth reporting even alone."""
    optimized, unoptimized = Run(plan, plan.mode), Run(plan, "unoptimized")
    mode_before = environment.mode()
    try:
        optimized.execute()
        if not optimized.was_interrupted:
            unoptimized.execute()
    finally:
        environment.set_mode(mode_before)
    return _result(plan, unoptimized, optimized)
