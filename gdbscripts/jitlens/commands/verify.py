import _jitlens
from jitlens import session, text
from jitlens.command import Command, Options, Parser

_NOUNS = {
    "objects": "object",
    "records": "method",
    "entries": "DIE",
    "rows": "line row",
    "ranges": "range",
    "frames": "FDE",
}


class Verify(Command):
    """Check the DWARF of every compiled method against its record.

    Reads each object back with libdwarf, and fails at the first difference.
    """

    name = "verify"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_json()

    def run(self, options: Options) -> None:
        counts = _jitlens.verify_store(session.target())
        if options.json:
            text.write_json({"format": 1, **counts})
        else:
            parts = (text.counted(counts[key], noun) for key, noun in _NOUNS.items())
            text.write_lines([f"The DWARF agrees with the records: {', '.join(parts)}."])
