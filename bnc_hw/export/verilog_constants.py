"""The constants of one Verilog module: plain numbers, and the `localparam`s for enums and truth tables.

To name a state or an opcode, give its signal an enum as its shape. Amaranth passes the members on as
attributes of the wire.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

Net = int | str  # a number, or a constant such as "0"
Bits = tuple[Net, ...]  # the lowest first
Members = Mapping[Bits, str]  # an enum's names, by their values


def is_constant(bits: Bits) -> bool:
    return all(isinstance(net, str) for net in bits)


def literal(bits: Iterable[Net]) -> str:
    digits = "".join(map(str, bits))[::-1] or "0"
    return f"{len(digits)}'{'b' if len(digits) == 1 else 'h'}{int(digits, 2):x}"


class Constants:
    """`localparams` has the value of each name in use, and `enums` the members of each wire that has any."""

    def __init__(self) -> None:
        self.localparams: dict[str, Bits] = {}
        self.enums: dict[Bits, Members] = {}
        self._truth_tables: Counter[str] = Counter()

    def note_enum(self, bits: Bits, attributes: Mapping[str, str]) -> None:
        if "enum_base_type" in attributes and not is_constant(bits):
            prefix = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", attributes["enum_base_type"].rpartition(".")[2])
            self.enums[bits] = {
                tuple(reversed(key.removeprefix("enum_value_"))): f"{prefix.strip('_')}_{member}".upper()
                for key, member in attributes.items()
                if key.startswith("enum_value_")
            }

    def text(self, bits: Bits, members: Members | None) -> str:
        """The member's name, if the value has one. Its whole enum is then declared, as a key to waveforms."""
        if not members or bits not in members:
            return literal(bits)
        self.localparams |= {name: value for value, name in members.items()}
        return members[bits]

    def truth_table(self, wire: str, bits: Bits) -> str:
        """The name of the next truth table in the logic that drives this wire."""
        name = f"{wire.upper()}_LUT"
        self._truth_tables[name] += 1
        name += str(self._truth_tables[name] - 1)
        self.localparams[name] = bits
        return name
