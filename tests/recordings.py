"""Small seeded streams whose classes differ in pitch, for the tests of reading and learning."""

import numpy as np
import pandas as pd

from bnc_hw.data.reading.framings import framing_of
from bnc_hw.data.reading.recordings import read_segments

PITCHES = {"low": 0.06, "middle": 0.15, "high": 0.33}  # cycles a step


def tones(seed=0, *, each=6, steps=160, channels=2, pitches=PITCHES):
    """`(recordings, channels, steps)` of noisy tones of any loudness, around an offset, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.tile(list(pitches), each)
    shape = (len(labels), channels, 1)
    pitch = np.array([pitches[label] for label in labels])[:, None, None]
    waves = np.sin(2 * np.pi * (pitch * np.arange(steps) + rng.random(shape)))
    noisy = rng.uniform(40, 400, shape) * (waves + 0.3 * rng.normal(size=waves.shape))
    return np.rint(2048 + noisy).astype(int), labels


def long_table(cube, labels):
    """A row for each step, with the columns take, x0, x1 and so on, and class."""
    table = pd.DataFrame(np.concatenate(cube, axis=1).T).add_prefix("x")
    table.insert(0, "take", np.arange(len(cube)).repeat(cube.shape[2]))
    return table.assign(**{"class": labels.repeat(cube.shape[2])})


def segments_of(source, *, reading=None, groups=None, ordered=False, window=32, **options):
    framing = framing_of(window=window, **options)
    return read_segments(source, framing, reading=reading or {}, columns={}, groups=groups, ordered=ordered)
