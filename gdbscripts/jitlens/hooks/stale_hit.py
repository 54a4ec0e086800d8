"""Keeps GDB from warning "location number not found" after every command.

Symbols that are loaded at a stop make GDB replace each breakpoint's locations, and its account of
the stop still points to an old one. It drops that account when it prepares to resume.
"""

import contextlib

import gdb

_has_numbered_hit = False
_has_new_symbols = False


def _on_resume(_event: object) -> None:
    global _has_numbered_hit, _has_new_symbols
    _has_numbered_hit = _has_new_symbols = False


def _on_new_objfile(_event: object) -> None:
    global _has_new_symbols
    _has_new_symbols = True


def _on_stop(event: gdb.StopEvent) -> None:
    global _has_numbered_hit
    hit = getattr(event, "breakpoints", ())
    _has_numbered_hit = any(point.is_valid() and len(point.locations) > 1 for point in hit)


def _before_prompt() -> None:
    if _has_numbered_hit and _has_new_symbols:
        _on_resume(None)
        with contextlib.suppress(gdb.error):
            gdb.execute("advance -line &", to_string=True)  # prepares, and then fails to parse


def install() -> None:
    gdb.events.cont.connect(_on_resume)
    gdb.events.new_objfile.connect(_on_new_objfile)
    gdb.events.stop.connect(_on_stop)
    gdb.events.before_prompt.connect(_before_prompt)
