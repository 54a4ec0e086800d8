"""Runs inside GDB: interrupts the program at random moments, and prints every thread's stack."""

import contextlib
import json
import os
import random
import signal
import threading
import time

import gdb


def interrupt(process, pause):
    """After `pause` seconds of the process's CPU time, so that a busy machine changes nothing."""
    clock = ~process << 3 | 2  # as clock_getcpuclockid() makes it
    with contextlib.suppress(OSError):
        end = time.clock_gettime(clock) + pause
        while time.clock_gettime(clock) < end:
            time.sleep(0.002)
        os.kill(process, signal.SIGINT)


def main(seed, count, longest_pause):
    pauses = random.Random(seed)
    gdb.execute("starti", to_string=True)
    inferior = gdb.selected_inferior()
    # Before the runtime there is no managed code to see.
    gdb.execute("tcatch load jitlens\\.so", to_string=True)
    gdb.execute("continue", to_string=True)
    for _ in range(count):
        timer = threading.Thread(
            target=interrupt, args=(inferior.pid, pauses.uniform(0, longest_pause)), daemon=True
        )
        # The timer's thread must not take GDB's signals.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        timer.start()
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
        gdb.execute("continue", to_string=True)
        if not inferior.pid:
            return
        print(json.dumps({"stacks": gdb.execute("thread apply all -c bt", to_string=True)}))
    gdb.execute("continue", to_string=True)
