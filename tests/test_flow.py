"""`bnc_hw.compile`, of which the command is a thin caller."""

import json
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw import BncWarning, InputError
from bnc_hw.cli import cli
from tests.learn.samples import mixed_frame

QUICK = {"objective": "likelihood", "simulator": "amaranth", "synth": False}
X, Y = mixed_frame(1600, 0)
X_TEST, Y_TEST = mixed_frame(30, 1)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.round(2).assign(state=Y).to_csv("train.csv", index=False)
    X_TEST.round(2).assign(state=Y_TEST).to_csv("test.csv", index=False)


def test_it_gives_what_the_command_gives():
    result = bnc_hw.compile("train.csv", output="python", test="test.csv", **QUICK)
    flags = "--objective likelihood --simulator amaranth --no-synth --json"
    printed = CliRunner().invoke(cli, f"compile train.csv --test test.csv -o command {flags}").stdout
    assert result == json.loads(printed)
    assert f"{result['accuracy']:.2%}" in str(result).splitlines()[0]
    for path in Path("command").iterdir():
        assert path.read_bytes() == Path("python", path.name).read_bytes()


def test_rows_in_memory_may_be_frames_or_arrays():
    frames = bnc_hw.compile((X, Y), "frames", test=(X_TEST, Y_TEST), **QUICK)
    arrays = bnc_hw.compile((X, Y), "arrays", test=(X_TEST.to_numpy(), list(Y_TEST)), **QUICK)
    assert (
        frames["accuracy"] == arrays["accuracy"] == bnc_hw.load("frames/model.json").accuracy(X_TEST, Y_TEST)
    )


def test_every_flag_of_the_command_is_a_keyword():
    command = cli.get_command(click.Context(cli), "compile")
    keywords = {option.name: None for option in command.params if option.expose_value}
    del keywords["as_json"]
    with pytest.raises(InputError, match="not this int"):  # the options have passed by then
        bnc_hw.compile(**{**keywords, "data": 7, "output": "out"})


def test_reading_options_without_a_file_are_warned_of():
    with pytest.warns(BncWarning, match="--delimiter changes nothing"):
        bnc_hw.compile((X, Y), "out", test=(X_TEST, Y_TEST), delimiter=";", **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_lut": 100}, "Did you mean max_luts"),
        ({"output": None}, "give output="),
        ({"data": X}, r"a pair \(X, y\), not this DataFrame"),
        ({"data": (X, Y[:5])}, "1600 rows need one label each"),
        ({"simulator": "modelsim"}, "must be one of"),
        ({"max_luts": 100, "row_shift": False}, "--no-row-shift is for rounding"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(options, message):
    with pytest.raises(InputError, match=message):
        bnc_hw.compile(**{"data": "train.csv", "output": "out", **options})
    assert not Path("out").exists()
