"""The custom attributes of frames, as data and as C#."""

import json
import re
from collections.abc import Iterable, Iterator

import _jitlens
from jitlens import cache, session, text
from jitlens.model import Attribute, Attributes, Frame

# What a compiler adds of its own accord. The JSON has these too.
_COMPILERS_OWN = re.compile(
    r"System\.Runtime\.CompilerServices\."
    r"(Nullable(Context)?|CompilerGenerated|Extension|IsReadOnly|\w+StateMachine)Attribute"
)
_ASSEMBLY = re.compile(r", [^,\[\]]+(, \w+=[^,\]]*)*")


@cache.until_resume
def _of_definition(mvid: str, token: int) -> Attributes | None:
    import uuid

    return _jitlens.method_attributes(session.target(), uuid.UUID(mvid).bytes_le, token)


def add_to(frames: Iterable[Frame]) -> None:
    """Candidates get theirs too."""
    for frame in frames:
        mvid, token = frame["mvid"], frame["token"]
        frame["attributes"] = _of_definition(mvid, token) if mvid and token else None
        for chain in frame.get("candidates", ()):
            add_to(chain)


def _short(name: str) -> str:
    return re.sub(r"[\w.]*\.", "", name)


def _literal(value: object) -> str:
    match value:
        case list():
            return "[" + ", ".join(map(_literal, value)) + "]"
        case {"typeof": name}:
            return f"typeof({_ASSEMBLY.sub('', name).replace('+', '.')})"
        case {"char": character}:
            return "'\\''" if character == "'" else f"'{_literal(character)[1:-1]}'"
        case {"enum": name, "value": number, "names": names}:
            flags = " | ".join(f"{_short(name)}.{flag}" for flag in names)
            return flags or f"({_short(name)}){number}"
        case {"real": name}:
            return str(name)
    return json.dumps(value, ensure_ascii=False)


def _as_written(attribute: Attribute, target: str) -> str:
    name = re.sub(r"(?<=\w)Attribute(?=<|$)", "", _short(attribute["type"]))
    arguments = [_literal(value) for value in attribute["arguments"]]
    arguments += [f"{key} = {_literal(value)}" for key, value in attribute["named"].items()]
    arguments += [] if attribute["complete"] else ["<unreadable>"]
    return f"[{target}{name}{'(' + ', '.join(arguments) + ')' if arguments else ''}]"


def lines(frame: Frame) -> Iterator[str]:
    """For a frame that has been through `add_to`."""
    found = frame["attributes"]
    if found is None:
        if frame["token"]:
            yield text.styled(
                "(its attributes are unknown: the assembly cannot be read)", "metadata"
            )
        return
    for target, attributes in (("", found["method"]), ("type: ", found["type"])):
        for attribute in attributes:
            if not _COMPILERS_OWN.fullmatch(attribute["type"]):
                yield text.safe(_as_written(attribute, target))
