"""Keeps GDB from warning "location number not found".

Symbols that are loaded at a stop make GDB replace each breakpoint's locations, and its account of
the stop still points to an old one. So at a breakpoint with several, symbols wait until the stop is
shown. GDB is then made to drop that account, as it does when it prepares to resume.
"""

import contextlib

import gdb
from jitlens import command_hooks
from jitlens.hooks import symbols

_has_prompt = False
_is_stale = False
_has_numbered_hit = False


def _on_resume(_event: object) -> None:
    global _has_numbered_hit, _is_stale
    _has_numbered_hit = _is_stale = False


def _on_new_objfile(_event: object) -> None:
    global _is_stale
    _is_stale = True


def _drop_account() -> None:
    if _has_numbered_hit and _is_stale:
        _on_resume(None)
        with contextlib.suppress(gdb.error):
            gdb.execute("advance -line &", to_string=True)  # prepares, and then fails to parse


def _on_stop(event: gdb.StopEvent) -> None:
    global _has_numbered_hit
    hit = [point for point in getattr(event, "breakpoints", ()) if point.is_valid()]
    _has_numbered_hit = any(map(command_hooks.has_locations, hit))
    if _has_numbered_hit:  # GDB would set these from its account
        addresses = [place.address for place in hit[0].locations]
        pc = gdb.newest_frame().pc()
        gdb.set_convenience_variable("_hit_bpnum", hit[0].number)
        gdb.set_convenience_variable(
            "_hit_locno", addresses.index(pc) + 1 if pc in addresses else 1
        )
    symbols.synchronize()
    # A script may go on with `continue N`, which needs the account, as do these.
    if _has_prompt and not any(point.commands or point.temporary for point in hit):
        _drop_account()


def _before_prompt() -> None:
    global _has_prompt
    _has_prompt = True
    _drop_account()


def install() -> None:
    gdb.events.cont.connect(_on_resume)
    gdb.events.new_objfile.connect(_on_new_objfile)
    gdb.events.stop.connect(_on_stop)
    gdb.events.before_prompt.connect(_before_prompt)
