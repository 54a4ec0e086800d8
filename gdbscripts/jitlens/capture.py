"""What a GDB command prints, for the facts that Python has no other way to."""

import re

import gdb

_RECORD = re.compile(r'^~"(.*)"\n', re.MULTILINE)


def _unescape(record: re.Match[str]) -> str:
    return record[1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def output_of(command: str) -> str:
    try:
        output: str = gdb.execute(command, to_string=True)
    except UnicodeDecodeError as error:
        output = error.object.decode(errors="replace")
    # Under GDB/MI, GDB 18 gives the records that it would have sent to the editor.
    return _RECORD.sub(_unescape, output) if output.startswith('~"') else output
