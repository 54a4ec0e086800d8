"""Runs inside GDB, and takes awkward_stops.cs to places where no breakpoint can be set."""

import json
import os
import signal

import gdb
from jitlens.hooks.stubs import stub_name

HIJACK = "[return through the collector]"


def frames():
    frame = gdb.newest_frame()
    while frame is not None:
        yield frame
        frame = frame.older()


def step_until(name):
    for _ in range(2000):
        if stub_name(gdb.newest_frame().pc()) == name:
            return
        gdb.execute("stepi", to_string=True)
    raise gdb.GdbError(f"never reached {name}")


def step_into_stub():
    step_until("[interface dispatch stub]")


def signal_here():
    os.kill(gdb.selected_inferior().pid, signal.SIGINT)
    gdb.execute("set scheduler-locking on")
    gdb.execute("continue")
    gdb.execute("set scheduler-locking off")


def wait_for_hijack():
    """The collector's signal finds the thread in a method that has no safe point, soon enough."""
    gdb.execute("handle SIG34 stop", to_string=True)
    for _ in range(1000):
        gdb.execute("continue", to_string=True)
        if gdb.newest_frame().name() is None or gdb.selected_thread().num != 1:
            continue
        gdb.execute("set scheduler-locking on")
        gdb.Breakpoint(f"*{gdb.newest_frame().pc()}", temporary=True)
        gdb.execute("continue", to_string=True)
        if any(stub_name(frame.pc()) == HIJACK for frame in frames()):
            return
        gdb.execute("set scheduler-locking off")


def step_through_hijack():
    """Prints the first method on the stack at each instruction up to the routine's call."""
    gdb.execute("handle SIG34 nostop noprint nopass", to_string=True)
    step_until(HIJACK)
    callers = set()
    for _ in range(20):
        callers.add(next(frame.name() for frame in frames() if "." in (frame.name() or "")))
        gdb.execute("stepi", to_string=True)
    print(json.dumps({"callers": sorted(callers)}))
