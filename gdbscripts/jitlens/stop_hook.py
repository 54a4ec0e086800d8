"""Runs code at a stop before GDB prints where it stopped, which only `hook-stop` can do.

GDB has one such hook, so ours goes in front of the user's each time the program resumes.
"""

from collections.abc import Callable

import gdb
from jitlens import cache

_OUR_LINE = "python __import__('jitlens.stop_hook').stop_hook.run()"

_handlers: list[Callable[[], None]] = []
_is_in_place = False


def run(_event: object = None) -> None:
    global _is_in_place
    _is_in_place = False
    cache.clear()
    for handler in _handlers:
        handler()


def _put_in_place(_event: object) -> None:
    global _is_in_place
    if _is_in_place:
        return
    _is_in_place = True
    try:
        _heading, _, body = gdb.execute("show user hook-stop", to_string=True).partition("\n")
    except gdb.error:
        body = ""
    if _OUR_LINE not in body:
        gdb.execute(f"define hook-stop\n{_OUR_LINE}\n{body.rstrip()}\nend", to_string=True)


def connect(handler: Callable[[], None]) -> None:
    """The handler may run twice for one stop."""
    if not _handlers:
        gdb.events.cont.connect(_put_in_place)
        gdb.events.stop.connect(run)  # `attach` stops without ever having resumed
    _handlers.append(handler)
