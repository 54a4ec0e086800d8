"""Runs code before one of GDB's commands, and at a stop before GDB prints where it stopped.

Only `hook-NAME` can do that, and GDB has one for each name. So ours goes in front of the user's
own, and is put back whenever they have replaced it.
"""

import contextlib
import re
from collections.abc import Callable, Iterator

import gdb
from jitlens import cache, session
from jitlens.capture import output_of

_DEFINITION = re.compile(r'^User command "(.*)":\n', re.MULTILINE)

_handlers: dict[str, list[Callable[[], None]]] = {}
_users: set[str] = set()
_has_resumed = False
_is_outside = False


def run(name: str) -> None:
    if name == "hook-stop":
        cache.clear()
    for handler in _handlers[name]:
        handler()


def has_locations(point: gdb.Breakpoint) -> bool:
    """Several, that is."""
    return point.is_valid() and len(point.locations) > 1


@contextlib.contextmanager
def outside_breakpoint_commands() -> Iterator[None]:
    """For `gdb.execute` at a stop: it would go on to run the commands of the breakpoint that the
    selected thread has hit, before GDB has even shown the stop, or warn as `stale_hit` says."""
    global _is_outside
    is_needed = any(point.commands or has_locations(point) for point in gdb.breakpoints())
    threads = gdb.selected_inferior().threads() if is_needed and not _is_outside else ()
    other = next((thread for thread in threads if thread != gdb.selected_thread()), None)
    if other is None:
        yield
        return
    _is_outside = True
    try:
        with session.selecting(other):
            yield
    finally:
        _is_outside = False


def put_in_place(*hooks: str) -> None:
    """By default, all of them."""
    # Asking for one hook by name could fail, and a failed command makes GDB stop waiting for `run`.
    _, *parts = _DEFINITION.split(output_of("show user"))
    bodies = dict(zip(parts[::2], parts[1::2], strict=True))
    for name in hooks or _handlers:
        ours = f"python __import__('jitlens').command_hooks.run('{name}')"
        body = bodies.get(name, "")
        (_users.add if body.replace(ours, "").strip() else _users.discard)(name)
        if ours not in body:
            gdb.execute(f"define {name}\n{ours}\n{body.rstrip()}\nend", to_string=True)


def has_users(hook: str) -> bool:
    """Whether it has lines of the user's own."""
    return hook in _users


def _on_resume(_event: object) -> None:
    global _has_resumed
    if not _has_resumed:
        _has_resumed = True
        put_in_place()


def _on_stop(_event: object) -> None:
    global _has_resumed
    _has_resumed = False


def before(name: str, handler: Callable[[], None]) -> None:
    """`name` is a command, or "stop". It holds from the first time that a program resumes."""
    prefix, space, last = name.rpartition(" ")
    _handlers.setdefault(f"{prefix}{space}hook-{last}", []).append(handler)


def after(name: str, handler: Callable[[], None]) -> None:
    """It holds at once."""
    _handlers.setdefault(f"hookpost-{name}", []).append(handler)
    put_in_place(f"hookpost-{name}")


def install() -> None:
    gdb.events.cont.connect(_on_resume)
    gdb.events.stop.connect(_on_stop)
    gdb.events.exited.connect(_on_stop)
