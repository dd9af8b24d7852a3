"""The framing of images: a table's rows, whose columns are pixels in raster order."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import limits
from bnc_hw.model.number_format import check_width
from bnc_hw.model.recordings import Recordings, RowFraming
from bnc_hw.model.scale import FEW_VALUES, KEPT, check_scale
from bnc_hw.shell import command_line

KEY = "image_size"  # in a model's file and in a core's manifest
_BLOCK_VALUES = 2**20  # turned into codes at a time, and checked for their scale
_MAX_NEGATIVE_SHARE = 0.1  # of the pixels, for a model that never saw one


@dataclass(frozen=True, kw_only=True)
class ImageFraming(RowFraming):
    """The channels of a pixel lie together, and all columns have one format."""

    height: int
    width: int
    channels: int = 1

    result_name = "image"  # and a sample on the wire, as a reloadable core's "image" is its model
    format_version = 3
    column_limit = limits.IMAGE_VALUES

    def __post_init__(self) -> None:
        for name in "height", "width", "channels":
            size = check_width(f"the {name} of an image", getattr(self, name), least=1, most=2**31)
            object.__setattr__(self, name, size)

    def __str__(self) -> str:
        """As `--image` takes it."""
        return "x".join(map(str, self.shape if self.channels > 1 else self.frame))

    @property
    def frame(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, self.channels

    @property
    def values(self) -> int:
        return self.height * self.width * self.channels

    @property
    def hashed(self) -> list[Any]:
        return [[KEY, *self.shape]]

    def to_json(self) -> dict[str, Any]:
        return {KEY: {"height": self.height, "width": self.width, "channels": self.channels}}

    def as_rows(self, X: Any) -> NDArray[Any]:
        """`(images, values)`, from that or from `(images, height, width[, channels])`."""
        try:
            pixels = np.asarray(X)
        except ValueError as error:
            raise InputError(f"the images differ in size: scale them all to {self}") from error
        shapes = [(self.values,), self.shape, self.frame if self.channels == 1 else self.shape]
        if pixels.shape[1:] not in shapes:
            wanted = ", ".join(map(str, shapes[-1]))
            raise InputError(
                f"images of {self} are an array (images, {wanted}) or rows of {self.values:,} values, "
                f"not the shape {pixels.shape}"
            )
        return pixels.reshape(len(pixels), self.values)

    def codes(self, layout: Any, X: Any) -> NDArray[np.integer]:
        """By blocks of images, as a large one has too many columns to take one by one."""
        pixels, column = self._pixels(layout, X), layout.columns[0]
        codes = np.empty(pixels.shape, dtype=np.int16 if column.bytes == 1 else np.int32)
        step = 1 + _BLOCK_VALUES // self.values
        for start in range(0, len(pixels), step):
            block = pixels[start : start + step]
            if block.dtype.kind not in "biu":
                block = column.numbers(block.ravel()).reshape(block.shape)
                if (missing := np.isnan(block).any(axis=1)).any():
                    raise InputError(f"image {start + missing.argmax() + 1} has a missing pixel: fill it in")
            codes[start : start + step] = column.codes(block)
        return codes

    def read(self, layout: Any, X: Any) -> Recordings:
        """Refuses pixels on another scale, such as 0 to 1 for a model of 0 to 255."""
        pixels, column = self._pixels(layout, X), layout.columns[0]
        if column.name not in getattr(X, "attrs", {}).get(KEPT, ()):
            some = pixels[:: 1 + pixels.size // _BLOCK_VALUES].ravel()
            check_scale(column, some[some != 0], reach=column.max_code)  # black is 0 on any scale
            if not column.signed and len(some) >= FEW_VALUES:
                _refuse_centred(column, column.numbers(some))
        return super().read(layout, pixels)

    def _pixels(self, layout: Any, X: Any) -> NDArray[Any]:
        if hasattr(X, "columns") and list(X.columns) != layout.names:
            X = np.column_stack(layout.raw_columns(X))
        return self.as_rows(X)


def _refuse_centred(column: Any, values: NDArray[np.floating]) -> None:
    """Pixels less their mean, or less 128, would saturate at 0."""
    negative = values <= -(2.0**-column.fraction_bits)
    if negative.mean() > _MAX_NEGATIVE_SHARE:
        raise InputError(
            f"{negative.mean():.0%} of the pixels are negative, such as {values[negative][0]:g}, and the "
            "model's begin at 0. Give them on the scale of training, or train on images like these. If they "
            f"are on that scale, pass {command_line('--keep', column.name)} (in Python, keep= to read_rows)"
        )
