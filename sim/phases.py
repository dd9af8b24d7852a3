"""What a bench plays and what it records. cxxrtl_driver.cpp reads and writes the same files.

This module is loaded inside simulators, so it imports nothing heavy.
"""

import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Self

# One byte of `Phase.pauses` for each cycle.
IDLE, STALL = 1, 2
# One byte of `Trace.flags` for a rising edge: what the edge finds on the ports.
RESET, S_VALID, S_READY, M_VALID, M_READY, M_LAST, UNKNOWN_HANDSHAKE, UNKNOWN_RESULT = (
    1 << n for n in range(8)
)
S_TRANSFER, M_TRANSFER = S_VALID | S_READY, M_VALID | M_READY
UNKNOWN = UNKNOWN_HANDSHAKE | UNKNOWN_RESULT
# Ports that not every core has. A bench holds the first kind low, and reads the second after each phase.
IDLE_INPUTS = ("s_load_tvalid",)
STATUS_PORTS = ("model_status", "model_hash")

_HEADER = struct.Struct("=9I")


@dataclass(frozen=True)
class Phase:
    """A reset, then beats. It ends `tail_cycles` after enough beats went in and enough results came out.

    It is given up after `patience` cycles without a transfer. The last beat always has TLAST.
    An `image` goes through the load port before the reset, and is in no trace.
    """

    reset_cycles: int
    beats_to_accept: int
    results_to_take: int
    tail_cycles: int
    patience: int
    pauses: bytes  # repeats for as long as the phase lasts
    lasts: bytes  # TLAST of each beat
    data: bytes
    image: bytes = b""

    def beats(self) -> Iterator[tuple[int, int]]:
        """TDATA and TLAST of each beat."""
        size = len(self.data) // len(self.lasts)
        for index, last in enumerate(self.lasts):
            yield int.from_bytes(self.data[index * size : (index + 1) * size], "little"), last

    def to_bytes(self) -> bytes:
        limits = (
            self.reset_cycles,
            self.beats_to_accept,
            self.results_to_take,
            self.tail_cycles,
            self.patience,
        )
        arrays = self.pauses, self.lasts, self.data, self.image
        return b"".join([_HEADER.pack(*limits, *map(len, arrays)), *arrays])

    @classmethod
    def read(cls, path: Path) -> Self:
        with path.open("rb") as file:
            *limits, pauses, lasts, data, image = _HEADER.unpack(file.read(_HEADER.size))
            return cls(*limits, *map(file.read, (pauses, lasts, data, image)))


@dataclass
class Trace:
    """`flags` and `cycles` have the edges that matter, since a stream core passes millions that do not.

    Those are the ones in reset, with a beat taken, a result on offer or an X, and each that follows a reset
    or an offer. `results` holds `m_axis_tdata` for each edge out of reset that has M_VALID, taken or not.
    `model` has the core's `STATUS_PORTS` at the end, in decimal, or nothing for X.
    """

    flags: bytearray = field(default_factory=bytearray)
    cycles: "array[int]" = field(default_factory=lambda: array("Q"))
    results: bytearray = field(default_factory=bytearray)
    model: str = ""

    def write(self, folder: Path, index: int) -> None:
        (folder / f"{index}.results").write_bytes(self.results)
        (folder / f"{index}.model").write_text(self.model)
        (folder / f"{index}.cycles").write_bytes(self.cycles.tobytes())
        (folder / f"{index}.flags").write_bytes(self.flags)


def status_text(ports: Sequence[str]) -> str:
    """`Trace.model`, from each port's binary digits."""
    return "" if "".join(ports).strip("01") else " ".join(str(int(bits, 2)) for bits in ports)


def write_phases(folder: Path, phases: Sequence[Phase]) -> None:
    for index, phase in enumerate(phases):
        (folder / f"{index}.phase").write_bytes(phase.to_bytes())


def _numbered(folder: Path, suffix: str) -> Iterator[Path]:
    for index in count():
        path = folder / f"{index}{suffix}"
        if not path.exists():
            return
        yield path


def read_phases(folder: Path) -> list[Phase]:
    return [Phase.read(path) for path in _numbered(folder, ".phase")]


def read_traces(folder: Path) -> list[Trace]:
    return [
        Trace(
            bytearray(path.read_bytes()),
            array("Q", path.with_suffix(".cycles").read_bytes()),
            bytearray(path.with_suffix(".results").read_bytes()),
            path.with_suffix(".model").read_text(),
        )
        for path in _numbered(folder, ".flags")
    ]


class Load:
    """Offers a phase's image byte by byte, then waits for the verdict. A port that hangs is given up."""

    def __init__(self, phase: Phase) -> None:
        self._image, self._patience = phase.image, phase.patience
        self._sent = self._quiet = 0
        self.is_over = not phase.image

    @property
    def beat(self) -> tuple[int, bool, bool]:
        """TDATA, TVALID and TLAST."""
        left = len(self._image) - self._sent
        return self._image[self._sent] if left else 0, left > 0, left == 1

    def record(self, ready: bool) -> None:
        self.is_over = self._sent == len(self._image) if ready else self._quiet > self._patience
        self._sent = min(self._sent + ready, len(self._image))
        self._quiet = 0 if ready else self._quiet + 1


class Recorder:
    """Builds one phase's trace, edge by edge, and says when the phase is over."""

    def __init__(self, phase: Phase) -> None:
        self.phase = phase
        self.trace = Trace()
        self.gave_up = False
        self.cycle = self._accepted = self._taken = self._quiet = self._before = 0
        self._tail = phase.tail_cycles

    @property
    def in_reset(self) -> bool:
        return self.cycle < self.phase.reset_cycles

    @property
    def _has_enough(self) -> bool:
        return self._accepted >= self.phase.beats_to_accept and self._taken >= self.phase.results_to_take

    @property
    def is_over(self) -> bool:
        return self.gave_up or (self._has_enough and self._tail == 0)

    def record(self, flags: int, result: bytes) -> None:
        if self.in_reset:
            flags |= RESET
        if (flags | self._before) & (RESET | M_VALID | UNKNOWN) or flags & S_TRANSFER == S_TRANSFER:
            self.trace.flags.append(flags)
            self.trace.cycles.append(self.cycle)
        self.cycle, self._before = self.cycle + 1, flags
        if flags & RESET:
            return
        if flags & M_VALID:
            self.trace.results += result
        self._tail -= self._has_enough
        accepted, taken = flags & S_TRANSFER == S_TRANSFER, flags & M_TRANSFER == M_TRANSFER
        self._accepted += accepted
        self._taken += taken
        self._quiet = 0 if accepted or taken else self._quiet + 1
        self.gave_up = (
            bool(flags & UNKNOWN) or self._quiet > self.phase.patience or self._taken > self._accepted
        )
