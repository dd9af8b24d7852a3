"""`predict`, `import` and `export-bif`, and the reader's options."""

import csv
import json

import pytest
from click.testing import CliRunner

from bnc_hw import load
from bnc_hw.cli import cli

NAIVE = "--structure naive --objective likelihood --bins 16"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(command, exit_code=0):
        result = CliRunner().invoke(cli, command, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return invoke


@pytest.mark.parametrize(
    ("labels", "printed"),
    [
        (["-1", "3", "10"], ["-1", "3", "10"]),
        (["NA", "None", "温度", "a,b", "-2.5"], ["NA", "None", "温度", "a,b", "-2.5"]),
        (["=1+1", "@sum", "-1+1", "+x"], ["'=1+1", "'@sum", "'-1+1", "'+x"]),
    ],
)
@pytest.mark.filterwarnings("ignore:each class has one value")
def test_predict_gives_the_labels_back_as_text(run, tmp_path, labels, printed):
    rows = "".join(f'{5 * index},"{label}"\n' for index, label in enumerate(labels))
    (tmp_path / "rows.csv").write_text(f"a,class\n{rows * 4}", encoding="utf-8")
    run(f"train rows.csv -o model.json {NAIVE}")
    header, *answers = csv.reader(run("predict model.json rows.csv --probabilities").stdout.splitlines())
    assert (header[0], len(header)) == ("predicted", 1 + len(labels))
    assert [answer[0] for answer in answers] == printed * 4
    assert sum(map(float, answers[0][1:])) == pytest.approx(1, abs=1e-5)


def test_reader_and_layout_options(run, tmp_path):
    (tmp_path / "rows.txt").write_text("a\t9\t1,5\nb\t8\t2,5\n" * 3)
    assert "--no-header" in run("train rows.txt -o model.json", exit_code=2).stderr
    reading = "--no-header --delimiter tab --label x0 --drop x1"
    run(f"train rows.txt -o model.json {NAIVE} {reading} --format x2=s16.8 --nullable x2")
    (column,) = load("model.json").layout.columns
    assert (column.name, column.fraction_bits, column.missing_code) == ("x2", 8, 32767)
    assert run(f"predict model.json rows.txt {reading}").stdout.split() == ["predicted", *"ababab"]


def test_a_model_goes_out_as_bif_and_comes_back(run, tmp_path):
    (tmp_path / "rows.csv").write_text("sky,class\n" + "clear,dry\ngrey,wet\n" * 3)
    run(f"train rows.csv -o model.json {NAIVE}")
    run("export-bif model.json -o model.bif")
    report = json.loads(run("import model.bif --label class -o back.json --json").stdout)
    assert (report["columns"], report["classes"]) == (["sky"], ["dry", "wet"])
    before, after = (
        run(f"predict {name} rows.csv --probabilities").stdout for name in ("model.json", "back.json")
    )
    assert before == after


def test_training_says_which_column_it_took_as_the_label(run, tmp_path):
    (tmp_path / "rows.csv").write_text("kind,flag\n" + "a,0\nb,1\n" * 3)
    assert "'flag', 2 classes: 0, 1" in run(f"train rows.csv -o model.json {NAIVE}").stdout
    (tmp_path / "bare.csv").write_text("kind\na\nb\n")
    assert "no column 'flag'" in run(f"train rows.csv --test bare.csv -o m.json {NAIVE}", exit_code=2).stderr
