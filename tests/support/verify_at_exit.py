"""Loaded into every test's GDB: as that ends, libdwarf reads back the store it was left with."""

import sys

import gdb

# Beyond this it takes seconds. test_store.py checks a large real store.
MOST_METHODS = 5000


def _verify(_event: object) -> None:
    if "jitlens.session" not in sys.modules:
        return
    import jitlens

    try:
        status = jitlens.status()
    except jitlens.Error:
        return
    threads = gdb.selected_inferior().threads()
    if status["damage"] or status["methods"] > MOST_METHODS or any(t.is_running() for t in threads):
        return
    try:
        gdb.execute("jit verify", to_string=True)
    except gdb.error as error:
        print(f"The store does not verify: {error}", flush=True)


gdb.events.gdb_exiting.connect(_verify)
