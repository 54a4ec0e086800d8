"""Sets the environment that makes the next `run` load the library."""

import os
from dataclasses import dataclass, field

import _jitlens
import gdb
from jitlens import command_hooks
from jitlens.capture import output_of
from jitlens.errors import Error, as_warning

_LIBRARY = os.path.join(os.path.dirname(_jitlens.__file__), "libjitlens.so")


@dataclass
class _Changes:
    mode: str = "default"
    ours: dict[str, str] = field(default_factory=dict)
    replaced: dict[str, str] = field(default_factory=dict)


_changes: dict[int, _Changes] = {}


def _read_environment() -> dict[str, str]:
    lines = output_of("show environment").split("\n")
    return {name: value for name, equals, value in (s.partition("=") for s in lines) if equals}


def wrapper_redirecting(redirections: str) -> str:
    """A value for `exec-wrapper`. Unlike `set args`, it leaves the user's words alone, and any
    redirections among them come later and win. GDB expects a program there, so there is one."""
    return f"{redirections} {gdb.parameter('exec-wrapper') or 'nice -n 0'}"


def mode() -> str:
    return _changes.get(gdb.selected_inferior().num, _Changes()).mode


def set_mode(new_mode: str) -> None:
    """Undoes the last mode's variables first, except those that the user has set since."""
    before = _changes.get(gdb.selected_inferior().num, _Changes())
    current = _read_environment()
    undone = {name for name, value in before.ours.items() if current.get(name) == value}
    users = {name: value for name, value in current.items() if name not in undone}
    users |= {name: value for name, value in before.replaced.items() if name in undone}
    ours = _jitlens.launch_environment(_LIBRARY, new_mode, [f"{n}={v}" for n, v in users.items()])
    if any("\n" in value for value in ours.values()):
        raise Error("GDB cannot pass on a library path that holds a line break.")
    wanted = users | ours
    for name in undone | ours.keys():
        if wanted.get(name):
            gdb.execute(f"set environment {name}={wanted[name]}")
        else:
            gdb.execute(f"unset environment {name}")
    replaced = {name: users[name] for name in ours if name in users}
    _changes[gdb.selected_inferior().num] = _Changes(new_mode, ours, replaced)


@as_warning()
def _prepare_inferior() -> None:
    if gdb.selected_inferior().num not in _changes:
        set_mode("default")


def _on_new_inferior(_event: object) -> None:
    """It cannot be selected yet, so its environment waits until it is started."""
    gdb.events.new_inferior.disconnect(_on_new_inferior)
    for command in ("run", "start", "starti"):
        command_hooks.before(command, _prepare_inferior)
        command_hooks.put_in_place(f"hook-{command}")


def install() -> None:
    _prepare_inferior()
    gdb.events.new_inferior.connect(_on_new_inferior)
