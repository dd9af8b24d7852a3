"""Recordings that come from a stream's layout alone, for the stress pass and the shipped bench."""

from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model import Layout
from bnc_hw.model.recordings import Recordings


def made_up_recordings(layout: Layout, steps: int, rng: np.random.Generator) -> Recordings:
    """About so many steps, but one whole window at least. A clip counts with its padding.

    The lengths fall on, before and after the end of a window. The first ones are of a single step: their
    results come soonest after one another.
    """
    window, hop, clips = layout.framing.window, layout.framing.hop, layout.framing.clips
    if clips:
        edges = [1 + window // 2, window + 2, 1, window, max(1, window - 1)]
    else:
        edges = [window + hop if steps >= window + hop else window, window + 1, max(1, window - 1), 2, window]
    lengths, spent = [] if clips else [1, 1, 1], 0
    for edge in cycle(edges):
        drawn = int(rng.integers(1, window + (window if clips else 4 * hop) + 1))
        length = edge if len(lengths) < 8 or rng.random() < 0.5 else drawn
        if spent and spent + length > steps:
            break
        lengths.append(length)
        spent += max(length, window) if clips else length
    return Recordings(np.concatenate([_noise(layout, length, rng) for length in lengths]), np.array(lengths))


def _noise(layout: Layout, steps: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Extreme codes, which try the widths, or noise with a level and a colour for each channel."""
    low, high = np.array([(channel.min_code, channel.max_code) for channel in layout.columns]).T
    if rng.random() < 0.25:
        is_low = rng.random((steps, len(low))) < rng.choice([0, 0.5, 0.5, 1], len(low))
        return np.asarray(np.where(is_low, low, high), dtype=np.int64)
    noise = rng.normal(size=(steps, len(low)))
    smooth = noise.cumsum(axis=0) / np.sqrt(steps)
    level = (high - low) * 2.0 ** rng.uniform(-8, -1) * rng.uniform(0.3, 1, len(low))
    mixed = smooth + rng.random(len(low)) ** 2 * noise
    return ((low + high) // 2 + level * mixed).clip(low, high).astype(np.int64)
