"""Every way to train gives the same model for the same rows and options."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw import BayesNetClassifier
from bnc_hw.cli import cli
from bnc_hw.errors import flag
from tests.recordings import long_table, tones

pytestmark = pytest.mark.filterwarnings("ignore::bnc_hw.BncWarning")

COUNTED = {"structure": "naive", "objective": "likelihood", "bits": 3, "bins": 4}


def table(seed, count=900):
    """With all that screening mends: an ID, a copy of the label, a column of groups and two spellings."""
    rng = np.random.default_rng(seed)
    kinds = rng.choice(3, count, p=[0.6, 0.3, 0.1])
    rows = pd.DataFrame(rng.normal(np.eye(3)[kinds] * 400, 100).round(), columns=["a", "b", "c"])
    labels = np.array(["rest", "walk", "run"], dtype=object)[kinds]
    labels[np.flatnonzero(kinds == 1)[:5]] = "Walk"
    people = rng.integers(300, size=count) + 1000 * seed
    return rows.assign(id=np.arange(count), code=kinds * 7, subject=people, **{"class": labels})


def stream(seed):
    return long_table(*tones(seed, each=5, steps=96))


def run(command, folder, output, options, *flags):
    given = [part for name, value in options.items() for part in (flag(name), value)]
    files = [folder / "train.csv", "--test", folder / "test.csv", "-o", folder / output]
    result = CliRunner().invoke(cli, list(map(str, [command, *files, *given, *flags])))
    assert result.exit_code == 0, result.output
    return folder / output


def written(make, folder):
    make(0).to_csv(folder / "train.csv", index=False)
    make(1).to_csv(folder / "test.csv", index=False)
    rows = make(0)
    return rows.drop(columns="class"), rows["class"]


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (table, COUNTED | {"class_weight": "balanced", "reject_for_accuracy": 0.9}),
        (stream, {"window": 32, "recording": "take"}),
        (stream, {"window": 32, "recording": "take", **COUNTED, "structure": "chow-liu"}),
    ],
    ids=["table", "stream by default", "stream with a table's default structure"],
)
def test_compile_train_and_the_estimator_agree(make, options, tmp_path):
    X, y = written(make, tmp_path)
    compiled = bnc_hw.load(
        run("compile", tmp_path, "core", options, "--no-synth", "--no-prove") / "model.json"
    )
    assert bnc_hw.load(run("train", tmp_path, "model.json", options)).hash == compiled.hash
    assert BayesNetClassifier(**options).fit(X, y).network_.hash == compiled.hash


@pytest.mark.parametrize(
    ("make", "options"),
    [(table, {"class_weight": "balanced"}), (stream, {"window": 32, "recording": "take"})],
    ids=["table", "stream"],
)
def test_the_estimator_makes_a_sweeps_point_again(make, options, tmp_path):
    X, y = written(make, tmp_path)
    axes = {"structure": "naive", "bins": 4, "bits": 3, "arch": "serial"}
    folder = run("sweep", tmp_path, "sweep", options | axes, "--no-synth", "--jobs", 1)
    swept = bnc_hw.load(folder / json.loads((folder / "sweep.json").read_text())["points"][0]["model"])
    again = BayesNetClassifier(**options | swept.provenance["training"]).fit(X, y)
    assert again.network_.hash == swept.hash
