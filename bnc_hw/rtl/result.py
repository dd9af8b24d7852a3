"""The result beat: the one description of the bytes that a core gives for a sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


def bytes_for(largest: int) -> int:
    return max(1, -(-largest.bit_length() // 8))


@dataclass(frozen=True)
class ResultBeat:
    """The class index, then `score_bytes` for each class's sum. All are unsigned and little-endian."""

    classes: int
    score_bytes: int
    reject_index: int | None = None  # in place of the class index, if the model has a reject rule

    @property
    def indices(self) -> int:
        """How many values the index of a whole sample can take."""
        return self.classes + (self.reject_index is not None)

    @property
    def class_bytes(self) -> int:
        """Wide enough that the all-ones index is none of those."""
        return bytes_for(self.indices)

    @property
    def size(self) -> int:
        return self.class_bytes + self.classes * self.score_bytes

    @property
    def cut_short(self) -> bytes:
        """The result of a sample that TLAST cuts short: all ones, scores included."""
        return b"\xff" * self.size

    def pack(self, indices: NDArray[np.integer], sums: NDArray[np.integer]) -> NDArray[np.uint8]:
        """The beats of these samples, `(samples, size)`."""
        index_bytes = _little_endian(indices[:, np.newaxis], self.class_bytes)
        return np.hstack([index_bytes, _little_endian(sums, self.score_bytes)])

    def class_index(self, beat: bytes) -> int:
        return int.from_bytes(beat[: self.class_bytes], "little")

    def scores(self, beat: bytes) -> list[int]:
        starts = range(self.class_bytes, self.size, self.score_bytes or 1)
        return [int.from_bytes(beat[start : start + self.score_bytes], "little") for start in starts]


def _little_endian(values: NDArray[np.integer], size: int) -> NDArray[np.uint8]:
    shifted = values[:, :, np.newaxis] >> (8 * np.arange(size))
    return shifted.astype(np.uint8).reshape(len(values), values.shape[1] * size)
