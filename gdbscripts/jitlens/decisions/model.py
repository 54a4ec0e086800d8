"""The `inlines` and `disas` objects of docs/json.md."""

from collections.abc import Iterator
from typing import Literal, NotRequired, TypedDict

Outcome = Literal["inlined", "refused", "tail-called", "tail-call-refused"]


class Decision(TypedDict):
    root: str
    tier: str
    caller: str | None
    callee: str | None
    file: str | None
    line: int | None
    outcome: Outcome
    reason: str | None
    parameters: str | None
    il_size: int | None
    il_offset: int | None
    version: int
    depth: int
    explanation: NotRequired[str | None]
    derived: NotRequired[bool]
    attribute: NotRequired[str]
    verdict: NotRequired[str]
    verdict_root: NotRequired[str]
    attention: NotRequired[Literal["aggressive", "budget"]]


class Code(TypedDict):
    root: str
    parameters: str
    tier: str
    address: int
    size: int


class Version(Code):
    file: str | None
    line: int | None
    note: str | None


class Report(TypedDict):
    """Decisions are in the order of their trees, and refused tail calls are among them."""

    format: int
    decisions: list[Decision]
    versions: list[Version]
    dropped: int


class Origin(TypedDict):
    display: str
    file: str | None
    line: int | None


class Instruction(TypedDict):
    address: int
    size: int
    mnemonic: str | None
    operands: str | None
    destination: NotRequired[int | None]
    target: NotRequired[str | None]
    chain: NotRequired[list[Origin]]
    approximate: NotRequired[bool]
    candidates: NotRequired[list[list[Origin]]]
    percent: NotRequired[float]  # of the time that `jit profile` sampled


class Listing(Code):
    instructions: list[Instruction]


def holds(code: Code | Instruction, address: int | None) -> bool:
    return address is not None and 0 <= address - code["address"] < code["size"]


def trees(report: Report) -> Iterator[tuple[Version, list[Decision]]]:
    rows: list[list[Decision]] = [[] for _ in report["versions"]]
    for decision in report["decisions"]:
        rows[decision["version"]].append(decision)
    return zip(report["versions"], rows, strict=True)


def as_json(report: Report) -> dict[str, object]:
    """A refused tail call is an ordinary call, so it stands apart from the three outcomes."""
    decisions = report["decisions"]
    return {
        **report,
        "decisions": [each for each in decisions if each["outcome"] != "tail-call-refused"],
        "refused_tail_calls": [
            each for each in decisions if each["outcome"] == "tail-call-refused"
        ],
    }
