"""Seeded small edits to a core's Verilog, of the kinds that a person or a tool gets wrong."""

import re
from typing import NamedTuple

import numpy as np

_LITERAL = r"(\d+)'[hb]([0-9a-f]+)"


def _flip_a_bit(match, rng):
    return f"{match[1]}'h{int(match[2], 16) ^ 1 << int(rng.integers(int(match[1]))):x}"


# For each kind: what to look for, and what to put there.
KINDS = {
    "table bit": (rf"(?:(?<=\] = )|(?<=_LUT\d = )|(?<=_LUT\d\d = )){_LITERAL}(?=;)", _flip_a_bit),
    "constant": (rf"(?<!\] = )(?<!_LUT\d = )(?<!_LUT\d\d = )\b{_LITERAL}\b", _flip_a_bit),
    "swapped wires": (
        r"(?<=\{)([\w\[\]:]+), ([\w\[\]:]+)(?=[,}])",
        lambda match, _: f"{match[2]}, {match[1]}",
    ),
    "wrong bit": (r"(?<=\w\[)[1-9](?=\](?! =))", lambda match, _: str(int(match[0]) - 1)),
    "dropped carry": (r"(?<=\s)\+(?=\s)", lambda *_: "^"),
    "operator": (
        r"(?<=\s)[&|^<>](?=\s)",
        lambda match, _: {"&": "|", "|": "&", "^": "|"}.get(match[0], f"{match[0]}="),
    ),
    "clock": (r"posedge aclk", lambda _, rng: str(rng.choice(["negedge aclk", "posedge aresetn"]))),
    "reset": (r"(?<=\()!aresetn", lambda *_: "1'b0"),
    "stall": (r"(?<=if \()advance", lambda *_: "1'b1"),
}
# What no simulator sees, and the first values of registers and RAMs, on which nothing may rest.
_LEFT_ALONE = re.compile(r"//.*|\(\*.*\*\)|\breg [^;]*?(;|\n\);)|_ram\[\d+\] = [^;]*;")


class Edit(NamedTuple):
    kind: str
    line: int
    old: str
    new: str
    verilog: str


def random_edit(verilog, seed):
    """The kinds take turns."""
    rng, kind = np.random.default_rng(seed), list(KINDS)[seed % len(KINDS)]
    pattern, replacement = KINDS[kind]
    matches = list(re.finditer(pattern, _LEFT_ALONE.sub(lambda match: " " * len(match[0]), verilog)))
    if not matches:
        return random_edit(verilog, seed * len(KINDS))
    match = matches[rng.integers(len(matches))]
    new = replacement(re.fullmatch(_LITERAL, match[0]) or match, rng)
    before, after = verilog[: match.start()], verilog[match.end() :]
    return Edit(kind, before.count("\n") + 1, match[0], new, before + new + after)
