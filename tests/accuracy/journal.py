"""Reads what the driver and GDB print, in the order in which it happened.

@trial SEED INPUT DAMAGE        the driver starts a trial
@event ORDINAL KIND FRAME...    the runtime's own stack at a probe, or at the first exception
@stop JSON                      GDB stopped, and `jit bt -json` said this
@result TEXT                    how the trial ended
"""

import json
import re
from dataclasses import dataclass, field
from typing import NamedTuple

FIRST_EXCEPTION = -1  # as in Probe.cs
GENERATED_TYPE = re.compile(r"P\d+\.")
# The compiler numbers lambdas and their classes differently in debug and release builds.
COMPILER_NUMBER = re.compile(r"(?<=DisplayClass)[\d_]+|(?<=__)[\d_]+|(?<=\|)[\d_]+")


class Frame(NamedTuple):
    method: str
    line: int  # zero when unknown

    def __str__(self):
        return f"{self.method}:{self.line or '?'}"


class Trial(NamedTuple):
    seed: int
    input: int
    damage: int


@dataclass
class Event:
    kind: str  # "probe", or the exception's type
    frames: list  # of the generated program, innermost first
    in_handler: bool


@dataclass
class Record:
    """One trial's entries, by the ordinal of the event."""

    events: dict = field(default_factory=dict)
    stops: dict = field(default_factory=dict)
    result: str | None = None
    stops_at_exceptions: int = 0


def generated_frame(type_name, name, line):
    """None unless the method belongs to a generated program."""
    if not GENERATED_TYPE.match(type_name or ""):
        return None
    return Frame(COMPILER_NUMBER.sub("", f"{type_name}.{name}"), int(line or 0))


def read_event(kind, fields):
    rows = [each.split(" ") for each in fields]
    frames = [frame for row in rows if (frame := generated_frame(*row[:3]))]
    return Event(kind, frames, any(row[3] == "handler" for row in rows))


def read_journal(text):
    trials = {}
    record = Record()
    ordinal = FIRST_EXCEPTION
    for line in text.splitlines():
        tag, *fields = line.split("\t")
        if tag == "@trial":
            record = trials[Trial(*map(int, fields))] = Record()
            ordinal = FIRST_EXCEPTION
        elif tag == "@event":
            ordinal = int(fields[0])
            record.events[ordinal] = read_event(fields[1], fields[2:])
        elif tag == "@stop":
            # A stop that no probe announced is an exception. The hardware's signal comes first.
            record.stops.setdefault(ordinal, json.loads(fields[0]))
            record.stops_at_exceptions += ordinal == FIRST_EXCEPTION
            ordinal = FIRST_EXCEPTION
        elif tag == "@result":
            record.result = fields[0]
    return trials
