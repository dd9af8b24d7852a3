"""What an architecture adds to a core's two streams. Pins, registers and UART commands follow from it."""

from dataclasses import dataclass
from itertools import accumulate

WORD_BYTES = 4
WORD_BITS = 8 * WORD_BYTES


@dataclass(frozen=True)
class Upload:
    """An input stream of bytes, with the pins `s_NAME_*`. TLAST ends an upload, of `size` bytes."""

    name: str
    size: int


@dataclass(frozen=True)
class Field:
    name: str
    meaning: str
    bits: int = 1
    port: str | None = None  # the core's output that it shows


@dataclass(frozen=True)
class Register:
    """`fields` follow one another from bit 0. `constant` is the value of a register that never changes."""

    name: str
    offset: int  # in bytes
    access: str  # "R", "W" or "RW"
    meaning: str
    fields: tuple[Field, ...] = ()
    constant: int | None = None
    words: int = 1
    port: str | None = None  # the core's output whose top word it shows
    queue: str | None = None  # where the bytes written go: "sample", or an upload's name
    last: bool = False  # whether the last of them has TLAST

    @property
    def shifts(self) -> dict[str, int]:
        """The lowest bit of each field."""
        starts = accumulate((field.bits for field in self.fields), initial=0)
        return {field.name: start for field, start in zip(self.fields, starts, strict=False)}

    def mask(self, name: str) -> int:
        bits = next(field.bits for field in self.fields if field.name == name)
        return (1 << bits) - 1 << self.shifts[name]


def hash_register(name: str, offset: int, of: str, digits: str) -> Register:
    return Register(name, offset, "R", f"The first 8 digits of the {of}", constant=hash_word(digits))


def hash_word(digits: str) -> int:
    return int(digits[: 2 * WORD_BYTES], 16)
