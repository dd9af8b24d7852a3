"""`predict --explain` and `--locate`, and what the data sheet says of the inputs and the command."""

import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bnc_hw import load
from bnc_hw.cli import cli
from bnc_hw.flow.command import compile_command
from bnc_hw.model import Layout, NumericColumn
from tests.recordings import long_table, tones

COUNTS = ("--structure", "naive", "--objective", "likelihood")
FORMULA = '=SUM(1,"2")'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def predicted(*arguments):
    return pd.read_csv(io.StringIO(run("predict", *arguments)), keep_default_na=False)


def table(rows=400):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    columns = {"noise": rng.integers(20, size=rows), FORMULA: 6 * y + rng.integers(9, size=rows)}
    return pd.DataFrame({**columns, "state": np.array(["@ok", "worn"])[y]})


def test_the_command_gives_python_s_reasons_and_users_text_stays_text():
    table().to_csv("rows.csv", index=False)
    run("train", "rows.csv", *COUNTS, "-o", "model.json")
    printed = predicted("model.json", "rows.csv", "--explain", "--locate", "--probabilities")
    expected = pd.DataFrame(load("model.json").explain(table()))
    assert list(printed) == ["file", "row", "predicted", "p(@ok)", "p(worn)", *list(expected)[1:]]
    assert set(printed.file) == {"rows.csv"} and printed.row.tolist() == list(range(2, 402))
    texts = printed[["predicted", "winner", "runner_up", "reason_1", "reason_2"]]
    assert not texts.stack().str.match("[-=+@]").any()
    assert printed.reason_1.str.contains(FORMULA, regex=False).mean() > 0.6
    printed[list(texts)] = texts.map(lambda text: text.removeprefix("'"))
    pd.testing.assert_frame_equal(printed[list(expected)], expected, check_dtype=False)


def test_a_window_is_traced_to_its_file_recording_and_step():
    steps = long_table(*tones(0))
    steps.to_csv("train.csv", index=False)
    run("train", "train.csv", "--window", 32, "--hop", 24, "--recording", "take", *COUNTS, "-o", "model.json")
    takes = [take for _, take in steps.groupby("take", sort=False)]
    pd.concat([takes[0][:60], takes[1][:10], takes[2][:32]]).to_csv("a.csv", index=False)
    takes[3][:40].to_csv("b.csv", index=False)
    with pytest.warns(match="short"):
        printed = predicted("model.json", "a.csv", "b.csv", "--locate", "--explain")
    names = [take["take"].iloc[0] for take in takes]
    assert printed[["file", "row", "recording", "step"]].to_numpy().tolist() == [
        ["a.csv", 33, names[0], 31],
        ["a.csv", 57, names[0], 55],
        ["a.csv", 103, names[2], 31],
        ["b.csv", 33, names[3], 31],
    ]
    assert printed.reason_1.str.contains(r"window feature \d+ \[").all()


@pytest.mark.filterwarnings("ignore:the measured bound needs")
def test_the_data_sheet_ranks_the_inputs_and_its_command_makes_the_same_folder():
    table().assign(secret_column=1).to_csv("secret_file.csv", index=False)
    options = ("--no-synth", "--no-prove", "--seed", 3, "--drop", "secret_column", "--label", "state")
    run("compile", Path("secret_file.csv").absolute(), *COUNTS, *options, "-o", "secret_folder")
    files = {path.name: path.read_bytes() for path in Path("secret_folder").iterdir()}
    assert not [name for name, content in files.items() if b"secret" in content]
    sheet = files["datasheet.md"].decode()
    assert sheet.split("| Input | Share of the weight |\n")[1].splitlines()[1].startswith(f"| {FORMULA} |")

    (command,) = (line for line in sheet.splitlines() if line.startswith("    bnc-hw compile"))
    given = {"DATA": "secret_file.csv", "COLUMN": "secret_column"}
    run(*(given.get(word, word) for word in shlex.split(command)[1:]))
    assert {path.name: path.read_bytes() for path in Path("DIR").iterdir()} == files


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"board": "icebreaker", "scores": False, "waves": "my.vcd"}, "--board icebreaker"),
        ({"board": "boards/my.toml", "layout": Path("a b")}, "--board FILE --layout FILE"),
        ({"keep": ["a b", "mine"], "sheet": "mine"}, "--keep 'a b' --keep COLUMN --sheet NAME"),
        ({"formats": {"a b": "u8"}, "class_weight": "balanced"}, "--format 'a b=u8' --class-weight balanced"),
        ({"normal": "ok", "capacity": {"tests": 9, "cycles": 8}}, "--normal ok --capacity tests=9,cycles=8"),
    ],
)
def test_the_command_has_only_words_that_the_folder_holds_anyway(keywords, flags):
    layout = Layout((NumericColumn(name="a b"),), ("ok", "worn"))
    command = compile_command(layout, "my.csv", "my_test.csv", keywords)
    assert command == f"bnc-hw compile DATA --test TEST {flags} -o DIR"
