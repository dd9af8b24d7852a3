"""`bnc-hw train`."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bnc_hw import BayesNetClassifier, BncWarning, load
from bnc_hw.cli import cli
from bnc_hw.data import read_dataset
from tests.learn.samples import mixed_frame


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed in (("train.csv", 0), ("test.csv", 1)):
        X, y = mixed_frame(90, seed)
        X.round(2).assign(state=y).to_csv(name, index=False)


def run(*arguments):
    return CliRunner().invoke(cli, ["train", "train.csv", "-o", "model.json", *arguments])


def test_the_command_has_the_estimators_defaults():
    run()
    rows = read_dataset("train.csv")
    fitted = BayesNetClassifier().fit(rows.X, pd.Series(rows.y, name=rows.label))
    assert load("model.json").hash == fitted.network_.hash


def test_the_report_describes_the_written_model():
    report = json.loads(run("--test", "test.csv", "--bits", "3", "--json").stdout)
    model = load("model.json")
    X, y = mixed_frame(90, 1)
    assert model.layout.label == "state"
    assert report["accuracy"] == model.accuracy(X.round(2), y)
    assert (report["structure"], report["objective"], report["bits"]) == ("chow-liu", "hybrid", 3)
    assert (report["parameters"], report["table_bits"]) == (model.parameters, model.table_bits)


def test_test_rows_choose_nothing():
    run()
    alone = load("model.json").to_json()
    assert "test accuracy" in run("--test", "test.csv").stdout
    assert load("model.json").to_json() == alone


@pytest.mark.filterwarnings("ignore:left out column")
def test_the_report_says_when_the_counts_were_kept():
    noise = np.random.default_rng(0).integers(2, size=(200, 2))
    np.savetxt("train.csv", noise[:, [0, 1, 1]], fmt="%d", delimiter=",", header="a,b,class", comments="")
    assert "the plain counts" in run().stdout
    assert "the plain counts" not in run("--epochs", "5").stdout


def test_class_weights_are_given_by_label():
    assert run("--objective", "likelihood", "--class-weight", "run=50").exit_code == 0
    model = load("model.json")
    assert model.prior[model.classes.index("run")] > -0.1


def test_a_default_that_is_typed_but_does_not_apply_is_named():
    with pytest.warns(BncWarning, match="--table-inputs is ignored"):
        assert run("--table-inputs", "6").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--class-weight", "run"], "LABEL=WEIGHT"),
        (["--bits", "0"], "bits must be"),
        (["-o", "train.csv"], "would overwrite"),
    ],
)
def test_bad_options_exit_with_2(arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
