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
from jitlens import cache, command_hooks, linespec, object_files, probe, session, text
from jitlens.capture import output_of
from jitlens.errors import as_warning
from jitlens.hooks import symbols

_DPRINTF = re.compile(r'^(?:with .*? -- )?dprintf (.*?),\s*"', re.MULTILINE)
_ALL_CODE = 0
_NO_CODE = (
    "warning: an inlined copy of {} has no instruction of its own, so some calls will not stop. "
    "After `jit mode unoptimized`, all do.\n"
)


@dataclass
class _Process:
    awaited: bytes | None = None
    searched: set[str] = field(default_factory=set)  # the locations looked for in existing code
    aliases: set[tuple[str, int]] = field(default_factory=set)
    alias_files: list[str] = field(default_factory=list)
    anchor_file: str | None = None  # stands in for the objects of GDB's JIT interface
    true_places: set[tuple[str, int]] = field(default_factory=set)
    freed_count: int = 0


_processes: dict[int, _Process] = {}
_locations: dict[gdb.Breakpoint, str] = {}
_printed_at: set[str] = set()
_old_aliases: dict[int, list[str]] = {}  # until the inferior's next process
_also_awaited: set[str] = set()


def _all_locations() -> set[str]:
    return {*_locations.values(), *_printed_at}


def _tell_library(process: _Process) -> None:
    awaited = sorted(_all_locations() | _also_awaited)
    encoded = b"".join(location.encode() + b"\0" for location in awaited)
    if encoded != process.awaited:
        _jitlens.await_locations(session.target(), encoded)
        process.awaited = encoded


def _load_aliases(process: _Process, locations: set[str], code_start: int) -> None:
    wanted = {
        (location, address)
        for location in locations
        for address, display in _jitlens.method_entries(session.target(), location, code_start)
        if display != location or not address
    }
    for location in sorted(
        {location for location, address in wanted - process.aliases if not address}
    ):
        gdb.write(_NO_CODE.format(text.safe(location)), gdb.STDERR)
        process.aliases.add((location, 0))
    if new := wanted - process.aliases:
        process.aliases |= new
        process.alias_files.append(object_files.load_code(_jitlens.alias_object(sorted(new))))


def _is_stale_alias(process: _Process, location: str, address: int) -> bool:
    """Its code has been freed."""
    if (location, address) not in process.aliases:
        return False
    return address not in dict(_jitlens.method_entries(session.target(), location, address))


def _disable_false_locations(process: _Process) -> None:
    inferior = gdb.selected_inferior().num
    for point, location in list(_locations.items()):
        # The places in one method arrive together, so the new ones can be judged by themselves.
        places = [
            place
            for place in point.locations
            if place.enabled
            and (location, place.address) not in process.true_places
            and inferior in place.thread_groups
        ]
        addresses = session.pack_addresses(place.address for place in places)
        depths = _jitlens.location_depths(session.target(), location, addresses)
        for place, depth in zip(places, depths, strict=True):
            if depth != 0 and not _is_stale_alias(process, location, place.address):
                process.true_places.add((location, place.address))
            else:
                place.enabled = False


@as_warning()
def _update() -> None:
    process = _processes.get(gdb.selected_inferior().num)
    if process is None:
        return
    _tell_library(process)
    locations = _all_locations()
    if not locations:
        return
    process.anchor_file = process.anchor_file or object_files.load_code(_jitlens.alias_object([]))
    _load_aliases(process, locations - process.searched, _ALL_CODE)
    process.searched = locations
    freed_count = _jitlens.store_status(session.target())["freed"]
    if freed_count != process.freed_count:
        process.freed_count = freed_count
        process.true_places.clear()
    _disable_false_locations(process)


def _on_match() -> None:
    process = _processes[gdb.selected_inferior().num]
    _load_aliases(process, _all_locations(), int(gdb.newest_frame().read_register("rdi")))
    _disable_false_locations(process)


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
                symbols.synchronize()  # the program may be running
                _update()


def _on_created(point: gdb.Breakpoint) -> None:
    if not point.visible or not (location := linespec.parse(point.location)):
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
        _printed_at.update(filter(None, map(linespec.parse, _DPRINTF.findall(script.read()))))
    _update_everywhere()


def depth_at(address: int, point: gdb.Breakpoint) -> int | None:
    """How many inline levels at `address` lead to what the breakpoint names."""
    if point not in _locations or not session.has_store():
        return None
    return _jitlens.location_depths(
        session.target(), _locations[point], session.pack_addresses([address])
    )[0]


def _on_deleted(point: gdb.Breakpoint) -> None:
    location = _locations.pop(point, "")
    for process in _processes.values():
        process.searched.discard(location)


def _on_ready() -> None:
    _processes.setdefault(gdb.selected_inferior().num, _Process())
    probe.at_library_symbol("jitlens_on_match", _on_match)
    _update()


def _has_expressions() -> bool:
    """A condition or a dprintf may need types before any stop. GDB 13 gives Python no condition of
    a pending breakpoint, so this asks for the listing."""
    return bool(re.search(r"\b(if|printf)\b", output_of("info breakpoints")))


@as_warning()
def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    process = _processes.get(gdb.selected_inferior().num)
    if process and _all_locations() and symbols.address_in_memory(event.new_objfile):
        if _has_expressions():
            symbols.load_new_types()
        _disable_false_locations(process)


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
