"""The commands on a stream: each counts windows, and needs no flag that the model already holds."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw import load
from bnc_hw.cli import cli
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.metrics import evaluate
from tests.recordings import long_table, tones

STREAM = ("--window", 32, "--hop", 24, "--recording", "take")
WINDOWS = 18 * 6


def run(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    for seed, name in enumerate(("train.csv", "test.csv")):
        long_table(*tones(seed)).to_csv(folder / name, index=False)
    counts = ("--structure", "naive", "--objective", "likelihood")
    run("train", folder / "train.csv", *STREAM, *counts, "-o", folder / "float.json")
    return folder


def test_predict_prints_a_row_for_each_window_in_order(folder):
    printed = run("predict", folder / "float.json", folder / "test.csv").split()[1:]
    assert printed == load(folder / "float.json").predict(tones(1)[0]).tolist()
    assert len(printed) == WINDOWS


def test_evaluate_counts_windows_and_does_not_take_them_as_independent(folder):
    report = run("evaluate", folder / "float.json", folder / "test.csv", "--json")
    assert report["samples"] == WINDOWS and report["accuracy"] > 0.97
    assert report["groups"] < WINDOWS / 4


def test_evaluate_in_python_takes_labels_and_groups_for_each_recording_or_step(folder):
    model, (cube, labels) = load(folder / "float.json"), tones(1)
    plain, people = evaluate(model, cube, labels), np.arange(18) // 6
    assert len(plain) == WINDOWS and len(set(plain.groups)) < WINDOWS / 4
    grouped = evaluate(model, cube, labels.repeat(160), groups=people.repeat(160))
    assert grouped.accuracy == plain.accuracy and grouped.groups.tolist() == people.repeat(6).tolist()


def test_bounds_and_quantize_keep_the_front_end(folder):
    assert run("bounds", folder / "float.json", folder / "test.csv", "--json")["samples"] == WINDOWS
    fixed = ("--data", folder / "test.csv", "--bits", 4, "-o", folder / "fixed.json", "--json")
    report = run("quantize", folder / "float.json", *fixed)
    assert report["samples"] == WINDOWS and report["accuracy"] > 0.97
    assert load(folder / "fixed.json").stages == load(folder / "float.json").stages


def test_a_pinned_layout_brings_its_windows(folder):
    pinned = ("--layout", folder / "float.json", "--test", folder / "train.csv", "-o", folder / "again.json")
    report = run("train", folder / "test.csv", *pinned, "--json")
    assert (report["samples"], report["bits"]) == (WINDOWS, 4) and report["accuracy"] > 0.97
    assert load(folder / "again.json").layout == load(folder / "float.json").layout


def test_a_model_knows_its_sensor_and_the_data_sheet_states_it(tmp_path):
    def log(name, sign=1, interval=20):
        table = long_table(*tones(each=2, channels=1))
        table.assign(x0=sign * table.x0, time_ms=interval * table.index).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    model, values = tmp_path / "model.json", tones(each=2, channels=1)[0]
    run("train", log("up.csv"), *STREAM, "--label", "class", "-o", model)
    run("generate", model, "-o", tmp_path / "core")
    sheet = (tmp_path / "core" / "datasheet.md").read_text()
    assert "The rate: 50 steps a second" in sheet
    assert f"| x0 | {values.min():,} to {values.max():,} | -32,768 to 32,767 |" in sheet
    with pytest.warns(BncWarning, match="far from what the model knows"):
        assert (
            bnc_hw.data.read_rows(log("down.csv", sign=-1), load(model).layout).X.codes.min() == -values.max()
        )
    with pytest.raises(InputError, match="100 steps a second, and the model is for 50"):
        bnc_hw.data.read_rows(log("fast.csv", interval=10), load(model).layout)


def test_a_streams_report_and_data_sheet_speak_of_steps_and_windows(folder, tmp_path):
    long_table(*tones(1, each=1)).to_csv(tmp_path / "few.csv", index=False)
    quick = (
        "--structure",
        "naive",
        "--epochs",
        2,
        "--bits",
        6,
        "--no-synth",
        "--no-prove",
        "-o",
        tmp_path / "out",
    )
    report = run("compile", folder / "train.csv", "--test", tmp_path / "few.csv", *STREAM, *quick)
    sheet = (tmp_path / "out/datasheet.md").read_text()
    assert "18 windows in 4 stretches of time, given for testing" in report
    assert "training updates" in report and "One step every" in sheet
    assert not re.findall(r".*\b(?:rows?|samples)\b.*", (report + sheet).replace(str(tmp_path), ""))


def test_a_sweep_gives_stream_models(folder):
    axes = ("--structure", "ferns", "--tables", 2, "--bits", 1, "--lanes", 1, "--no-synth", "--jobs", 1)
    document = run("sweep", folder / "train.csv", *STREAM, *axes, "-o", folder / "sweep", "--json")
    assert max(point["accuracy"] for point in document["points"]) > 0.9
    assert {point["arch"] for point in document["points"]} == {"serial"}


def test_compile_takes_arrays_and_simulates_every_window_that_it_set_aside(tmp_path):
    report = bnc_hw.compile(tones(each=5), tmp_path, window=32, hop=24, rate=50_000, synth=False)
    assert (report["samples"], report["mismatches"], report["arch"]) == (3 * 6, 0, "serial")
    assert report["accuracy"] > 0.9 and report["interval_cycles"] <= 12e6 / 50_000
    assert any(" Hz" in words for words in report["window_statistics"])
    long_table(*tones(each=5)).to_csv(tmp_path / "seen.csv", index=False)
    run("simulate", tmp_path, tmp_path / "seen.csv", "--group", "take")
    assert json.loads((tmp_path / "facts.json").read_text(encoding="utf-8"))["samples"] == report["samples"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hop": 4}, "--hop is for a stream"),
        ({"window": 32, "board": "icebreaker", "clock_mhz": 48}, "runs at 12 MHz"),
        ({"window": 10**6}, "limit is 65,536"),
    ],
)
def test_compile_refuses_before_it_reads(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        bnc_hw.compile(tmp_path / "absent.csv", tmp_path, **options)
