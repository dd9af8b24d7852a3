"""Rows that training saw never give a data sheet's accuracy. The labels here are random."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bnc_hw import BayesNetClassifier, BncWarning, Core, load
from bnc_hw.cli import cli

COUNTS = "--structure naive --objective likelihood --bins 16"
ICARUS = "--simulator icarus"


def noise(seed, rows=120):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.integers(0, 200, (rows, 6)), columns=[*"abcdef"]).assign(
        y=rng.choice([*"pq"], rows)
    )


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old, new = noise(0), noise(1, 60)
    tables = {"old": old, "new": new, "some": old.sample(40, random_state=0), "both": pd.concat([old, new])}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


def run(command, exit_code=0):
    result = CliRunner().invoke(cli, command, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def facts():
    return json.loads(Path("out/facts.json").read_text(encoding="utf-8"))


def estimated():
    rows = noise(0)
    classifier = BayesNetClassifier(structure="naive", objective="likelihood").fit(
        rows[[*"abcdef"]], rows["y"]
    )
    return classifier.network_.quantize(bits=4)


def test_simulate_measures_only_on_rows_that_the_estimator_never_saw():
    Core(estimated()).write("out")
    assert "takes no accuracy, as training saw" in run(f"simulate out some.csv {ICARUS}")
    assert "accuracy" not in facts() and facts()["passed"]
    run(f"simulate out both.csv {ICARUS}")
    assert (facts()["samples"], facts()["left_out_rows"]) == (60, 120)
    assert facts()["accuracy"] == estimated().accuracy(noise(1, 60), noise(1, 60)["y"])


@pytest.mark.parametrize("provenance", [{}, {"seen": [{"filter": 3}]}])
def test_a_model_without_a_record_needs_the_user_to_vouch(provenance):
    model = replace(estimated(), provenance=provenance)
    assert model.hash == estimated().hash
    Core(model).write("out")
    assert "pass --unseen" in run(f"simulate out new.csv {ICARUS}")
    assert "accuracy" not in facts()
    run(f"simulate out new.csv --unseen {ICARUS}")
    assert facts()["samples"] == 60


def test_a_report_on_training_rows_fills_no_data_sheet():
    estimated().save("m.json")
    Core(load("m.json")).write("out", facts=json.loads(run("evaluate m.json old.csv --json")))
    assert "accuracy" not in facts()


def test_compile_does_not_learn_from_its_test_rows():
    options = f"{COUNTS} --int-bits 4 --frac-bits 2 {ICARUS} --no-synth --no-prove -o out"
    assert "120 of the 120 rows" in run(f"compile old.csv --test old.csv {options}", 2)
    with pytest.warns(BncWarning, match="60 rows of the data are test rows too"):
        run(f"compile both.csv --test new.csv {options}")
    assert (facts()["samples"], load("out/model.json").provenance["training_rows"]) == (60, 120)


def test_a_sweep_refuses_its_data_as_test_rows_and_its_pick_remembers_them():
    options = "--structure naive --bins 4 --bits 2 --arch parallel --no-synth -j 1 -o sweep"
    assert "120 of the 120 rows" in run(f"sweep old.csv --test old.csv {options}", 2)
    run(f"sweep old.csv --test new.csv {options}")
    run("pick sweep -o out")
    assert "takes no accuracy" in run(f"simulate out some.csv {ICARUS}")


def test_quantize_claims_nothing_from_training_rows_and_remembers_its_own():
    run(f"train old.csv {COUNTS} -o m.json")
    assert "never saw" in run(
        "quantize m.json --data old.csv --bits 4 --reject-for-accuracy 0.6 -o q.json", 2
    )
    with pytest.warns(BncWarning, match="training saw 120 rows of --data"):
        run("quantize m.json --data both.csv --bound worst -o q.json")
    run("generate q.json -o out")
    assert "No bound: the widths were chosen" in Path("out/datasheet.md").read_text(encoding="utf-8")
    assert not json.loads(run("evaluate q.json new.csv --json"))["unseen"]


def test_windows_that_training_saw_give_no_accuracy_however_they_are_shifted():
    steps = pd.DataFrame(
        {"take": np.arange(960) // 120, "ax": np.random.default_rng(0).integers(0, 200, 960)}
    )
    steps["y"] = np.where(steps["take"] % 2, "p", "q")
    steps.to_csv("steps.csv", index=False)
    steps[steps.index % 120 > 4].to_csv("shifted.csv", index=False)
    options = "--window 16 --recording take"
    assert "56 of the 56 windows" in run(f"compile steps.csv --test shifted.csv {options} -o out", 2)
    assert not json.loads(run(f"train steps.csv --test shifted.csv {options} {COUNTS} -o m.json --json"))[
        "unseen"
    ]
