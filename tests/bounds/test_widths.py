import json

import numpy as np
import pytest
from scipy import stats

from bnc_hw import BncWarning, CheckError, InputError, load
from bnc_hw.bounds import Analysis, Bounds, best_split, choose_widths, width_search
from tests.bounds.cases import network_of, random_case, sampled_case
from tests.networks import STRUCTURES

MAX_LOSS = 0.02


def widths_of(model):
    return model.provenance["int_bits"], model.provenance["frac_bits"], model.sum_bits


def one_bit_fewer(model, sums):
    """Every split of one table bit fewer with each of these sums, and these tables with one sum bit fewer."""
    for int_bits in range(-2, 8):
        for sum_bits in sums:
            yield {"int_bits": int_bits, "frac_bits": model.bits - 1 - int_bits, "sum_bits": sum_bits}
    int_bits, frac_bits, _ = widths_of(model)
    yield {"int_bits": int_bits, "frac_bits": frac_bits, "sum_bits": model.max_sum.bit_length() - 1}


@pytest.mark.parametrize("bound", ["worst", "probabilistic"])
@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_one_bit_fewer_breaks_the_budget(bound, structure, seed):
    network, X, y = random_case(seed, structure)
    model, analysis = choose_widths(network, X, y, bound=bound, max_loss=MAX_LOSS), Analysis(network, X, y)

    def meets_budget(**widths):
        bounds = analysis.at(**widths)
        error = bounds.worst if bound == "worst" else max(bounds.probabilistic(0.95), bounds.measured)
        return error - analysis.float_error <= MAX_LOSS + 1e-12

    int_bits, frac_bits, sum_bits = widths_of(model)
    assert meets_budget(int_bits=int_bits, frac_bits=frac_bits, sum_bits=sum_bits)
    assert network.accuracy(X, y) - model.accuracy(X, y) <= MAX_LOSS
    assert not any(meets_budget(**widths) for widths in one_bit_fewer(model, [None, *range(1, 14)]))


@pytest.mark.parametrize("seed", range(4))
def test_one_bit_fewer_breaks_the_measured_bound(seed):
    network, X, y = sampled_case(seed, 4000)
    model = choose_widths(network, X, y, max_loss=MAX_LOSS)
    float_right = network.predict(X) == y
    sequences = width_search.sequences(
        Analysis(network, X, y), max_loss=MAX_LOSS, confidence=0.95, sum_bits="narrowest"
    )
    risks = {widths_of(step.model): sequence.risk for sequence in sequences for step in sequence.steps}

    def meets_budget(int_bits, frac_bits, sum_bits):
        quantized = network.quantize(int_bits=int_bits, frac_bits=frac_bits, sum_bits=sum_bits)
        lost = np.sum(float_right & (quantized.predict(X) != y))
        return stats.binom.cdf(lost, len(y), MAX_LOSS) <= risks[int_bits, frac_bits, sum_bits]

    int_bits, frac_bits, sum_bits = widths_of(model)
    assert meets_budget(int_bits, frac_bits, sum_bits)
    assert not any(meets_budget(*widths) for widths in risks if sum(widths[:2]) == model.bits - 1)
    assert not meets_budget(int_bits, frac_bits, model.max_sum.bit_length() - 1)


@pytest.mark.parametrize("sum_bits", ["narrowest", None, 9])
@pytest.mark.parametrize("rows", [299, 400, 900, 5000])
def test_the_sequences_spend_the_risk_once_and_whatever_the_rows_hold(rows, sum_bits):
    def plan(network, X, y):
        sequences = width_search.sequences(
            Analysis(network, X, y), max_loss=0.01, confidence=0.95, sum_bits=sum_bits
        )
        return [
            (sequence.risk, [(r.number_format, r.sum_bits) for r in sequence.steps]) for sequence in sequences
        ]

    network, X, y = sampled_case(0, rows)
    risks = [risk for risk, _ in plan(network, X, y)]
    assert sum(risks) == pytest.approx(0.05)
    assert min(risks) >= 0.99**rows  # none is spent on a test that cannot pass
    assert plan(network, X, y) == plan(network, np.zeros_like(X), np.zeros_like(y))


