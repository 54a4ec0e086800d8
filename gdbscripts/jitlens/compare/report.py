"""The comparison as text: a verdict, each difference side by side, the cure, then the rest."""

import ntpath
from collections.abc import Iterator, Sequence
from typing import Any

from jitlens import text
from jitlens.text import counted, safe

_SHOWN_ENTRIES = 10
_SHOWN_ROWS = 24
_FATES = {"inlined": "inlined", "tail": "left by a tail call", "missing": "missing"}


def _place(frame: Any) -> str:
    """Two of these share a line, so the file goes without its folder."""
    if not frame["file"]:
        return safe(frame["display"])
    line = f":{frame['line']}" if frame["line"] else ""
    return safe(f"{frame['display']} {ntpath.basename(frame['file'])}{line}")


def _is_shown(fate: Any) -> bool:
    return bool(fate["own"] or fate["counts"])


def _differences(stops: Sequence[Any]) -> list[list[Any]]:
    """Stops that differ only in frames that the report leaves out are told once."""
    groups: dict[object, list[Any]] = {}
    for stop in stops:
        if stop["lost"]:
            key = tuple((f["display"], f["line"], f["fate"]) for f in stop["fates"] if _is_shown(f))
            groups.setdefault(key, []).append(stop)
    return list(groups.values())


def _lost_names(stops: Sequence[Any]) -> list[str]:
    return list(dict.fromkeys(frame["display"] for stop in stops for frame in stop["lost"]))


def _verdict(result: Any) -> str:
    findings = []
    if names := _lost_names(result["stops"]):
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        findings.append(f"optimization hides {safe(', '.join(names[:3]))}{more} from the stack")
    if result["output_differs"]:
        findings.append("the output differs")
    if result["status_differs"]:
        findings.append("the exit status differs")
    if findings:
        return f"DIFFERENT: {'; '.join(findings)}."
    if not result["finished"]:
        return "UNFINISHED: no difference so far."
    if not result["conclusive"]:
        return "NOT COMPARED: the program reached none of the locations."
    stops = sum(run["stops"] for run in result["runs"].values())
    frames = f"no frame of yours is lost in {counted(stops, 'stop')}"
    if not stops:
        frames = "the program never read its stack or threw"
    order = " but for the order of its lines" if result["output"] else ""
    return f"SAME: {frames}, and the output is the same{order}."


def _right_side(fate: Any) -> str:
    if fate["fate"] == "kept":
        return _place(fate)
    reason = f": {fate['reason']}" if fate["reason"] else ""
    return text.styled(f"-- {_FATES[fate['fate']]}{reason}", "highlight")


def _side_by_side(fates: Sequence[Any], mode: str) -> Iterator[str]:
    rows = [fate for fate in fates if _is_shown(fate)]
    if len(rows) > _SHOWN_ROWS:
        rows = [fate for fate in rows if fate["counts"]][:_SHOWN_ROWS]
    width = max(len("unoptimized"), *(len(_place(fate)) for fate in rows))
    yield "    " + text.styled(f"{'unoptimized':{width}}   {mode}", "title")
    for fate in rows:
        yield f"    {_place(fate):{width}}   {_right_side(fate)}"
    if omitted := sum(map(_is_shown, fates)) - len(rows):
        yield f"    (and {counted(omitted, 'other frame')})"


def _difference(number: int, group: Sequence[Any], mode: str) -> Iterator[str]:
    first = group[0]
    here = [stop for stop in group if stop["location"] == first["location"]]
    count = sum({repr(stop["optimized"]): stop["optimized_count"] for stop in here}.values())
    is_paired = any(stop["unoptimized_count"] for stop in group)
    alone = "" if is_paired else f" (only the {mode} run stopped here)"
    yield f"{number}. At {safe(first['location'])}, {counted(count, 'time')}{alone}:"
    yield from _side_by_side(first["fates"], mode)


