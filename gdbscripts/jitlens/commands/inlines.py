from jitlens import text
from jitlens.command import Command, Options, Parser, needs_store
from jitlens.decisions import model, selection, wording


class Inlines(Command):
    """Show what the JIT inlined into a method, and why it refused the rest.

    Prints the tree of calls of each compiled version of METHOD, or of the selected frame's
    method. Each call has its source line, the callee's IL size, and the JIT's reason.
    """

    name = "inlines"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_method()
        parser.add_json()

    @needs_store
    def run(self, options: Options) -> None:
        report = selection.compiled_versions(options.method)
        if options.json:
            text.write_json(model.as_json(report))
        else:
            current = None if options.method else selection.selected_address()
            text.write_lines(wording.tree_lines(report, current))
