"""`bnc-hw compile`, without a budget."""

import datetime
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw import BncWarning, Core, load
from bnc_hw.cli import cli
from tests.learn.samples import correlated_blobs, mixed_frame

QUICK = ("--objective", "likelihood", "--simulator", "amaranth", "--no-synth")


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, count, seed in (("train.csv", 1600, 0), ("test.csv", 50, 1), ("few.csv", 100, 2)):
        X, y = mixed_frame(count, seed)
        X.round(2).assign(state=y).to_csv(name, index=False)


def run(*arguments, data="train.csv", output="out"):
    return CliRunner().invoke(cli, ["compile", data, "-o", output, *arguments], catch_exceptions=False)


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("arch", ["parallel", "serial"])
def test_the_report_describes_the_written_core(arch):
    report = json.loads(run(*QUICK, "--test", "test.csv", "--arch", arch, "--json").stdout)
    core = Core.open("out")
    X, y = mixed_frame(50, 1)
    assert report["accuracy"] == report["quantized_accuracy"] == core.model.accuracy(X.round(2), y)
    assert (report["samples"], report["mismatches"], report["bound"]) == (50, 0, "measured")
    assert (report["bits"], report["table_bits"]) == (core.model.bits, core.model.table_bits)
    for key in ("arch", "latency_cycles", "interval_cycles", "layout_hash"):
        assert report[key] == core.manifest[key]


@pytest.mark.filterwarnings("ignore:the measured bound needs")
def test_people_are_told_the_accuracies_the_widths_and_the_area():
    text = run("--objective", "likelihood", "--structure", "naive", "--simulator", "icarus").stdout
    headings = [line.split("  ")[0] for line in text.splitlines()]
    accuracies = {"float accuracy", "quantized accuracy", "hardware accuracy"}
    assert {*accuracies, "entries", "sums", "chosen by", "latency", "interval"} <= set(headings)
    assert {"LUTs", "flip-flops", "block RAMs"} <= set(headings)
    assert "320 rows, set aside at random before training" in text


def test_with_no_options_the_bound_takes_a_fine_tuned_model_and_a_search_is_foreseen():
    X, y = correlated_blobs(2000)
    X = (
        X[:, :4] + 9 * np.eye(4)[y]
    )  # with few rows near a tie, the few validation rows can vouch for a narrow model
    report = bnc_hw.compile((X[20:], y[20:]), "out", test=(X[:20], y[:20]), simulator="amaranth", synth=False)
    assert (report["bound"], report["loss_bound"], report["mismatches"]) == ("measured", 0.01, 0)
    assert report["picks"]["measured"]["bits"] == report["bits"] == report["int_bits"] + report["frac_bits"]
    assert "fine-tuned" in dict(report.lines)["entries"]
    last = str(report).splitlines()[-1]
    assert f"an estimate: --max-luts {report['search_estimate']['max_luts']} may reach" in last


def test_test_rows_choose_nothing():
    run(*QUICK, "--test", "test.csv", output="first")
    run(*QUICK, "--test", "few.csv", output="second")
    assert load("first/model.json").to_json() == load("second/model.json").to_json()


def test_too_few_rows_take_the_worst_case_widths_and_say_so():
    with pytest.warns(BncWarning, match="worst"):
        report = json.loads(run(*QUICK, "--json", data="few.csv").stdout)
    assert report["bound"] == "worst"


def test_a_model_trained_for_its_width_has_no_float_twin():
    report = json.loads(run("--bits", "2", "--no-search", *QUICK[2:], "--test", "test.csv", "--json").stdout)
    assert report["bits"] == 2
    assert not {"float_accuracy", "bound"} & set(report)


def test_a_pinned_layout_survives_retraining():
    run(*QUICK, "--test", "test.csv", output="first")
    for folder, options in (("free", ()), ("pinned", ("--layout", "first/core.json"))):
        Path("narrow.csv").write_text(Path("few.csv").read_text().replace("-", ""))
        run(*QUICK, "--bits", "4", *options, data="narrow.csv", output=folder)
    first, free, pinned = (Core.open(name).manifest["layout_hash"] for name in ("first", "free", "pinned"))
    assert pinned == first != free


def test_the_same_rows_and_seed_give_the_same_bytes_anywhere(tmp_path):
    for folder, hash_seed in (("here", "1"), ("there", "2")):
        (tmp_path / folder).mkdir()
        data = [tmp_path / "train.csv", "--test", tmp_path / "test.csv"]
        command = [sys.executable, "-m", "bnc_hw", "compile", *data, "-o", folder, *QUICK[2:]]
        subprocess.run(
            command, cwd=tmp_path / folder, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True
        )
    written = files_in("here/here")
    assert written == files_in("there/there")
    for content in written.values():
        for trace in (tmp_path, Path(__file__).parents[2], sys.prefix, datetime.date.today()):
            assert str(trace).encode() not in content


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--name", "2fast"], "must be a letter"),
        (["--bits", "2", "--max-loss", "0.02"], "applies to a float model"),
        (["--lanes", "2"], "lanes applies to the serial"),
        (["--baud", "9600"], "give --board too"),
    ],
)
def test_bad_options_exit_with_2_and_write_nothing(options, message):
    result = run(*QUICK, *options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path("out").exists()
