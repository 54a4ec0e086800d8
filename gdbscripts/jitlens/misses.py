"""Tells the user of calls at which a breakpoint cannot stop."""

import collections
import contextlib
from collections.abc import Iterable, Iterator

import _jitlens
import gdb
from jitlens import session, text

_TOLD_LIMIT = 3  # of one kind
_BLIND_SPOTS = {
    "intrinsic": "the JIT may replace a call of {} with instructions, which do not stop.",
    "precompiled": "{} does not stop where it is inlined in precompiled code. "
    "Try `jit mode optimized`.",
    "earlier": "{} does not stop where it is inlined in code that jitlens did not see compiled.",
}

_listeners: list[list[str]] = []


@contextlib.contextmanager
def copied_to(lines: list[str]) -> Iterator[None]:
    """For a report, whose reader does not see GDB's own messages."""
    _listeners.append(lines)
    try:
        yield
    finally:
        _listeners.pop()


class Teller:
    """For one process."""

    def __init__(self) -> None:
        self._told: dict[str, set[str]] = collections.defaultdict(set)

    def _tell(self, kind: str, message: str, of_others: str) -> None:
        told = self._told[kind]
        if message in told or len(told) > _TOLD_LIMIT:
            return
        told.add(message)
        line = text.safe(message if len(told) <= _TOLD_LIMIT else of_others)
        gdb.write(f"{line}\n", gdb.STDERR)
        for listener in _listeners:
            listener.append(line)

    def tell_of_copy(self, location: str, entry: "_jitlens.Entry") -> None:
        if entry["is_precompiled"]:
            cause = "its precompiled code is in use, and does not show where"
            cure = "Set the breakpoint before `run`"
        else:
            cause = "the JIT left no one place that runs just as often"
            cure = "Try `jit mode unoptimized`"
        self._tell(
            location,
            f"warning: {location} may not always stop in {entry['host']}: {cause}. {cure}.",
            f"warning: {location} may not always stop in other methods too.",
        )

    def tell_of_blind_spots(self, locations: Iterable[str]) -> None:
        for location in sorted(locations):
            cause, name = _jitlens.location_blind_spot(session.target(), location)
            if cause:
                message = f"warning: {_BLIND_SPOTS[cause].format(name)}"
                self._tell(f"{cause} {location}", message, message)

    def tell_of_unrecorded(self, name: str) -> None:
        self._tell(
            "unrecorded code",
            f"warning: no breakpoint stops in the precompiled code of {name}.",
            "warning: the same holds for other methods.",
        )

    def tell_of_refusal(self, name: str) -> None:
        self._tell(
            "refused code",
            f"[A breakpoint cannot stop in the precompiled code of {name}, so the JIT compiles it]",
            "[The same goes for other methods]",
        )
