import _jitlens
from jitlens import session, text
from jitlens.command import Command, Options, Parser
from jitlens.hooks import environment


class Mode(Command):
    """Show or set how the next `run` compiles the program.

    default      the runtime's own settings: precompiled code, then tiers
    optimized    full optimization from the first call
    unoptimized  no optimization, inlining or tail calls
    """

    name = "mode"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_argument("mode", nargs="?", choices=_jitlens.launch_modes(), help="a new mode")
        parser.add_json()

    def run(self, options: Options) -> None:
        if options.mode:
            environment.set_mode(options.mode)
        if options.json:
            text.write_json({"format": 1, "mode": environment.mode()})
        elif not options.mode or session.is_live():
            text.write_lines([f"The mode of the next run is {environment.mode()}."])
