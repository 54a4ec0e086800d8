import _jitlens
import gdb
from jitlens import session, text
from jitlens.command import Command, Options, Parser, needs_store
from jitlens.decisions import assembly, selection


class Disas(Command):
    """Disassemble a method under its source lines and inline chains.

    Shows each compiled version of METHOD, or the code of the selected frame, with its current
    instruction marked. The syntax follows `set disassembly-flavor`.
    """

    name = "disas"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_method()
        parser.add_json()

    @needs_store
    def run(self, options: Options) -> None:
        if options.method:
            versions = selection.compiled_versions(options.method)["versions"]
            addresses = [version["address"] for version in versions]
        else:
            addresses = [selection.selected_address()]
        is_intel = gdb.parameter("disassembly-flavor") == "intel"
        listings = [_jitlens.disassemble_at(session.target(), each, is_intel) for each in addresses]
        for listing in listings:
            assembly.complete(listing)
            assembly.add_samples(listing)
        thread = gdb.selected_thread()
        current = selection.selected_address() if thread and not thread.is_running() else None
        if options.json:
            text.write_json({"format": 1, "current": current, "versions": listings})
            return
        for listing in listings:
            if listing is not listings[0]:
                text.write_lines([""])
            text.write_lines(assembly.lines(listing, current))
