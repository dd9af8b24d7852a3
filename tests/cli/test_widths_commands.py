"""`bnc-hw quantize` and `bnc-hw bounds`."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from bnc_hw import BncWarning, load
from bnc_hw.bounds import best_split, choose_widths
from bnc_hw.bounds.quantize import quantize_network
from bnc_hw.cli import cli
from bnc_hw.data import Dataset
from bnc_hw.reports import Report
from bnc_hw.reports.model import report_widths
from tests.bounds.cases import sampled_case

NETWORK, X, Y = sampled_case(0, 1500)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NETWORK.save("float.json")
    NETWORK.quantize(bits=3).save("rounded.json")
    rows = pd.DataFrame(X, columns=NETWORK.layout.names)
    rows.to_csv("unlabelled.csv", index=False)
    rows["class"] = Y
    rows.to_csv("rows.csv", index=False)
    rows[:40].to_csv("few.csv", index=False)


def run(command, exit_code=0):
    result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def run_json(command):
    return json.loads(run(f"{command} --json").stdout)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--bits 3", lambda: NETWORK.quantize(bits=3)),
        ("--int-bits 3 --frac-bits -1", lambda: NETWORK.quantize(int_bits=3, frac_bits=-1)),
        (
            "--bits 4 --sum-bits 5 --no-row-shift",
            lambda: NETWORK.quantize(bits=4, sum_bits=5, row_shift=False),
        ),
        ("--bits 2 --data rows.csv", lambda: best_split(NETWORK, X, Y, bits=2)),
        ("--data rows.csv", lambda: choose_widths(NETWORK, X, Y)),
        (
            "--data rows.csv --bound worst --exact-sums",
            lambda: choose_widths(NETWORK, X, Y, bound="worst", sum_bits=None),
        ),
        (
            "--data rows.csv --bound probabilistic --max-loss 0.05 --confidence 0.5",
            lambda: choose_widths(NETWORK, X, Y, bound="probabilistic", max_loss=0.05, confidence=0.5),
        ),
    ],
)
def test_quantize_writes_the_library_s_model(options, expected):
    values, model = run_json(f"quantize float.json -o out.json {options}"), expected()
    assert load("out.json").hash == model.hash
    assert (values["table_bits"], values["sum_bits"]) == (model.table_bits, model.sum_bits)
    assert values.get("accuracy") == (model.accuracy(X, Y) if "--data" in options else None)


def test_quantize_says_which_bound_decided_and_what_the_others_would_have_picked():
    text = run("quantize float.json -o out.json --data rows.csv").stdout
    picks = load("out.json").provenance["widths"]["picks"]
    assert "the measured bound: at 95% confidence, the error rises by at most 1.00 points" in text
    for name in ("probabilistic", "worst"):
        assert f"{name}: entries of {picks[name]['bits']} bits" in text


def test_the_fall_back_is_reported():
    with pytest.warns(BncWarning, match="needs 299 validation rows"):
        model = quantize_network(NETWORK, Dataset(X[:40], Y[:40], "class"), fall_back=True)
    report = Report()
    report_widths(report, model)
    assert report["bound"] == "worst"
    assert "too few validation rows" in dict(report.lines)["chosen by"]


@pytest.mark.parametrize(
    ("command", "exit_code", "message"),
    [
        ("quantize float.json -o out.json", 2, "give --data"),
        ("quantize float.json -o out.json --int-bits 3", 2, "both --int-bits and --frac-bits"),
        (
            "quantize float.json -o out.json --bits 3 --max-loss 0.1",
            2,
            "--bits sets the width and --max-loss",
        ),
        ("quantize float.json -o out.json --bits 3 --sum-bits 4 --exact-sums", 2, "contradict"),
        ("quantize float.json -o out.json --bits 0", 2, "not 0"),
        ("quantize float.json -o out.json --data unlabelled.csv", 2, "--label"),
        ("quantize float.json -o out.json --data rows.csv --confidence 95", 2, "0.95"),
        ("quantize float.json -o out.json --data few.csv", 1, "--bound worst"),
        ("quantize rounded.json -o out.json --bits 2", 2, "already quantized"),
        ("bounds float.json unlabelled.csv", 2, "--label"),
        ("bounds float.json few.csv --plot out.json", 2, ".png"),
        ("bounds float.json few.csv --saturate --sum-bits 4", 2, "give one"),
        ("bounds float.json few.csv --bits 3 --int-bits 2", 2, "either --bits"),
        ("bounds float.json few.csv --confidence 95", 2, "0.95"),
    ],
)
def test_a_refusal_names_the_remedy_and_writes_nothing(command, exit_code, message, tmp_path):
    assert message in run(command, exit_code).stderr
    assert not (tmp_path / "out.json").exists()


def test_bounds_gives_the_golden_model_s_error_between_the_bounds():
    values = run_json("bounds float.json rows.csv --sum-bits 6 --no-row-shift")
    assert len(values["rows"]) == 21
    assert values["float_accuracy"] == pytest.approx(NETWORK.accuracy(X, Y))
    for row in values["rows"]:
        model = NETWORK.quantize(
            int_bits=row["int_bits"], frac_bits=row["frac_bits"], sum_bits=6, row_shift=False
        )
        assert row["best"] <= row["measured"] <= row["worst"]
        assert row["measured"] == pytest.approx(1 - model.accuracy(X, Y))


@pytest.mark.parametrize(
    ("options", "first", "count"),
    [
        ("--int-bits 3", (3, -2), 16),
        ("--frac-bits 2", (-1, 2), 16),
        ("--int-bits 3 --frac-bits 1", (3, 1), 1),
    ],
)
def test_bounds_holds_the_parts_that_are_given(options, first, count):
    rows = run_json(f"bounds float.json few.csv {options}")["rows"]
    assert ((rows[0]["int_bits"], rows[0]["frac_bits"]), len(rows)) == (first, count)


def test_bounds_prints_a_table_and_draws_it(tmp_path):
    text = run("bounds float.json few.csv --bits 5 --saturate --printed --plot pictures/bounds.png").stdout
    (row,) = run_json("bounds float.json few.csv --bits 5 --saturate")["rows"]
    assert row["bits"] == row["sum_bits"] == 5
    assert f"{row['worst']:.2%}" in text
    assert "(2.61)" in text
    assert (tmp_path / "pictures/bounds.png").read_bytes().startswith(b"\x89PNG")


def test_a_quantized_model_s_bounds_are_not_applicable(tmp_path):
    with pytest.warns(BncWarning, match="not written"):
        assert "not applicable" in run("bounds rounded.json rows.csv --plot bounds.png").stdout
    assert not (tmp_path / "bounds.png").exists()
    (row,) = run_json("bounds rounded.json rows.csv")["rows"]
    assert (row["best"], row["worst"]) == (None, None)
    assert row["measured"] == 1 - load("rounded.json").accuracy(X, Y)
