"""Text for the terminal. All that comes from the program goes through `safe` or `styled`."""

import contextlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import gdb

# GDB's own styles, which the user sets with `set style`.
Style = Literal[
    "function",
    "filename",
    "address",
    "variable",
    "metadata",
    "title",
    "highlight",
    "disassembler mnemonic",
    "disassembler register",
    "disassembler immediate",
]

_COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_FIRST_COLOUR_CODE = 30
_LINES_A_WRITE = 1000
_INTENSITY_CODES = {"bold": 1, "dim": 2}

_escapes: dict[Style, str] | None = None


def safe(text: str) -> str:
    """Spells out control characters, and all else that a terminal would act on or not show."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _escape_for(style: Style) -> str:
    colour = str(gdb.parameter(f"style {style} foreground"))
    intensity = str(gdb.parameter(f"style {style} intensity"))
    codes = [_FIRST_COLOUR_CODE + _COLOURS.index(colour)] if colour in _COLOURS else []
    codes += [_INTENSITY_CODES[intensity]] if intensity in _INTENSITY_CODES else []
    return f"\x1b[{';'.join(map(str, codes))}m" if codes else ""


@contextlib.contextmanager
def styling(from_tty: bool) -> Iterator[None]:
    """Lets `styled` use colour, if a person is looking."""
    global _escapes
    outer = _escapes
    has_colour = os.isatty(1) and os.environ.get("TERM", "dumb") != "dumb"
    _escapes = {} if from_tty and has_colour and gdb.parameter("style enabled") else None
    try:
        yield
    finally:
        _escapes = outer


def styled(text: str, style: Style | None) -> str:
    if _escapes is None or style is None or not text:
        return safe(text)
    if style not in _escapes:
        _escapes[style] = _escape_for(style)
    return f"{_escapes[style]}{safe(text)}\x1b[m"


def source_position(file: str | None, line: int | None) -> str:
    """`prog.cs:12`, with as much of the path as `set filename-display` asks for."""
    if file is None:
        return ""
    if gdb.parameter("filename-display") == "basename":
        file = file.replace("\\", "/").rpartition("/")[2]
    elif gdb.parameter("filename-display") == "relative":
        file = file.removeprefix(os.getcwd() + "/")
    return styled(file, "filename") + (f":{line}" if line else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Column(NamedTuple):
    title: str
    style: Style | None = None
    is_number: bool = False


def table(columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Aligned lines under a heading. The cells are plain text."""
    titles = [column.title for column in columns]
    widths = [max(map(len, cells)) for cells in zip(titles, *rows, strict=True)]
    widths[-1] *= columns[-1].is_number
    for row in (titles, *rows):
        yield "  ".join(
            styled(
                cell.rjust(width) if column.is_number else cell.ljust(width),
                "title" if row is titles else column.style,
            )
            for cell, width, column in zip(row, widths, columns, strict=True)
        )


def write_lines(lines: Iterable[str]) -> None:
    """The lines are safe already."""
    remaining = iter(lines)
    while batch := list(itertools.islice(remaining, _LINES_A_WRITE)):
        gdb.write("\n".join(batch) + "\n")


def write_json(value: object) -> None:
    """One object on one line, which GDB must not wrap at the terminal's width."""
    with gdb.with_parameter("width", 0):
        gdb.write(json.dumps(value, separators=(",", ":")) + "\n")
        gdb.flush()
