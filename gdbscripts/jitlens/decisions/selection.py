"""The code that a command is about: that of a METHOD, or else that of the selected frame."""

import _jitlens
import gdb
from jitlens import session
from jitlens.decisions.model import Report
from jitlens.errors import Error


def selected_address() -> int:
    """An address in the instruction that the selected frame is at."""
    frame = gdb.selected_frame()
    callee = frame.newer()
    while callee and callee.type() == gdb.INLINE_FRAME:
        callee = callee.newer()
    is_return_address = callee is not None and callee.type() != gdb.SIGTRAMP_FRAME
    return int(frame.pc()) - is_return_address


def compiled_versions(method: str | None) -> Report:
    target = session.target()
    if method is None:
        return _jitlens.decisions_at(target, selected_address())
    report = _jitlens.decisions_in(target, method)
    if not report["versions"]:
        raise Error(
            f"{method} has no code of its own: it has not run yet, or only as an inlined copy.\n"
            f"`jit why {method}` shows its callers."
        )
    return report
