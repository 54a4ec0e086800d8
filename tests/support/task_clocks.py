"""Whether the kernel offers perf_event_open, and a way to run a command as if it did not."""

import ctypes
import errno
import os
import struct
import sys

SYS_PERF_EVENT_OPEN = 298
PERF_TYPE_SOFTWARE, TASK_CLOCK, EXCLUDE_KERNEL = 1, 1, 1 << 5
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
BPF_LOAD, BPF_JUMP_IF_EQUAL, BPF_RETURN = 0x20, 0x15, 0x06
SECCOMP_RET_ERRNO, SECCOMP_RET_ALLOW = 0x50000, 0x7FFF0000

LIBC = ctypes.CDLL(None)
FORBIDDEN = [sys.executable, __file__]  # goes before a command


def are_allowed() -> bool:
    attributes = struct.pack("IIQ24xQ16x", PERF_TYPE_SOFTWARE, 64, TASK_CLOCK, EXCLUDE_KERNEL)
    event: int = LIBC.syscall(SYS_PERF_EVENT_OPEN, attributes, 0, -1, -1, 0)
    if event >= 0:
        os.close(event)
    return event >= 0


def forbid() -> None:
    """As a container's default seccomp profile does."""
    rules = [
        (BPF_LOAD, 0, 0, 0),
        (BPF_JUMP_IF_EQUAL, 0, 1, SYS_PERF_EVENT_OPEN),
        (BPF_RETURN, 0, 0, SECCOMP_RET_ERRNO | errno.EPERM),
        (BPF_RETURN, 0, 0, SECCOMP_RET_ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    program = struct.pack("HP", len(rules), ctypes.addressof(code))
    assert LIBC.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    assert LIBC.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) == 0


if __name__ == "__main__":
    forbid()
    os.execv(sys.argv[1], sys.argv[1:])
