"""The commands, from normal rows alone."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from benchmarks.confidence import estimated_synthesis
from bnc_hw import BayesNetClassifier, BncWarning, CheckError, InputError, fit_budget, load
from bnc_hw.cli import cli
from bnc_hw.explore import costing
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions

SMALL = "--max-false-alarms 0.05 --tables 6"


def healthy(seed, count=400):
    rng = np.random.default_rng(seed)
    load = rng.normal(50, 8, count)
    return pd.DataFrame({"load": load.round(2), "heat": (load + rng.normal(0, 2, count)).round(2)})


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    healthy(0).to_csv("bare.csv", index=False)
    healthy(0).assign(state="ok").to_csv("ok.csv", index=False)
    faults = healthy(2, 30).assign(heat=120, state="hot"), healthy(3, 20).assign(load=0, state="idle")
    pd.concat([healthy(1, 200).assign(state="ok"), *faults]).to_csv("test.csv", index=False)


def run(command, exit_code=0):
    result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return json.loads(result.stdout) if "--json" in command else result.output if exit_code else result.stdout


@pytest.mark.parametrize("file", ["ok.csv", "bare.csv"])
def test_each_fault_is_reported_by_its_label(file):
    assert "accuracy" not in run(f"train {file} --normal ok {SMALL} -o model.json")
    assert load("model.json").layout.names == ["load", "heat"]
    report = run("evaluate model.json test.csv --json")
    assert report["classes"] == ["ok", "anomaly"]
    assert (report["faults"], report["fault_rows"], report["faults_caught"]) == (
        ["hot", "idle"],
        [30, 20],
        [1, 1],
    )
    assert report["false_alarms"] <= 0.05
    assert report["auroc"] > 0.99
    assert "accuracy" not in run("evaluate model.json test.csv")


def test_rows_without_labels_are_all_normal_and_a_time_stamp_is_no_input():
    for seed, name in enumerate(["log.csv", "later.csv"]):
        healthy(seed).assign(time=1_700_000_000 + 10 * np.arange(400)).to_csv(name, index=False)
    with pytest.warns(BncWarning, match="left out column 'time'"):
        run(f"train log.csv {SMALL} -o model.json")
    with pytest.warns(BncWarning, match="all of it counts as 'normal'"):
        report = run("evaluate model.json later.csv --json")
    assert (report["faults"], report["auroc"], report["samples"]) == ([], None, 400)
    assert run("predict model.json later.csv").split().count("anomaly") == round(400 * report["false_alarms"])


@pytest.mark.parametrize("normal", ["", "--normal healthy"])
def test_a_column_that_may_hold_faults_is_no_input_until_it_is_confirmed(normal):
    healthy(0).assign(state=["ok", "worn"] * 200).to_csv("two.csv", index=False)
    assert "may be the label or an input" in run(f"train two.csv {normal} {SMALL} -o model.json", 2)
    run(f"train two.csv {normal} {SMALL} --keep state -o model.json")
    assert load("model.json").layout.names == ["load", "heat", "state"]


@pytest.mark.parametrize("column", [{"note": ["ok", "fault"] * 200}, {"fault": [0, 1] * 200}], ids=list)
def test_labels_in_any_column_are_never_learned_as_normal(column):
    rows = pd.DataFrame(column).join(healthy(0))
    rows.to_csv("first.csv", index=False)
    assert "may be the label or an input" in run(f"train first.csv {SMALL} -o model.json", 2)
    with pytest.raises(InputError, match="may be the label or an input"):
        BayesNetClassifier(max_false_alarms=0.05).fit(rows)


def test_a_monitor_of_no_labels_knows_the_usual_words_for_normal():
    healthy(0).assign(site="plant A").to_csv("site.csv", index=False)
    pd.read_csv("test.csv").assign(site="plant A").to_csv("test.csv", index=False)
    run(f"train site.csv {SMALL} -o model.json")
    report = run("evaluate model.json test.csv --json")
    assert (report["classes"], report["faults"]) == (["normal", "anomaly"], ["hot", "idle"])


@pytest.mark.filterwarnings("ignore:.*an estimate and no guarantee")
def test_a_quiet_last_channel_is_no_label():
    steps = np.random.default_rng(0).integers([-99, 498], [99, 504], (3000, 2))
    pd.DataFrame(steps, columns=["x", "z"]).to_csv("steps.csv", index=False)
    run(f"train steps.csv --window 16 {SMALL} -o model.json")
    assert load("model.json").layout.names == ["x", "z"]


def test_a_classifier_with_a_class_named_anomaly_needs_labels():
    healthy(0).assign(state=["Normal", "anomaly"] * 200).to_csv("two.csv", index=False)
    run("train two.csv --structure naive --objective likelihood -o model.json")
    assert "has no column" in run("evaluate model.json bare.csv", 2)


def test_update_learns_what_is_normal_anew():
    run(f"train bare.csv {SMALL} -o model.json")
    run("generate model.json --reloadable -o core")
    (healthy(4, 600) + 1).to_csv("later.csv", index=False)
    assert run("update core later.csv -o new --json")["false_alarms"] <= 0.05
    assert load("new/model.json").hash != load("model.json").hash


def test_a_stream_with_known_faults_may_be_tested_on_a_railed_sensor():
    steps = pd.DataFrame({"x": np.random.default_rng(0).integers(-99, 99, 800)})
    options = RowOptions.of({"window": 16, "normal": "ok", "max_false_alarms": 0.2, "structure": "sliding"})
    railed = steps[:64].assign(x=2**15 - 1), ["railed"] * 64
    with pytest.warns(BncWarning, match="unless it is a fault"):
        rows = load_rows((steps, np.repeat(["ok", "worn"], 400)), options, test=railed)
    assert list(rows.test.rows.y) == ["railed"] * 4


def test_one_class_needs_a_limit_on_false_alarms():
    assert "give --max-false-alarms" in run("train ok.csv -o model.json", 2)


def test_compile_reports_alarms_and_no_accuracy():
    lines = run(f"compile ok.csv --test test.csv --normal ok {SMALL} --scores --no-synth --no-prove -o core")
    assert lines.startswith("false alarms")
    assert "0 mismatches" in lines
    assert "accuracy" not in lines
    assert load("core/model.json").prior[0] == 0  # so that the first score is the cost itself


def test_a_budget_sets_the_size(monkeypatch):
    monkeypatch.setattr(costing, "synthesize_on", estimated_synthesis)
    small, large = (fit_budget(healthy(0), max_false_alarms=0.05, max_luts=luts) for luts in (60, 130))
    assert small.synthesis.luts <= 60 < large.synthesis.luts <= 130
    with pytest.raises(CheckError, match="no monitor fits"):
        fit_budget(healthy(0), max_false_alarms=0.05, max_luts=3)
