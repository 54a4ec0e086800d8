"""Lets `info symbol` name managed code, which lies in no section of its own objects."""

import _jitlens
import gdb
from jitlens import command_hooks, object_files, session
from jitlens.errors import as_warning

_loaded: dict[int, tuple[bytes, str]] = {}  # by inferior: the object, and its file


@as_warning()
def _unload(inferior: gdb.Inferior) -> None:
    if loaded := _loaded.pop(inferior.num, None):
        object_files.unload(loaded[1])


@as_warning()
def _load() -> None:
    if not session.has_store():
        return
    inferior = gdb.selected_inferior()
    contents = _jitlens.extent_object(session.target())
    if inferior.num not in _loaded or _loaded[inferior.num][0] != contents:
        _unload(inferior)
        _loaded[inferior.num] = contents, object_files.load(contents)


def install() -> None:
    command_hooks.before("info symbol", _load)
    command_hooks.put_in_place("info hook-symbol")
    session.when_process_ends(_unload)
