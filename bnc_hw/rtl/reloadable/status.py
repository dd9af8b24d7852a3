"""What a reloadable core says of its model. Benches load this module, so it imports nothing heavy."""

from enum import IntEnum

STATUS_BITS = 3
HASH_BITS = 64


class ModelStatus(IntEnum):
    """The port `model_status`. With any but READY, every sample gives the all-ones result."""

    READY = 0
    LOADING = 1
    WRONG_CORE = 2
    CORRUPT = 3
    INTERRUPTED = 4
    NO_MODEL = 5

    @property
    def meaning(self) -> str:
        return (
            "the model is whole, and `model_hash` names it",
            "an image has begun, and its TLAST has not come",
            "the image is for another capacity or layout",
            "the image's CRC or length is wrong",
            "a reset came during the load",
            "synthesis dropped the registers' initial values, and with them the first model: load an image",
        )[self]


def short_hash(hexadecimal: str) -> int:
    """What the port `model_hash` shows for a model's hash: its first 16 digits."""
    return int(hexadecimal[: HASH_BITS // 4], 16)
