import _jitlens
from jitlens import session, text
from jitlens.command import Command, Options, Parser, needs_store
from jitlens.model import CompiledMethod

_COLUMNS = (
    text.Column("Address", "address"),
    text.Column("Size", is_number=True),
    text.Column("Tier"),
    text.Column("Inlinees", is_number=True),
    text.Column("Method", "function"),
)


def _row(method: CompiledMethod) -> tuple[str, ...]:
    return (
        f"{method['address']:#x}",
        str(method["size"]),
        method["tier"],
        str(method["inlinees"]),
        f"{method['display']}{method['parameters']}",
    )


class Methods(Command):
    """List compiled methods, oldest first.

    A method has one row for each time that it was compiled. The name of a type
    or a namespace lists all of its methods.
    """

    name = "methods"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_json()
        parser.add_method(metavar="PATTERN")

    @needs_store
    def run(self, options: Options) -> None:
        target = session.target()
        methods = _jitlens.compiled_methods(target, options.method)
        if options.method and not methods:
            methods = _jitlens.compiled_methods(target, f"{options.method}.*")
        if options.json:
            text.write_json({"format": 1, "methods": methods})
        elif methods or not options.method:
            text.write_lines(text.table(_COLUMNS, [_row(method) for method in methods]))
        else:
            known = _jitlens.find_methods(target, options.method)[0]
            name = text.safe(known["display"] or "")
            text.write_lines(
                [f"{name} has no code of its own. `jit why {name}` shows its callers."]
            )
