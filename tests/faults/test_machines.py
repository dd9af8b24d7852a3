"""A full disk, a limit or a read-only home says what happened, and never exits as a failed check does."""

import errno
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bnc_hw import BncWarning, ToolError, jit
from bnc_hw.tools import programs
from bnc_hw.tools.isolation import call_isolated, stop_isolated


def bnc_hw(command, **options):
    arguments = [sys.executable, "-m", "bnc_hw", *command.split()]
    return subprocess.run(arguments, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(
    "command", ["predict q.json rows.csv", "quantize model.json --bits 2 -o two.json", "--help"]
)
def test_a_full_standard_output(project, command):
    with Path("/dev/full").open("w") as full:
        done = bnc_hw(command, stdout=full)
    assert (done.returncode, done.stderr) == (2, "error: cannot write the output: No space left on device\n")


def test_a_reader_that_has_gone(project):
    reader, writer = os.pipe()
    os.close(reader)
    done = bnc_hw("predict q.json rows.csv", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


def test_a_pipe_gets_utf_8_whatever_the_code_page(project):
    done = bnc_hw(
        "quantize model.json --bits 2 -o 温度.json",
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
    )
    assert "温度.json" in done.stdout


def test_a_fault_of_ours_has_an_exit_code_of_its_own():
    program = "import bnc_hw.cli as c; c.cli = lambda **_: 1 / 0; c.main()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 70
    assert "ZeroDivisionError" in done.stderr


def test_a_full_scratch_disk_when_we_write():
    with pytest.raises(ToolError, match=r"is full.*TMPDIR"), programs.work_folder():
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_scratch_disk_when_a_tool_writes_and_does_not_notice(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(ToolError, match="is full"):
        programs.run_program(["true"], tmp_path)


def test_yosys_under_an_address_limit(project):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))

    done = bnc_hw("generate q.json -o other", preexec_fn=limit)
    assert done.returncode == 3
    assert done.stderr.startswith("error: yosys cannot reserve its memory")
    assert done.stderr.count("\n") == 1


def test_an_inner_loop_runs_where_nothing_can_cache_it():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # Numba finds no cache folder for code without a file
    assert jit.kernel()(namespace["double"])(21) == 42


def test_the_tools_get_a_temporary_cache_where_the_home_is_not_writable(monkeypatch):
    monkeypatch.setenv("YOWASP_CACHE_DIR", "/dev/null/cache")
    with pytest.warns(BncWarning, match="Set YOWASP_CACHE_DIR"):
        assert os.access(programs._cache_for("a_tool"), os.W_OK)


def test_a_tool_that_runs_long_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("bnc_hw.progress.SECONDS_A_LINE", 0.01)
    with caplog.at_level("INFO", "bnc_hw"):
        programs.run_program(["sleep", "0.5"], tmp_path)
    assert "sleep is still running" in caplog.text


def test_windows_line_ends_change_no_file(project, monkeypatch):
    """There, text is written with CRLF unless the writer says otherwise, and Yosys refuses that in RTLIL."""
    write_text = Path.write_text

    def as_on_windows(path, text, encoding=None, errors=None, newline="\r\n"):
        return write_text(path, text, encoding or "cp1252", errors, newline)

    monkeypatch.setattr(Path, "write_text", as_on_windows)
    project.run("generate q.json -o windows")
    project.run("prove windows")
    assert Path("windows/bnc.v").read_bytes() == Path("out/bnc.v").read_bytes()


def test_a_worker_imports_before_it_listens_and_leaves_standard_input_alone(tmp_path, monkeypatch):
    """On Windows, loading NumPy hangs while another thread reads standard input."""
    probe = "import sys, threading\nseen = {'threads': threading.active_count(), 'input': sys.stdin.read()}\n"
    (tmp_path / "probe.py").write_text(probe + "def call(): return seen\n")
    monkeypatch.syspath_prepend(tmp_path)
    try:
        assert call_isolated("probe", "probe:call", 60) == {"threads": 1, "input": ""}
    finally:
        stop_isolated("probe")
