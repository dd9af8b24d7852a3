"""`update`: a new model in a folder with the very same Verilog."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw import BayesNetClassifier, BncWarning, Core, InputError
from bnc_hw.cli import cli
from bnc_hw.explore import trainer
from bnc_hw.explore.budget.capacity_search import fit_capacity
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.model import NumericColumn
from bnc_hw.rtl.capacity import excess
from bnc_hw.stages.decision.model import Decision
from bnc_hw.stages.front_end.model import FrontEnd
from tests.front_ends import random_stream_model
from tests.networks import random_quantized
from tests.recordings import tones
from tests.rtl.reloadable.cores import another_model, just_holding


@pytest.fixture(autouse=True)
def one_fold(monkeypatch):
    monkeypatch.setattr(trainer, "ENOUGH_ROWS", 0)


def rows(count, deciding, seed):
    """The class follows one of three columns."""
    X = pd.DataFrame(np.random.default_rng(seed).integers(200, size=(count, 3)), columns=list("abc"))
    return X, pd.Series(np.where(X[deciding] < 100, "low", "high"), name="level")


def command(*arguments):
    return CliRunner().invoke(cli, [*map(str, arguments)])


def test_new_rows_give_a_new_image_for_the_same_verilog(tmp_path):
    for name, (X, y) in {"new": rows(1500, "c", 1), "test": rows(20, "c", 2)}.items():
        X.assign(level=y).to_csv(tmp_path / f"{name}.csv", index=False)
    first, second = tmp_path / "first", tmp_path / "second"
    model = (
        BayesNetClassifier(structure="naive", bins=4, bits=2, search=False).fit(*rows(300, "a", 0)).network_
    )
    model = bnc_hw.set_operating_point(model, *rows(600, "a", 3), reject_for_accuracy=0.8)
    model.save(tmp_path / "old.json")
    sizes = "comparisons=32,wiring=32,table_bits=256,cycles=120"
    assert (
        command("generate", tmp_path / "old.json", "--reloadable", "--capacity", sizes, "-o", first).exit_code
        == 0
    )
    Core.open(first).write(first, facts={"luts": 123, "accuracy": 0.5})

    options = "--test", tmp_path / "test.csv", "--simulator", "icarus", "--structure", "naive", "--no-search"
    result = command("update", first, tmp_path / "new.csv", "-o", second, *options, "--json")
    assert result.exit_code == 0, result.output
    report, core = json.loads(result.stdout), Core.open(second)
    assert report["passed"]
    assert report["accuracy"] >= 0.9 > report["earlier_accuracy"]
    assert (second / "bnc.v").read_bytes() == (first / "bnc.v").read_bytes()
    assert (second / "bnc.bin").read_bytes() == core.image != (first / "bnc.bin").read_bytes()
    assert (core.spec.first_model.hash, core.model.hash) == (model.hash, report["model_hash"])
    assert core.model.decision.for_accuracy == 0.8
    facts = json.loads((second / "facts.json").read_text())
    assert (facts["luts"], facts["accuracy"]) == (123, report["accuracy"])
    assert f"powers up with the model `{model.hash[:16]}`" in (second / "datasheet.md").read_text()


@pytest.mark.filterwarnings("ignore:.*repeat a training row")  # three features have few values
def test_a_stream_learns_a_front_end_within_the_capacity(tmp_path):
    channels = [NumericColumn(name=f"x{number}", bytes=2) for number in range(2)]
    first = random_stream_model(0, window=32, hop=32, filters=2, reductions=2, features=3, columns=channels)
    sizes = {
        "instructions": 24,
        "history": 64,
        "reductions": 4,
        "terms": 24,
        "signal_bits": 18,
        "cycles": 200,
    }
    Core(first, reloadable=True, capacity=sizes).write(tmp_path)
    (X, y), (test_X, test_y) = (
        tones(seed, each=each, steps=96, pitches={0: 0.06, 1: 0.15, 2: 0.33})
        for seed, each in [(0, 8), (1, 10)]
    )
    options = {"structure": "naive", "objective": "likelihood", "simulator": "cxxrtl"}
    report = bnc_hw.update(tmp_path, (X, y), tmp_path / "new", test=(test_X, test_y), **options)
    assert report["passed"] and report["accuracy"] >= 0.8 > report["earlier_accuracy"]
    assert (tmp_path / "new/bnc.v").read_bytes() == (tmp_path / "bnc.v").read_bytes()
    assert FrontEnd.of(Core.open(tmp_path / "new").model).filters != FrontEnd.of(first).filters


@pytest.fixture(scope="module")
def models():
    first = random_quantized(1, structure="ferns", columns=2)
    return (
        first.with_stages(Decision(min_lead=1)),
        another_model(first, "tan"),
        another_model(first, "ferns"),
    )


def test_given_models_one_after_another_in_place(models, tmp_path, monkeypatch):
    monkeypatch.setattr("bnc_hw.flow.update.MADE_UP_ROWS", 3)
    core = just_holding(*models, scores=True)
    core.write(tmp_path)
    report = bnc_hw.update(tmp_path, models[1], tmp_path, simulator="amaranth", force=True)
    assert "reject rule" in report["forced"][-1]
    models[2].save(tmp_path / "third.json")
    assert (
        command(
            "update", tmp_path, tmp_path / "third.json", "-o", tmp_path, "--simulator", "amaranth"
        ).exit_code
        == 0
    )

    updated = Core.open(tmp_path)
    assert (updated.spec.first_model.hash, updated.model.hash) == (models[0].hash, models[2].hash)
    assert updated.verilog == core.verilog
    bench = "iverilog -o tb.vvp bnc.v bnc_tb.v && vvp tb.vvp"
    assert "PASS" in subprocess.run(bench, shell=True, cwd=tmp_path, capture_output=True, text=True).stdout

    (tmp_path / "first_model.json").write_text(models[1].to_json())
    with pytest.raises(InputError, match=r"first_model\.json is not the model"):
        Core.open(tmp_path)


def test_edits_go_along_with_an_update_and_are_not_lost_afterwards(models, tmp_path, monkeypatch):
    monkeypatch.setattr("bnc_hw.flow.update.MADE_UP_ROWS", 3)
    core, first, second = just_holding(*models[1:]), tmp_path / "first", tmp_path / "second"
    core.write(first)
    for name, edit in ("bnc.v", "// mine\n"), ("bnc.xdc", "# mine\n"):
        (first / name).write_text((first / name).read_text() + edit)
    bnc_hw.update(first, models[2], second, simulator="amaranth")
    with pytest.warns(BncWarning, match="was edited|left in") as caught:
        core.write(second)
    assert any("was edited" in str(each.message) for each in caught)
    assert (second / "bnc.xdc").read_text().endswith("# mine\n")
    assert (second / "bnc.v.edited").read_text().endswith("// mine\n")


def test_what_cannot_be_updated_writes_nothing(models, tmp_path):
    just_holding(models[2]).write(small := tmp_path / "small")
    Core(models[2]).write(tmp_path / "fixed")
    models[0].save(large := tmp_path / "large.json")
    for arguments, message in {
        (small, large): "it needs",
        (tmp_path / "fixed", large): "--reloadable",
        (small, large, "--tables", 3): "--tables cannot apply",
        (small, large, large): "give one model",
    }.items():
        result = command("update", *arguments, "-o", tmp_path / "out")
        assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("capacity", [{"tests": 6, "table_bits": 2048}, {"table_bits": 128}])
def test_the_search_keeps_within_each_size(capacity):
    X, y = rows(400, "a", 0)
    y = y.where(X["b"] < 120, "other")
    small = BayesNetClassifier(structure="ferns", tables=1, table_inputs=2).fit(X, y).network_
    spec = Core(small, reloadable=True, capacity={"cycles": 400, **capacity}).spec
    training = {"structure": "ferns", "table_inputs": 3, "jitter": 0, "sharpness": 1, "bits": 1}
    pick = fit_capacity(spec, load_rows((X, y), RowOptions(columns={"layout": small.layout})), training, None)
    assert not excess(spec.updated(pick.model).needs, spec.capacity)
    assert pick.validation_accuracy > 0.85
    with pytest.raises(InputError, match="no model fits the core"):
        fit_capacity(
            spec,
            load_rows((X, y), RowOptions(columns={"layout": small.layout})),
            training | {"tables": 99},
            None,
        )
