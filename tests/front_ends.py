"""Seeded random front ends and recordings, for the property tests of stream models and cores."""

from dataclasses import replace

import numpy as np

from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.model.recordings import Framing, Recordings
from bnc_hw.stages.front_end.instructions import KINDS, WEIGHTS, Feature, Filter, Reduction, signed_bits
from bnc_hw.stages.front_end.model import FrontEnd

# Keywords of `random_windows` for the cases that a circuit or a model is likely to get wrong.
SHAPES = {
    "one channel": {"channels": 1, "window": 8, "hop": 8},
    "many channels": {"channels": 9, "window": 6, "hop": 3},
    "hop of 1": {"window": 5, "hop": 1, "parts": 2},
    "hop that does not divide": {"window": 11, "hop": 4, "parts": 3},
    "hop past the window": {"window": 4, "hop": 7},
    "window of 1": {"window": 1, "hop": 1},
    "no filters": {"filters": 0, "reductions": 1, "features": 1},
    "clips": {"window": 12, "hop": 12, "parts": 4, "clips": True},
}


def random_windows(
    seed,
    *,
    channels=2,
    window=8,
    hop=4,
    parts=1,
    clips=False,
    filters=8,
    reductions=6,
    features=4,
    columns=None,
):
    """Shifts and biases suit `random_recordings`, so that most features vary and some saturate."""
    rng = np.random.default_rng(seed)
    columns = columns or [
        NumericColumn(name=f"x{i}", bytes=int(rng.choice([1, 1, 2, 2, 3])), signed=bool(rng.random() < 0.7))
        for i in range(channels)
    ]
    ranges, steps = [(column.min_code, column.max_code) for column in columns], []
    while len(steps) < filters:
        operation = str(rng.choice(["add", "subtract", "subtract", "rectify"]))
        left, right = rng.choice([len(ranges) - 1, *rng.integers(len(ranges), size=2)], size=2)
        delay = rng.choice([0, 1, 2, rng.integers(window + 3)])
        step = Filter(operation, left, *((left, 0) if operation == "rectify" else (right, delay)))
        if signed_bits(values := step.range(ranges[step.left], ranges[step.right])) <= 32:
            steps.append(step)
            ranges.append(values)

    def reduction(kind):
        signal = rng.integers(len(ranges))
        bits = signed_bits(ranges[signal])
        return Reduction(kind, signal, max(0, bits - rng.integers(4, 12 if kind == "sum" else 24)))

    def feature():
        numbers = rng.integers(parts * reductions, size=rng.integers(1, 6))
        return Feature(tuple((number, rng.choice(WEIGHTS)) for number in numbers))

    windows = FrontEnd(
        channels=columns,
        framing=Framing(window, hop, clips),
        parts=parts,
        filters=steps,
        reductions=[reduction(str(kind)) for kind in np.resize(rng.permutation(KINDS), reductions)],
        features=[feature() for _ in range(features)],
    )
    recordings = random_recordings(windows, seed)
    totals = np.concatenate([windows.totals(each, windows.framing.starts(len(each))) for each in recordings])
    statistics = windows.statistics_of(totals).astype(int)
    middles = [np.median(sum(statistics[:, at] * by for at, by in each.terms)) for each in windows.features]
    centred = [replace(f, bias=-int(m) >> 4) for f, m in zip(windows.features, middles, strict=True)]
    return replace(windows, features=centred)


def random_recordings(windows, seed=0, count=10):
    """Noise of many levels, and extreme codes. Some are shorter than a window, and some end one exactly."""
    rng = np.random.default_rng(seed)
    window, hop = windows.framing.window, windows.framing.hop
    low, high = np.array([(column.min_code, column.max_code) for column in windows.channels]).T
    lengths = [window + 2 * hop, 1, window, max(1, window - 1), window + 1]
    lengths = [*lengths, *rng.integers(window, window + 6 * hop + 1, size=count)][:count]

    def recording(number, length):
        shape = (length, len(low))
        if number % 5 == 0:
            return np.where(rng.random(shape) < 0.5, low, high)
        if number % 5 == 2:
            return np.where(rng.random(len(low)) < 0.5, low, high) + np.zeros(shape, dtype=int)
        return rng.integers(low, high + 1, shape) >> rng.integers(0, 7, len(low))

    return Recordings(np.concatenate([recording(*each) for each in enumerate(lengths)]), lengths)


def random_stream_model(seed, *, classes=3, **shape):
    """Two-bit tables after `random_windows`, with thresholds where the features vary."""
    rng, windows = np.random.default_rng(seed), random_windows(seed, **shape)
    rows = windows.rows(random_recordings(windows, seed))
    variables = [
        Variable(column, cuts := np.unique(rng.choice(values, 3).clip(-127)), range(len(cuts) + 1))
        for column, values in enumerate(rows.T)
    ]
    tables = [
        Table((index,), range(classes), rng.integers(0, 4, (variable.size, classes)))
        for index, variable in enumerate(variables)
    ]
    encoding = Encoding(Layout(windows.columns, tuple(range(classes)), "class"), variables)
    return QuantizedNetwork(encoding, np.zeros(classes, dtype=int), tables, bits=2, unit=0.5).with_stages(
        windows
    )
