"""What docs/reference.md promises keeps working. released.json is only ever added to."""

import json
import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw.boards import find_board
from bnc_hw.cli import cli
from bnc_hw.data import read_dataset
from bnc_hw.explore import SweepResult
from tests.learn.samples import mixed_frame
from tests.surface.describe import RELEASED, arguments, flags, missing_attributes, missing_keys, resolve

FEW_FERNS = "--structure ferns --tables 2 --table-inputs 2 --bits 1"


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_keeps_its_flags_and_their_choices(name):
    today = flags(cli.get_command(click.Context(cli), name))
    for flag, released in RELEASED["commands"][name].items():
        if isinstance(released, list):
            assert today[flag] is True or set(released) <= set(today[flag]), flag
        else:
            assert bool(today[flag]) == released, flag


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_a_function_keeps_its_arguments_and_requires_no_new_one(name):
    today, released = arguments(resolve(name)), RELEASED["functions"][name]
    for argument, then in released.items():
        assert then["place"] in (None, today[argument]["place"]), argument
    required = {argument for argument, then in released.items() if then["required"]}
    assert {argument for argument, now in today.items() if now["required"]} <= required


def test_the_errors_keep_their_bases_and_exit_codes():
    errors = (bnc_hw.CheckError, bnc_hw.InputError, bnc_hw.ToolError)
    assert [error.exit_code for error in errors] == [1, 2, 3]
    assert all(issubclass(error, bnc_hw.BncError) for error in errors)
    assert issubclass(bnc_hw.InputError, ValueError)
    assert issubclass(bnc_hw.BncWarning, Warning)


def test_the_boards_keep_their_names():
    for name in RELEASED["boards"]:
        assert not missing_attributes(find_board(name), "Board")


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = mixed_frame(1600, 0)
    X.round(2).assign(state=y).to_csv("rows.csv", index=False)
    X.round(2).assign(state=y).head(30).to_csv("few.csv", index=False)
    return read_dataset("rows.csv")


def report_of(command):
    result = CliRunner().invoke(cli, f"{command} --json", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.filterwarnings("ignore:training saw 1,600 rows")
def test_each_step_keeps_its_json_keys(rows):
    trained = report_of("train rows.csv --test few.csv --structure naive --objective likelihood -o m.json")
    assert not missing_keys(trained, "training", "train")
    assert not missing_keys(report_of(f"train rows.csv {FEW_FERNS} -o f.json"), "training", "trained widths")
    assert not missing_keys(report_of("evaluate m.json few.csv"), "accuracy")
    table = report_of("bounds m.json rows.csv")
    assert not missing_keys(table, "bounds")
    assert not missing_keys(table["rows"][0], "bounds row")
    quantized = report_of("quantize m.json --data rows.csv -o q.json")
    assert not missing_keys(quantized, "widths", "chosen widths", "quantize")
    assert not missing_keys(report_of("generate q.json -o out"), "core")
    assert not missing_keys(json.loads(Path("out/core.json").read_text(encoding="utf-8")), "manifest")
    assert not missing_keys(report_of("simulate out few.csv --simulator icarus"), "simulation")
    assert not missing_keys(report_of("prove out"), "proofs")
    assert not missing_keys(report_of("synth out --device ice40hx8k"), "synthesis", "place and route")


@pytest.mark.filterwarnings("ignore:30 rows of the data are test rows too")
@pytest.mark.filterwarnings("ignore:30 rows of the data are test rows too")
def test_compile_keeps_its_json_keys(rows):
    command = "compile rows.csv --test few.csv -o out --simulator amaranth"
    every = ("training", "widths", "core", "simulation", "compile")
    rounded = report_of(f"{command} --objective likelihood --no-synth")
    assert not missing_keys(rounded, *every, "chosen widths", "float model")
    searched = report_of(f"{command} --max-luts 200 {FEW_FERNS}")
    assert not missing_keys(searched, *every, "search", "synthesis")


@pytest.mark.filterwarnings("ignore:30 rows of the data are test rows too")
def test_a_sweep_keeps_its_json_keys(rows):
    axes = f"{FEW_FERNS} --shared-tables no --arch parallel --simulator amaranth"
    document = report_of(f"sweep rows.csv --test few.csv -o out --jobs 1 {axes}")
    assert not missing_keys(document, "sweep")
    assert not missing_keys(document["points"][0], "sweep point")
    assert not missing_attributes(SweepResult.open("out"), "SweepResult")


def test_results_keep_their_attributes(rows):
    X, y = rows.X, rows.y
    network = bnc_hw.BayesNetClassifier(structure="naive", objective="likelihood").fit(X, y).network_
    analysis = bnc_hw.bounds.Analysis(network, X, y)
    ferns = {"structure": "ferns", "tables": 2, "table_inputs": 2, "bits": 1}
    found = bnc_hw.fit_budget(X, y, max_luts=200, training=ferns)
    proved = found.core.prove()
    results = {
        "Dataset": rows,
        "Network": network,
        "QuantizedNetwork": found.core.model,
        "Layout": network.layout,
        "Analysis": analysis,
        "Bounds": analysis.at(int_bits=3, frac_bits=1),
        "BoundsTable": bnc_hw.bounds.bounds_table(network, X, y, widths=[(3, 1)]),
        "Certificate": bnc_hw.bounds.Certificate(network, network.quantize(bits=4)),
        "BudgetResult": found,
        "Core": found.core,
        "simulate": found.core.simulate(X.head(5), simulator="amaranth"),
        "prove": proved,
        "proof": next(iter(proved.proofs.values())),
        "synthesize": found.synthesis,
    }
    for kind, result in results.items():
        assert not missing_attributes(result, kind), kind
    for port in RELEASED["ports"]:
        assert re.search(rf"\b(input|output)\b[^;,]*\b{port}\b", found.core.verilog), port
