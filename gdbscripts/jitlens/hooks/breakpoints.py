"""Makes GDB's own breakpoints work on methods, under any name that commands take.

The library gets the locations, and announces matching code before it runs. A name that the DWARF
does not have, such as one without its namespace, becomes a symbol in an object of aliases. GDB then
does the rest: conditions, counts, commands, and what it tells an editor.
"""

import re
from dataclasses import dataclass, field

import _jitlens
import gdb
from jitlens import cache, object_files, probe, session, text
from jitlens.errors import as_warning
from jitlens.hooks import symbols

_ALIAS_FILE_LIMIT = 16
_OPTION = re.compile(r"(?:^|\s)-(qualified|source|function|line|label)(?:\s+|$)")


@dataclass
class _Process:
    awaited: bytes = b""
    aliases: set[tuple[str, int]] = field(default_factory=set)
    alias_files: list[str] = field(default_factory=list)
    anchor_file: str | None = None


_processes: dict[int, _Process] = {}
_locations: dict[gdb.Breakpoint, str] = {}
_also_awaited: set[str] = set()


def _unquoted(part: str) -> str:
    return part.strip().strip("'\"")


def location_of(point: gdb.Breakpoint) -> str | None:
    """A method or FILE:LINE, from a linespec or an explicit location."""
    if not point.visible or not point.location or point.location.startswith("*"):
        return None
    linespec, *rest = _OPTION.split(point.location)
    options = {name: _unquoted(value) for name, value in zip(rest[::2], rest[1::2], strict=True)}
    if "source" in options and "line" in options:
        return f"{options['source']}:{options['line']}"
    linespec = options.get("function") or options.get("qualified") or _unquoted(linespec)
    file, _, last = linespec.rpartition(":")
    if last.strip().isdecimal() and file:
        return f"{_unquoted(file)}:{last.strip()}"
    # A pending breakpoint keeps its condition in its location until GDB 15.
    return _unquoted(re.split(r"\s+(?:if|thread|-force-condition)\b", linespec)[0]) or None


def _tell_library(process: _Process) -> None:
    awaited = sorted({*_locations.values(), *_also_awaited})
    encoded = b"".join(location.encode() + b"\0" for location in awaited)
    if encoded != process.awaited:
        _jitlens.await_locations(session.target(), encoded)
        process.awaited = encoded


def _load_aliases(process: _Process) -> None:
    locations = set(_locations.values())
    wanted = {
        (location, address)
        for location in locations
        for address, display in _jitlens.method_entries(session.target(), location)
        if display != location
    }
    has_stale = any(location in locations for location, _ in process.aliases - wanted)
    old_files: list[str] = []
    if has_stale or len(process.alias_files) > _ALIAS_FILE_LIMIT:
        old_files, process.alias_files, process.aliases = process.alias_files, [], set()
    if new := wanted - process.aliases:
        process.aliases |= new
        process.alias_files.append(object_files.load(_jitlens.alias_object(sorted(new))))
    # Only now, since other threads may be running through those breakpoints.
    for path in old_files:
        object_files.unload(path)


def _disable_false_locations() -> None:
    inferior = gdb.selected_inferior().num
    for point, location in list(_locations.items()):
        places = [place for place in point.locations if inferior in place.thread_groups]
        addresses = session.pack_addresses(place.address for place in places)
        depths = _jitlens.location_depths(session.target(), location, addresses)
        for place, depth in zip(places, depths, strict=True):
            if depth == 0 and place.enabled:
                place.enabled = False


@as_warning()
def _update() -> None:
    process = _processes.get(gdb.selected_inferior().num)
    if process is None:
        return
    _tell_library(process)
    if _locations:
        process.anchor_file = process.anchor_file or object_files.load(_jitlens.anchor_object())
        _load_aliases(process)
        _disable_false_locations()


def await_also(location: str, is_awaited: bool) -> None:
    """For a location that is no breakpoint's."""
    (_also_awaited.add if is_awaited else _also_awaited.discard)(location)
    if process := _processes.get(gdb.selected_inferior().num):
        _tell_library(process)


def _update_everywhere() -> None:
    for inferior in gdb.inferiors():
        if inferior.num in _processes and inferior.threads():
            is_selected = inferior == gdb.selected_inferior()
            with session.selecting(gdb.selected_thread() if is_selected else inferior.threads()[0]):
                cache.clear()
                _update()


def _on_created(point: gdb.Breakpoint) -> None:
    if not (location := location_of(point)):
        return
    _locations[point] = location
    was_pending = point.pending
    _update_everywhere()
    if was_pending and not point.pending:
        places = text.counted(sum(place.enabled for place in point.locations), "location")
        gdb.write(f"Breakpoint {point.number} is set in managed code ({places}).\n")


def depth_at(address: int, point: gdb.Breakpoint) -> int | None:
    """How many inline levels at `address` lead to what the breakpoint names."""
    if point not in _locations or not session.has_store():
        return None
    return _jitlens.location_depths(
        session.target(), _locations[point], session.pack_addresses([address])
    )[0]


def _on_deleted(point: gdb.Breakpoint) -> None:
    _locations.pop(point, None)


def _on_ready() -> None:
    _processes.setdefault(gdb.selected_inferior().num, _Process())
    probe.at_library_symbol("jitlens_on_match", _update)
    _update()


def _has_expressions() -> bool:
    """A condition or a dprintf may need types before any stop. GDB 13 gives Python no condition of
    a pending breakpoint, so this asks for the listing."""
    return bool(re.search(r"\b(if|printf)\b", gdb.execute("info breakpoints", to_string=True)))


@as_warning()
def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if _locations and symbols.address_in_memory(event.new_objfile) and session.has_store():
        if _has_expressions():
            symbols.load_new_types()
        _disable_false_locations()


@as_warning()
def _on_process_end(inferior: gdb.Inferior) -> None:
    process = _processes.pop(inferior.num, _Process())
    for path in filter(None, (process.anchor_file, *process.alias_files)):
        object_files.unload(path)


def install() -> None:
    # Managed code never exists yet when a program starts, so GDB's question has only one answer.
    if gdb.parameter("breakpoint pending") is None:
        gdb.execute("set breakpoint pending on")
    for point in gdb.breakpoints():
        _on_created(point)
    gdb.events.breakpoint_created.connect(_on_created)
    gdb.events.breakpoint_deleted.connect(_on_deleted)
    gdb.events.new_objfile.connect(_on_new_objfile)
    probe.when_ready(_on_ready)
    session.when_process_ends(_on_process_end)  # before any other symbols go: see the anchor
    symbols.when_loaded(_update)
