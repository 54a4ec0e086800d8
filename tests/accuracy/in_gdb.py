"""Runs inside GDB: runs the driver, and prints `jit bt -json` at each stop."""

import json
import os

import gdb

gdb.execute("handle SIGSEGV SIGFPE stop pass", to_string=True)
gdb.execute("set print frame-info location")
gdb.execute("set print frame-arguments none")
gdb.execute("run")
while gdb.selected_inferior().pid:
    try:
        answer = gdb.execute("jit bt -json", to_string=True).strip()
    except gdb.error as error:
        answer = json.dumps({"error": str(error)})
    gdb.flush()
    os.write(1, f"\n@stop\t{answer}\n".encode())
    gdb.execute("continue", to_string=True)
