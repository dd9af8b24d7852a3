"""`compile --help` leads with what most users need."""

import re
import shlex

import click
from click.testing import CliRunner

from bnc_hw.cli import cli

HELP = CliRunner().invoke(cli, "compile --help").stdout
COMMAND = cli.get_command(click.Context(cli), "compile")


def test_every_flag_stands_once_in_a_short_section():
    sections = re.split(r"\n\n(?=[A-Z].*:\n)", HELP)[1:]
    listed = [re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", section) for section in sections]
    declared = [option.opts[-1] for option in COMMAND.params if isinstance(option, click.Option)]
    assert sorted(flag for flags in listed for flag in flags) == sorted([*declared, "--help"])
    assert listed[0][:2] == ["--output", "--test"]
    assert "--max-luts" in listed[0]
    assert len(listed[0]) <= 8


def test_the_examples_parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"bnc-hw compile (.*)", HELP.partition("Usage")[2].replace("\\\n", ""))
    assert examples
    for example in examples:
        for name in re.findall(r"\S+\.csv", example):
            (tmp_path / name).touch()
        COMMAND.make_context("compile", shlex.split(example))
