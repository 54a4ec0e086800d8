import _jitlens
from jitlens import session, text
from jitlens.command import Command, Options, Parser, needs_store
from jitlens.decisions import model, wording
from jitlens.hooks import environment


class Why(Command):
    """Show every call site where the JIT weighed inlining a method, and the outcome.

    Also lists the compiled methods that hold an inlined copy of METHOD, which patching or
    mocking METHOD does not reach.
    """

    name = "why"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_method(required=True)
        parser.add_json()

    @needs_store
    def run(self, options: Options) -> None:
        report = _jitlens.decisions_about(session.target(), options.method)
        if options.json:
            text.write_json(model.as_json(report))
        elif report["decisions"]:
            text.write_lines(wording.why_lines(report))
        else:
            text.write_lines([f"The JIT has not weighed a call of {text.safe(options.method)}."])
            if environment.mode() != "optimized":
                advice = (
                    "It does so only in code that it optimizes, not in first-tier or precompiled "
                    "code: try `jit mode optimized`."
                )
                text.write_lines([advice])
