"""A program on a pseudo-terminal, as a person or an editor would talk to it."""

import fcntl
import os
import pty
import re
import select
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from support import process


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._unread = ""

    def until(self, pattern: str) -> str:
        """All that is printed up to the end of the next match."""
        deadline = time.monotonic() + process.TIMEOUT
        while not (match := re.search(pattern, self._unread)):
            is_ready = select.select(
                [self._descriptor], [], [], max(0, deadline - time.monotonic())
            )[0]
            assert is_ready, f"no {pattern!r} in:\n{self._unread}"
            self._unread += os.read(self._descriptor, 1 << 16).decode(errors="replace")
        text, self._unread = self._unread[: match.end()], self._unread[match.end() :]
        print(text, end="")  # pytest shows it when the test fails
        return text

    def type(self, keys: str, then: str) -> str:
        os.write(self._descriptor, keys.encode())
        return self.until(then)


def _take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


@contextmanager
def on_terminal(
    command: process.Command, env: process.Variables, **options: Any
) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    try:
        with process.started(command, env, preexec_fn=_take_terminal, **streams, **options):
            yield Terminal(ours)
    finally:
        os.close(theirs)
        os.close(ours)
