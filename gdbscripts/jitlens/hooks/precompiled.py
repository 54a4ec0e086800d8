"""Unwinds methods that were precompiled into a native library, such as Mono's mscorlib.dll.so.

GDB prefers such a library's own call-frame information to ours, and it is wrong in each epilogue.
"""

from typing import Any

from gdb.unwinder import Unwinder, register_unwinder

import _jitlens
import gdb
from jitlens import session
from jitlens.hooks import stubs


class _PrecompiledUnwinder(Unwinder):  # type: ignore[misc]
    def __call__(self, frame: Any) -> Any:
        target = session.last_seen_target()
        pc = target and stubs.read_register(frame, "rip")
        if not target or not pc or not gdb.solib_name(pc):
            return None
        rules = _jitlens.frame_rules(target, pc - (frame.level() > 0))
        base = rules and stubs.read_register(frame, rules["base"])
        if not rules or not base:
            return None
        frame_address = base + rules["size"]
        caller = {name: stubs.read_register(frame, name) for name in stubs.REGISTERS}
        caller["rsp"] = frame_address
        for name, depth in rules["depths"].items():
            caller[name] = session.memory().pointer(frame_address - depth)
        if caller["rip"] is None:
            return None
        return stubs.unwind_info(frame, frame_address, rules["start"], caller)


def install() -> None:
    register_unwinder(None, _PrecompiledUnwinder("jitlens-precompiled"), replace=True)
