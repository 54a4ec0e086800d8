"""Puts tail-called and inferred frames, which no DWARF describes, into GDB's own `bt`."""

import itertools
from collections.abc import Iterable, Iterator

from gdb.FrameDecorator import FrameDecorator

import _jitlens
import gdb
from jitlens import cache, session, stack, text
from jitlens.errors import Error
from jitlens.hooks import stubs
from jitlens.model import Frame

_FIRST_WINDOW = 256  # physical frames; it grows as far as `bt` asks
_BEFORE_USERS_FILTERS = 1000


class _InferredFrame(FrameDecorator):  # type: ignore[misc]
    """Has the number of the real frame from which it was called.

    GDB prints each number once only, so this rests on the frame before it, and prints its own.
    """

    def __init__(self, callee: FrameDecorator | None, caller: FrameDecorator, frame: Frame) -> None:
        super().__init__(callee or caller)
        self._number = f"#{caller.inferior_frame().level():<2} " if callee else ""
        self._frame = frame

    def function(self) -> str:
        mark = "tail call" if self._frame["kind"] == "tail" else "inlined"
        return f"{self._number}{text.safe(self._frame['display'] or '??')} [{mark}]"

    def filename(self) -> str | None:
        return self._frame["file"] and text.safe(self._frame["file"])

    def line(self) -> int | None:
        return self._frame["line"]

    def address(self) -> None:
        return None

    def frame_args(self) -> None:
        return None

    def frame_locals(self) -> None:
        return None


def _precompiled_name(frame: gdb.Frame) -> str | None:
    """In a native library, GDB has only the symbol that the runtime's compiler made up."""
    address = frame.pc() - (frame.level() > 0)
    method = gdb.solib_name(address) and _jitlens.method_at(session.target(), address)
    return text.safe(method["display"] or "??") if method else None


class _UsualFrame(FrameDecorator):  # type: ignore[misc]
    """With no filter, GDB leaves out the address at a line's start and in an inlined call."""

    def address(self) -> int | None:
        frame = self.inferior_frame()
        newer = frame.newer()
        if newer is not None and newer.type() == gdb.INLINE_FRAME:
            return None
        if newer is None and frame.find_sal().symtab and frame.find_sal().pc in (0, frame.pc()):
            return None
        address: int = super().address()
        return address

    def function(self) -> object:
        frame = self.inferior_frame()
        if frame.name() is None and frame.type() == gdb.NORMAL_FRAME:
            return stubs.stub_name(frame.pc()) or "??"
        return _precompiled_name(frame) or super().function()


class _RenumberedFrame(_UsualFrame):
    """The innermost real frame, when an inferred one before it has used up its number."""

    def address(self) -> None:
        return None

    def function(self) -> str:
        return f"#0  {self.inferior_frame().name()}"


@cache.until_resume
def _find_inferred(_thread: int, window: int) -> tuple[dict[int, list[Frame]], int | None]:
    """The frames to print before each level, and the first level past the window, if any.

    A frame that only this filter can name has an entry too.
    """
    physical = list(itertools.islice(stack.physical_frames(), window))
    inferred = {}
    for source, frames in stack.resolve(physical):
        missing = [frame for frame in frames if frame["level"] is None]
        is_nameless = frames[0]["code"] == "stub" and source.levels[0].name() is None
        is_misnamed = frames[0]["code"] == "managed" and gdb.solib_name(source.levels[0].pc())
        if missing or is_nameless or is_misnamed:
            inferred[source.levels[0].level()] = missing
    return inferred, physical[-1].levels[-1].level() + 1 if len(physical) == window else None


class _Filter:
    name = "jitlens"
    priority = _BEFORE_USERS_FILTERS
    _is_wanted = True

    @property
    def enabled(self) -> bool:
        """Any enabled filter changes how `bt` prints, so this one is off until it has work."""
        try:
            if not self._is_wanted or gdb.selected_thread() is None or not session.has_store():
                return False
            inferred, end = _find_inferred(gdb.selected_thread().num, _FIRST_WINDOW)
        except (Error, gdb.error):
            return False
        return bool(inferred) or end is not None

    @enabled.setter
    def enabled(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted

    def filter(self, decorators: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        window = _FIRST_WINDOW
        inferred, end = _find_inferred(gdb.selected_thread().num, window)
        previous = None
        for decorator in decorators:
            level = decorator.inferior_frame().level()
            while end is not None and level >= end:
                window *= 4
                inferred, end = _find_inferred(gdb.selected_thread().num, window)
            is_numbered = previous is None and bool(inferred.get(level))
            for frame in inferred.get(level, ()):
                yield _InferredFrame(previous, decorator, frame)
                previous = previous or decorator
            yield _RenumberedFrame(decorator) if is_numbered else _UsualFrame(decorator)
            previous = decorator


def install() -> None:
    gdb.frame_filters[_Filter.name] = _Filter()
