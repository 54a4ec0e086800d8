"""Opens a core or attaches to a process in such a way that GDB never reads the store by itself.

GDB's JIT interface trusts the list and the DWARF that it finds, and a crashing program may have
overwritten both. It looks for the list once, as it opens its target, so the libraries' symbols are
loaded only afterwards. GDB then gets objects made anew from records that passed their checksums.
"""

import contextlib
import os
import signal
from dataclasses import dataclass, field

import _jitlens
import gdb
from jitlens import batch, cache, object_files, session, text
from jitlens.errors import Error
from jitlens.hooks import stubs, symbols

_CORE_VARIABLE = "JITLENS_CORE"
_STDERR = 2


@dataclass
class Subject:
    pid: int | None
    executable: str | None
    core: str | None = None
    signal: str | None = None
    signal_lwp: int | None = None
    has_store: bool = False
    problems: list[str] = field(default_factory=list)  # what is missing, one line each


def _quietly(command: str) -> None:
    """What GDB and BFD say of a core quotes its text raw, and BFD writes past GDB's streams."""
    with open(os.devnull, "wb") as nowhere, open(os.dup(_STDERR), "wb") as errors:
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            with contextlib.suppress(UnicodeDecodeError):
                gdb.execute(command, to_string=True)
        finally:
            os.dup2(errors.fileno(), _STDERR)


def _open_target(command: str) -> None:
    with gdb.with_parameter("auto-solib-add", False):
        _quietly(command)
    _quietly("sharedlibrary")
    cache.clear()
    stubs.note_program()


def _signal_name(number: int) -> str:
    return signal.Signals(number).name if number in list(signal.Signals) else f"SIG{number}"


def _check_store(subject: Subject, if_absent: str) -> None:
    try:
        subject.has_store = session.has_store()
    except Error as error:
        subject.problems.append(str(error))
        return
    if not subject.has_store:
        subject.problems.append(if_absent)
    elif damage := _jitlens.store_status(session.target())["damage"]:
        subject.problems.append(damage)


def _load_executable(subject: Subject) -> None:
    path = subject.executable
    sysroot = str(gdb.parameter("sysroot")).removeprefix("target:")
    if path and path.isprintable() and os.path.isfile(sysroot + path):
        with contextlib.suppress(gdb.error):
            object_files.run_on_file("file", sysroot + path)
            return
    subject.problems.append(f"the executable {path or '(unnamed)'} is not here to name its frames")


def _why_no_store(core: "_jitlens.CoreFile") -> str:
    if not core["maps_library"]:
        return (
            "the program had not loaded the jitlens library, so managed frames cannot be shown: "
            "if it is a .NET program, start it with `jitlens exec`"
        )
    return (
        "the core lacks the library's store, so managed frames cannot be shown: "
        "it is a minimal dump (DOTNET_DbgMiniDumpType=1 or 3), or the store was overwritten"
    )


def open_core(path: str) -> Subject:
    """Call it with `symbols.suspended()`."""
    core = _jitlens.describe_core(os.fsencode(path))
    subject = Subject(core["pid"], core["executable"], path, signal_lwp=core["signal_lwp"])
    subject.signal = _signal_name(core["signal"]) if core["signal"] else None
    _load_executable(subject)
    _open_target(f"core-file {object_files.plain_name_for(path)}")
    if core["size"] < core["full_size"]:
        truncation = f"the core is truncated: {core['size']:,} of {core['full_size']:,} bytes"
        _check_store(subject, f"{truncation}, without the store, so managed frames cannot be shown")
        subject.problems += [truncation] if subject.has_store else []
    else:
        _check_store(subject, _why_no_store(core))
    for thread in gdb.selected_inferior().threads():
        if thread.ptid[1] == subject.signal_lwp:
            thread.switch()
    return subject


def open_process(pid: int) -> Subject:
    """Call it with `symbols.suspended()`."""
    _open_target(f"attach {pid}")
    subject = Subject(pid, os.path.realpath(f"/proc/{pid}/exe"))
    _check_store(subject, "the process has not loaded the jitlens library")
    return subject


def close() -> None:
    if gdb.selected_inferior().pid:
        _quietly("detach")
    _quietly("file")


def summary(subject: Subject) -> str:
    what = f"Core {subject.core} of process" if subject.core else "Process"
    ending = f", ended by {subject.signal}" if subject.signal else ""
    return text.safe(f"{what} {subject.pid or '?'} ({subject.executable or '?'}){ending}")


def open_for_user() -> None:
    """What `jitlens core` does before the user's own commands."""
    try:
        with symbols.suspended():
            subject = open_core(os.environ.pop(_CORE_VARIABLE))
    except (Error, gdb.error, OSError) as error:
        batch.tell(str(error))
        gdb.execute(f"quit {batch.TROUBLE}")
    if subject.has_store:
        symbols.synchronize()
    text.write_lines([f"{summary(subject)}."])
    text.write_lines(f"warning: {text.safe(problem)}" for problem in subject.problems)
    gdb.execute("frame")
