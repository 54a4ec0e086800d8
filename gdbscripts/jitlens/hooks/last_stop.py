"""Remembers why the program stopped."""

import gdb

_was_signal = False


def was_signal() -> bool:
    return _was_signal


def _on_stop(event: gdb.StopEvent) -> None:
    global _was_signal
    _was_signal = isinstance(event, gdb.SignalEvent)


def _on_resume(_event: object) -> None:
    global _was_signal
    _was_signal = False


def install() -> None:
    gdb.events.stop.connect(_on_stop)
    gdb.events.cont.connect(_on_resume)
