"""The search's decisions. A stand-in for synthesis lets the estimate be wrong by a known factor."""

import joblib
import numpy as np
import pytest

from benchmarks.confidence import true_accuracies
from bnc_hw import BncWarning, CheckError, InputError
from bnc_hw.explore import costing, fit_budget, trainer
from bnc_hw.explore.budget.goal import Goal
from bnc_hw.learn.loading import load_rows
from bnc_hw.model import limits
from bnc_hw.tools.synthesis.synthesize import SynthesisReport
from tests.learn.samples import correlated_blobs, made_again, mixed_frame, planted_tree

FERNS = {"structure": "ferns"}
THRESHOLDS = FERNS | {"bit_tests": False}  # with bit tests, 45 LUTs learn all that the planted tree holds


@pytest.fixture
def synthesis(monkeypatch):
    """Call it with the real LUTs over the estimated. It returns a list for the reports to come."""

    def install(ratio=1.0, routes=lambda luts: True, folds=False):
        if not folds:  # they take five times as long
            monkeypatch.setattr(trainer, "ENOUGH_ROWS", 0)
        reports = []

        def synthesize_on(core, device, *, place_and_route):
            area = costing.estimate_on(core, device)
            luts = round(ratio * area.luts)
            fits = routes(luts) if place_and_route else None
            reports.append(SynthesisReport(device.name, luts, area.ffs, area.brams, 0, {}, "", fits=fits))
            return reports[-1]

        monkeypatch.setattr(costing, "synthesize_on", synthesize_on)
        return reports

    return install


@pytest.fixture(scope="module")
def rows():
    return planted_tree(1500)


@pytest.mark.parametrize(("ratio", "max_luts"), [(1, 30), (1, 90), (1.1, 70), (1.6, 90), (3, 120)])
def test_the_pick_is_never_over_budget(synthesis, rows, ratio, max_luts):
    reports = synthesis(ratio)
    result = fit_budget(*rows, max_luts=max_luts, training=THRESHOLDS)
    assert result.synthesis is reports[-1]
    assert 0.6 * max_luts < result.synthesis.luts <= max_luts
    assert result.synthesis.luts == round(ratio * result.estimated_luts)
    assert len(reports) == 1 if ratio == 1 else reports[0].luts > max_luts


def test_an_estimate_that_is_too_high_does_not_keep_the_pick_small(synthesis, rows):
    reports = synthesis(0.6)
    result = fit_budget(*rows, max_luts=45, training=THRESHOLDS)
    assert reports[0].luts < result.synthesis.luts <= 45


def test_a_core_that_cannot_be_routed_gives_way_to_a_smaller_one(synthesis, rows):
    reports = synthesis(routes=lambda luts: luts <= 120)
    options = {"max_luts": 150, "device": "ice40up5k", "training": THRESHOLDS}
    assert fit_budget(*rows, **options).synthesis.fits
    assert False in [report.fits for report in reports]


def test_a_budget_that_nothing_meets_names_the_smallest_size(synthesis, rows):
    reports = synthesis()
    with pytest.raises(CheckError, match="no core fits 3 LUTs on xc7") as failure:
        fit_budget(*rows, max_luts=3)
    assert f"smallest reached takes {min(report.luts for report in reports)} LUTs" in str(failure.value)
    assert min(report.luts for report in reports) < 20


def test_every_structure_is_tried_and_more_luts_buy_accuracy(synthesis, rows):
    synthesis()
    small, large = (fit_budget(*rows, max_luts=luts) for luts in (12, 80))
    assert {trial["structure"] for trial in large.tried} >= {"ferns", "naive", "chow-liu"}
    test = planted_tree(2000, seed=1)
    assert large.core.model.accuracy(*test) > small.core.model.accuracy(*test) + 0.05


