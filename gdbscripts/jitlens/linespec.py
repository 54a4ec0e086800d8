"""From a location as GDB takes it to one as the library does: a method, or FILE:LINE."""

import re

_OPTION = re.compile(r"(?:^|\s)-(qualified|source|function|line|label)(?:\s+|$)")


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
    return _unquoted(re.split(r"\s+(?:if|thread|-force-condition)\b", words)[0]) or None
