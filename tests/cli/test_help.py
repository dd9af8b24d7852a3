"""`-h` fits one screen, and `--help` has every flag."""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from bnc_hw.cli import cli

EVERY_COMMAND = pytest.mark.parametrize("name", ["", *cli.commands])


def shown(words):
    result = CliRunner().invoke(cli, words, prog_name="bnc-hw", terminal_width=79)
    assert result.exit_code == 0, result.output
    return result.stdout


@EVERY_COMMAND
def test_the_short_help_fits_one_screen(name):
    lines = shown(f"{name} -h").splitlines()
    assert len(lines) <= 23
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("name", cli.commands)
def test_every_flag_stands_once_under_a_heading(name):
    text = shown(f"{name} --help")
    listed = re.findall(r"(?m)^  (?:-\w, )?(--?[\w-]+)(?: [A-Z\[/b]|  |$)", text.partition("Examples:")[2])
    declared = [option.opts[-1] for option in cli.commands[name].params if isinstance(option, click.Option)]
    assert sorted(listed) == sorted([*declared, "--help"])
    assert {option.opts[-1] for option in cli.commands[name].ungrouped_options} <= {"--json", "-h"}


def test_the_commands_stand_in_the_order_of_the_work_with_whole_summaries():
    summaries = dict(re.findall(r"(?m)^  ([a-z][a-z-]+)  +(.*)", shown("--help")))
    assert sorted(summaries) == sorted(cli.commands)
    steps = ["compile", "train", "quantize", "generate", "simulate", "prove", "synth", "build", "run"]
    assert [name for name in summaries if name in steps] == steps
    for name, summary in summaries.items():
        assert summary == cli.commands[name].help.splitlines()[0]


def test_the_help_gives_a_streams_defaults():
    text = " ".join(shown("compile --help").split())
    for default in ("chow-liu; naive for a stream", "4 for a stream", "parallel; serial for a stream"):
        assert default in text


@EVERY_COMMAND
def test_the_examples_parse(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"  bnc-hw (.*)", shown(f"{name} -h"))
    assert examples
    for folder in ("out", "takes", "sweep"):
        Path(folder).mkdir()
    for example in examples:
        for file in re.findall(r"\S+\.(?:csv|json|bif)", example):
            Path(file).touch()
        command, *words = shlex.split(example)
        cli.commands[command].make_context(command, words)
