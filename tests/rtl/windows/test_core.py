"""Stream cores against the golden model: results and cycles, under stalls, early TLAST and resets."""

import numpy as np
import pytest

from bnc_hw.model import Encoding, Layout, QuantizedNetwork, Table, Variable
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.simulation.simulate import simulate
from tests.front_ends import SHAPES, random_recordings, random_stream_model, random_windows


def revealing_model(windows):
    """Class `n`'s sum is feature `n` plus 128, so that the scores show every bit of every feature."""
    count = len(windows.features)
    variables = [Variable(column, range(-127, 128), range(256)) for column in range(count)]
    tables = [Table((index,), (index,), np.arange(256)[:, None]) for index in range(count)]
    encoding = Encoding(Layout(windows.columns, tuple(range(count + 1))), variables)
    return QuantizedNetwork(encoding, np.zeros(count + 1, dtype=int), tables, bits=8, unit=1).behind(windows)


def check(model, seed, *, recordings=6, **options):
    spec = CoreSpec(model, scores=True, **options)
    played = random_recordings(model.windows, seed, recordings)
    report = simulate(spec, "", played, simulator="amaranth", stress_samples=3, seed=seed)
    assert report.class_indices.tolist() == model.decide(model.encoding.bins(played)).tolist()
    assert (report.latency_cycles, report.interval_cycles) == (spec.latency_cycles, spec.interval_cycles)
    return spec


@pytest.mark.parametrize(("seed", "shape"), list(enumerate(SHAPES)))
def test_random_front_ends_give_every_bit_of_every_feature(seed, shape):
    model = revealing_model(random_windows(seed, **SHAPES[shape]))
    check(model, seed, arch="serial", beat_bytes=1 + seed % 3)


def test_the_parallel_core_stands_behind_a_front_end():
    check(random_stream_model(1, window=5, hop=2), 1)