def _logger_of(stop: Any) -> str | None:
    """The method that reads the stack, if it is its own caller that is lost."""
    own = [fate for fate in stop["fates"] if fate["own"]]
    is_about_caller = stop["reads_stack"] and any(fate["counts"] for fate in own[:2])
    return str(own[0]["display"]) if is_about_caller else None


def _cure(result: Any) -> Iterator[str]:
    if not result["cure"]:
        return
    yield "Cure: add [MethodImpl(MethodImplOptions.NoInlining)], which also stops tail calls, to"
    for method in result["cure"][:_SHOWN_ROWS]:
        why = "" if method["lost"] else " (it would then leave by a tail call)"
        overload = method | {"display": method["display"] + method["parameters"]}
        yield f"    {_place(overload)}{why}"
    yield from _rest(len(result["cure"]) - _SHOWN_ROWS, "method")
    if loggers := dict.fromkeys(filter(None, map(_logger_of, result["stops"]))):
        yield (
            f"Or, if {safe(' or '.join(list(loggers)[:3]))} needs only its caller's name or line, "
            "give it [CallerMemberName] or"
        )
        yield "[CallerLineNumber] parameters: the compiler fills those in."


def _rest(count: int, noun: str) -> Iterator[str]:
    if count > 0:
        yield f"    (and {counted(count, f'more {noun}')}: see the JSON)"


def _output(result: Any) -> Iterator[str]:
    mode = result["mode"]
    for stream in result["output"]:
        if stream["only_order"]:
            continue
        yield f"The {stream['stream']} differs in {counted(stream['count'], 'line')}:"
        for line in stream["lines"]:
            for side, label in (("unoptimized", "unoptimized"), ("optimized", mode)):
                number = f"{line['line']}:" if side == "unoptimized" else ""
                shown = "(no such line)" if line[side] is None else safe(line[side])
                yield f"  {number:>4} {label:11}  {shown}"
    if result["status_differs"]:
        ends = [result["runs"][side]["status"] for side in ("unoptimized", "optimized")]
        left, right = (f"signal {-end}" if end < 0 else f"status {end}" for end in ends)
        yield f"The unoptimized run ended with {left}, the {mode} one with {right}."


def _summary(stop: Any, side: str) -> str:
    frames = [frame for frame in stop[side] if frame["file"]] or stop[side]
    chain = " < ".join(map(_place, frames[:3])) + (" < ..." if len(frames) > 3 else "")
    return f"    {safe(stop['location'])}, {counted(stop[f'{side}_count'], 'time')}: {chain}"


def _unpaired(result: Any) -> Iterator[str]:
    if not result["finished"]:
        return
    for side, other in (("unoptimized", "optimized"), ("optimized", "unoptimized")):
        stops = [stop for stop in result["stops"] if not stop[f"{other}_count"]]
        if stops:
            yield f"Only the {result['mode'] if side == 'optimized' else side} run stopped at:"
            yield from (_summary(stop, side) for stop in stops[:_SHOWN_ENTRIES])
            yield from _rest(len(stops) - _SHOWN_ENTRIES, "stack")


def _self_check(result: Any) -> Iterator[str]:
    stops = [stop for stop in result["stops"] if stop["reconstruction"] == "differs"]
    if stops:
        yield "The stack that jitlens rebuilt is not the nearest unoptimized one at:"
        yield from (_summary(stop, "optimized") for stop in stops[:_SHOWN_ENTRIES])
        yield from _rest(len(stops) - _SHOWN_ENTRIES, "stack")


def lines(result: Any) -> Iterator[str]:
    yield _verdict(result)
    groups = _differences(result["stops"])
    sections = [
        *(
            _difference(number, group, result["mode"])
            for number, group in enumerate(groups[:_SHOWN_ENTRIES], 1)
        ),
        _rest(len(groups) - _SHOWN_ENTRIES, "difference"),
        _cure(result),
        _output(result),
        _unpaired(result),
        _self_check(result),
        map(safe, result["notes"]),
    ]
    for section in sections:
        if body := list(section):
            yield ""
            yield from body
