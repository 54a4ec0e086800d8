"""The file of `jitlens inlines --expect`."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import _jitlens
from jitlens import session, text
from jitlens.errors import Error

# A name may hold '#', as in `Feed.Sum.lambda#1`, but a comment's '#' starts a word.
_COMMENT = re.compile(r"(^|\s)#.*")
_STATEMENT = re.compile(
    r"(?P<callee>.+?) is (?:always |(?P<never>never |not ))?inlined(?: into (?P<caller>.+?))?\.?",
    re.IGNORECASE,
)
_FORMS = (
    "'CALLEE is inlined into CALLER', 'CALLEE is always inlined' "
    "or 'CALLEE is never inlined [into CALLER]'"
)


class Expectation(NamedTuple):
    file: str
    line: int
    statement: re.Match[str]


class Result(TypedDict):
    file: str
    line: int
    text: str
    met: bool
    failure: str | None


def read(path: str) -> list[Expectation]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            statements = [" ".join(_COMMENT.sub("", line).split()) for line in file]
    except UnicodeDecodeError:
        raise Error(f"{path} is not UTF-8 text; save it as UTF-8") from None
    expectations = []
    for number, statement in enumerate(statements, 1):
        if match := _STATEMENT.fullmatch(statement) if statement.isprintable() else None:
            expectations.append(Expectation(path, number, match))
        elif statement:
            raise Error(f"{path}:{number}: expected {_FORMS}, not {statement[:200]!r}")
    if not expectations:
        raise Error(f"{path} holds no expectation; write {_FORMS}")
    return expectations


def check(expectation: Expectation) -> Result:
    file, line, statement = expectation
    failure = _jitlens.check_expectation(
        session.target(), statement["callee"], statement["caller"], not statement["never"]
    )
    return Result(file=file, line=line, text=statement[0], met=failure is None, failure=failure)


def lines(results: list[Result]) -> Iterator[str]:
    for result in results:
        if result["failure"] is not None:
            yield text.safe(f"{result['file']}:{result['line']}: unmet: {result['text']}")
            yield from ("    " + text.safe(line) for line in result["failure"].split("\n"))
    met = sum(result["met"] for result in results)
    yield f"{met:,} of {text.counted(len(results), 'expectation')} met."
