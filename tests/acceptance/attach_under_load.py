"""Attaches 50 times to a busy ASP.NET Core service that started without the library."""

import contextlib
import http.client
import json
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import process, toolchain, workloads
from support.lens import Lens

ATTACHES = 50
CLIENTS = 4
MOST_REQUESTS = 200_000  # a client


def send_requests(port, is_done):
    """Gives how long each took. Any wrong answer or broken connection raises."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=process.TIMEOUT)
    waits = []
    while not is_done.wait(0.002) and len(waits) < MOST_REQUESTS:
        start = time.perf_counter()
        connection.request("GET", f"/price/{len(waits)}")
        assert json.load(connection.getresponse())["count"] == len(waits)
        waits.append(time.perf_counter() - start)
    return waits


def look(lens, pid, turn):
    """Every thread's stack: in turn from a report, and from a GDB that lets the process run too."""
    if turn % 2 == 0:
        return lens.jitlens("report", "--json", "--pid", str(pid)).json()["threads"]
    commands = ["jit bt -all -json", "tbreak sendmsg", "tbreak send", "continue", "detach"]
    return lens.batch([toolchain.JITLENS, "attach", str(pid)], commands).json(0)["threads"]


def main(lens):
    is_done = threading.Event()
    tally = Counter()
    with (
        process.started([*workloads.service(lens).command, "listen"]) as service,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        port = int(service.stdout.readline().rpartition(":")[2].partition("/")[0])
        clients = [pool.submit(send_requests, port, is_done) for _ in range(CLIENTS)]
        try:
            for turn in range(ATTACHES):
                time.sleep(0.3)
                for thread in look(lens, service.pid, turn):
                    tally["stacks"] += 1
                    tally["cut short"] += bool(thread["cut_short"])
                    tally.update(
                        f"{frame['certainty']} managed frames"
                        for frame in thread["frames"]
                        if frame["code"] == "managed"
                    )
        finally:
            is_done.set()
        waits = [wait for client in clients for wait in client.result()]
        assert service.communicate("") == ("", "") and service.returncode == 0
    assert not tally["cut short"], tally
    print(
        f"{ATTACHES} attaches, {len(waits):,} requests, none failed; "
        f"the median took {statistics.median(waits) * 1000:.1f} ms, the slowest {max(waits):.1f} s",
        *(f"{count:8,} {what}" for what, count in tally.items()),
        sep="\n",
        file=sys.stderr,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(None):
        main(Lens(Path(folder)))
