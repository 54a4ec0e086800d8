"""Runs in GDB: steps through Moving.Walk one instruction at a time, and reads every variable whose
name tells its value, in every frame."""

import json
import re

import gdb


def variables(frame):
    block = frame.block()
    while True:
        yield from (symbol for symbol in block if re.fullmatch(r"v\d+", symbol.name))
        if block.function:
            return
        block = block.superblock


def read_frames(result):
    frame = gdb.newest_frame()
    while frame.name() != "Moving.Walk":
        for symbol in variables(frame) if (frame.name() or "").startswith("Moving.") else ():
            text = str(frame.read_var(symbol)).strip('"')
            name = f"{frame.name()}:{symbol.name}"
            is_unassigned = text == "0" and not symbol.is_argument
            if text == symbol.name[1:]:
                result["seen"].add(name)
            elif text != "<optimized out>" and not is_unassigned:
                result["wrong"].append(f"{name} = {text} at {frame.pc():#x}, level {frame.level()}")
            elif frame.level() > 0 and not is_unassigned:
                result["hidden_in_callers"].add(name)
        frame = frame.older()


def walk():
    result = {"steps": 0, "seen": set(), "hidden_in_callers": set(), "wrong": []}
    gdb.execute("tbreak *'Moving.Walk'")
    gdb.execute("continue")
    gdb.execute("set scheduler-locking on")
    while gdb.newest_frame().name() != "Moving.Main":
        read_frames(result)
        is_own = (gdb.newest_frame().name() or "Moving.").startswith("Moving.")
        gdb.execute("stepi" if is_own else "nexti", to_string=True)
        result["steps"] += 1
    print(json.dumps(result, default=sorted))


walk()