def test_bit_tests_are_taken_where_they_pay_and_a_plain_threshold_still_saturates(synthesis):
    synthesis()
    X = np.random.default_rng(0).integers(96, size=(400, 4)).clip(4, 91)
    stripes = fit_budget(X, X[:, 0] // 8 % 2, max_luts=16, training=FERNS)
    assert stripes.validation_accuracy == 1
    assert stripes.core.model.provenance["training"]["bit_tests"]
    threshold = fit_budget(X, X[:, 0] >= 64, max_luts=16, training=FERNS).core.model
    assert threshold.predict([[value, 1, 1, 1] for value in (64, 130, 170, 255)]).all()


def test_luts_that_buy_nothing_are_not_spent(synthesis):
    synthesis()
    X = np.random.default_rng(0).integers(256, size=(300, 4))
    result = fit_budget(X, X[:, 0] >= 128, max_luts=3000, training=FERNS)
    assert result.validation_accuracy == 1
    assert result.synthesis.luts < 30


def test_area_is_left_unused_only_after_a_larger_model_lost_in_full_training(synthesis, rows):
    synthesis()
    result = fit_budget(*rows, max_luts=1500, training=FERNS)
    sizes = {each["tables"] for each in result.tried if each["stage"] == "full"}
    assert result.synthesis.luts < 750 and len(sizes) == 2


def test_the_pick_does_not_depend_on_the_processor_cores(synthesis, monkeypatch):
    synthesis(folds=True)
    results = []
    for cores in (1, 3):
        monkeypatch.setattr(joblib, "cpu_count", lambda cores=cores: cores)
        results.append(fit_budget(*mixed_frame(60), max_luts=30, training=FERNS))
    assert results[0].tried == results[1].tried
    assert results[0].core.model.hash == results[1].core.model.hash


def test_min_accuracy_gives_a_small_core_that_reaches_it_on_new_rows(synthesis):
    synthesis()
    train, test = correlated_blobs(600), correlated_blobs(4000, seed=1)
    low, high = (fit_budget(*train, min_accuracy=goal, training=FERNS) for goal in (0.5, 0.65))
    assert low.synthesis.luts < high.synthesis.luts
    for result, goal in (low, 0.5), (high, 0.65):
        assert goal <= result.accuracy_bound < result.core.model.accuracy(*test)
        assert result.core.model.provenance["training_rows"] <= 480


def test_min_accuracy_is_missed_no_more_often_than_its_confidence_allows():
    delivered = true_accuracies(range(8), rows=600, goal=0.75)
    assert len(delivered) >= 6
    assert min(delivered) >= 0.75


@pytest.mark.filterwarnings("ignore:column")
def test_min_accuracy_is_judged_on_rows_that_the_search_never_saw():
    X, y = correlated_blobs(600)
    rows = load_rows((np.column_stack([X, np.random.default_rng(0).permutation(600) / 2]), y))
    kept, unseen = Goal(0.5, 0.95).reserve(rows)
    assert len({*kept.codes[:, -1], *unseen.codes[:, -1]}) == len(kept) + len(unseen) == 600
    assert len(unseen) == 120


@pytest.mark.parametrize(
    "split", [{"groups": np.arange(600) // 60}, {"ordered": True}], ids=["groups", "ordered"]
)
def test_min_accuracy_does_not_take_dependent_rows_as_independent(split):
    with pytest.raises(InputError, match=r"groups or blocks, cannot show 90%.* at least 29 groups"):
        fit_budget(*correlated_blobs(600), min_accuracy=0.9, **split)


def test_an_accuracy_out_of_reach_names_the_best(synthesis):
    synthesis()
    with pytest.raises(CheckError, match="reaches 95% at 80% confidence"):
        fit_budget(*correlated_blobs(200), min_accuracy=0.95, confidence=0.8, max_luts=25, training=FERNS)


def test_a_structure_that_is_over_a_limit_is_left_out(synthesis, monkeypatch):
    synthesis()
    monkeypatch.setattr(limits, "PAIR_COUNTS", limits.Limit(1, "counts of pairs"))
    result = fit_budget(*planted_tree(300), max_luts=30)
    assert {trial["structure"] for trial in result.tried} == {"ferns", "naive"}


@pytest.mark.filterwarnings("ignore::bnc_hw.BncWarning")
def test_constant_columns_give_the_commonest_class(synthesis):
    synthesis()
    X, y = np.ones((40, 2)), np.arange(40) % 4 // 3
    assert not fit_budget(X, y, max_luts=50).core.model.predict(X).any()


def test_validation_accuracy_is_from_rows_that_the_model_never_saw(synthesis):
    synthesis()
    rng = np.random.default_rng(0)
    X, y = rng.integers(256, size=(500, 12)), rng.integers(2, size=500)
    result = fit_budget(X, y, max_luts=2000, training={"tables": 60})
    assert result.validation_accuracy < 0.65 < 0.9 < result.core.model.accuracy(X, y)
    assert result.core.model.provenance["training_rows"] == 500


def test_the_picks_probabilities_are_calibrated(synthesis):
    synthesis()
    model = fit_budget(*correlated_blobs(2500), max_luts=200, training=FERNS).core.model
    X, y = correlated_blobs(4000, seed=1)
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(model.accuracy(X, y), abs=0.04)


@pytest.mark.parametrize(
    ("training", "structures"),
    [
        ({"shared_tables": True, "bits": 2}, {"ferns"}),
        ({"bins": 3, "bits": 2, "search": False}, {"naive", "chow-liu", "tan"}),
    ],
)
def test_given_options_stay_fixed(synthesis, training, structures):
    synthesis()
    core_options = {"name": "mine", "logic_depth": 2}
    result = fit_budget(*mixed_frame(300), max_luts=200, training=training, core_options=core_options)
    for trial in result.tried:
        assert trial["structure"] in structures
        assert all(trial[name] == value for name, value in training.items() if name != "search")
    assert result.core.spec.options.items() >= core_options.items()


@pytest.mark.parametrize(
    ("training", "flag"),
    [
        ({"structure": "naive", "tables": 5, "search": False}, "--tables"),
        ({"structure": "ferns", "search": False}, "--no-search"),
        ({"objective": "likelihood", "epochs": 5}, "--epochs"),
    ],
)
def test_an_option_that_does_not_apply_is_named(synthesis, training, flag):
    synthesis()
    with pytest.warns(BncWarning, match=f"{flag} is ignored"):
        fit_budget(*planted_tree(60), max_luts=200, training=training | {"bits": 1})


@pytest.mark.parametrize(
    "training",
    [
        {"structure": "ferns", "class_weight": "balanced", "jitter": 0.4, "sharpness": 0.5, "bits": 1},
        {"structure": "naive", "class_weight": {"run": 3}, "bins": 3, "bits": 2, "binning": "quantile"},
    ],
)
def test_the_provenance_makes_the_pick_again(synthesis, training):
    synthesis()
    X, y = mixed_frame(200)
    model = fit_budget(X, y, max_luts=60, training=training, seed=3).core.model
    assert "objective" in model.provenance
    assert made_again(model, X, y).hash == model.hash


@pytest.mark.parametrize(
    ("budget", "architectures", "lut_inputs"),
    [
        ({"max_luts": 300}, {"parallel"}, 6),
        ({"max_luts": 300, "max_brams": 0, "device": "ecp5-25k"}, {"parallel"}, 4),
        ({"max_luts": 400, "max_brams": 2, "device": "ice40up5k"}, {"parallel", "serial"}, 4),
        ({"max_brams": 2, "device": "ice40up5k"}, {"serial"}, 4),
    ],
)
def test_the_budget_decides_the_architectures(synthesis, budget, architectures, lut_inputs):
    synthesis()
    result = fit_budget(*planted_tree(300), **budget, training=FERNS)
    assert {trial["arch"] for trial in result.tried} == architectures
    assert result.synthesis.brams <= budget.get("max_brams", 0)
    assert result.core.spec.lut_inputs == lut_inputs
    assert result.tried[0]["table_inputs"] == (lut_inputs if "parallel" in architectures else 6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give max_luts or max_brams"),
        ({"max_luts": 0}, "max_luts"),
        ({"min_accuracy": 95}, "such as 0.95 for 95%, not 95"),
        ({"min_accuracy": 0.9999}, "cannot show 99.99%"),
        ({"max_luts": 99, "confidence": 0.9}, "that of --min-accuracy"),
        ({"board": "icebreaker", "device": "xc7"}, "carries the ice40up5k"),
        ({"max_luts": 99, "training": {"tables": 3, "bins": 4}}, "--tables applies only to ferns"),
        ({"max_luts": 99, "core_options": {"lane": 2}}, "no option lane. Did you mean lanes"),
    ],
)
def test_a_bad_request_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        fit_budget(*rows, **options)
