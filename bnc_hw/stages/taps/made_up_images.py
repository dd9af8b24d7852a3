"""Images from the model alone, for the stress pass and the shipped bench.

Noise always gives one class an easy win, which a wrong entry would not change. These are close calls.
"""

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model import QuantizedNetwork
from bnc_hw.model.recordings import Recordings
from bnc_hw.stages.taps.model import Taps

_HALVINGS = 8  # of the seam's range, between two images of different classes


def made_up_images(
    model: QuantizedNetwork, taps: Taps, count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Wire codes. Half are the top of one picture and the bottom of another, joined where the class turns."""
    images = np.array([_picture(taps, rng).ravel() for _ in range(count)])
    deciding = model.without(*(stage for stage in model.stages if stage.place > model.decision.place))

    def classes(codes: NDArray[np.int64]) -> NDArray[np.intp]:
        return deciding.run(Recordings(codes, np.array([len(codes)]))).values

    winners, joined = classes(images), slice(1, None, 2)
    if count < 2:
        return images
    others = [np.flatnonzero(winners != winner) for winner in winners[joined]]
    tops, bottoms = images[joined], images[[rng.choice(each) if len(each) else 0 for each in others]]
    columns = np.arange(images.shape[1])
    low, high = np.zeros(len(tops), dtype=np.intp), np.full(len(tops), len(columns))
    for _ in range(_HALVINGS):
        seam = (low + high) // 2
        mixed = np.where(columns < seam[:, np.newaxis], tops, bottoms)
        top_wins = classes(mixed) == winners[joined]
        low, high = np.where(top_wins, low, seam), np.where(top_wins, seam, high)
    images[joined] = mixed
    return images


def _picture(taps: Taps, rng: np.random.Generator) -> NDArray[np.int64]:
    """A few waves and some noise, often so strong that they clip to the extreme codes."""
    low, high = np.array([(column.min_code, column.max_code) for column in taps.pixel]).T
    y, x = np.indices(taps.frame)[..., np.newaxis]
    values = rng.normal(size=(*taps.frame, len(low))) * rng.random() ** 4
    for _ in range(3):
        down, across = rng.normal(size=2) * 2 ** rng.uniform(-3, 0)
        values += np.cos(down * y + across * x + rng.uniform(0, 2 * np.pi)) * rng.normal(0.5, 0.3, len(low))
    shares = 0.5 + (values + rng.normal()) * 2 ** rng.uniform(-4, 3)
    return np.asarray(np.rint(low + (high - low) * shares.clip(0, 1)), dtype=np.int64)
