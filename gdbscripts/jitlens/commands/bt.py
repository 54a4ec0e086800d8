import argparse

from jitlens import attributes, stack, stack_text, text
from jitlens.command import Command, Options, Parser, needs_stack, needs_store


def _count(word: str) -> int:
    if not word.isdecimal() or int(word) == 0:
        raise argparse.ArgumentTypeError(f"not a number of frames: {word}")
    return int(word)


class Backtrace(Command):
    """Print the logical stack: the calls that the source made.

    A frame is marked [inlined] when its code is part of its caller's, and
    [tail call] when it has left the machine's stack. Where the evidence allows
    more than one stack, the nearest known caller is [ambiguous], and the
    candidates follow it. The numbers are those that `frame` takes.
    """

    name = "bt"

    def add_arguments(self, parser: Parser) -> None:
        parser.add_argument("-all", action="store_true", help="every thread, not the selected one")
        parser.add_argument(
            "-attributes", action="store_true", help="the attributes of each method and its type"
        )
        parser.add_json()
        parser.add_argument(
            "count", nargs="?", type=_count, metavar="COUNT", help="only the innermost frames"
        )

    @needs_stack
    @needs_store
    def run(self, options: Options) -> None:
        if options.all:
            threads = stack.of_all_threads(options.count)
        else:
            threads = [stack.of_selected_thread(options.count)]
        for thread in threads if options.attributes else ():
            attributes.add_to(thread["frames"])
        if options.json:
            text.write_json({"format": 1, "threads": threads})
            return
        for thread in threads:
            if options.all:
                text.write_lines(["", stack_text.thread_heading(thread)])
            details = attributes.lines if options.attributes else None
            text.write_lines(stack_text.thread_lines(thread, details))
