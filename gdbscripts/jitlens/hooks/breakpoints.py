"""Makes GDB's own breakpoints work on methods, under any name that commands take.

The library gets the locations, and announces matching code before it runs. A name that the DWARF
does not have, such as one without its namespace, becomes a symbol in an object of aliases. GDB then
does the rest: conditions, counts, commands, and what it tells an editor.
"""

import re
import tempfile
from dataclasses import dataclass, field

import _jitlens
import gdb
from jitlens import cache, command_hooks, object_files, probe, session, text
from jitlens.errors import as_warning
from jitlens.hooks import symbols

_DPRINTF = re.compile(r'^(?:with .*? -- )?dprintf (.*?),\s*"', re.MULTILINE)
_OPTION = re.compile(r"(?:^|\s)-(qualified|source|function|line|label)(?:\s+|$)")


@dataclass
class _Process:
    awaited: bytes = b""
    aliases: set[tuple[str, int]] = field(default_factory=set)
    alias_files: list[str] = field(default_factory=list)
    freed: set[int] = field(default_factory=set)  # aliases whose code is gone
    anchor_file: str | None = None  # stands in for the objects of GDB's JIT interface


_processes: dict[int, _Process] = {}
_locations: dict[gdb.Breakpoint, str] = {}
_printed_at: set[str] = set()
_old_aliases: dict[int, list[str]] = {}  # until the inferior's next process
_also_awaited: set[str] = set()


def _unquoted(part: str) -> str:
    return part.strip().strip("'\"")


def _parse_location(typed: str | None) -> str | None:
    """A method or FILE:LINE, from a linespec or an explicit location."""
    if not typed or typed.startswith("*"):
        return None
    linespec, *rest = _OPTION.split(typed)
    options = {name: _unquoted(value) for name, value in zip(rest[::2], rest[1::2], strict=True)}
    if "source" in options and "line" in options:
        return f"{options['source']}:{options['line']}"
    linespec = options.get("function") or options.get("qualified") or _unquoted(linespec)
    file, _, last = linespec.rpartition(":")
    if last.strip().isdecimal() and file:
        return f"{_unquoted(file)}:{last.strip()}"
    # A pending breakpoint keeps its condition in its location until GDB 15.
    return _unquoted(re.split(r"\s+(?:if|thread|-force-condition)\b", linespec)[0]) or None


def _all_locations() -> set[str]:
    return {*_locations.values(), *_printed_at}


def _tell_library(process: _Process) -> None:
    awaited = sorted(_all_locations() | _also_awaited)
    encoded = b"".join(location.encode() + b"\0" for location in awaited)
    if encoded != process.awaited:
        _jitlens.await_locations(session.target(), encoded)
        process.awaited = encoded


def _load_aliases(process: _Process) -> None:
    locations = _all_locations()
    wanted = {
        (location, address)
        for location in locations
        for address, display in _jitlens.method_entries(session.target(), location)
        if display != location
    }
    process.freed = {address for name, address in process.aliases - wanted if name in locations}
    if new := wanted - process.aliases:
        process.aliases |= new
        process.alias_files.append(object_files.load_code(_jitlens.alias_object(sorted(new))))


def _disable_false_locations() -> None:
    inferior = gdb.selected_inferior().num
    freed = _processes.get(inferior, _Process()).freed
    for point, location in list(_locations.items()):
        places = [place for place in point.locations if inferior in place.thread_groups]
        addresses = session.pack_addresses(place.address for place in places)
        depths = _jitlens.location_depths(session.target(), location, addresses)
        for place, depth in zip(places, depths, strict=True):
            if place.enabled and (depth == 0 or place.address in freed):
                place.enabled = False


@as_warning()
def _update() -> None:
    process = _processes.get(gdb.selected_inferior().num)
    if process is None:
        return
    _tell_library(process)
    if _all_locations():
        process.anchor_file = process.anchor_file or object_files.load_code(
            _jitlens.alias_object([])
        )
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
    if not point.visible or not (location := _parse_location(point.location)):
        return
    _locations[point] = location
    was_pending = point.pending
    _update_everywhere()
    if was_pending and not point.pending:
        places = text.counted(sum(place.enabled for place in point.locations), "location")
        gdb.write(f"Breakpoint {point.number} is set in managed code ({places}).\n")


@as_warning()
def _on_dprintf() -> None:
    """Python has no object for a `dprintf`, and only a saved script has its location."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as script:
        gdb.execute(f"save breakpoints {script.name}", to_string=True)
        _printed_at.update(filter(None, map(_parse_location, _DPRINTF.findall(script.read()))))
    _update_everywhere()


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
    _old_aliases.setdefault(inferior.num, []).extend(process.alias_files)
    if process.anchor_file:
        object_files.unload(process.anchor_file)


@as_warning()
def _unload_old_aliases(_event: object) -> None:
    """GDB 18 aborts if an alias goes before the lines of its code, which a library may hold."""
    if gdb.selected_inferior().pid:
        for path in _old_aliases.pop(gdb.selected_inferior().num, ()):
            object_files.unload(path)


def install() -> None:
    # Managed code never exists yet when a program starts, so GDB's question has only one answer.
    if gdb.parameter("breakpoint pending") is None:
        gdb.execute("set breakpoint pending on")
    for point in gdb.breakpoints():
        _on_created(point)
    gdb.events.breakpoint_created.connect(_on_created)
    gdb.events.breakpoint_deleted.connect(_on_deleted)
    gdb.events.new_objfile.connect(_unload_old_aliases)
    gdb.events.new_objfile.connect(_on_new_objfile)
    command_hooks.after("dprintf", _on_dprintf)
    probe.when_ready(_on_ready)
    session.when_process_ends(_on_process_end)  # before any other symbols go: see the anchor
    symbols.when_loaded(_update)
