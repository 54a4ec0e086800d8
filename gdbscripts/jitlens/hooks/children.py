"""Says what to do when the command is one of the SDK's, which only starts the real program."""

import os

import gdb
from jitlens import probe

_STARTERS = (b"run", b"test", b"watch")

_ADVICE = """\
jitlens: `dotnet {verb}` starts your program as a child process, which GDB does not follow.
  Build it, and debug the result:  jitlens run -- dotnet bin/Debug/FRAMEWORK/APP.dll
  Or, as the child has the library too, attach to it:  jitlens attach PID
"""


def _on_ready() -> None:
    try:
        with open(f"/proc/{gdb.selected_inferior().pid}/cmdline", "rb") as file:
            program, verb, *_ = *file.read().split(b"\0"), b""
    except OSError:
        return
    if os.path.basename(program) == b"dotnet" and verb in _STARTERS:
        gdb.write(_ADVICE.format(verb=verb.decode()), gdb.STDERR)


def install() -> None:
    probe.when_ready(_on_ready)
