import numpy as np
import pytest

import bnc_hw
from bnc_hw import BayesNetClassifier
from bnc_hw.errors import InputError

SMALL = {"structure": "sliding", "tables": 2, "table_inputs": 5, "bits": 3, "patch": 6, "tap_bits": 4}


def tones(count, steps, seed=0):
    """`(recordings, 2, steps)`. The class is the pitch."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    phases = np.outer(0.5 + 0.6 * y, np.arange(steps))[:, None] + rng.uniform(0, 7, (count, 2, 1))
    return np.rint(50 * np.sin(phases) + rng.normal(0, 10, phases.shape)), y


def test_overlapping_windows_get_a_core_that_takes_a_step_a_cycle(tmp_path):
    stream = {"window": 32, "hop": 8, "rate": 100e6, "clock_mhz": 100}
    checks = {"synth": False, "prove": False}
    report = bnc_hw.compile(tones(20, 200), tmp_path, test=tones(4, 64, 1), **stream, **checks, **SMALL)
    assert report["accuracy"] == 1
    assert bnc_hw.Core.open(tmp_path).spec.interval_cycles == 1


def test_a_sweep_takes_them(tmp_path):
    axes = {"structure": "sliding", "tables": 1, "table_inputs": 4, "bits": 3, "arch": "parallel"}
    result = bnc_hw.sweep(*tones(120, 16), tmp_path, axes=axes, synth=False, jobs=1)
    assert result.pick["accuracy"] > 0.9
    assert result.pick["interval_cycles"] == 1
    page = (tmp_path / "report.html").read_text()
    assert "at every position" in page and "test windows" in page
    assert "failed" not in " ".join(page.split()).replace("none failed or are ruled out", "")


def test_clips_of_any_length_are_padded():
    X, y = tones(200, 32)
    clips = [clip[:, : 24 + index % 9] for index, clip in enumerate(X)]
    assert BayesNetClassifier(**SMALL).fit(clips, y).score(*tones(50, 32, 1)) == 1


def test_a_rate_above_the_clock_is_refused():
    with pytest.raises(InputError, match="Raise --clock-mhz"):
        BayesNetClassifier(window=32, rate=20e6, **SMALL).fit(*tones(20, 200))
