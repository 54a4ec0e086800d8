"""A listing as lines of text, in GDB's styles."""

import functools
import re
from collections.abc import Callable, Iterator

import _jitlens
import gdb
from jitlens import text
from jitlens.decisions import sources, wording
from jitlens.decisions.model import Instruction, Listing, Origin, holds

_MNEMONIC_WIDTH = 7
_TOKEN = re.compile(
    r"(?P<immediate>\$?-?\b(?:0x[0-9a-f]+|\d+)\b)"
    r"|(?P<plain>\b(?:\w*word|byte|ptr)\b)|(?P<register>%?\b[a-z]\w*)"
)
_SYMBOL = re.compile(r"<(.+)>$")


def complete(listing: Listing) -> None:
    """Adds what only GDB knows: native symbols, and instructions that are newer than Capstone."""
    for instruction in listing["instructions"]:
        if instruction["mnemonic"] is None:
            architecture = gdb.selected_inferior().architecture()
            assembly = str(architecture.disassemble(instruction["address"])[0]["asm"])
            instruction["mnemonic"], _, operands = assembly.partition(" ")
            instruction["operands"] = operands.strip()
        destination = instruction.get("destination")
        if destination and not instruction.get("target") and not holds(listing, destination):
            symbol = _SYMBOL.search(gdb.format_address(destination))
            instruction["target"] = symbol[1] if symbol else None


def add_samples(listing: Listing) -> None:
    """Gives every instruction its share of the time, if `jit profile` found any in this code."""
    process = gdb.selected_inferior().pid
    if shares := dict(_jitlens.profile_shares(process, listing["address"], listing["size"])):
        for instruction in listing["instructions"]:
            instruction["percent"] = shares.get(instruction["address"], 0)


def _share_column(instruction: Instruction) -> str:
    share = instruction.get("percent")
    return "" if share is None else f"{share:6.2f}% " if share else " " * len("100.00% ")


def _style_token(token: re.Match[str]) -> str:
    if token.lastgroup == "plain":
        return token[0]
    is_register = token.lastgroup == "register"
    return text.styled(
        token[0], "disassembler register" if is_register else "disassembler immediate"
    )


def _instruction_line(listing: Listing, instruction: Instruction, is_current: bool) -> str:
    start = listing["address"]
    address = text.styled(f"{instruction['address']:#018x}", "address")
    offset = f"<+{instruction['address'] - start}>:".ljust(len(f"<+{listing['size']}>:"))
    name = instruction["mnemonic"] or ""
    mnemonic = text.styled(name, "disassembler mnemonic") + " " * (_MNEMONIC_WIDTH - len(name))
    operands = _TOKEN.sub(_style_token, instruction["operands"] or "")
    destination = instruction.get("destination") or 0
    if target := instruction.get("target"):
        operands += f"  <{text.styled(target, 'function')}>"
    elif holds(listing, destination):
        operands += f"  <+{destination - start}>"
    return f"{'=>' if is_current else '  '} {address} {offset}  {mnemonic} {operands}".rstrip()


def _chain_text(chain: list[Origin]) -> str:
    def step(origin: Origin) -> str:
        position = wording.short_position(origin["file"], origin["line"])
        return text.styled(origin["display"], "function") + (f" at {position}" if position else "")

    return " > ".join(map(step, reversed(chain)))


def _origin_lines(instruction: Instruction, read: Callable[[str], list[str]]) -> Iterator[str]:
    chain = instruction["chain"]
    if candidates := instruction.get("candidates"):
        yield "ambiguous, perhaps one of:" if "approximate" in instruction else "ambiguous, one of:"
        yield from ("  " + each for each in dict.fromkeys(map(_chain_text, candidates)))
    elif chain:
        yield _chain_text(chain) + (" (approximate)" if "approximate" in instruction else "")
        file, line = chain[0]["file"], chain[0]["line"]
        if file and line and line <= len(read(file)):
            yield f"{line}\t{text.safe(read(file)[line - 1].expandtabs().strip())}"


def lines(listing: Listing, current_address: int | None) -> Iterator[str]:
    read = functools.cache(sources.read_lines)
    yield wording.heading(listing)
    shown: list[str] = []
    for instruction in listing["instructions"]:
        if "chain" in instruction and (origin := list(_origin_lines(instruction, read))) != shown:
            shown = origin
            yield ""
            yield from origin
        line = _instruction_line(listing, instruction, holds(instruction, current_address))
        yield _share_column(instruction) + line
