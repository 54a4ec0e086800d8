"""Pretty-printers for managed values. GDB asks for no more of one than `print elements` allows."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator

import gdb.printing

import _jitlens
import gdb
from jitlens import objects, text
from jitlens.errors import Error

_DECIMAL = struct.Struct("<2xBBIQ")  # the scale, the sign, and the high and low bits of the digits

Children = Callable[[], Iterable[tuple[str, object]]]


class _Scalar:
    def __init__(self, shown: object) -> None:
        self._shown = shown

    def to_string(self) -> object:
        return self._shown


class _Composite(_Scalar):
    def __init__(self, heading: str, children: Children, hint: str | None = None) -> None:
        super().__init__(text.safe(heading))
        self.children = children
        self.display_hint = lambda: hint


def _subscripts(index: int, dimensions: list[list[int]]) -> str:
    subscripts = []
    for lower_bound, length in reversed(dimensions):
        index, rest = divmod(index, max(length, 1))
        subscripts.append(str(lower_bound + rest))
    return f"[{','.join(reversed(subscripts))}]"


def _sequence(name: str, items: objects.Items) -> _Composite:
    def children() -> Iterator[tuple[str, object]]:
        for index in range(items.length):
            yield _subscripts(index, items.dimensions), items.first[index]

    lengths = "x".join(str(length) for _, length in items.dimensions)
    is_plain = items.dimensions == [[0, items.length]]
    return _Composite(f"{name} of length {lengths}", children, "array" if is_plain else None)


def _for_contents(found: _jitlens.ManagedObject) -> _Scalar | None:
    """Strings, arrays, lists and boxes show what they hold, even behind a reference."""
    name = found["type"]["name"]
    if name == objects.STRING:
        return _Scalar(objects.characters(found))
    if items := objects.items(found):
        return _sequence(name.removeprefix("System.Collections.Generic."), items)
    boxed = objects.contents(found) if found["type"]["kind"] != "class" else None
    return None if boxed is None else _Scalar(boxed)


def _for_reference(value: gdb.Value, address: int) -> _Scalar | None:
    if not address:
        return _Scalar("null")
    found = objects.inspect(address)
    if printer := found and _for_contents(found):
        return printer
    # Left to itself, GDB would read all of an array, however long.
    return None if value.type.code == gdb.TYPE_CODE_PTR else _Scalar(hex(address))


def _for_instance(value: gdb.Value) -> _Scalar | None:
    """`*reference` has the fields of the object's real type."""
    if value.address is None:
        return None
    found = objects.inspect(int(value.address))
    # `list[1]` is what follows the list in memory, and that is most often its own array.
    is_other = found and found["type"]["kind"] != "class" and value.type.strip_typedefs().fields()
    if found is None or is_other:
        return _Scalar(f"<no {objects.tag_of(value.type)} at {int(value.address):#x}>")
    if printer := _for_contents(found):
        return printer
    real = objects.contents(found)
    if real is None or real.type.tag == objects.tag_of(value.type):
        return None
    fields = real.type.fields()
    return _Composite(found["type"]["name"], lambda: ((item.name, real[item]) for item in fields))


def _for_decimal(value: gdb.Value) -> _Scalar:
    import decimal

    words = value.cast(gdb.selected_inferior().architecture().integer_type(8, False).array(15))
    scale, sign, high, low = _DECIMAL.unpack(bytes(int(words[i]) for i in range(_DECIMAL.size)))
    digits = tuple(map(int, str(high << 64 | low)))
    return _Scalar(format(decimal.Decimal((bool(sign), digits, -scale)), "f"))


def _for_struct(value: gdb.Value, tag: str) -> _Scalar | None:
    type_ = value.type.strip_typedefs()
    if type_.code != gdb.TYPE_CODE_STRUCT:
        return None
    if tag == "System.Decimal" and type_.sizeof == _DECIMAL.size:
        return _for_decimal(value)
    if tag.startswith("System.Nullable<") and "value" in type_:
        flag = next(field for field in type_.fields() if field.name != "value")
        return _Scalar(value["value"] if value[flag] else "null")
    if tag.startswith(("System.Span<", "System.ReadOnlySpan<")) and "_reference" in type_:
        length = int(value["_length"])
        first = value["_reference"]
        pointer = first if first.type.code == gdb.TYPE_CODE_PTR else first.address
        return _sequence(tag.removeprefix("System."), objects.Items(pointer, length, [[0, length]]))
    return None


def _choose(value: gdb.Value) -> _Scalar | None:
    if (address := objects.referent(value)) is not None:
        return _for_reference(value, address)
    type_ = value.type
    if type_.code == gdb.TYPE_CODE_INT and type_.name in ("byte", "sbyte"):
        return _Scalar(int(value))
    if objects.is_class(type_):
        return _for_instance(value)
    tag = objects.tag_of(type_)
    return _for_struct(value, tag) if tag and tag.startswith("System.") else None


class _Printers(gdb.printing.PrettyPrinter):  # type: ignore[misc]
    def __call__(self, value: gdb.Value) -> _Scalar | None:
        try:
            return _choose(value)
        except (Error, gdb.error):
            return None  # GDB then prints the value itself, or says why it cannot


def install() -> None:
    gdb.printing.register_pretty_printer(None, _Printers("jitlens"), replace=True)
