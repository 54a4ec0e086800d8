"""Decisions as lines of text."""

import functools
import ntpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from jitlens import text
from jitlens.decisions.model import Code, Decision, Report, Version, holds, trees

_INDENT = "  "
_OUTCOMES = {
    "inlined": "inlined",
    "refused": "refused",
    "tail-called": "tail-called",
    "tail-call-refused": "no tail call",
}
_CONCERNS = {"aggressive": "AggressiveInlining was refused", "budget": "A budget ran out"}
_MOST_ROOTS_NAMED = 3

_file_name = functools.cache(ntpath.basename)


def reason(decision: Decision) -> str:
    """The JIT's words, and what they stand for if it only remembered them."""
    words = decision["reason"] or ""
    if "attribute" in decision:
        return f"{words} (the {decision['attribute']} attribute)"
    if "verdict" in decision:
        return f"{words} (earlier, in {decision['verdict_root']}: {decision['verdict']})"
    return f"{words} (derived)" if decision.get("derived") else words


def callee(decision: Decision) -> str:
    return (decision["callee"] or "an indirect call") + (decision["parameters"] or "")


def _outcome(decision: Decision) -> str:
    is_refusal = decision["outcome"] == "refused"
    word = text.styled(_OUTCOMES[decision["outcome"]], "highlight" if is_refusal else None)
    words = reason(decision)
    return f"{word}: {text.safe(words)}" if words else word


def short_position(file: str | None, line: int | None) -> str:
    """With no folders, for the rows of a long list."""
    if file is None:
        return ""
    return text.styled(_file_name(file), "filename") + (f":{line}" if line else "")


def _site(decision: Decision) -> str:
    if decision["file"] and decision["line"]:
        return short_position(decision["file"], decision["line"])
    offset = decision["il_offset"]
    return "?" if offset is None else f"IL_{offset:04x}"


def _callee_with_size(decision: Decision) -> str:
    size = f" [{decision['il_size']} B IL]" if decision["il_size"] else ""
    return text.styled(callee(decision), "function") + size


def _explanation(decision: Decision, told: set[str], indent: str) -> Iterator[str]:
    """Each sentence is told once in a list, under the first decision that it explains."""
    sentence = decision.get("explanation")
    if sentence and sentence not in told:
        told.add(sentence)
        yield indent + text.styled(sentence, "metadata")


def heading(code: Code) -> str:
    name = text.styled(code["root"] + code["parameters"], "function")
    address = text.styled(f"{code['address']:#x}", "address")
    return f"{name}, {code['tier']}, {text.counted(code['size'], 'byte')} at {address}"


def version_lines(version: Version, decisions: list[Decision], remark: str = "") -> Iterator[str]:
    yield heading(version) + remark
    if not decisions:
        yield _INDENT + (version["note"] or "The JIT weighed no call in it.")
    told: set[str] = set()
    for decision in decisions:
        indent = _INDENT * (decision["depth"] + 1)
        yield f"{indent}{_site(decision)}  {_callee_with_size(decision)}  {_outcome(decision)}"
        yield from _explanation(decision, told, indent + 2 * _INDENT)


def loss_lines(report: Report) -> Iterator[str]:
    if report["dropped"]:
        dropped = text.counted(report["dropped"], "method")
        yield f"Decisions may be missing: jitlens could not record {dropped}."


def tree_lines(report: Report, current_address: int | None) -> Iterator[str]:
    for number, (version, decisions) in enumerate(trees(report)):
        if number:
            yield ""
        is_current = holds(version, current_address)
        yield from version_lines(version, decisions, " (the selected frame)" if is_current else "")
    yield from loss_lines(report)


def tally(decisions: Iterable[Decision]) -> str:
    counts = Counter(decision["outcome"] for decision in decisions)
    return (
        f"{counts['inlined']:,} inlined, {counts['refused']:,} refused, "
        f"{counts['tail-called']:,} tail-called"
    )


def _caller(decision: Decision) -> str:
    return text.styled(decision["caller"] or "an unknown caller", "function")


def _sites(decisions: Iterable[Decision]) -> Iterable[list[Decision]]:
    """Folds the decisions that say the same about one call."""
    sites: dict[object, list[Decision]] = {}
    for each in decisions:
        place = (each["caller"], each["file"], each["line"] or each["il_offset"])
        words = each.get("verdict", each["reason"])
        sites.setdefault((place, callee(each), each["outcome"], words), []).append(each)
    return sites.values()


def _compiled_in(repeats: Sequence[Decision]) -> str:
    roots = list(dict.fromkeys(each["root"] for each in repeats))
    if roots == [repeats[0]["caller"]]:
        return ""
    rest = len(roots) - _MOST_ROOTS_NAMED
    names = ", ".join(roots[:_MOST_ROOTS_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
    return text.safe(f" (compiled into {names})")


def attention_lines(report: Report) -> Iterator[str]:
    for concern, title in _CONCERNS.items():
        sites = list(_sites(d for d in report["decisions"] if d.get("attention") == concern))
        if sites:
            yield ""
            yield f"{title} at {text.counted(len(sites), 'site')}:"
        told: set[str] = set()
        for repeats in sites:
            first = repeats[0]
            call = f"{_caller(first)} -> {_callee_with_size(first)}"
            words = text.safe(reason(first))
            yield f"{_INDENT}{_site(first)}  {call}: {words}{_compiled_in(repeats)}"
            yield from _explanation(first, told, 3 * _INDENT)


def why_lines(report: Report) -> Iterator[str]:
    version_heading = functools.cache(lambda version: heading(report["versions"][version]))
    by_callee: dict[str, list[Decision]] = {}
    for decision in report["decisions"]:
        by_callee.setdefault(callee(decision), []).append(decision)
    for number, (_, decisions) in enumerate(sorted(by_callee.items())):
        if number:
            yield ""
        yield f"{_callee_with_size(decisions[0])}: {tally(decisions)}"
        told: set[str] = set()
        for decision in decisions:
            is_nested = decision["depth"] > 0 or decision["caller"] is None
            root = f", in {text.styled(decision['root'], 'function')}" if is_nested else ""
            place = f"{_site(decision)}  {_caller(decision)}{root} ({decision['tier']})"
            yield f"{_INDENT}{place}  {_outcome(decision)}"
            yield from _explanation(decision, told, 3 * _INDENT)
        holders = {each["version"] for each in decisions if each["outcome"] == "inlined"}
        if holders:
            yield f"{_INDENT}Inlined copies are in:"
        for version in sorted(holders):
            yield 2 * _INDENT + version_heading(version)
    yield from loss_lines(report)
