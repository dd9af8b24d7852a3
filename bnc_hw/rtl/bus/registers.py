"""The one description of the registers. The circuit, the data sheet's map and the C driver follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from bnc_hw.rtl.reloadable.status import STATUS_BITS
from bnc_hw.rtl.spec import CoreSpec

WORD_BYTES = 4
WORD_BITS = 8 * WORD_BYTES
MIN_ADDRESS_BITS = 8
IDENTITY = int.from_bytes(b"BNC1", "big")


@dataclass(frozen=True)
class Field:
    name: str
    meaning: str
    bits: int = 1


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

    @property
    def shifts(self) -> dict[str, int]:
        """The lowest bit of each field."""
        starts = accumulate((field.bits for field in self.fields), initial=0)
        return {field.name: start for field, start in zip(self.fields, starts, strict=False)}

    def mask(self, name: str) -> int:
        bits = next(field.bits for field in self.fields if field.name == name)
        return (1 << bits) - 1 << self.shifts[name]


def hash_word(digits: str) -> int:
    return int(digits[: 2 * WORD_BYTES], 16)


_EVENTS = (
    Field("READY", "The queue is empty, so it takes a write"),
    Field("RESULT", "A result waits in `RESULT`"),
    Field("REFUSED", "An access was refused, and did nothing. Stays set until `CLEAR_REFUSED`"),
)
_RESULT_LAST = Field("RESULT_LAST", "That result has TLAST")
_MODEL = Field("MODEL", "The core's `model_status`. It gives classes only while this is 0", STATUS_BITS)
_COMMANDS = (
    Field("NEXT_RESULT", "Drop the result that waits, if one does"),
    Field("CLEAR_REFUSED", "Clear `REFUSED`"),
    Field("RESET", "Reset the core, and drop all bytes and results that are on their way"),
)


class RegisterMap:
    """The registers of one core. Every core has them at the same offsets, but only some can load."""

    def __init__(self, spec: CoreSpec) -> None:
        self.reloadable = spec.reloadable
        digits = "The first 8 digits of the"
        registers = [
            Register("ID", 0x00, "R", 'The text "BNC1"', constant=IDENTITY),
            Register(
                "LAYOUT_HASH", 0x04, "R", f"{digits} layout hash", (), hash_word(spec.model.layout.hash)
            ),
            Register(
                "PACKED_BYTES", 0x08, "R", "Bytes to write for a sample", (), spec.beats * spec.beat_bytes
            ),
            Register("RESULT_BYTES", 0x0C, "R", "Bytes in a result", constant=spec.result_bytes),
            Register(
                "MODEL_HASH",
                0x10,
                "R",
                f"{digits} {'loaded ' * self.reloadable}model's hash",
                constant=None if self.reloadable else hash_word(spec.model.hash),
            ),
            Register("STATUS", 0x18, "R", "", (*_EVENTS, _RESULT_LAST, *[_MODEL] * self.reloadable)),
            Register(
                "INTERRUPTS",
                0x1C,
                "RW",
                "`irq` is high while a bit is set both here and in `STATUS`. 0 after a reset",
                tuple(Field(event.name, "") for event in _EVENTS),
            ),
            Register("COMMAND", 0x20, "W", "Each bit that is written as 1 acts once", _COMMANDS),
            Register("SAMPLE", 0x24, "W", "Queues the bytes written, the lowest first, for a sample"),
            Register(
                "SAMPLE_LAST", 0x28, "W", "The same, with TLAST on the beat that holds the last of them"
            ),
            Register(
                "RESULT", 0x40, "R", "The result's bytes, or all ones if none waits", words=_words(spec)
            ),
        ]
        if spec.reloadable:
            registers += [
                Register(
                    "CORE_HASH",
                    0x14,
                    "R",
                    f"{digits} hash that images are for",
                    (),
                    hash_word(spec.core_hash),
                ),
                Register(
                    "LOAD", 0x2C, "W", "Queues the bytes written, the lowest first, for a model's image"
                ),
                Register("LOAD_LAST", 0x30, "W", "The same, and the last of them ends the image"),
            ]
        self._by_name = {each.name: each for each in sorted(registers, key=lambda each: each.offset)}

    def __iter__(self) -> Iterator[Register]:
        return iter(self._by_name.values())

    def __getitem__(self, name: str) -> Register:
        return self._by_name[name]

    @property
    def address_bits(self) -> int:
        """Of a byte address."""
        end = max(register.offset + WORD_BYTES * register.words for register in self)
        return max(MIN_ADDRESS_BITS, (end - 1).bit_length())

    @property
    def word_address_bits(self) -> int:
        return self.address_bits - 2


def _words(spec: CoreSpec) -> int:
    return -(-spec.result_bytes // WORD_BYTES)
