"""Makes GDB's own breakpoints work on methods, under any name that commands take.

The library gets the locations, and announces matching code before it runs. A name that the DWARF
does not have, such as one without its namespace, becomes a symbol in an object of aliases. GDB then
does the rest: conditions, counts, commands, and what it tells an editor.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import _jitlens
import gdb
from jitlens import (
    cache,
    command_hooks,
    dprintf,
    linespec,
    misses,
    object_files,
    probe,
    session,
    text,
)
from jitlens.capture import output_of
from jitlens.errors import as_warning
from jitlens.hooks import symbols

_RELATIVE_LINE = re.compile(r"(.*):\+(\d+)")
_ALL_CODE = 0
_ANSWER_YES = b"\1"

_Point: TypeAlias = gdb.Breakpoint | dprintf.Dprintf


@dataclass
class _Verdicts:
    """On the places of one breakpoint, by address."""

    judged: set[int] = field(default_factory=set)
    true: set[int] = field(default_factory=set)


@dataclass
class _Process:
    awaited: bytes | None = None
    searched: set[str] = field(default_factory=set)  # the locations looked for in existing code
    aliases: set[tuple[str, int]] = field(default_factory=set)
    alias_files: list[str] = field(default_factory=list)
    anchor_file: str | None = None  # stands in for the objects of GDB's JIT interface
    verdicts: dict[_Point, _Verdicts] = field(default_factory=lambda: defaultdict(_Verdicts))
    freed_count: int = 0
    refused: set[int] = field(default_factory=set)  # precompiled code that will never run
    teller: misses.Teller = field(default_factory=misses.Teller)


_processes: dict[int, _Process] = {}
_locations: dict[_Point, str] = {}
_old_aliases: dict[int, list[str]] = {}  # until the inferior's next process
_also_awaited: set[str] = set()
_may_refuse = True


def _all_locations() -> set[str]:
    return set(_locations.values())


def _tell_library(process: _Process) -> None:
    awaited = sorted(_all_locations() | _also_awaited)
    encoded = b"".join(location.encode() + b"\0" for location in awaited)
    if encoded != process.awaited:
        _jitlens.await_locations(session.target(), encoded)
        process.awaited = encoded


def _find_entries(locations: set[str], code_start: int) -> list[tuple[str, "_jitlens.Entry"]]:
    return [
        (location, entry)
        for location in sorted(locations)
        for entry in _jitlens.location_entries(session.target(), location, code_start)
    ]


def _load_aliases(process: _Process, found: list[tuple[str, "_jitlens.Entry"]]) -> None:
    new = {}
    for location, entry in found:
        if entry["host_start"] in process.refused:
            continue
        is_found_by_gdb = entry["name"] == location and entry["is_in_dwarf"]
        if not entry["address"]:
            process.teller.tell_of_copy(location, entry)
        elif not is_found_by_gdb and (location, entry["address"]) not in process.aliases:
            new[location, entry["address"]] = entry
    if not new:
        return
    process.aliases |= new.keys()
    aliases = [(e["file"] or name, address, e["line"]) for (name, address), e in new.items()]
    process.alias_files.append(object_files.load_code(_jitlens.alias_object(aliases)))
    # GDB takes only one address for a line in each block.
    for point, location in _locations.items():
        lines = [entry for (name, _), entry in new.items() if name == location and entry["line"]]
        taken = {place.address for place in point.locations} if lines else set()
        for entry in lines:
            if entry["address"] not in taken:
                process.teller.tell_of_copy(location, entry)


def _is_stale_alias(process: _Process, location: str, address: int) -> bool:
    """Its code has been freed."""
    if not process.freed_count or (location, address) not in process.aliases:
        return False
    return all(entry["address"] != address for _, entry in _find_entries({location}, address))


def _disable_false_locations(process: _Process) -> None:
    inferior = gdb.selected_inferior().num
    for point, location in list(_locations.items()):
        verdicts = process.verdicts[point]
        places = [place for place in point.locations if inferior in place.thread_groups]
        # A place that comes back may have been handed the disabled state of one that has gone.
        present = {place.address for place in places}
        verdicts.judged &= present
        verdicts.true &= present
        # The places in one method arrive together, so the new ones can be judged by themselves.
        places = [
            place
            for place in places
            if place.address not in (verdicts.true if place.enabled else verdicts.judged)
        ]
        if not places:
            continue
        addresses = session.pack_addresses(place.address for place in places)
        arrivals = _jitlens.location_arrivals(session.target(), location, addresses)
        for place, arrival in zip(places, arrivals, strict=True):
            is_true = arrival is None or bool(arrival["depth"])
            is_true = is_true and not _is_stale_alias(process, location, place.address)
            verdicts.judged.add(place.address)
            if is_true:
                verdicts.true.add(place.address)
            if place.enabled != is_true and (place.enabled or arrival):
                place.enabled = is_true


def _load_anchor(process: _Process) -> None:
    """Not before there is code: with each object, GDB searches everywhere for each breakpoint."""
    process.anchor_file = process.anchor_file or object_files.load_code(_jitlens.alias_object([]))


@as_warning()
def _update() -> None:
    process = _processes.get(gdb.selected_inferior().num)
    if process is None:
        return
    _tell_library(process)
    locations = _all_locations()
    if not locations:
        return
    status = _jitlens.store_status(session.target())
    if status["methods"]:
        _load_anchor(process)
    _load_aliases(process, _find_entries(locations - process.searched, _ALL_CODE))
    process.teller.tell_of_blind_spots(locations - process.searched)
    process.searched = locations
    if status["freed"] != process.freed_count:
        process.freed_count = status["freed"]
        for verdicts in process.verdicts.values():
            verdicts.true.clear()
    _disable_false_locations(process)


def _argument(register: str) -> int:
    return int(gdb.newest_frame().read_register(register))


def _on_match() -> None:
    process = _processes[gdb.selected_inferior().num]
    found = _find_entries(_all_locations(), _argument("rdi"))
    _load_anchor(process)
    if found and symbols.shows_values():  # the first stop there shows arguments
        symbols.load_new_types()
    # If precompiled code has copies, `_on_precompiled` comes next and may yet refuse it.
    _load_aliases(
        process, [each for each in found if each[1]["address"] or not each[1]["is_precompiled"]]
    )
    _disable_false_locations(process)


def _on_precompiled() -> None:
    """Code that no breakpoint can be put in is left to the JIT, which has yet to run it."""
    process = _processes[gdb.selected_inferior().num]
    code_start, name, answer = map(_argument, ("rdi", "rsi", "rdx"))
    found = _find_entries(_all_locations(), code_start) if code_start else []
    is_blind = not code_start or any(not entry["address"] for _, entry in found)
    if is_blind and _may_refuse:
        session.memory().write(answer, _ANSWER_YES)
        process.refused.add(code_start)
        process.teller.tell_of_refusal(session.string_at(name))
    elif not code_start:
        process.teller.tell_of_unrecorded(session.string_at(name))
    else:
        _load_aliases(process, found)


@contextlib.contextmanager
def keeping_precompiled_code() -> Iterator[None]:
    """For a run whose stacks must be those of production, even if a breakpoint misses calls."""
    global _may_refuse
    _may_refuse = False
    try:
        yield
    finally:
        _may_refuse = True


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


def _pin(point: gdb.Breakpoint, file: str, line: int) -> None:
    """Whenever symbols are loaded, GDB takes `break +3` to have meant line 3."""
    if process := _processes.get(gdb.selected_inferior().num):
        aliases = [(file, place.address, line) for place in point.locations]
        process.alias_files.append(object_files.load_code(_jitlens.alias_object(aliases)))


def _on_created(point: gdb.Breakpoint) -> None:
    if not point.visible or not (location := linespec.parse(point.location)):
        return
    if relative := _RELATIVE_LINE.fullmatch(location):
        _pin(point, relative[1], int(relative[2]))
        return
    if method := linespec.method_in_file(location):
        gdb.write(
            f"warning: name a managed method without its file: `break {method}`.\n", gdb.STDERR
        )
    _locations[point] = location
    was_pending = point.pending
    _update_everywhere()
    if was_pending and not point.pending:
        places = text.counted(sum(place.enabled for place in point.locations), "location")
        gdb.write(f"Breakpoint {point.number} is set in managed code ({places}).\n")


@as_warning()
def _on_dprintf() -> None:
    point = dprintf.newest()
    if location := linespec.parse(point.location):
        _locations[point] = location
        _update_everywhere()


def arrival_at(address: int, point: gdb.Breakpoint) -> "_jitlens.Arrival | None":
    if point not in _locations or not session.has_store():
        return None
    addresses = session.pack_addresses([address])
    return _jitlens.location_arrivals(session.target(), _locations[point], addresses)[0]


def _on_deleted(point: gdb.Breakpoint) -> None:
    location = _locations.pop(point, "")
    for process in _processes.values():
        process.searched.discard(location)


def _on_ready() -> None:
    teller = _processes.setdefault(gdb.selected_inferior().num, _Process()).teller
    probe.at_library_symbol(
        "jitlens_on_first_code", lambda: teller.tell_of_blind_spots(_all_locations())
    )
    probe.at_library_symbol("jitlens_on_match", _on_match)
    probe.at_library_symbol("jitlens_on_precompiled", _on_precompiled)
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
