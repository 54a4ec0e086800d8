"""One run of the program, from stop to stop."""

import contextlib
import itertools
import os
import signal
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import _jitlens
import gdb
from jitlens import exceptions, misses, session, stack, text
from jitlens.compare import sites, streams
from jitlens.errors import Error
from jitlens.hooks import breakpoints, environment, signals

_FRAMES_ONLY = "JITLENS_FRAMES_ONLY"
_TICKS_A_SECOND = 4
_TICKS_BETWEEN_PROGRESS = 10 * _TICKS_A_SECOND


@dataclass(frozen=True)
class Plan:
    sites: Sequence[sites.Site]
    mode: str  # of the optimized run
    max_stops: int
    timeout: float
    counts_framework: bool
    input: streams.ReplayedInput
    tell: Callable[[str], None]  # of progress, from any thread

    def __post_init__(self) -> None:
        if self.mode == "unoptimized":
            raise Error("One run is unoptimized anyway: the mode must be optimized or default.")
        if not (self.max_stops > 0 and self.timeout > 0):
            raise Error("The number of stops and the time limit must be above zero.")


class Run:
    def __init__(self, plan: Plan, mode: str) -> None:
        self.plan = plan
        self.mode = mode
        self.samples = _jitlens.create_samples()
        self.stops: Counter[str] = Counter()
        self.stdout = tempfile.TemporaryFile()  # noqa: SIM115
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.status: int | None = None  # negative for a signal; None unless it ran to its end
        self.warnings: list[str] = []  # of calls that could not stop
        self.was_interrupted = False
        self.timed_out = False
        self._is_resting = False  # a breakpoint is off for having reached the cap
        self._is_overdue = False
        self._has_loaded_library = False
        self._event: gdb.StopEvent | None = None

    def execute(self) -> None:
        environment.set_mode(self.mode)
        ended = threading.Event()
        with contextlib.ExitStack() as cleanup:
            cleanup.enter_context(gdb.with_parameter("suppress-cli-notifications", True))
            # libthread_db fails on a thread that is stopped as it exits, and nothing here needs it.
            cleanup.enter_context(gdb.with_parameter("libthread-db-search-path", os.devnull))
            cleanup.enter_context(breakpoints.keeping_precompiled_code())
            cleanup.enter_context(signals.passing_aborts())
            cleanup.enter_context(misses.copied_to(self.warnings))
            if not any(site.has_condition for site in self.plan.sites):
                gdb.execute(f"set environment {_FRAMES_ONLY}=1")
                cleanup.callback(gdb.execute, f"unset environment {_FRAMES_ONLY}")
            source = cleanup.enter_context(self.plan.input.for_one_run())
            points = cleanup.enter_context(sites.breakpoints_at(self.plan.sites))
            for registry, handler in (
                (gdb.events.stop, self._on_stop),
                (gdb.events.new_objfile, self._on_new_objfile),
            ):
                registry.connect(handler)
                cleanup.callback(registry.disconnect, handler)
            output, errors = (streams.path_of(file.fileno()) for file in (self.stdout, self.stderr))
            wrapper = gdb.parameter("exec-wrapper")
            restore = f"set exec-wrapper {wrapper}" if wrapper else "unset exec-wrapper"
            cleanup.callback(gdb.execute, restore)
            redirections = f"<{source} >>{output} 2>>{errors}"
            gdb.set_parameter("exec-wrapper", environment.wrapper_redirecting(redirections))
            cleanup.callback(_end_process)
            cleanup.callback(ended.set)
            try:
                gdb.execute("starti", to_string=True)
                pid = gdb.selected_inferior().pid
                streams.start_thread(lambda: self._watch(pid, ended))
                self._follow(points)
            except KeyboardInterrupt:
                self.was_interrupted = True

    def _on_stop(self, event: gdb.StopEvent) -> None:
        self._event = event

    def _on_new_objfile(self, event: gdb.NewObjFileEvent) -> None:
        self._has_loaded_library |= session.is_library(event.new_objfile)

    def _watch(self, pid: int, ended: threading.Event) -> None:
        """Runs in a thread of its own, so it must not call GDB. Nor does it kill the program: GDB
        can wait for ever for a thread that dies while being stopped."""
        deadline = time.monotonic() + self.plan.timeout
        for tick in itertools.count(1):
            if ended.wait(1 / _TICKS_A_SECOND):
                return
            self._is_overdue = time.monotonic() >= deadline
            if tick % _TICKS_BETWEEN_PROGRESS == 0:
                stops = text.counted(sum(list(self.stops.values())), "stop")
                self.plan.tell(f"{self.mode} run: {tick // _TICKS_A_SECOND} s, {stops}")
            # Under tiered compilation the code goes on changing, so a capped site is still sampled.
            if self._is_overdue or (self._is_resting and self.mode == "default"):
                self._is_resting = False
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGSTOP)

    def _follow(self, points: dict[gdb.Breakpoint, sites.Site]) -> None:
        while session.is_live():
            if self._is_overdue:
                self.timed_out = True
                return
            self._event = None
            gdb.execute("continue", to_string=True)
            self._handle_stop(points)
        code = gdb.convenience_variable("_exitcode")
        self.status = -int(gdb.convenience_variable("_exitsignal")) if code is None else int(code)
        if not self._has_loaded_library:
            self.stderr.seek(0)
            said = self.stderr.read(400).decode(errors="replace").strip()
            raise Error(
                f"The program ended with status {self.status} and never started a .NET runtime "
                f"in its own process, so there is nothing to compare. {said}".strip()
            )

    def _handle_stop(self, points: dict[gdb.Breakpoint, sites.Site]) -> None:
        stop_signal = getattr(self._event, "stop_signal", None)
        if stop_signal == "SIGINT":
            raise KeyboardInterrupt
        if stop_signal == "SIGSTOP":
            gdb.execute("queue-signal 0")
            for point in points:
                point.enabled = True
        hit = getattr(self._event, "breakpoints", ())
        for site in dict.fromkeys(points[point] for point in hit if point in points):
            self._sample(site)
            self.stops[site.location] += 1
            if self.stops[site.location] >= self.plan.max_stops:
                self._is_resting = True
                for point in points:
                    point.enabled &= points[point] != site

    def _sample(self, site: sites.Site) -> None:
        location, types = site.location, None
        if exceptions.is_at_throw() and (exception := exceptions.current()):
            location += f" {exception['type']}"
            names = (exception["type"], *exception["base_types"], "System.Object")
            types = "".join(f"\n{name}\n" for name in names)
        frames = stack.describe(list(stack.physical_frames()))
        _jitlens.add_sample(
            session.target(), self.samples, location, site.visible_depth, types, frames
        )


def _end_process() -> None:
    """GDB makes the program the leader of a process group, which its children are in too."""
    if session.is_live():
        pid = gdb.selected_inferior().pid
        with contextlib.suppress(gdb.error), gdb.with_parameter("confirm", False):
            gdb.execute("kill", to_string=True)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
