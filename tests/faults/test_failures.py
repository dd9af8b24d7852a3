"""A failed or interrupted command leaves earlier output whole, others' files alone, and no tool running."""

import os
import select
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from bnc_hw import BncWarning, InputError, load
from bnc_hw.files import write_files

COMPILE = "compile rows.csv -o out --objective likelihood --structure naive --bits 5 --simulator icarus"


@pytest.mark.parametrize(
    "command",
    [
        "train rows.csv -o rows.csv",
        "train -o ./out/../rows.csv rows.csv",
        "train rows.csv -o link.json",
        "quantize model.json --bits 2 -o model.json",
        "quantize model.json --bits 2 --data rows.csv -o rows.csv",
        "export-bif model.json -o model.json",
        "import model.json --label class -o model.json",
        "simulate out rows.csv --waves rows.csv",
    ],
)
def test_an_output_that_names_an_input_is_refused(project, command):
    Path("link.json").symlink_to("rows.csv")
    before = project.files()
    assert "would overwrite the input" in project.refusal(command)
    assert project.files() == before


def test_a_core_does_not_replace_the_float_model_beside_it(project):
    before = project.files()
    assert "model.json would be overwritten" in project.refusal("generate q.json -o .")
    assert project.files() == before


def test_a_new_core_leaves_other_files_in_its_folder(project):
    Path("out/notes.txt").write_text("mine")
    project.run("quantize model.json --bits 2 -o q.json")
    project.run("generate q.json -o out")
    assert load("out/model.json").bits == 2
    assert Path("out/notes.txt").read_text() == "mine"


def test_a_renamed_core_does_not_replace_the_users_verilog(project):
    Path("out/top.v").write_text("module top; endmodule")
    before = project.files()
    assert "top.v would be overwritten" in project.refusal("generate q.json -o out --name top")
    assert project.files() == before


def test_another_programs_core_json_is_no_earlier_core(project):
    Path("out/core.json").write_text('{"name": "bnc"}')
    before = project.files()
    assert "core.json would be overwritten" in project.refusal("generate q.json -o out")
    assert project.files() == before


def test_what_a_new_core_outdates_is_named_and_kept(project):
    Path("out/icebreaker").mkdir()
    Path("out/icebreaker/bnc_board.bin").write_bytes(b"bits")
    with warnings.catch_warnings(action="error", category=BncWarning):
        project.run("generate q.json -o out")
    with pytest.warns(
        BncWarning,
        match="earlier core: bnc.v, bnc_tb.v, bnc.h, bnc.core, bnc.xdc, bnc.c, bnc_pkg.vhd, icebreaker",
    ):
        project.run("generate q.json -o out --name other")
    assert {"out/bnc.v", "out/icebreaker/bnc_board.bin"} <= set(project.files())


def test_an_option_that_would_do_nothing_is_refused(project):
    assert "logic_depth applies" in project.refusal("generate q.json -o out --arch serial --logic-depth 3")
    assert "--drop names 'mode'" in project.refusal("train rows.csv -o m.json --layout q.json --drop mode")


def test_retraining_may_replace_the_model_that_pins_its_layout(project):
    project.run("train rows.csv --layout model.json -o model.json --objective likelihood --smoothing 2")
    assert load("model.json").provenance["hyperparameters"]["smoothing"] == 2


def test_a_bad_test_file_leaves_the_earlier_model(project):
    project.save("other.csv", ["level", "class"], [[1, "low"]])
    before = project.files()
    assert "'mode'" in project.refusal("train rows.csv --test other.csv -o model.json --objective likelihood")
    assert project.files() == before


def test_one_file_that_cannot_be_written_keeps_all_the_old_ones(user):
    Path("first").write_text("old")
    Path("second").mkdir()
    with pytest.raises(InputError, match="cannot write second"):
        write_files({Path("first"): "new", Path("second"): "new"})
    assert user.files() == {"first": b"old"}


@pytest.mark.parametrize(("step", "outcome"), [("write_bytes", b"old"), ("replace", b"new")])
def test_an_interrupt_leaves_the_old_files_or_the_new_but_no_mix(user, monkeypatch, step, outcome):
    write_files({Path("first"): "old", Path("second"): "old"})
    real = getattr(Path, step)

    def interrupted_once(*arguments):
        monkeypatch.setattr(Path, step, real)
        real(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, step, interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        write_files({Path("first"): "new", Path("second"): "new"})
    assert user.files() == {"first": outcome, "second": outcome}


def test_links_and_pipes_are_written_through(user):
    Path("link").symlink_to("target")
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        write_files({Path("link"): "linked", Path("pipe"): "piped"})
        assert pipe.read() == "piped"
    assert Path("link").is_symlink() and Path("pipe").is_fifo()
    assert Path("target").read_text() == "linked"


@pytest.fixture
def simulator(monkeypatch, tmp_path_factory):
    """Put a shell script in the place of Icarus."""

    def install(script):
        program = tmp_path_factory.mktemp("bin") / "iverilog"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    return install


def test_a_tool_that_fails_leaves_the_earlier_core(project, simulator):
    simulator("echo 'error: disk full'; exit 1")
    before = project.files()
    assert "disk full" in project.run(COMPILE, exit_code=3).stderr
    assert project.files() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_stopped_command_leaves_the_earlier_core_and_no_tool(project, simulator, tmp_path_factory, stop):
    # The tool and its child hold a pipe, which therefore ends exactly when both have gone.
    scratch, pipe_path = tmp_path_factory.mktemp("scratch"), Path("alive").absolute()
    os.mkfifo(pipe_path)
    simulator(f"exec 3>'{pipe_path}'; sleep 100 & echo started >&3; wait")
    before = project.files()
    with (
        os.fdopen(os.open(pipe_path, os.O_RDONLY | os.O_NONBLOCK)) as pipe,
        subprocess.Popen(
            [sys.executable, "-m", "bnc_hw", *COMPILE.split()],
            env={**os.environ, "TMPDIR": str(scratch)},
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        ) as command,
    ):
        assert select.select([pipe], [], [], 300)[0] and pipe.readline() == "started\n"
        command.send_signal(stop)
        messages = command.communicate()[1].decode()
        assert select.select([pipe], [], [], 30)[0], "the tool still runs"
    assert project.files() == before | ({"out/.bnc-hw-lock": b""} if stop == signal.SIGKILL else {})
    if stop != signal.SIGKILL:
        assert (command.returncode, messages.splitlines()[-1]) == (130, "interrupted")
        assert not list(scratch.iterdir())
