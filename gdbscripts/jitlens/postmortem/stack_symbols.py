"""Gives GDB only the methods that are on a stack, which is far quicker than giving it all."""

import itertools
import struct

import _jitlens
import gdb
from jitlens import session, stack
from jitlens.hooks import symbols

_PAGE_SIZE = 4096
_FIRST_PAGE_COUNT = 8
_MOST_PAGES = 4096


def _words_from(address: int, page_count: int) -> bytes:
    """As much of the stack as can be read. Any word there may be a return address."""
    address -= address % _PAGE_SIZE
    pages = (session.memory().read(address + n * _PAGE_SIZE, _PAGE_SIZE) for n in range(page_count))
    return b"".join(map(bytes, filter(None, itertools.takewhile(bool, pages))))


def _words_of_first_unknown_frame(page_count: int, frame_limit: int) -> bytes:
    for levels, is_interrupted in stack.innermost_frames(frame_limit):
        frame = levels[-1]
        inside = frame.pc() - (not is_interrupted)
        if frame.function() is None and _jitlens.method_at(session.target(), inside):
            stack_pointer = int(frame.read_register("rsp"))
            return struct.pack("<Q", frame.pc()) + _words_from(stack_pointer, page_count)
    return b""


def load(frame_limit: int) -> None:
    threads = list(gdb.selected_inferior().threads())
    page_count = _FIRST_PAGE_COUNT
    for identity in itertools.count(-1, -1):
        words = {}
        for thread in threads:
            with session.selecting(thread):
                words[thread] = _words_of_first_unknown_frame(page_count, frame_limit)
        contents = _jitlens.object_for_stack(session.target(), b"".join(words.values()))
        if contents is None:
            return
        symbols.load(identity, contents)
        threads = [thread for thread in threads if words[thread]]
        page_count = min(4 * page_count, _MOST_PAGES)
