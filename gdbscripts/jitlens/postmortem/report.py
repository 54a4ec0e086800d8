"""Every thread's logical stack, the failing thread first, and a signature for grouping crashes."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypedDict

import gdb
from jitlens import exceptions, session, stack, stack_text, text
from jitlens.model import Frame, ManagedException, Thread
from jitlens.postmortem import opening, stack_symbols

_FRAME_LIMIT = 12_000  # a stack that has overflowed has hundreds of thousands
_SIGNATURE_FRAMES = 8
_SIGNATURE_DIGITS = 12


class Report(TypedDict):
    format: int
    core: str | None
    pid: int | None
    executable: str | None
    signal: str | None
    exception: ManagedException | None
    failing_thread: int | None
    signature: str | None
    signature_frames: list[str]
    problems: list[str]
    threads: list[Thread]


def _signature_frames(frames: Sequence[Frame]) -> list[str]:
    """Names alone, of the user's own methods and of the C function that the innermost called.

    These stay the same across tiers, addresses, edits elsewhere, the runtime's versions, the depth
    of a recursion, and the kind of core.
    """
    managed = [frame for frame in frames if frame["code"] == "managed"]
    chosen = [frame for frame in managed if not frame["framework"]] or managed
    native = [*itertools.takewhile(lambda frame: frame["code"] == "native", frames)][-1:]
    names = [frame["display"] for frame in native + chosen if frame["display"]]
    # Which method of a runaway recursion overflows the stack is a matter of chance.
    distinct = sorted(set(names)) if len(frames) == _FRAME_LIMIT else list(dict.fromkeys(names))
    return distinct[:_SIGNATURE_FRAMES] if chosen else []


def _exception_of(failing: Thread) -> ManagedException | None:
    (thread,) = (each for each in gdb.selected_inferior().threads() if each.num == failing["id"])
    with session.selecting(thread):
        return exceptions.current() if exceptions.is_in_flight() else None


def _cause(signal: str | None, exception: ManagedException | None) -> str:
    return exception["type"] if exception else signal or ""


def _is_managed(thread: Thread) -> bool:
    return any(frame["code"] == "managed" for frame in thread["frames"])


def make(subject: opening.Subject) -> Report:
    if subject.has_store:
        stack_symbols.load(_FRAME_LIMIT)
    threads = stack.of_all_threads(_FRAME_LIMIT)
    for thread in threads:
        if len(thread["frames"]) == _FRAME_LIMIT:
            thread["cut_short"] = f"a report has only the innermost {_FRAME_LIMIT:,} frames"
    threads.sort(key=lambda thread: (thread["lwp"] != subject.signal_lwp, not _is_managed(thread)))
    failing = threads[0] if threads and threads[0]["lwp"] == subject.signal_lwp else None
    names = _signature_frames(failing["frames"]) if failing else []
    exception = _exception_of(failing) if failing and subject.has_store else None
    digest = hashlib.sha256(
        "\n".join([_cause(subject.signal, exception), *names]).encode()
    ).hexdigest()
    return Report(
        format=1,
        core=subject.core,
        pid=subject.pid,
        executable=subject.executable,
        signal=subject.signal,
        exception=exception,
        failing_thread=failing["id"] if failing else None,
        signature=digest[:_SIGNATURE_DIGITS] if names else None,
        signature_frames=names,
        problems=subject.problems,
        threads=threads,
    )


def _folded(report: Report) -> Iterator[tuple[list[Thread], tuple[str, ...]]]:
    groups = defaultdict(list)
    for thread in report["threads"]:
        is_failing = thread["id"] == report["failing_thread"]
        groups[is_failing, tuple(stack_text.thread_lines(thread))].append(thread)
    return ((threads, lines) for (_, lines), threads in groups.items())


def _heading(threads: Sequence[Thread]) -> str:
    if len(threads) == 1:
        return stack_text.thread_heading(threads[0])
    numbers = ", ".join(str(thread["id"]) for thread in threads)
    return f"{len(threads)} threads with the same stack ({numbers}):"


def lines(subject: opening.Subject, report: Report) -> Iterator[str]:
    yield opening.summary(subject)
    if report["exception"]:
        yield from exceptions.lines(report["exception"], "Unhandled ")
    if report["signature"]:
        yield text.safe(f"Signature {report['signature']}, in {report['signature_frames'][0]}")
    yield from (f"Warning: {text.safe(problem)}" for problem in report["problems"])
    for threads, stack_lines in _folded(report):
        yield ""
        is_failing = threads[0]["id"] == report["failing_thread"]
        yield ("Failing: " if is_failing else "") + _heading(threads)
        yield from stack_lines


def grouping_lines(reports: Sequence[Report]) -> Iterator[str]:
    """The commonest crash first."""
    groups = defaultdict(list)
    for report in reports:
        groups[report["signature"]].append(report)
    yield f"{text.counted(len(reports), 'core')}, by signature:"
    for signature, members in sorted(groups.items(), key=lambda group: -len(group[1])):
        first = members[0]
        cause = _cause(first["signal"], first["exception"])
        what = f"{signature}  {cause} in {first['signature_frames'][0]}" if signature else "none"
        yield text.safe(f"{len(members):5}  {what}")
        yield from (text.safe(f"         {member['core']}") for member in members)
