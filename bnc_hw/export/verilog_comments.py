"""The comment above a block's Verilog module, made from the block's docstring. `Block` gives the form."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from amaranth.lib.wiring import In

from bnc_hw.rtl.block import Block, flat_ports

_COLUMNS = 107
_MAX_LISTED_PORTS = 8  # more than these are given by their pattern
_ENTRY = re.compile(r"^    (\S.*?) \((in|out), (.+?)\): (.*(?:\n     .*)*)", re.MULTILINE)


class PortDescription(NamedTuple):
    patterns: list[str]
    direction: str
    width: str
    contract: str


def port_description(block: Block, member: str) -> PortDescription | None:
    """The first entry that has this member's name and direction, in the block's class or in its bases."""
    direction = "in" if block.signature.members[member].flow == In else "out"
    for entry in _entries(block):
        if entry.direction == direction and any(fnmatchcase(member, each) for each in entry.patterns):
            return entry
    return None


def module_comment(block: Block) -> str:
    lines = []
    for paragraph in _sections(type(block))[0].split("\n\n"):
        lines += _wrapped(paragraph)
    lines += ["", "Ports (direction, bits):"]
    described = {member: port_description(block, member) for member in block.signature.members}
    for entry in _entries(block):
        members = [member for member in described if described[member] == entry]
        ports = [
            f"{name}\0({'in' if direction == 'i' else 'out'},\0{len(value)})"
            for direction, name, value in flat_ports(block, members)
        ]
        if len(ports) > _MAX_LISTED_PORTS:
            patterns = (each if "*" in each else f"{each}*" for each in entry.patterns)
            ports = [f"{', '.join(patterns)} ({entry.direction}, {entry.width})"]
        if ports:
            lines += _wrapped(", ".join(ports), "  ") + _wrapped(entry.contract, "      ")
    return "\n".join(f"// {line}".rstrip().replace("\0", " ") for line in lines)


def _sections(kind: type) -> tuple[str, str]:
    """The description, and the entries under "Ports:". A class with no docstring has its base's."""
    description, _, rest = (inspect.getdoc(kind) or "").partition("\n\nPorts:\n")
    return description, rest.partition("\n\n")[0]


def _entries(block: Block) -> Iterator[PortDescription]:
    for entries in dict.fromkeys(_sections(kind)[1] for kind in type(block).__mro__):
        for names, direction, width, contract in _ENTRY.findall(entries):
            yield PortDescription(names.split(", "), direction, width, contract)


def _wrapped(text: str, indent: str = "") -> list[str]:
    """A null character is a space at which no line breaks."""
    words = " ".join(text.split())
    return textwrap.wrap(
        words, _COLUMNS, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
