"""The jitlens plugin. Load it with `source jitlens.py`; then see `help jit`."""

import importlib
import os
import sys


def _load_jitlens() -> None:
    if "jitlens.startup" in sys.modules:
        return
    # `__file__` names the user's own script, if that is what sources this one.
    scripts = os.path.dirname(os.path.realpath(sys._getframe().f_code.co_filename))
    in_checkout = os.path.basename(scripts) == "gdbscripts"
    binaries = os.path.join(scripts, "../build" if in_checkout else "../..", "lib/jitlens")
    sys.path[:0] = [scripts, os.path.normpath(binaries)]
    # GDB may have loaded elfutils, many of whose functions have the same names as libdwarf's.
    flags = sys.getdlopenflags()
    sys.setdlopenflags(flags | os.RTLD_DEEPBIND)
    try:
        importlib.import_module("_jitlens")
    finally:
        sys.setdlopenflags(flags)
    importlib.import_module("jitlens.startup").start()


_load_jitlens()
del _load_jitlens
