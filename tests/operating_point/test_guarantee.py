"""Thresholds and their guarantees, against a population whose true figures are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.known_truth import Population
from bnc_hw import BayesNetClassifier, BncWarning, CheckError, InputError, set_operating_point
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.operating_point.guard_ceiling import GUARD_SHARE
from bnc_hw.stages.decision.guarantee import guarantee_lines, reasons_of
from bnc_hw.stages.decision.model import Decision
from tests.recordings import tones

POPULATION = Population()
REJECT = {"reject_for_accuracy": 0.95}
ALARMS = {"normal": "ok", "max_false_alarms": 0.02}


def fitted(rows=3000, group_rows=1, **options):
    X, y, groups = POPULATION.draw(1000, rows, group_rows=group_rows)
    classifier = BayesNetClassifier(structure="naive", objective="likelihood", **options)
    return classifier.fit(X, y, groups=groups if group_rows > 1 else None)


@pytest.fixture(scope="module")
def model():
    return fitted().network_.quantize(bits=6)


def true_figures(model, key, draws=60, **rule):
    models = (set_operating_point(model, *POPULATION.draw(seed, 1500)[:2], **rule) for seed in range(draws))
    return np.array([POPULATION.figures(each)[key] for each in models])


def test_the_reject_rule_fails_no_more_often_than_allowed_and_wastes_little(model):
    accuracy = true_figures(model, "answered_accuracy", **REJECT, confidence=0.8)
    assert 0 < np.mean(accuracy < 0.95) <= 0.2
    assert accuracy.mean() < 0.965


@pytest.mark.parametrize("sum_bits", [None, 7])
def test_the_alarm_limit_fails_no_more_often_than_allowed_and_wastes_little(model, sum_bits):
    guarded = set_operating_point(replace(model, sum_bits=sum_bits), *POPULATION.draw(99, 1500)[:2], **ALARMS)
    alarms = true_figures(guarded, "false_alarms", **ALARMS, confidence=0.8)
    assert 0 < np.sum(alarms > 0.02) <= binom.ppf(0.95, len(alarms), 0.2)  # so few draws scatter that much
    assert alarms.mean() > 0.012


def test_the_bias_is_the_least_that_the_exact_test_passes():
    reasons = reasons_of(fitted(**ALARMS).network_)["false_alarms"]
    alarms, rows = round(reasons["errors"] * reasons["rows"]), reasons["rows"]
    assert binom.cdf(alarms, rows, 0.02) <= 0.05
    spent = int(GUARD_SHARE * binom.ppf(0.05, rows, 0.02))  # the rows that set the ceiling count too
    looser = [each for each in reasons["curve"] if each["threshold"] < reasons["threshold"]]
    assert looser
    assert all(binom.cdf(round(each["errors"] * rows) + spent, rows, 0.02) > 0.05 for each in looser)


@pytest.mark.filterwarnings("ignore:column 'number'")
def test_training_never_sees_the_rows_of_a_rule_and_each_rule_has_its_own():
    X, y, _ = POPULATION.draw(0, 3000)
    rows = load_rows((X.assign(number=range(len(X))), y), RowOptions(reading={"keep": "number"}))
    kept, guarantee = rows.reserve(OperatingPoint(**REJECT, **ALARMS))
    numbers = np.concatenate([part.codes[:, -1] for part in (kept, *guarantee.unseen.values())])
    assert sorted(numbers) == list(range(len(X)))


def test_rare_classes_keep_every_row_and_count_more_when_alarms_are_limited():
    rows = load_rows(POPULATION.draw(0, 3000)[:2])
    kept, _ = rows.reserve(OperatingPoint(**ALARMS))
    broken = rows.layout.classes.index("broken")
    assert np.sum(kept.targets == broken) == np.sum(rows.targets == broken)
    assert kept.class_weight["broken"] > 2 * kept.class_weight["worn"]


def test_too_few_rows_says_how_many_it_takes_and_those_are_enough(model):
    with pytest.raises(InputError, match=r"normal rows are too few.*It takes 998 .* 1,998 in all"):
        fitted(normal="ok", max_false_alarms=0.003)
    X, y, _ = POPULATION.draw(0, 4000)
    enough = np.flatnonzero(y == "ok")[:1110]  # of which a tenth only plan the tests
    assert set_operating_point(model, X.iloc[enough], y[enough], normal="ok", max_false_alarms=0.003)


def test_a_target_out_of_reach_fails(model):
    X, y, _ = POPULATION.draw(0, 2000)
    with pytest.raises(CheckError, match="no threshold can be shown to meet --reject-for-accuracy"):
        set_operating_point(model, X, np.roll(y, 1), **REJECT)


def test_a_model_that_is_accurate_enough_rejects_nothing_and_keeps_the_index():
    network = fitted(reject_for_accuracy=0.6).network_
    assert (Decision.of(network).min_lead, network.reject_index) == (0, 3)


def test_with_enough_groups_it_holds_for_them():
    reasons = reasons_of(fitted(8000, 10, reject_for_accuracy=0.9).network_)["reject"]
    assert (reasons["holds_for_groups"], reasons["estimate"], reasons["folds"]) == (True, False, None)


@pytest.mark.parametrize(
    "rule", [{"reject_for_accuracy": 0.9}, ALARMS, {"reject_for_accuracy": 0.9, **ALARMS}], ids=str
)
def test_few_groups_give_an_estimate_from_folds_and_training_keeps_them_all(rule):
    with pytest.warns(BncWarning, match="an estimate and no guarantee: .* come from 20 groups"):
        network = fitted(8000, 400, **rule).network_
    assert network.provenance["training_rows"] == 8000
    for name, reasons in reasons_of(network).items():
        assert (reasons["estimate"], reasons["groups"], reasons["folds"]) == (True, 20, 5)
        text = " ".join(guarantee_lines(name, reasons))
        assert text.startswith("An estimate") and "confidence" not in text
    true = POPULATION.figures(network)
    assert true["answered_accuracy"] >= rule.get("reject_for_accuracy", 0)
    assert true["false_alarms"] <= rule.get("max_false_alarms", 1)
    assert true["answered"] > 0.5


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
@pytest.mark.parametrize("rule", [REJECT, {"normal": 0, "max_false_alarms": 0.05}], ids=str)
def test_it_fails_if_some_groups_miss_the_target_whichever_a_seed_would_hold_out(rule):
    people = np.repeat(np.arange(9), 200)
    y = np.arange(len(people)) % 2
    X = (y ^ (people < 2))[:, np.newaxis]  # two people in nine have the classes swapped
    for seed in range(4):
        classifier = BayesNetClassifier(structure="naive", objective="likelihood", random_state=seed, **rule)
        with pytest.raises(CheckError, match="can be shown to meet"):
            classifier.fit(X, y, groups=people)


def test_a_trained_model_gets_an_estimate_from_few_groups_or_ordered_rows(model):
    model = replace(model, provenance={})  # as if imported
    X, y, groups = POPULATION.draw(0, 4000, group_rows=500)
    for split in {"groups": groups}, {"ordered": True}:
        with pytest.warns(BncWarning, match="an estimate and no guarantee"):
            ruled = set_operating_point(model, X, y, **ALARMS, **split)
        assert reasons_of(ruled)["false_alarms"]["estimate"]


def test_the_warning_never_asks_for_groups_that_there_are(model):
    X, y, _ = POPULATION.draw(0, 2000)
    with pytest.warns(BncWarning, match="differ too much in size"):
        set_operating_point(model, X, y, reject_for_accuracy=0.6, groups=np.log2(1 + np.arange(2000)) // 0.3)


def test_rows_that_training_saw_set_no_threshold(model):
    with pytest.raises(InputError, match="in the training data too"):
        set_operating_point(model, *POPULATION.draw(1000, 3000)[:2], **REJECT)


def test_a_trained_model_takes_new_rows_as_grouped_as_its_own_were(model):
    grouped = replace(model, provenance={"split": {"group": "person", "ordered": False}})
    X, y, groups = POPULATION.draw(0, 4000, group_rows=500)
    with pytest.raises(InputError, match="in groups by 'person', and these have none"):
        set_operating_point(grouped, X, y, **ALARMS)
    with pytest.warns(BncWarning, match="an estimate and no guarantee"):
        set_operating_point(grouped, X.assign(person=groups), y, **ALARMS)


def test_one_group_is_refused():
    with pytest.raises(InputError, match="all the rows are one group"):
        fitted(3000, 3000, **REJECT)


def test_the_estimator_scores_a_rejected_row_as_wrong_and_its_provenance_makes_it_again():
    classifier, (X, y, _) = fitted(**REJECT), POPULATION.draw(1000, 3000)
    assert classifier.score(X, y) == np.mean(classifier.predict(X) == y) < 0.9
    again = BayesNetClassifier(**classifier.network_.provenance["training"]).fit(X, y)
    assert again.network_.hash == classifier.network_.hash


def test_a_model_made_from_another_has_no_guarantee():
    network = fitted(**REJECT).network_
    assert reasons_of(network)
    assert not reasons_of(replace(network, prior=network.prior + np.arange(3)))
    assert not reasons_of(replace(network, provenance={"operating_point": {"reject": 3}}))


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
def test_a_stream_sets_its_threshold_on_windows_that_the_front_end_never_saw():
    cube, labels = tones(each=12)
    classifier = BayesNetClassifier(structure="naive", window=32, reject_for_accuracy=0.8).fit(cube, labels)
    windows = len(classifier.predict(cube))
    assert reasons_of(classifier.network_)["reject"]["rows"] == pytest.approx(windows / 4, abs=5)


def test_too_few_windows_are_counted_without_their_noisy_copies():
    cube, labels = tones(each=12)
    classifier = BayesNetClassifier(structure="naive", window=32, normal=labels[0], max_false_alarms=0.001)
    with pytest.raises(InputError, match="normal rows could be set aside") as refusal:
        classifier.fit(cube, labels)
    assert int(str(refusal.value).split()[0]) <= 12 * cube.shape[2] // 16 / 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normal": "ok"}, "give both"),
        ({"normal": "fine", "max_false_alarms": 0.1}, "'fine', and the classes are"),
        ({"reject_for_accuracy": 98}, "such as 0.98, not 98"),
        ({"confidence": 0.9}, "--confidence is that of"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        fitted(**options)
