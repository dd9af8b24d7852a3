"""A stream's probabilities mean what they say, and scaling them changes no decision."""

from unittest.mock import Mock

import numpy as np
import pytest

from bnc_hw import BayesNetClassifier
from bnc_hw.learn.bayes import training
from bnc_hw.stages.front_end.learn import with_default_tables


def faint_tones(seed, recordings):
    """Three pitches in so much noise that a fair share of the windows are misjudged."""
    rng, labels = np.random.default_rng(seed), np.arange(recordings) % 3
    phases = np.outer(0.6 + 0.25 * labels, np.arange(256)) + rng.uniform(0, 7, (recordings, 1))
    return np.rint(30 * np.sin(phases) + rng.normal(0, 55, phases.shape))[:, np.newaxis], labels


@pytest.mark.parametrize("quantized", [True, False])
def test_the_default_model_is_about_as_sure_as_it_is_right_and_decides_as_before(monkeypatch, quantized):
    spy = Mock(wraps=training.calibrate_stream)
    monkeypatch.setattr(training, "calibrate_stream", spy)
    classifier = BayesNetClassifier(window=32, **with_default_tables({}, quantized=quantized))
    model, (X, y) = classifier.fit(*faint_tones(0, 24)).network_, faint_tones(1, 150)
    plain = spy.call_args.args[0].with_stages(*model.encoding.layout.made_by)
    gap, plain_gap = (
        abs(each.predict_proba(X).max(axis=1).mean() - each.accuracy(X, y)) for each in (model, plain)
    )
    assert gap < 0.12 < 0.25 < plain_gap
    assert np.array_equal(model.predict(X), plain.predict(X))
