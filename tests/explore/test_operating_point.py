"""An operating point in the budget search and in sweeps."""

import pytest

from benchmarks.known_truth import Population
from bnc_hw import InputError, fit_budget, sweep
from bnc_hw.explore import costing, trainer
from bnc_hw.operating_point.guarantee import Forecast
from bnc_hw.stages.decision.guarantee import reasons_of
from bnc_hw.tools.synthesis.synthesize import SynthesisReport

POPULATION = Population()
ROWS = POPULATION.draw(0, 2500)[:2]
FERNS = {"structure": "ferns", "jitter": 0.0, "sharpness": 1.0, "bits": 1}


def fake_synthesis(monkeypatch, surprises=0):
    """The estimate as the real area, but for the first `surprises` cores that have their true thresholds."""
    cores = []

    def synthesize_on(core, device, *, place_and_route):
        cores.append(core)
        area, tested = costing.estimate_on(core, device), sum(bool(reasons_of(each.model)) for each in cores)
        return SynthesisReport(
            device.name, area.luts + 1000 * (0 < tested <= surprises), area.ffs, 0, 0, {}, ""
        )

    monkeypatch.setattr(trainer, "ENOUGH_ROWS", 0)
    monkeypatch.setattr(costing, "synthesize_on", synthesize_on)
    return cores


def test_the_core_that_meets_the_budget_is_the_one_with_the_rule(monkeypatch):
    cores = fake_synthesis(monkeypatch)
    result = fit_budget(*ROWS, max_luts=70, reject_for_accuracy=0.88, training=FERNS)
    assert result.core.model.decision.rejects
    assert result.core.model.hash == cores[-1].model.hash
    assert result.synthesis.luts <= 70
    assert (
        result.core.model.provenance["training_rows"] + reasons_of(result.core.model)["reject"]["rows"]
        == 2500
    )
    assert POPULATION.figures(result.core.model)["answered_accuracy"] >= 0.88


def test_a_threshold_that_breaks_the_budget_brings_a_smaller_model(monkeypatch):
    cores = fake_synthesis(monkeypatch, surprises=1)
    monkeypatch.setattr(Forecast, "applied", lambda self, model: model)  # so the threshold is never foreseen
    result = fit_budget(*ROWS, max_luts=70, normal="ok", max_false_alarms=0.03, training=FERNS)
    assert len([core for core in cores if reasons_of(core.model)]) == 2
    assert result.synthesis.luts <= 70
    assert POPULATION.figures(result.core.model)["false_alarms"] <= 0.03


def test_an_accuracy_on_every_row_is_no_goal_beside_a_rule():
    with pytest.raises(InputError, match="--min-accuracy counts every row"):
        fit_budget(*ROWS, min_accuracy=0.8, reject_for_accuracy=0.9)


def test_every_point_of_a_sweep_has_the_rule(tmp_path):
    axes = {"structure": ["naive"], "bins": [4, 8], "bits": [4], "arch": ["parallel"]}
    result = sweep(*ROWS, tmp_path, axes=axes, synth=False, jobs=1, reject_for_accuracy=0.88)
    assert len(result.points) > 1
    for point in result.points:
        model = result.core(point["id"]).model
        assert reasons_of(model)["reject"]["limit"] <= 0.12
        assert POPULATION.figures(model)["answered_accuracy"] >= 0.88
    assert "decision rule" in (tmp_path / "report.html").read_text()
