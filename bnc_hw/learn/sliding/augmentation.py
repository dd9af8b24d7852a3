"""Distorted copies of the rows, drawn anew for every step: moved pixels, and changed levels."""

from collections.abc import Collection

import numpy as np

from bnc_hw.jit import kernel
from bnc_hw.learn.sliding.planes import Planes
from bnc_hw.learn.sliding.tables import Integers
from bnc_hw.learn.sliding.vectors import Floats

DISTORTIONS = ("flip", "shift", "warp", "gain", "mixing")

SHIFT = 0.04  # the most, as a share of the side
# Standard deviations.
WARP = 0.08  # of each term of a linear map: zoom, turn and shear, or a signal's speed
GAIN = 0.15  # of the logarithm, for all channels together
MIXING = 0.15  # what a channel takes from the others and from an offset, as when a sensor is turned
_VARIANTS = 256
_MEASURED_ROWS = 1000


class Augmentation:
    """Of `codes[row, channel, y, x]`, with some of the `DISTORTIONS`."""

    def __init__(
        self, codes: Integers, planes: Planes, distortions: Collection[str], rng: np.random.Generator
    ) -> None:
        self._codes, self._planes, self._rng = codes.reshape(*codes.shape[:2], -1), planes, rng
        self._sources = np.array([self._draw_sources(distortions) for _ in range(_VARIANTS)], np.uint32)
        self._changes_levels = "gain" in distortions or "mixing" in distortions
        self._levels = self._draw_levels(distortions)

    def fill(self, images: Integers, rows: Integers) -> None:
        """Write a copy of each of these rows into the first of the `images`."""
        planes, variants = self._planes, self._rng.integers(_VARIANTS, size=(len(rows), 2))
        distortion = variants, self._sources, self._changes_levels, self._levels
        _fill(images, self._codes, rows, *distortion, planes.limits, *planes.channels)

    def _draw_sources(self, distortions: Collection[str]) -> Integers:
        """For each pixel, the one that it is copied from."""
        rng, sides = self._rng, np.array([[self._planes.height], [self._planes.width]])
        centre = (sides - 1) / 2
        points = np.indices(sides.ravel().tolist()).reshape(2, -1) - centre
        if "flip" in distortions and rng.random() < 0.5:
            points[1] *= -1
        if "warp" in distortions and rng.random() < 0.7:
            points += WARP * rng.normal(size=(2, 2)) @ points
        if "shift" in distortions:
            reach = np.maximum(np.rint(SHIFT * sides), 1)
            points += rng.integers(-reach, reach + 1)
        # Mirrored at the edges, since a repeated edge would be a flat stretch that no real row has.
        y, x = np.abs(sides - 1 - np.abs(sides - 1 - np.abs(np.rint(points + centre)))).clip(0, sides - 1)
        return y * self._planes.width + x

    def _draw_levels(self, distortions: Collection[str]) -> Floats:
        """`[variant, channel]`: a factor for each channel, and then an offset."""
        rng, some = self._rng, self._codes[:: -(-len(self._codes) // _MEASURED_ROWS)]
        spread, count = some.std(axis=(0, 2)) + 1e-6, some.shape[1]
        levels = np.tile(np.eye(count, count + 1), (_VARIANTS, 1, 1))
        if "mixing" in distortions:
            scales = spread[:, None] / np.append(spread, 1) / np.sqrt(count)
            levels += MIXING * rng.normal(size=levels.shape) * scales
        if "gain" in distortions:
            levels *= np.exp(GAIN * rng.normal(size=(_VARIANTS, 1, 1)))
        # Levels change around the median: a signal's rest, or an image's background.
        rest = np.median(some, axis=(0, 2))
        levels[..., -1] += rest - levels[..., :-1] @ rest
        return levels.astype(np.float32)


@kernel()
def _fill(
    images: Integers,
    codes: Integers,
    rows: Integers,
    variants: Integers,
    sources: Integers,
    changes_levels: bool,
    levels: Floats,
    limits: Integers,
    mix: Integers,
    shifts: Integers,
) -> None:
    channels, pixels = codes.shape[1:]
    moved, changed = np.empty((channels, pixels), np.int32), np.empty((channels, pixels), np.int32)
    level, mixed = np.empty(pixels, np.float32), np.empty(pixels, np.int64)
    for index in range(len(rows)):
        source, factors = sources[variants[index, 0]], levels[variants[index, 1]]
        for channel in range(channels):
            plane = codes[rows[index], channel]
            for pixel in range(pixels):
                moved[channel, pixel] = plane[source[pixel]]
        for channel in range(channels if changes_levels else 0):
            level[:] = factors[channel, channels]
            for other in range(channels):
                factor = factors[channel, other]
                for pixel in range(pixels):
                    level[pixel] += factor * np.float32(moved[other, pixel])
            lowest, highest = np.float32(limits[0, channel]), np.float32(limits[1, channel])
            for pixel in range(pixels):
                changed[channel, pixel] = np.int32(np.rint(min(max(level[pixel], lowest), highest)))
        values = changed if changes_levels else moved
        for channel in range(len(mix)):
            mixed[:] = 0
            for other in range(channels):
                weight = np.int32(mix[channel, other])
                for pixel in range(pixels if weight else 0):
                    mixed[pixel] += weight * values[other, pixel]
            target, shift = images[index, channel * pixels :], shifts[channel]
            for pixel in range(pixels):
                target[pixel] = mixed[pixel] >> shift
