"""Drives jitlens as a user does, on one runtime and one GDB."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import process, toolchain
from support.process import Command, Result, Variables
from support.programs import Program, compile_program

SEPARATOR = "<<jitlens test: next command>>"
FAULTS = ("Traceback (most recent", "Python Exception", "internal-error", "does not verify")


@dataclass(frozen=True)
class Transcript:
    """What GDB and the program printed, on both streams, for each command."""

    start: str
    commands: Sequence[str]
    outputs: Sequence[str]
    status: int

    @property
    def text(self) -> str:
        parts = zip(self.commands, self.outputs, strict=False)
        return self.start + "".join(f"(gdb) {command}\n{output}" for command, output in parts)

    def all(self, command: str) -> list[str]:
        """The output of each time that `command` was given."""
        parts = zip(self.commands, self.outputs, strict=True)
        return [output for given, output in parts if given == command]

    def __getitem__(self, command: str | int) -> str:
        """The output of a command, by its position or its text (the first, if it was repeated)."""
        return self.outputs[command if isinstance(command, int) else self.commands.index(command)]

    def json(self, command: str | int = -1) -> Any:
        objects = process.json_objects(self[command])
        assert len(objects) == 1, f"expected one JSON answer to {command!r} in:\n{self.text}"
        return objects[0]

    def frames(self, command: str | int = "jit bt -json") -> list[Any]:
        """The frames of the first thread of a stack, innermost first."""
        return list(self.json(command)["threads"][0]["frames"])


def own_frames(frames: Sequence[Any]) -> list[Any]:
    """The managed frames that are not the framework's."""
    return [
        frame
        for frame in frames
        if frame["code"] == "managed" and not (frame["type"] or "").startswith("System.")
    ]


class Lens:
    def __init__(self, folder: Path, runtime: str = "net10", gdb: str = "gdb13") -> None:
        self.folder = folder  # the working directory of every command
        self.runtime = toolchain.runtime(runtime)
        self.gdb = toolchain.gdb(gdb)

    def compile(self, name: str, **options: Any) -> Program:
        """See `compile_program`."""
        return compile_program(name, self.runtime.name, **options)

    def variables(self, extra: Variables | None = None) -> dict[str, str]:
        root = {} if self.runtime.is_mono else {"DOTNET_ROOT": str(self.runtime.host.parent)}
        return {"JITLENS_GDB": str(self.gdb), **root, **(extra or {})}

    def run(self, command: Command, env: Variables | None = None, **options: Any) -> Result:
        """Any command. See `process.run` for `status`, `input` and `timeout`."""
        return process.run(command, self.variables(env), **({"cwd": self.folder} | options))

    def jitlens(self, *arguments: str | Path, **options: Any) -> Result:
        return self.run([toolchain.JITLENS, *arguments], **options)

    def debug(
        self,
        program: Program | Command,
        *commands: str,
        mode: str = "default",
        arguments: Command = (),
        **options: Any,
    ) -> Transcript:
        """Gives `commands` to the GDB of `jitlens run`; "run" must be among them."""
        command = program.command if isinstance(program, Program) else program
        before: Command = [toolchain.JITLENS, "run", "--mode", mode]
        return self.batch(before, commands, ["--", *command, *arguments], **options)

    def batch(
        self, before: Command, commands: Sequence[str], after: Command = (), **options: Any
    ) -> Transcript:
        """Any other way into GDB, such as `[JITLENS, "core", path]` or `[lens.gdb]`."""
        script = ["-nx", "-batch", "-ix", str(Path(__file__).with_name("verify_at_exit.py"))]
        for command in commands:
            script += ["-ex", f"echo {SEPARATOR}", "-ex", command]
        options = {"status": None, "stderr": subprocess.STDOUT} | options
        result = self.run([*before, *script, *after], **options)
        start, *outputs = result.stdout.split(SEPARATOR)
        transcript = Transcript(start, commands, outputs, result.status)
        print(transcript.text)  # pytest shows it when the test fails
        assert len(outputs) == len(commands) and result.status >= 0, "GDB ended early"
        for fault in FAULTS:
            assert fault not in result.stdout, transcript.text
        return transcript
