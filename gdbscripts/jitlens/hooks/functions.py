"""Convenience functions for what a C expression cannot say of a managed object."""

from __future__ import annotations

import _jitlens
import gdb
from jitlens import objects
from jitlens.errors import Error, as_gdb_error


def _object_of(value: gdb.Value) -> _jitlens.ManagedObject:
    """Takes a reference, or an address."""
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    address = objects.referent(value)
    address = int(value) if address is None else address
    found = objects.inspect(address)
    if found is None:
        raise Error(f"No managed object is at {address:#x}." if address else "It is null.")
    return found


class _Object(gdb.Function):  # type: ignore[misc]
    """$jit_object(REFERENCE) - the object with its real type, or the value in a box.
    Usage: print $jit_object(animal).breed"""

    @as_gdb_error()
    def invoke(self, reference: gdb.Value) -> gdb.Value:
        found = _object_of(reference)
        contents = objects.contents(found)
        if contents is None:
            raise Error(f"There are no fields to show of a {found['type']['name']}.")
        return contents


class _Type(gdb.Function):  # type: ignore[misc]
    """$jit_type(REFERENCE) - the name of the object's real type.
    Usage: break Feed if $_streq($jit_type(animal), "Zoo.Dog")"""

    @as_gdb_error()
    def invoke(self, reference: gdb.Value) -> gdb.Value:
        return _c_string(_object_of(reference)["type"]["name"])


class _Length(gdb.Function):  # type: ignore[misc]
    """$jit_length(REFERENCE) - the length of a string, an array or a List<T>.
    Usage: break Sort if $jit_length(values) > 100"""

    @as_gdb_error()
    def invoke(self, reference: gdb.Value) -> int:
        found = _object_of(reference)
        if "length" in found:
            return found["length"]
        items = objects.items(found)
        if items is None:
            raise Error(f"A {found['type']['name']} is no string, array or List<T>.")
        return items.length


class _String(gdb.Function):  # type: ignore[misc]
    """$jit_string(STRING) - a managed string as a C string in UTF-8; empty if it is null.
    Usage: break Greet if $_streq($jit_string(name), "Ada")"""

    @as_gdb_error()
    def invoke(self, reference: gdb.Value) -> gdb.Value:
        if objects.referent(reference) == 0:
            return _c_string("")
        found = _object_of(reference)
        if found["type"]["name"] != objects.STRING:
            raise Error(f"A {found['type']['name']} is no string.")
        return _c_string(objects.text_of(found))


def _c_string(text: str) -> gdb.Value:
    data = text.encode() + b"\0"
    return gdb.Value(data, gdb.lookup_type("char").array(len(data) - 1))


def install() -> None:
    _Object("jit_object")
    _Type("jit_type")
    _Length("jit_length")
    _String("jit_string")
