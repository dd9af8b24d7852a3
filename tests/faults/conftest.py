"""The commands, run in an empty folder as a user would."""

import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from bnc_hw.cli import cli


class User:
    def run(self, command, exit_code=0):
        result = CliRunner().invoke(cli, command, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    def refusal(self, command):
        """The one line with which the command refuses its input."""
        result = self.run(command, exit_code=2)
        (line,) = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
        assert result.stderr.endswith(f"{line}\n")
        assert not result.stdout
        return line

    def save(self, name, header, rows):
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])

    def compile(self, options="--objective likelihood"):
        """From train.csv to a core, whose Verilog must give the label of every row in test.csv."""
        command = f"compile train.csv --test test.csv -o out --no-synth --simulator llvm --json {options}"
        report = json.loads(self.run(command).stdout)
        assert (report["mismatches"], report["accuracy"], report["text_checked"]) == (0, 1, True)
        return json.loads(Path("out/core.json").read_text(encoding="utf-8"))

    def predict(self, arguments="out/model.json test.csv"):
        """The rows of the CSV that `predict` prints, header first."""
        printed = self.run(f"predict {arguments}").stdout_bytes.decode()
        return list(csv.reader(printed.splitlines(keepends=True)))

    def files(self):
        return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return User()


@pytest.fixture
def project(user):
    """A user with rows.csv, a float model.json, a quantized q.json, and its core in out/."""
    user.save(
        "rows.csv",
        ["level", "mode", "class"],
        [[1, "a", "low"], [9, "b", "high"], [2, "b", "low"], [8, "a", "high"]] * 5,
    )
    user.run("train rows.csv -o model.json --objective likelihood --structure naive")
    user.run("quantize model.json -o q.json --bits 3")
    user.run("generate q.json -o out")
    return user
