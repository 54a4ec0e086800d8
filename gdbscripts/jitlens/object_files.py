"""ELF objects that the plugin makes and GDB loads. GDB reads them lazily, so the files stay."""

import atexit
import functools
import os
import re
import shutil
import tempfile

import _jitlens
import gdb
from jitlens import cache, displays, session


@functools.cache
def _private_folder() -> str:
    folder = os.path.realpath(tempfile.mkdtemp(prefix="jitlens-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def run_on_file(command: str, path: str) -> None:
    quoted = re.sub(r"[^\w/.-]", r"\\\g<0>", path)
    with cache.kept():
        gdb.execute(f"{command} {quoted}", to_string=True)


def plain_name_for(path: str) -> str:
    """A name that needs no quotes, for commands whose quoting differs between GDB's versions."""
    link = os.path.join(tempfile.mkdtemp(dir=_private_folder()), "link")
    os.symlink(os.path.abspath(path), link)
    return link


def load(contents: bytes) -> str:
    """Into the selected inferior. Returns the path to unload."""
    handle, path = tempfile.mkstemp(".o", dir=_private_folder())
    with open(handle, "wb") as file:
        file.write(contents)
    run_on_file("add-symbol-file", path)
    return path


def load_code(contents: bytes) -> str:
    """The same for an object that breakpoints may be in: they outlive it, as pending ones."""
    anchored = bytearray(contents)
    if session.is_live():
        _jitlens.anchor_object(anchored)
    return load(bytes(anchored))


def unload(path: str) -> None:
    if any(objfile.filename == path for objfile in gdb.objfiles()):
        displays.save()
        with session.unloading():
            run_on_file("remove-symbol-file", path)
    os.unlink(path)
