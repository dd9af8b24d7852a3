"""Accuracy as the commands report it: `evaluate`, groups, and the data sheet."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw import BncWarning, load
from bnc_hw.cli import cli

COUNTS = "--structure naive --objective likelihood --bins 32"
QUICK = f"{COUNTS} --int-bits 4 --frac-bits 2 --simulator icarus --no-synth"
FIGURES = ("accuracy", "accuracy_interval", "balanced_accuracy", "recall", "precision", "confusion")


def people(seed):
    """A person's inputs tell who it is, and nothing else. So only a leak beats chance."""
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(20), 15)
    X = pd.DataFrame(rng.integers(0, 200, (20, 4))[person] + rng.integers(0, 2, (300, 4)), columns=[*"abcd"])
    return X.assign(subject=[f"p{each}" for each in person], state=np.where(person % 2, "on", "off"))


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people(0).to_csv("train.csv", index=False)
    people(1).to_csv("test.csv", index=False)


def run(command):
    return CliRunner().invoke(cli, command, catch_exceptions=False)


def report_of(command):
    result = run(f"{command} --json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def facts():
    return json.loads(Path("out/facts.json").read_text(encoding="utf-8"))


def test_a_column_named_like_a_group_stops_the_leak_of_a_random_split():
    leaky = report_of(f"compile train.csv --keep subject --no-ordered {QUICK} -o out")
    assert leaky["accuracy"] > 0.95
    assert "subject" in load("out/model.json").layout.names
    report = report_of(f"compile train.csv {QUICK} -o out")
    low, high = report["accuracy_interval"]
    assert low < 0.5 < high < 0.9
    assert (report["groups"], report["folds"], report["samples"]) == (20, 5, 300)
    assert "subject" not in load("out/model.json").layout.names
    assert "cross-validation in 5 folds" in Path("out/datasheet.md").read_text(encoding="utf-8")

    table = people(0)
    options = {"structure": "naive", "objective": "likelihood", "bins": 32, "int_bits": 4, "frac_bits": 2}
    data, checks = (table[[*"abcd"]], table["state"]), {"simulator": "icarus", "synth": False}
    in_python = bnc_hw.compile(data, "other", groups=table["subject"].to_numpy(), **options, **checks)
    assert in_python["confusion"] == report["confusion"]


def test_every_command_gives_the_same_figures():
    compiled = report_of(f"compile train.csv --test test.csv {QUICK} -o out")
    for command in "evaluate out/model.json test.csv", "simulate out test.csv --simulator icarus":
        report = report_of(command)  # the model knows its groups' column
        assert all(report[key] == compiled[key] == facts()[key] for key in (*FIGURES, "groups", "data_hash"))
    trained = report_of(f"train train.csv --group subject --test test.csv {COUNTS} -o m.json")
    evaluated = report_of("evaluate m.json test.csv --plot confusion.svg")
    assert all(trained[key] == evaluated[key] for key in FIGURES)
    assert "<svg" in Path("confusion.svg").read_text(encoding="utf-8")


def test_simulate_fills_the_data_sheet_in_but_not_from_the_training_rows():
    folded = report_of(f"compile train.csv --group subject {QUICK} -o out")
    assert report_of("simulate out train.csv --simulator icarus")["accuracy"] > folded["accuracy"]
    assert facts()["accuracy"] == folded["accuracy"]
    fresh = report_of("simulate out test.csv --simulator icarus")
    assert (facts()["data_hash"], facts()["confusion"]) == (fresh["data_hash"], fresh["confusion"])
    assert fresh["data_hash"] != folded["data_hash"]
    assert "cross-validation" not in Path("out/datasheet.md").read_text(encoding="utf-8")


def test_test_rows_that_training_saw_are_counted():
    report = report_of(f"train train.csv --test train.csv {COUNTS} -o m.json")
    assert (report["repeated_rows"], report["unseen"]) == (300, False)
    assert "no accuracy on new rows" in report["split"]


def test_the_report_says_how_rows_were_held_out():
    assert "--keep subject makes it one" in run(f"train train.csv {COUNTS} -o m.json").stdout
    people(0).drop(columns="subject").to_csv("log.csv", index=False)
    assert "--no-ordered" in run(f"train log.csv {COUNTS} -o m.json").stdout
    assert "hold out" not in run(f"train log.csv --no-ordered {COUNTS} -o m.json").stdout


def test_rows_without_the_groups_column_may_be_of_one_group():
    run(f"train train.csv {COUNTS} -o m.json")
    people(1).drop(columns="subject").to_csv("log.csv", index=False)
    with pytest.warns(BncWarning, match="no column 'subject'"):
        assert report_of("evaluate m.json log.csv")["groups"] == 1


@pytest.mark.filterwarnings("ignore:.*model lacks")
def test_labels_that_the_model_lacks_count_in_every_figure():
    rng = np.random.default_rng(0)
    for name, states in ("known", ["off", "on"]), ("more", ["off", "on", "idle", "fault"]):
        state = np.resize(states, 80)
        table = pd.DataFrame({"a": 100 * (state != "off") + rng.integers(0, 9, 80)})
        table.assign(state=state).to_csv(f"{name}.csv", index=False)
    report = report_of(f"compile known.csv --test more.csv {QUICK} -o out")
    assert report["balanced_accuracy"] == report["accuracy"] == 0.5
    assert report["confusion"] == [[20, 0], [0, 20], [0, 20], [0, 20]]
    assert (report["unknown_labels"], report["unknown_rows"]) == (["idle", "fault"], [20, 20])
    assert "| fault | 0 | 20 |" in Path("out/datasheet.md").read_text(encoding="utf-8")
    assert run("evaluate out/model.json more.csv --plot c.svg").stdout.count("'fault' (no class)") == 2


def test_a_class_that_is_never_predicted_is_warned_of_with_the_remedy():
    state = np.where(np.arange(1000) % 200, "ok", "fault")
    pd.DataFrame({"a": np.arange(1000) % 2, "state": state}).to_csv("rare.csv", index=False)
    run(f"train rare.csv {COUNTS} -o m.json")
    with pytest.warns(BncWarning, match="'fault' has 5 of the 1,000 rows.*never predicted.*--class-weight"):
        assert report_of("evaluate m.json rare.csv")["balanced_accuracy"] == 0.5


def test_a_group_that_is_missing_is_named():
    assert "--group names 'who'" in run("train train.csv --group who -o m.json").stderr
    people(0).replace({"subject": {"p1": ""}}).to_csv("gaps.csv", index=False)
    assert "row 17 has no group" in run("train gaps.csv --group subject -o m.json").stderr


def test_files_can_be_the_groups():
    Path("logs").mkdir()
    for name, table in people(0).groupby("subject"):
        table.drop(columns="subject").to_csv(f"logs/{name}.csv", index=False)
    run(f"train logs --group file {COUNTS} -o m.json")
    assert report_of("evaluate m.json logs")["groups"] == 20


def test_a_sweep_measures_its_front_on_whole_groups_and_hands_that_to_the_data_sheet():
    axes = "--structure naive --bins 4 --bits 2 --arch parallel --no-synth -j 1"
    sweep = report_of(f"sweep train.csv --class-weight on=3 {axes} -o sweep")
    figures = sweep["evaluations"][sweep["pick"]]
    assert (figures["samples"], figures["groups"], sweep["class_weight"]) == (60, 4, {"on": 3})
    assert figures["accuracy"] == sweep["points"][0]["accuracy"]
    assert "60 rows in 4 groups" in Path("sweep/report.html").read_text(encoding="utf-8")
    assert "95% confidence" in run("pick sweep -o out").stdout
    assert all(facts()[key] == figures[key] for key in FIGURES)
