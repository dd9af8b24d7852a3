"""Learning a front end: its filters, its price, and the rows that it leaves to judge by."""

import numpy as np
import pytest

from bnc_hw import BayesNetClassifier
from bnc_hw.core import Core
from bnc_hw.data.reading.framings import framing_of
from bnc_hw.data.reading.recordings import read_segments
from bnc_hw.errors import InputError
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.registry import make_learner
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.learn.training import train
from bnc_hw.model import NumericColumn
from bnc_hw.model.recordings import Framing
from bnc_hw.stages.front_end.describe import describe_statistics
from bnc_hw.stages.front_end.learn.bank import feature_bank
from tests.recordings import tones

QUICK = {"structure": "naive", "objective": "likelihood"}


def segments_of(cube, labels, **options):
    return read_segments((cube, labels), framing_of(**{"window": 32, **options}), reading={}, columns={})


def test_the_words_for_a_band_name_the_tones_that_it_passes_best():
    bank = feature_bank([NumericColumn(name="x", bytes=2, signed=True)], Framing(512, 512, rate=1000))
    pitches = np.arange(2, 500, 2)
    waves = np.rint(3000 + 1000 * np.cos(2 * np.pi * np.outer(pitches / 1000, np.arange(1024)))).astype(int)
    totals = np.concatenate([bank.totals(wave[:, None], np.array([512]))[:, 0] for wave in waves])
    bands = [
        (pitches[column.argmax()], [float(word) for word in text.split()[-4:-1:2]])
        for column, text in zip(totals.T, describe_statistics(bank), strict=True)
        if text.startswith("mean magnitude of x at")
    ]
    assert len(bands) >= 14
    assert all(low <= best <= high for best, (low, high) in bands)
    assert min(best for best, _ in bands) < 25 and max(best for best, _ in bands) > 420


@pytest.mark.parametrize("window", [1, 2, 7, 65_536])
def test_the_bank_holds_for_the_widest_channels_and_any_window(window):
    channels = [NumericColumn(name=name, bytes=3) for name in "ab"]
    assert feature_bank(channels, Framing(window, window)).signal_bits <= 32


def test_a_fast_sensor_gets_a_front_end_that_keeps_up():
    def cycles(**options):
        model = BayesNetClassifier(structure="naive", bits=2, search=False, window=32, hop=12, **options)
        return Core(model.fit(*tones()).network_, arch="serial").spec.interval_cycles

    assert cycles(rate=80_000) <= 150 < cycles()
    with pytest.raises(InputError, match="12 clock cycles"):
        cycles(rate=1_000_000)


def test_validation_windows_are_unseen_by_the_features():
    """With labels that mean nothing, the features learn the training windows by heart."""
    rng = np.random.default_rng(0)
    data = rng.integers(-99, 99, (200, 2, 48)), np.arange(200) % 2
    rows = load_rows(data, RowOptions(framing=framing_of(window=32, hop=8)), validates=True)
    splitter, (kept, held_out) = rows.splitter, rows.validation_split()
    model = train(make_learner(QUICK), kept, "auto").from_tables
    kept, held_out = kept.dataset, held_out.dataset
    assert len(held_out.y) == 40 * 3
    assert model.accuracy(held_out.X, held_out.y) < 0.68 and model.accuracy(kept.X, kept.y) > 0.8
    with pytest.raises(InputError, match="none can validate"):
        splitter.take(splitter.validation("")[0]).validation("")
    assert len(splitter.validation_folds("", enough_rows=10**6)) == 1


@pytest.mark.parametrize(
    "options",
    [QUICK, {"structure": "tan", "search": False, "bits": 3}, {"structure": "ferns", "tables": 3, "hop": 1}],
    ids=["naive", "tan", "ferns"],
)
def test_the_estimator_tells_pitches_apart_at_any_loudness(options):
    classifier = BayesNetClassifier(window=32, **options).fit(*tones())
    cube, labels = tones(seed=1)
    assert classifier.score(cube, labels) > 0.97
    assert len(classifier.predict(cube)) == 18 * (129 if "hop" in options else 5)


def test_arrays_without_a_window_are_clips_and_the_seed_decides_the_model():
    first, second = (BayesNetClassifier(**QUICK).fit(*tones(steps=40)) for _ in range(2))
    assert first.network_.hash == second.network_.hash
    cube, labels = tones(seed=1, steps=40)
    assert np.mean(first.predict(cube) == labels) > 0.9


def test_augmentation_does_not_blur_classes_that_differ_only_a_little_in_level():
    def levels(seed):
        labels = np.arange(60) % 3
        noise = np.random.default_rng(seed).normal(size=(60, 1, 1024))
        return np.rint(noise * 100 * 1.15 ** labels[:, None, None]), labels

    assert BayesNetClassifier(**QUICK, window=1024).fit(*levels(0)).score(*levels(1)) > 0.93
