"""Runs commands in a scrubbed environment, with a time limit, leaving no process behind."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]
Variables = Mapping[str, str]

# Only a hang should reach this, however busy the machine.
TIMEOUT = 300


def environment(extra: Variables | None = None) -> dict[str, str]:
    kept = ("PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME")
    return {
        **{name: os.environ[name] for name in kept if name in os.environ},
        "LC_ALL": "C.UTF-8",
        "SHELL": "/bin/sh",
        "TERM": "dumb",
        "DEBUGINFOD_URLS": "",
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        **(extra or {}),
    }


def json_objects(text: str) -> list[Any]:
    """Every answer of a `-json` command in `text`."""
    return [json.loads(line) for line in text.splitlines() if line.startswith('{"')]


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        objects = json_objects(self.stdout)
        assert len(objects) == 1, f"expected one JSON answer in:\n{self.stdout}\n{self.stderr}"
        return objects[0]


@contextmanager
def started(
    command: Command, env: Variables | None = None, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    """A process with pipes for its streams. Its group is killed when the block ends."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        command,
        env=environment(env),
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
        **(pipes | options),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(
    command: Command,
    env: Variables | None = None,
    *,
    status: int | None = 0,
    input: str = "",
    timeout: float = TIMEOUT,
    **options: Any,
) -> Result:
    """Runs to the end, and checks the exit status unless `status` is None."""
    with started(command, env, **options) as process:
        stdout, stderr = process.communicate(input, timeout)
    result = Result(process.returncode, stdout or "", stderr or "")
    assert status in (None, result.status), (
        f"exit status {result.status}, not {status}: {' '.join(map(str, command))[:2000]}\n"
        f"{result.stdout}\n{result.stderr}"
    )
    return result
