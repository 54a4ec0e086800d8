"""From a location as GDB takes it to one as the library does: a method, or FILE:LINE."""

import contextlib
import re

import gdb

_OPTION = re.compile(r"(?:^|\s)-(qualified|source|function|line|label)(?:\s+|$)")
_METHOD_IN_FILE = re.compile(r".*\.(?:cs|fs|vb):([^\W\d].*)")


def _in_current_file(line: str) -> str | None:
    with contextlib.suppress(gdb.error, TypeError):
        return f"{gdb.decode_line()[1][0].symtab.filename}:{line}"
    return None


def method_in_file(location: str) -> str | None:
    """That of a FILE:METHOD, which GDB finds only among the names of that file's DWARF."""
    found = _METHOD_IN_FILE.fullmatch(location)
    return found[1] if found else None


def _unquoted(part: str) -> str:
    return part.strip().strip("'\"")


def parse(typed: str | None) -> str | None:
    """Takes a linespec or an explicit location; an address gives None."""
    if not typed or typed.startswith("*"):
        return None
    words, *rest = _OPTION.split(typed)
    options = {name: _unquoted(value) for name, value in zip(rest[::2], rest[1::2], strict=True)}
    if "source" in options and "line" in options:
        return f"{options['source']}:{options['line']}"
    words = options.get("function") or options.get("qualified") or _unquoted(words)
    file, _, last = words.rpartition(":")
    if last.strip().isdecimal() and file:
        return f"{_unquoted(file)}:{last.strip()}"
    # A pending breakpoint keeps its condition in its location until GDB 15.
    words = _unquoted(re.split(r"\s+(?:if|thread|-force-condition)\b", words)[0])
    return _in_current_file(words) if words.isdecimal() else words or None
