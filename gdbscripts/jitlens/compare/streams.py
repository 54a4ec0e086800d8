"""The standard streams of the two runs: the same input for both, and the output of each."""

import contextlib
import itertools
import os
import signal
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, Any

_BLOCK_SIZE = 1 << 16
_SHOWN_LINES = 5
_SHOWN_LINE_SIZE = 500


def start_thread(work: Callable[[], None]) -> None:
    """Signals must keep going to GDB's own thread, which waits for them."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        threading.Thread(target=work, daemon=True).start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def path_of(descriptor: int) -> str:
    """How the program's shell reaches a file of ours that has no name, and so needs no removal."""
    return f"/proc/{os.getpid()}/fd/{descriptor}"


class ReplayedInput:
    """Reads its source only as far as a run wants it, so an endless or idle pipe does no harm."""

    def __init__(self, source: int | None) -> None:
        self._source = source
        self._record = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._reading = threading.Lock()

    def _block_at(self, offset: int) -> bytes:
        if block := os.pread(self._record.fileno(), _BLOCK_SIZE, offset):
            return block
        with self._reading:
            if self._source is not None and self._record.tell() == offset:
                self._record.write(os.read(self._source, _BLOCK_SIZE))
        return os.pread(self._record.fileno(), _BLOCK_SIZE, offset)

    def _feed(self, pipe: int) -> None:
        offset = 0
        with contextlib.suppress(OSError):  # the run has ended
            while block := self._block_at(offset):
                offset += os.write(pipe, block)
        os.close(pipe)

    @contextlib.contextmanager
    def for_one_run(self) -> Iterator[str]:
        """Gives the path to read from."""
        if self._source is None:
            yield os.devnull
            return
        read_end, write_end = os.pipe()
        start_thread(lambda: self._feed(write_end))
        try:
            yield path_of(read_end)
        finally:
            os.close(read_end)


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.readline(_BLOCK_SIZE), b"")


def _shown(line: bytes | None) -> str | None:
    if line is None:
        return None
    return line[:_SHOWN_LINE_SIZE].decode(errors="replace").removesuffix("\n")


def describe_difference(name: str, unoptimized: IO[bytes], optimized: IO[bytes]) -> Any:
    """None if the two are equal. Threads may print the same lines in another order."""
    pairs = enumerate(itertools.zip_longest(_lines(unoptimized), _lines(optimized)), 1)
    first: list[dict[str, object]] = []
    count = 0
    balance: Counter[int] = Counter()
    for number, (left, right) in pairs:
        if left == right:
            continue
        count += 1
        balance[hash(left)] += 1
        balance[hash(right)] -= 1
        if count <= _SHOWN_LINES:
            first.append({"line": number, "unoptimized": _shown(left), "optimized": _shown(right)})
    if not count:
        return None
    return {"stream": name, "only_order": not any(balance.values()), "count": count, "lines": first}
