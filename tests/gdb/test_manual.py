"""Runs the examples of the manual.

A `csharp` block is compiled under the last `NAME.cs` that its page has mentioned. In a `console`
block, `$` starts a shell command and `(gdb)` a command for the GDB that it opened. Every other line
is output, in which `...` stands for any text, or alone for any number of lines.
"""

import os
import re
import subprocess

import pytest

from support import toolchain

PAGES = [
    page
    for page in sorted((toolchain.ROOT / "docs").glob("*.md"))
    if "```console" in page.read_text()
]
BLOCK = re.compile(r"^```(csharp|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def steps(text, prompt):
    """What comes before the first prompt, then each command with the output after it."""
    start, *parts = re.split(f"^{re.escape(prompt)} (.*)\n", text, flags=re.MULTILINE)
    return start, list(zip(parts[::2], parts[1::2], strict=True))


def assert_shows(output, expected):
    lines = [
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in expected.splitlines()
    ]
    assert re.fullmatch("".join(lines), output), f"the manual has:\n{expected}\nbut got:\n{output}"


def run_session(lens, command, text):
    folders = [toolchain.JITLENS.parent, lens.runtime.host.parent, os.environ["PATH"]]
    env = {"PATH": os.pathsep.join(map(str, folders))}
    expected, in_gdb = steps(text, "(gdb)")
    if not in_gdb:
        result = lens.run(["sh", "-c", command], env, status=None, stderr=subprocess.STDOUT)
        assert_shows(result.stdout, expected)
        return
    before, dashes, after = command.partition(" -- ")
    shell = ["sh", "-c", f'{before} "$@"{dashes}{after}', "sh"]
    transcript = lens.batch(shell, [each for each, _ in in_gdb], env=env)
    for output, (_, expected) in zip(transcript.outputs, in_gdb, strict=False):
        assert_shows(output, expected)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_show_what_the_manual_says(lens, page):
    text = page.read_text()
    for block in BLOCK.finditer(text):
        if block[1] == "csharp":
            name = re.findall(r"`(\w+)\.cs`", text[: block.start()])[-1]
            lens.compile(name, sources={f"{name}.cs": block[2]}).copy_to(lens.folder)
            (lens.folder / f"{name}.cs").write_text(block[2])
        else:
            for command, session in steps(block[2], "$")[1]:
                run_session(lens, command, session)
