"""Objects on the managed heap, read from memory: their real types, contents and exceptions."""

from __future__ import annotations

from typing import NamedTuple

import _jitlens
import gdb
from jitlens import cache, session
from jitlens.errors import Error
from jitlens.model import ManagedException

STRING = "System.String"
_LIST = "System.Collections.Generic.List<"
_UTF16 = "UTF-16LE"


class Items(NamedTuple):
    first: gdb.Value  # a pointer
    length: int
    dimensions: list[list[int]]  # a lower bound and a length each


def exception_at(address: int) -> ManagedException | None:
    return _jitlens.exception_at(session.target(), address)


@cache.until_resume
def inspect(address: int) -> _jitlens.ManagedObject | None:
    """None unless an object of a known type is at the address."""
    return _jitlens.inspect_object(session.target(), address)


@cache.until_resume
def _is_class(tag: str) -> bool | None:
    return session.has_store() and _jitlens.is_class(session.target(), tag)


def tag_of(type_: gdb.Type) -> str | None:
    """That of a managed struct, enum or class. It has a dot, which none of C or C++ has."""
    if type_.code == gdb.TYPE_CODE_TYPEDEF:
        type_ = type_.target()
    tag: str | None = type_.tag if type_.code == gdb.TYPE_CODE_STRUCT else None
    return tag if tag and "." in tag else None


def is_class(type_: gdb.Type) -> bool:
    tag = tag_of(type_)
    known = False if tag is None else _is_class(tag)
    # A variable's struct or enum is declared behind a typedef, and its class is not.
    return bool(type_.code == gdb.TYPE_CODE_STRUCT) if known is None else known


def referent(value: gdb.Value) -> int | None:
    """Where a reference to an object or an array points. None for any other value."""
    type_ = value.type
    if type_.code == gdb.TYPE_CODE_RVALUE_REF and (type_.target().name or "").endswith("]"):
        return int(value.address)
    if type_.code == gdb.TYPE_CODE_PTR and is_class(type_.target()):
        return int(value)
    return None


@cache.until_resume
def _type_named(tag: str | None) -> gdb.Type | None:
    symbol = gdb.lookup_static_symbol(tag, gdb.SYMBOL_STRUCT_DOMAIN) if tag else None
    return symbol.type if symbol else None


def _type_of_value(managed: _jitlens.ManagedType) -> gdb.Type | None:
    """What a variable of this type holds."""
    found = _type_named(managed["tag"])
    if managed["kind"] == "struct":
        return found
    if managed["kind"] == "primitive":
        return found.fields()[0].type if found else None
    found = found or _type_named("System.Object")
    return found.pointer() if found else None


def _pointer(address: int, target: gdb.Type) -> gdb.Value:
    return gdb.Value(address).cast(target.pointer())


def contents(found: _jitlens.ManagedObject) -> gdb.Value | None:
    """The fields of an object, or the value in a box. None if GDB lacks the type."""
    managed = found["type"]
    type_ = _type_named(managed["tag"]) if managed["kind"] == "class" else _type_of_value(managed)
    is_known = type_ is not None and managed["kind"] != "array"
    return _pointer(found["contents"], type_).dereference() if is_known else None


def characters(found: _jitlens.ManagedObject) -> object:
    """Those of a string, of which GDB reads only as many as it prints."""
    unit = gdb.selected_inferior().architecture().integer_type(16, False)
    return _pointer(found["contents"], unit).lazy_string(_UTF16, found["length"])


def text_of(found: _jitlens.ManagedObject) -> str:
    limit = gdb.parameter("max-value-size")
    size = found["length"] * len(" ".encode(_UTF16))
    if limit is not None and size > limit:
        raise Error(f"The string takes {size:,} bytes, which is more than max-value-size.")
    data = gdb.selected_inferior().read_memory(found["contents"], size) if size else b""
    return bytes(data).decode(_UTF16, "replace")


def items(found: _jitlens.ManagedObject) -> Items | None:
    """Those of an array or a List<T>. None for any other object."""
    if "element" in found:
        element = _type_of_value(found["element"])
        first = None if element is None else _pointer(found["contents"], element)
        return None if first is None else Items(first, found["length"], found["dimensions"])
    fields = contents(found) if found["type"]["name"].startswith(_LIST) else None
    if fields is None or "_items" not in fields.type:
        return None
    array = inspect(referent(fields["_items"]) or 0)
    stored = items(array) if array and "element" in array else None
    length = int(fields["_size"])
    if stored is None or not 0 <= length <= stored.length:
        return None
    return Items(stored.first, length, [[0, length]])
