import gdb
from jitlens import text
from jitlens.command import Command, Options, Parser
from jitlens.compare import DEFAULT_MAX_STOPS, DEFAULT_TIMEOUT
from jitlens.errors import Error


def _tell(message: str) -> None:
    gdb.post_event(lambda: gdb.write(f"{message}\n", gdb.STDERR))


class Compare(Command):
    """Run the program twice, optimized and not, and explain the difference.

    Stops at the enabled breakpoints or, if there are none, wherever the program looks
    at its own stack or throws. Whatever the program changes, it changes twice. Its
    input is empty unless `set args` redirects it. Ctrl-C gives the report so far.
    """

    name = "compare"

    def add_arguments(self, parser: Parser) -> None:
        add = parser.add_argument
        add("-mode", choices=("optimized", "default"), default="optimized", help="of the first run")
        add("-framework", action="store_true", help="count frames lost inside the framework too")
        add(
            "-max-stops",
            type=int,
            default=DEFAULT_MAX_STOPS,
            metavar="COUNT",
            help="a location",
        )
        add("-timeout", type=int, default=DEFAULT_TIMEOUT, metavar="SECONDS", help="a run")
        parser.add_json()

    def run(self, options: Options) -> None:
        from jitlens.compare import report, result, run, sites, streams

        if gdb.selected_inferior().pid:
            raise Error("`jit compare` starts the program anew: `kill` or `detach` first.")
        plan = run.Plan(
            sites=sites.of_user() or sites.DEFAULT,
            mode=options.mode,
            max_stops=options.max_stops,
            timeout=options.timeout,
            counts_framework=options.framework,
            input=streams.ReplayedInput(None),
            tell=_tell,
        )
        found = result.compare(plan)
        if options.json:
            text.write_json(found)
        else:
            text.write_lines(report.lines(found))
