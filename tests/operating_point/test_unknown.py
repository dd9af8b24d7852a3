"""The guard of a classifier: what it has never seen is an anomaly or is rejected, and never a class."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from bnc_hw import BayesNetClassifier, BncWarning, InputError, from_sklearn, load, set_operating_point, to_bif
from bnc_hw.data import Dataset
from bnc_hw.flow.quantize import quantize_for
from bnc_hw.metrics import evaluate
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.operating_point.guard_ceiling import guard_ceiling
from bnc_hw.stages.decision.guarantee import reasons_of
from tests.recordings import tones

CENTRES = {"ok": (0, 0, 0, 0), "worn": (6, 6, 0, 0), "new": (0, 0, 6, -6)}
COUNTED = {"structure": "naive", "objective": "likelihood"}
SLIDING = {"structure": "sliding", "tables": 1, "table_inputs": 4, "bits": 3, "patch": 6, "tap_bits": 4}
ALARMS = {"normal": "ok", "max_false_alarms": 0.05}
WATCHING = {"window": 32, "normal": "low", "max_false_alarms": 0.2}


def drawn(seed, rows, labels=("ok", "worn")):
    rng = np.random.default_rng(seed)
    y = rng.choice(labels, rows)
    X = np.array([CENTRES[label] for label in y]) + rng.normal(size=(rows, 4))
    return pd.DataFrame(X.round(2), columns=list("abcd")), y


def figures(model):
    return evaluate(model, *drawn(9, 1500, list(CENTRES))).to_json()


@pytest.fixture(scope="module")
def guarded():
    return BayesNetClassifier(**COUNTED, **ALARMS).fit(*drawn(0, 1500)).network_


def test_an_unseen_fault_is_an_anomaly_and_a_known_one_keeps_its_name(guarded, tmp_path):
    found = figures(guarded)
    assert guarded.classes == ("ok", "worn", "anomaly")
    assert found["unknown_normal"][0] < 0.01 and found["unknown_anomalies"][0] > 0.5
    assert found["recall"][1] > 0.99 and found["false_alarms"] < 0.06
    guarded.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").hash == guarded.hash


def test_an_anomaly_has_no_probability_of_being_normal_and_its_reasons_add_up_to_its_cost(guarded):
    X, _ = drawn(1, 50, ["new"])
    why = pd.DataFrame(guarded.explain(X))
    anomalies = why[why.predicted == "anomaly"]
    assert (
        len(anomalies) and anomalies.unknown.all() and not guarded.predict_proba(X)[anomalies.index, 0].any()
    )
    assert (anomalies.filter(regex="adds|other_tables|prior").sum(axis=1) == anomalies.cost).all()
    assert anomalies.reason_1.str.contains(r"\b[cd]\b").all()


def test_a_layout_keeps_its_classes_with_the_guard_or_without(guarded):
    X, y = drawn(2, 600)
    again = BayesNetClassifier(**COUNTED, **ALARMS, layout=guarded.layout).fit(X, y).network_
    assert again.layout.hash == guarded.layout.hash and again.decision.has_cost_sum
    plain = BayesNetClassifier(**COUNTED).fit(X, y).network_
    with pytest.warns(BncWarning, match="has no class for anomalies"):
        kept = BayesNetClassifier(**COUNTED, **ALARMS, layout=plain.layout).fit(X, y).network_
    assert kept.layout.hash == plain.layout.hash


@pytest.mark.parametrize(
    "training", [COUNTED, {"structure": "ferns", "tables": 7, "reject_for_accuracy": 0.9}]
)
def test_unknown_rows_are_rejected_and_few_known_ones(training):
    found = figures(BayesNetClassifier(**training, reject_unknown=0.1).fit(*drawn(0, 1000)).network_)
    assert found["unknown_rejected"][0] > 0.9 and found["known_rejected"] < 0.11


def test_an_imported_network_has_its_ceiling_on_its_own_log_probability():
    X, y = drawn(0, 600)
    network = from_sklearn(GaussianNB().fit(X, y), X)
    model = quantize_for(OperatingPoint(reject_unknown=0.1), network, Dataset(*drawn(1, 600), None), {})
    assert figures(model)["unknown_rejected"][0] > 0.9
    X, _ = drawn(2, 2000)
    costs, is_rejected = -network.scores(X).max(axis=1), model.run(X).values == model.reject_index
    low, high = reasons_of(model)["unknown"]["ceiling_band"]
    assert high - low < 2 and is_rejected[costs > high].all() and is_rejected[costs <= low].mean() < 0.002
    with pytest.raises(InputError, match="add --reject-unknown"):
        set_operating_point(model, *drawn(3, 600), reject_for_accuracy=0.9)


def test_a_column_far_out_of_scale_alarms_and_is_not_refused(guarded):
    X, _ = drawn(1, 50, ["ok"])
    with pytest.warns(BncWarning, match="unless it is a fault: .* column 'c'"):
        assert "ok" not in guarded.predict(X.assign(c=1e4 + X.c))


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
def test_a_reason_names_a_stuck_channels_statistic_once():
    cube, labels = tones(each=16)
    healthy = cube[labels == "low"]
    model = BayesNetClassifier(**WATCHING).fit(healthy, labels[labels == "low"]).network_
    healthy[:, 1] = 2048
    reasons = pd.DataFrame(model.explain(healthy)).reason_1
    activity = f"the scaled mean magnitude of the 1-step change of {model.layout.names[1]} <"
    assert len(reasons) and reasons.str.contains(activity).all()


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
@pytest.mark.parametrize("training", [COUNTED, SLIDING], ids=["front end", "sliding"])
def test_a_stuck_channel_of_a_stream_is_never_normal(training):
    model = BayesNetClassifier(**training, **WATCHING).fit(*tones(each=16)).network_
    cube, labels = tones(1)
    healthy = cube[labels == "low"]
    assert np.mean(model.predict(healthy) == "low") > 0.5
    for level in 0, 2048, 4095:
        healthy[:, 1] = level
        assert "low" not in model.predict(healthy)


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
def test_sliding_tables_refuse_a_channel_too_slow_to_tell_when_it_is_stuck():
    cube, labels = tones(each=16)
    cube[:, 1] = np.arange(cube.shape[2]) // 20
    with pytest.raises(InputError, match="stands still for much of a normal window"):
        BayesNetClassifier(**SLIDING, **WATCHING).fit(cube, labels)


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
def test_sliding_tables_tell_a_quiet_channel_from_a_stuck_one():
    cube, labels = tones(each=16, channels=4)
    cube[:, 1:] = np.rint(np.random.default_rng(0).normal(2048, 1.2, cube[:, 1:].shape))
    model = BayesNetClassifier(**SLIDING | {"patch": 8}, **WATCHING).fit(cube, labels).network_
    healthy = cube[labels == "low"]
    assert np.mean(model.predict(healthy) == "low") > 0.5
    healthy[:, 2] = 2048
    assert "low" not in model.predict(healthy)
    why = pd.DataFrame(model.explain(healthy)).query("unknown")
    assert len(why) and why.reason_1.str.endswith(f"where {model.layout.names[2]} stands still").all()


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
def test_sliding_tables_guard_as_many_channels_as_a_stream_may_have():
    cube, labels = tones(each=16, channels=64)
    model = BayesNetClassifier(**SLIDING, **WATCHING).fit(cube, labels).network_
    cube[:, 63] = 2048
    assert "low" not in model.predict(cube)


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
def test_a_channel_that_rests_in_normal_windows_still_alarms_at_a_rail():
    cube, labels = tones(each=16)
    cube[::2, 1] = 2048
    with pytest.warns(BncWarning, match="does not move in"):
        model = BayesNetClassifier(**SLIDING, **WATCHING).fit(cube, labels).network_
    healthy = cube[labels == "low"]
    assert np.mean(model.predict(healthy) == "low") > 0.5
    for level in 0, 4095:
        healthy[:, 1] = level
        assert "low" not in model.predict(healthy)


def test_bif_holds_the_classifier_without_its_guard(guarded):
    assert "{ ok, worn }" in to_bif(guarded)


@pytest.mark.parametrize("seed", range(3))
def test_a_held_out_row_above_all_of_training_raises_the_ceiling_and_not_the_bias(seed):
    model = BayesNetClassifier(**COUNTED, **ALARMS).fit(*drawn(seed, 450)).network_
    assert figures(model)["recall"][1] > 0.8


def test_the_ceiling_takes_an_alarm_only_where_it_must_and_never_passes_a_fence():
    seen, costs = np.array([10, 20, 30]), np.array([15, 25, 31, 200])

    def found(costs, allowed_alarms):
        ceiling, is_spent = guard_ceiling(costs, seen, 127, allowed_alarms=allowed_alarms, is_estimate=False)
        return ceiling, is_spent.tolist()

    assert found(costs, 3) == (34, [False, False, False, True])
    assert found(costs + 7, 3) == (38, [False, False, True, True])
    assert found(costs, 21) == (25, [False, True, True, True])


@pytest.mark.parametrize("rule", [ALARMS, {"reject_unknown": 0.05}])
def test_a_far_value_in_any_of_many_columns_is_unknown(rule):
    rng = np.random.default_rng(0)
    y = rng.choice(["ok", "worn"], 600)
    X = rng.normal(50, 3, (600, 40)).round(2)
    X[:, 0] += 20 * (y == "worn")
    model = BayesNetClassifier(**COUNTED, **rule).fit(X, y).network_
    broken = X[y == "ok"][:40] * (1 - np.eye(40))
    assert model.decision.is_unknown(model.sums(broken)).all()
    assert model.explain(broken)["reason_1"][7].startswith("x7 <")
    assert " and " not in model.explain(broken)["reason_1"][7]


def test_a_monitor_explains_its_cost():
    X, y = drawn(0, 400, ["ok"])
    monitor = BayesNetClassifier(**ALARMS, tables=4).fit(X, y).network_
    why = pd.DataFrame(monitor.explain(X[:2].assign(c=[0, 14])))
    assert why.unknown[1] and why.reason_1[1].startswith("c >") and " and " not in why.reason_1[1]
    assert (why.filter(regex="adds|other_tables|prior").sum(axis=1) == why.cost).all()
