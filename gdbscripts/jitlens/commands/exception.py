from jitlens import exceptions, stack, text
from jitlens.command import Command, Options, Parser, needs_stack, needs_store


class ShowException(Command):
    """Show the selected thread's current exception: type, message and inner exceptions.

    An exception is current from its throw to the end of its catch block.
    """

    name = "exception"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_json()

    @needs_stack
    @needs_store
    def run(self, options: Options) -> None:
        exception, is_known = stack.current_exception()
        if options.json:
            text.write_json({"format": 1, "exception": exception})
        elif not is_known:
            text.write_lines(["The runtime does not keep the exception of this handler."])
        elif exception is None:
            text.write_lines(["This thread has no current exception."])
        else:
            text.write_lines(exceptions.lines(exception))
