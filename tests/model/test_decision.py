"""The decision rule's golden model, and its place in the file."""

import json

import numpy as np
import pytest

from bnc_hw import Core, InputError, load
from bnc_hw.stages.decision.model import Decision
from tests.networks import probing_codes, random_quantized, raw_rows


def test_a_lead_at_the_threshold_is_answered_and_one_below_is_not():
    sums = np.array([[4, 4, 9], [5, 4, 9], [9, 6, 4], [1, 9, 4]])
    assert Decision().results(sums).tolist() == [0, 1, 2, 0]
    assert Decision(min_lead=1).results(sums).tolist() == [3, 1, 2, 0]
    assert Decision(min_lead=2).results(sums).tolist() == [3, 3, 2, 0]


def test_a_half_step_asks_more_only_over_earlier_classes():
    sums = np.array([[4, 6, 9], [6, 4, 9], [6, 4, 6], [7, 4, 6], [4, 5, 9]])
    assert Decision(min_lead=2.5).results(sums).tolist() == [0, 3, 3, 1, 3]


@pytest.mark.parametrize("min_lead", [-1, 0.5, 1.25, float("nan"), "2"])
def test_a_lead_is_whole_or_ends_in_a_half(min_lead):
    with pytest.raises(InputError, match="min_lead"):
        Decision(min_lead)


@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_a_rejected_row_has_no_label_and_counts_as_wrong():
    plain = random_quantized(0)
    model = plain.with_stages(Decision(min_lead=3))
    X = raw_rows(plain.layout, probing_codes(plain))
    answered = np.array([label is not None for label in model.predict(X)])
    assert 0 < answered.mean() < 1
    assert model.accuracy(X, plain.predict(X)) == answered.mean()


@pytest.mark.parametrize("decision", [Decision(), Decision(min_lead=2.5), Decision(normal=1)])
def test_only_a_model_with_a_rule_has_version_2(decision, tmp_path):
    model = random_quantized(0).with_stages(decision)
    model.save(tmp_path / "model.json")
    assert Decision.of(load(tmp_path / "model.json")) == decision
    assert json.loads(model.to_json())["format_version"] == (1 if decision == Decision() else 2)
    assert Core(model).manifest.get("reject_index") == (3 if decision.rejects else None)


def test_a_rule_must_suit_the_classes():
    with pytest.raises(InputError, match="two classes"):
        random_quantized(0, classes=1).with_stages(Decision(min_lead=1))
    with pytest.raises(InputError, match="there are 3 classes"):
        random_quantized(0).with_stages(Decision(normal=3))
