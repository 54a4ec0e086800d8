"""Keeps the user's `display` expressions, all of which `remove-symbol-file` deletes."""

import contextlib
import re

import gdb
from jitlens.capture import output_of

_LISTED = re.compile(
    r"^\d+: +([yn]) +(/\S+ )?(.*?)(?: \(cannot be evaluated in the current context\))?$",
    re.MULTILINE,
)

_lost: list[tuple[str, str, str]] = []


def save() -> None:
    _lost.extend(_LISTED.findall(output_of("info display")))


def restore() -> None:
    """For a stop. An expression of locals waits for one at which they are in scope."""
    for display in list(_lost):
        is_enabled, form, expression = display
        with contextlib.suppress(gdb.error):
            shown = output_of(f"display{form} {expression}")
            _lost.remove(display)
            if is_enabled == "n":
                gdb.execute(f"disable display {shown.partition(':')[0]}")