def test_the_confidence_holds_in_its_hardest_case_and_little_of_it_is_wasted(monkeypatch):
    """Every width below 12 bits is just over the budget, and each has its own chance to look fine."""
    rng, rows, max_loss, risk, trials = np.random.default_rng(0), 4000, 0.05, 0.2, 1500

    def lost(bounds):
        count = 0 if bounds.number_format.bits >= 12 else rng.binomial(rows, 1.0001 * max_loss)
        return np.arange(rows) < count

    monkeypatch.setattr(Bounds, "lost", lost)
    analysis = Analysis(*sampled_case(0, rows, features=3))
    budget = {"max_loss": max_loss, "confidence": 1 - risk, "sum_bits": "narrowest"}
    picks = [width_search.narrowest_measured(analysis, **budget) for _ in range(trials)]
    broken = np.mean([pick.bounds.number_format.bits < 12 for pick in picks])
    assert risk / 2 < broken <= risk


def test_the_estimate_is_checked_on_the_rows():
    """Twenty entries that all round the same way are far from independent."""
    network = network_of([0, -5], *[[[-0.45, 0]]] * 20)
    X, y = np.zeros((5, 20)), np.ones(5, int)
    fooled = Analysis(network, X, y).at(int_bits=3, frac_bits=0)
    assert (fooled.probabilistic(0.95), fooled.measured) == (0, 1)
    assert choose_widths(network, X, y, bound="probabilistic").accuracy(X, y) == 1


def test_the_reasons_name_every_bound_s_pick_and_survive_the_file(tmp_path):
    network, X, y = sampled_case(0, 2000)
    models = {
        bound: choose_widths(network, X, y, bound=bound) for bound in ("measured", "probabilistic", "worst")
    }
    reasons = models["measured"].provenance["widths"]
    assert (reasons["bound"], reasons["note"], reasons["validation_rows"]) == ("measured", None, 2000)
    for bound, model in models.items():
        assert tuple(reasons["picks"][bound].values()) == (model.bits, *widths_of(model))
    assert models["worst"].bits > max(models["measured"].bits, models["probabilistic"].bits)
    models["measured"].save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").provenance["widths"] == json.loads(json.dumps(reasons))


def test_sums_saturate_only_where_that_makes_them_narrower():
    network, X, y = sampled_case(0, 6000)
    model = choose_widths(network, X, y, bound="worst")
    assert model.sum_bits < max(model.max_exact_sums).bit_length()
    assert choose_widths(network, X, y, sum_bits=None).sum_bits is None
    assert (
        choose_widths(network_of([0, 0], [[0, -3], [-3, 0]]), [[0], [1]] * 900, [0, 1] * 900).sum_bits is None
    )


@pytest.mark.parametrize("sum_bits", [8, 12, 40])
def test_a_given_width_of_the_sums_is_kept(sum_bits):
    network, X, y = sampled_case(0, 4000)
    model = choose_widths(network, X, y, max_loss=MAX_LOSS, sum_bits=sum_bits)
    assert model.sum_bits == sum_bits
    assert model.bits <= choose_widths(network, X, y, max_loss=MAX_LOSS).bits + 1


def test_a_near_zero_probability_costs_no_bits():
    network, X, y = sampled_case(0, 4000)
    entries = [table.entries.copy() for table in network.tables]
    entries[0][np.unravel_index(entries[0].argmin(), entries[0].shape)] = -700
    assert (
        choose_widths(network_of(network.prior, *entries), X, y).bits <= choose_widths(network, X, y).bits + 1
    )


