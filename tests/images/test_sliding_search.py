import numpy as np
import pytest

import bnc_hw
from bnc_hw.errors import InputError
from bnc_hw.explore.budget.candidate_search import Search
from bnc_hw.explore.budget.candidates import Trials, first_candidates
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.budget.sliding_search import SlidingSearch, better_search, sliding_starts
from bnc_hw.explore.trainer import Trainer
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.tools.synthesis.devices import find_device
from tests.strokes import strokes

XC7 = find_device("xc7")
FIXED = {"patch": 3, "tap_bits": 3}


def searches(data, luts, brams):
    rows = load_rows(data, RowOptions.of({"image": data[0].shape[1:]}))
    trials, budget = (
        Trials(Trainer(rows, FIXED, splits=[rows.splitter.validation("")]), XC7, {}),
        Budget(XC7, luts, brams),
    )
    sliding = sliding_starts(rows.layout, FIXED, ["parallel"], brams > 0, 6)
    ferns = first_candidates({"structure": "ferns"}, ["parallel"], 6)
    fixed = {"sharpness", "jitter", "shift", "bits", "comparator_ratio"}
    return SlidingSearch(trials, budget, sliding, FIXED), Search(trials, budget, ferns, fixed)


@pytest.mark.parametrize(("luts", "brams"), [(200, 0), (400, 2)])
def test_an_untrained_shape_is_sized_to_the_budget(luts, brams):
    search, _ = searches(strokes(600, noise=200), luts, brams)
    trial = search.trials.train(search.sizer.fit(search.starts[0]), "draft")
    assert 0.7 < search.load(trial) < 1.1
    assert trial.estimate.brams == brams


def test_small_tables_take_the_luts_that_full_block_ram_leaves():
    search, _ = searches(strokes(3200, noise=200), 300, 1)
    trial = search.trials.train(search.sizer.fit(search.starts[0]), "draft")
    learner, model = trial.candidate.learner, trial.core.model
    assert (learner.tables, trial.estimate.brams) == (1, 1)
    assert len(model.tables) == 1 + learner.small_tables > 3
    assert learner.table_inputs == 7  # the block would hold more, but the rows are too few
    assert max(len(table.variables) for table in model.tables[1:]) == 6 < len(model.tables[0].variables)
    assert 0.7 < search.load(trial) < 1.1


def test_validation_chooses_between_sliding_tables_and_ferns():
    sliding, ferns = searches(strokes(600, size=(16, 16)), 150, 1)
    assert better_search(sliding, ferns) is sliding
    X = np.random.default_rng(0).integers(256, size=(600, 16, 16))
    sliding, ferns = searches((X, X[:, 5, 9] > 127), 150, 1)  # one pixel among the noise of all the others
    assert better_search(sliding, ferns) is ferns


def test_compile_gives_a_simulated_core_within_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr("bnc_hw.explore.trainer.ENOUGH_ROWS", 0)  # no cross-validation
    X, y = strokes(30, 1)
    options = {
        "image": "8x10",
        "max_luts": 200,
        "max_brams": 1,
        "structure": "sliding",
        "prove": False,
        **FIXED,
    }
    report = bnc_hw.compile(strokes(300), tmp_path, test=(X, y), **options)
    assert report["structure"] == "sliding"
    assert report["luts"] <= 200
    assert report["brams"] <= 1
    assert report["accuracy"] == 1
    assert bnc_hw.Core.open(tmp_path).spec.interval_cycles == 80


def test_a_core_that_cannot_hold_them_refuses_before_training(tmp_path, monkeypatch):
    monkeypatch.delattr("bnc_hw.learn.sliding.fit.learn_sliding")
    with pytest.raises(InputError, match="leave out --reloadable"):
        bnc_hw.compile(strokes(60), tmp_path, image="8x10", reloadable=True)


def test_a_sweep_refuses_to_slide_over_a_table(tmp_path):
    X, y = strokes(120)
    options = {"axes": {"structure": "sliding", "tables": 1, "table_inputs": 4}, "synth": False, "jobs": 1}
    with pytest.raises(InputError, match="needs --image"):
        bnc_hw.sweep(X.reshape(120, -1), y, tmp_path, **options)


def test_a_search_refuses_to_slide_over_a_table():
    X, y = strokes(60)
    with pytest.raises(InputError, match="give --image HxW"):
        bnc_hw.fit_budget(X.reshape(60, -1), y, max_luts=100, training={"structure": "sliding"})
