"""The figures of an evaluation."""

import numpy as np
import pytest
from sklearn import metrics

from bnc_hw.metrics import Evaluation

CLASSES = ("a", "b", "c")


def figures(truth, decisions, **options):
    return Evaluation(CLASSES, np.array(truth), np.array(decisions), **options).to_json()


def test_the_figures_are_those_of_scikit_learn():
    truth, decisions = np.random.default_rng(0).choice(3, (2, 500), p=[0.7, 0.2, 0.1])
    ours = figures(truth, decisions)
    assert ours["accuracy"] == metrics.accuracy_score(truth, decisions)
    assert ours["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, decisions))
    assert ours["recall"] == pytest.approx(metrics.recall_score(truth, decisions, average=None))
    assert ours["precision"] == pytest.approx(metrics.precision_score(truth, decisions, average=None))
    assert ours["confusion"] == metrics.confusion_matrix(truth, decisions).tolist()


def test_what_is_no_class_counts_as_wrong_and_a_share_of_no_rows_is_none():
    ours = figures([0, 0, 1, -1, -1], [0, 255, 0, 0, -1])
    assert ours["accuracy"] == 0.2
    assert ours["recall"] == [0.5, 0.0, None]
    assert ours["precision"] == [1 / 3, None, None]
    assert ours["balanced_accuracy"] == 0.5 / 3  # the label that the model lacks is the third


def test_a_rejected_row_is_wrong_but_no_false_alarm():
    ours = figures([0, 0, 0, 0, 1], [0, 0, 3, 1, 1], reject_index=3, normal_index=0)
    assert [ours[key] for key in ("accuracy", "answered", "answered_accuracy")] == [0.6, 0.8, 0.75]
    assert ours["false_alarms"] == 0.25


def test_errors_that_come_in_a_run_widen_the_interval_of_ordered_rows():
    decisions = (np.arange(2500) < 250).astype(int)
    widths = [
        np.ptp(figures([0] * 2500, decisions, ordered=each)["accuracy_interval"]) for each in (False, True)
    ]
    assert widths[1] > 5 * widths[0]