def test_the_measured_bound_needs_299_rows_and_says_so():
    network, X, y = sampled_case(0, 299)
    assert choose_widths(network, X, y).provenance["widths"]["lost_rows"] == 0
    with pytest.raises(CheckError, match=r"needs 299 validation rows.*has 298.*--max-loss to 0.0101"):
        choose_widths(network, X[1:], y[1:])
    assert choose_widths(network, X[1:], y[1:], max_loss=0.0101).provenance["widths"]["bound"] == "measured"


@pytest.mark.parametrize(("rows", "max_loss"), [(3, 0.01), (9, 0.01), (290, 0.01), (1000, 0)])
def test_with_too_few_rows_it_falls_back_on_the_worst_case(rows, max_loss):
    network, X, y = sampled_case(0, rows)
    with pytest.warns(BncWarning, match="worst-case widths"):
        model = choose_widths(network, X, y, max_loss=max_loss, fall_back=True)
    assert model.hash == choose_widths(network, X, y, max_loss=max_loss, bound="worst", sum_bits=None).hash
    assert model.provenance["widths"]["bound"] == "worst"
    assert model.provenance["widths"]["picks"]["measured"] is None


@pytest.mark.parametrize(
    "network",
    [
        network_of([0]),
        network_of([0], [[-1]]),
        network_of([-1, -1]),
        network_of([-1, -0.5]),
        network_of([0, 0], [[-1, -1]]),
    ],
    ids=["one class", "one class and a table", "no table, tied", "no table", "constant column"],
)
def test_degenerate_models_still_get_widths(network):
    X = np.zeros((3, 1))
    with pytest.warns(BncWarning):
        model = choose_widths(network, X, network.predict(X), fall_back=True)
    assert np.array_equal(model.predict(X), network.predict(X))
    assert model.bits <= 6


def test_a_few_rows_that_are_all_wrong_do_not_pass_the_coarsest_width():
    network, X, _ = sampled_case(0, 3)
    with pytest.warns(BncWarning):
        model = choose_widths(network, X, (network.predict(X) + 1) % 4, fall_back=True)
    assert model.bits > 2
    assert np.array_equal(model.predict(X), network.predict(X))
    assert model.provenance["widths"]["float_error"] == 1


@pytest.mark.filterwarnings("ignore:the measured bound needs")
@pytest.mark.parametrize("options", [{"fall_back": True}, {"bound": "worst"}])
def test_a_few_easy_rows_do_not_pass_widths_that_ruin_the_model(options):
    network, X, y = sampled_case(0, 3000)
    easy = np.argsort(Analysis(network, X, y).margins)[-11:]
    model = choose_widths(network, X[easy], y[easy], **options)
    assert np.mean(model.predict(X) != network.predict(X)) < 0.03


def test_an_unmeetable_budget_says_what_to_change():
    with pytest.raises(CheckError, match=r"wins 3 of 3 rows on a tie.*--max-loss"):
        choose_widths(network_of([0, 0], [[-1, -1]]), [[0]] * 3, [0] * 3, bound="worst")
    with pytest.raises(CheckError, match=r"sums of 2 bits\. Raise --sum-bits"):
        choose_widths(*sampled_case(0, 1000), sum_bits=2, fall_back=True)


@pytest.mark.parametrize(
    "option",
    [
        {"max_loss": 1},
        {"max_loss": -0.1},
        {"max_loss": np.nan},
        {"confidence": 95},
        {"bound": "printed"},
        {"sum_bits": 0},
    ],
)
def test_bad_options_are_quoted(option):
    with pytest.raises(InputError, match=f"not '?{next(iter(option.values()))}"):
        choose_widths(*sampled_case(0, 9), **option)


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_best_split_errs_least_of_all_splits(bits):
    network, X, y = sampled_case(4, 1000)
    every_split = (network.quantize(int_bits=i, frac_bits=bits - i) for i in range(-3, 9))
    assert best_split(network, X, y, bits=bits).accuracy(X, y) == max(m.accuracy(X, y) for m in every_split)
