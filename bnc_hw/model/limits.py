"""Sizes far above real use. Past one, we refuse before the memory is spent. See docs/limits.md."""

from dataclasses import dataclass

from bnc_hw.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    things: str

    def check(self, count: int, owner: str, remedy: str = "") -> None:
        if count > self.most:
            advice = f". {remedy}" if remedy else ""
            raise InputError(f"{owner} has {count:,} {self.things}, and the limit is {self.most:,}{advice}")

    def check_reached(self, count: int, owner: str) -> None:
        """For text that is read only up to one past the limit, so that its real size is unknown."""
        if count > self.most:
            raise InputError(f"{owner} is over the limit of {self.most:,} {self.things}")


COLUMNS = Limit(16_384, "columns")
IMAGE_VALUES = Limit(2**18, "values")  # height x width x channels. 320 x 240 x 3 is 230,400
CLASSES = Limit(4_096, "classes")
CATEGORIES = Limit(4_096, "categories")
TABLE_ENTRIES = Limit(2**23, "entries in one table")
MODEL_ENTRIES = Limit(2**24, "table entries")
PAIR_COUNTS = Limit(2**26, "counts of pairs")
LINE = Limit(2**24, "characters")  # a thousand for each of the most columns
NETWORK_FILE = Limit(2**28, "characters")

# Streams
CHANNELS = Limit(64, "channels")
CHANNEL_BYTES = Limit(3, "bytes")
WINDOW = Limit(2**16, "steps")
OPEN_WINDOWS = Limit(256, "windows open at a time")
RATE = Limit(1_000_000_000, "steps a second")
SIGNAL_BITS = Limit(32, "bits")
INSTRUCTIONS = Limit(2**14, "instructions")
