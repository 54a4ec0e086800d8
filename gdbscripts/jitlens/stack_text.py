"""Logical stacks as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from jitlens import text
from jitlens.model import Frame, Thread

_WIDEST_NAME = 56  # a longer one pushes its own line out, not the whole column
_LONGEST_CYCLE = 32
_SHORTEST_FOLD = 50

Details = Callable[[Frame], Iterable[str]]


def _name(frame: Frame) -> str:
    return frame["display"] or "??"


def _place(frame: Frame) -> str:
    if frame["file"]:
        lines = " or ".join(map(str, frame.get("lines", ())))
        if lines and frame["more_candidates"]:
            lines += " or another"
        position = text.source_position(frame["file"], frame["line"])
        return f"at {position}{':' if lines else ''}{lines}"
    return f"in {text.styled(frame['module'], 'filename')}" if frame["module"] else ""


def _marks(frame: Frame) -> str:
    marks = {"inlined": ["inlined"], "tail": ["tail call"], "physical": []}[frame["kind"]]
    marks += [frame["code"]] if frame["code"] != "managed" else []
    marks += ["ambiguous"] if frame["certainty"] == "ambiguous" else []
    style: text.Style = "highlight" if frame["certainty"] == "ambiguous" else "metadata"
    return text.styled(f"[{', '.join(marks)}]", style) if marks else ""


def describe(frame: Frame, width: int = 0) -> str:
    """One line: the name, the place and the marks."""
    name = _name(frame)
    padded = text.styled(name, "function" if frame["display"] else None) + " " * (width - len(name))
    return "  ".join(filter(None, (padded, _place(frame), _marks(frame)))).rstrip()


def _doubt(frame: Frame) -> Iterator[str]:
    candidates = frame.get("candidates", [])
    if any(candidates):
        yield f"between {text.safe(_name(frame))} and its callee stands one of:"
        for chain in candidates:
            lines = [describe(member) for member in chain] or ["nothing"]
            yield f"  - {lines[0]}"
            yield from (f"    {line}" for line in lines[1:])
        if frame["more_candidates"]:
            yield "  - others, which cannot be named"


def _identity(frame: Frame) -> object:
    return frame["display"], frame["line"], frame.get("pc"), frame["certainty"]


def _repeats(identities: Sequence[object], start: int) -> tuple[int, int]:
    """If the frames just before `start` go on repeating: how many they are, and how often."""
    for period in range(1, min(_LONGEST_CYCLE, start) + 1):
        end = start
        while end < len(identities) and identities[end] == identities[end - period]:
            end += 1
        if end - start >= max(_SHORTEST_FOLD, period):
            return period, (end - start) // period
    return 0, 0


def _nameless_run(frames: Sequence[Frame], start: int) -> int:
    end = start
    while end < len(frames):
        frame = frames[end]
        if (
            frame["display"]
            or frame.get("candidates")
            or frame["module"] != frames[start]["module"]
        ):
            break
        end += 1
    return end - start


def frame_lines(frames: Sequence[Frame], details: Details | None = None) -> Iterator[str]:
    """Frames have the numbers that GDB's `frame` takes. Deep recursion is folded."""
    identities = [_identity(frame) for frame in frames]
    width = min(_WIDEST_NAME, max((len(_name(frame)) for frame in frames), default=0))
    margin = len(str(max((frame.get("level") or 0 for frame in frames), default=0))) + len("#  ")
    index = 0
    while index < len(frames):
        period, times = _repeats(identities, index)
        if times:
            what = "the frame above repeats" if period == 1 else f"the {period} frames above repeat"
            yield " " * margin + text.styled(f"... {what} {times:,} more times", "metadata")
            index += period * times
            continue
        frame = frames[index]
        run = _nameless_run(frames, index)
        if run > 1:
            frame = frame.copy()
            frame["display"] = f"?? ({run} frames)"
        level = frame.get("level")
        yield ("" if level is None else f"#{level}").ljust(margin) + describe(frame, width)
        notes = [*_doubt(frame), *(details(frame) if details else ())]
        yield from (" " * (margin + 2) + note for note in notes)
        index += max(run, 1)


def thread_heading(thread: Thread) -> str:
    name = f' "{text.safe(thread["name"])}"' if thread["name"] else ""
    return text.styled(f"Thread {thread['id']}", "title") + f"{name} (LWP {thread['lwp']}):"


def thread_lines(thread: Thread, details: Details | None = None) -> Iterator[str]:
    yield from frame_lines(thread["frames"], details)
    if thread["cut_short"]:
        yield f"The stack is cut short: {text.safe(thread['cut_short'])}."
