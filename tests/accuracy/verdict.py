"""Holds one answer of `jit bt -json` against the true stack.

Only frames of the generated program are compared: the framework differs between runtimes.
"""

import difflib
from enum import Enum
from typing import NamedTuple

from .journal import generated_frame


class Grade(Enum):
    RIGHT = "right and exact"
    AMONG_CANDIDATES = "ambiguous, truth among the candidates"
    NOT_AMONG_CANDIDATES = "ambiguous, truth not among them"
    WRONG = "WRONG yet marked exact"
    UNANSWERED = "no whole answer"


class Verdict(NamedTuple):
    grade: Grade
    cause: str = ""


class Claim(NamedTuple):
    """One frame of the answer."""

    frame: object  # None for an ambiguous frame outside the program
    kind: str
    is_exact: bool
    candidates: list
    doubt: str


def program_frame(frame):
    return generated_frame(frame.get("type"), frame.get("name"), frame.get("line"))


def doubt_of(frame):
    """Why a frame is ambiguous, as far as its candidates show."""
    if frame["certainty"] == "exact":
        return ""
    chains = frame.get("candidates") or []
    left = [[each["name"] for each in chain if each["kind"] == "tail"] for chain in chains]
    entered = {(chain[-1]["type"], chain[-1]["name"]) for chain in chains if chain}
    if any(len(set(names)) < len(names) for names in left):
        return "recursion by tail calls or as a loop"
    if frame["kind"] == "tail" or (any(left) and len(entered) == 1 and all(chains)):
        return "two tail paths"
    if any(left):
        return "a tail call behind an indirect call"
    return "code shared by several places"


def claims_of(frames):
    claims = []
    for frame in frames:
        chains = frame.get("candidates") or []
        candidates = [[each for each in map(program_frame, chain) if each] for chain in chains]
        is_exact = frame["certainty"] == "exact"
        own = program_frame(frame)
        if own or any(candidates) or (claims and not is_exact):
            claims.append(Claim(own, frame["kind"], is_exact, candidates, doubt_of(frame)))
    while claims and not claims[-1].frame:
        claims.pop()
    return claims


def readings_of(claim):
    """The runs of frames that a claim allows. A candidate may end with the frame itself."""
    own = [claim.frame] if claim.frame else []
    if claim.is_exact or not claim.candidates:
        return [own]
    readings = [chain + own for chain in claim.candidates]
    ends_with_own = [chain for chain in claim.candidates if chain and own]
    return readings + [chain for chain in ends_with_own if chain[-1].method == own[0].method]


def allows(claims, truth):
    """Whether some choice of candidates is the truth. An ambiguous frame may have no line."""
    reached = {0}
    for claim in claims:
        reached = {
            start + len(reading)
            for start in reached
            for reading in readings_of(claim)
            if start + len(reading) <= len(truth)
            and all(
                said == true
                or (not claim.is_exact and not said.line and said.method == true.method)
                for said, true in zip(reading, truth[start:], strict=False)
            )
        }
    return len(truth) in reached


def exact_frames_hold(claims, truth):
    """Whether the exact frames are true, with anything at all in place of the ambiguous ones."""
    reached = {0}
    for claim in claims:
        if claim.is_exact:
            reached = {start + 1 for start in reached if truth[start : start + 1] == [claim.frame]}
        elif reached:
            reached = set(range(min(reached), len(truth) + 1))
    return len(truth) in reached


def difference(said, truth):
    said_methods = [frame.method for frame in said]
    true_methods = [frame.method for frame in truth]
    if said_methods == true_methods:
        pairs = zip(said, truth, strict=True)
        return "wrong line" if any(a.line and a != b for a, b in pairs) else "unknown line"
    edits = difflib.SequenceMatcher(None, true_methods, said_methods, autojunk=False).get_opcodes()
    kinds = {edit[0] for edit in edits} - {"equal"}
    return {"delete": "missing frames", "insert": "extra frames"}.get(
        "".join(kinds), "wrong frames"
    )


def doubt(claims):
    return " and ".join(sorted({claim.doubt for claim in claims if not claim.is_exact}))


def judge(answer, truth):
    if answer is None:
        return Verdict(Grade.UNANSWERED, "no stop")
    if "error" in answer:
        return Verdict(Grade.UNANSWERED, "jit bt failed")
    frames = answer["threads"][0]["frames"]
    if not any(frame.get("type") == "Driver" for frame in frames):
        return Verdict(Grade.UNANSWERED, "unwinding lost its way")
    claims = claims_of(frames)
    said = [claim.frame for claim in claims if claim.frame]
    if all(claim.is_exact for claim in claims):
        if said == truth:
            return Verdict(Grade.RIGHT)
        return Verdict(Grade.WRONG, difference(said, truth))
    if allows(claims, truth):
        return Verdict(Grade.AMONG_CANDIDATES, doubt(claims))
    if exact_frames_hold(claims, truth):
        return Verdict(Grade.NOT_AMONG_CANDIDATES, doubt(claims))
    return Verdict(Grade.WRONG, difference(said, truth) + " beside an ambiguous frame")


def describe(answer, truth):
    """A diff from the truth (-) to the answer (+)."""
    if answer is None or "error" in answer:
        return [f"- {frame}" for frame in truth] + ([f"+ {answer['error']}"] if answer else [])
    claims = claims_of(answer["threads"][0]["frames"])
    said = [claim.frame for claim in claims]
    lines = []
    edits = difflib.SequenceMatcher(None, truth, said, autojunk=False).get_opcodes()
    for edit, true_start, true_end, start, end in edits:
        if edit != "equal":
            lines += [f"- {frame}" for frame in truth[true_start:true_end]]
        for claim in claims[start:end]:
            mark = " " if edit == "equal" else "+"
            notes = claim.kind + ("" if claim.is_exact else ", ambiguous")
            lines.append(f"{mark} {claim.frame or 'framework'} ({notes})")
            for chain in claim.candidates:
                lines.append("      ? " + (" < ".join(map(str, chain)) or "nothing"))
    return lines
