"""Nothing of the user's is lost: not to an output option, to generating again, or to a second command."""

import json
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bnc_hw import BncWarning, Core, InputError, flow, folders, load

FIRST_FORMAT = Path(__file__).parents[1] / "fixtures/format_1"
COMPILE = "compile rows.csv --objective likelihood --bits 3 --simulator amaranth --no-synth"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("simulate out rows.csv --waves out/bnc.v", "no VCD file"),
        ("simulate out rows.csv --waves out/model.json", "no VCD file"),
        (f"{COMPILE} -o out --waves q.json", "no VCD file"),
        (f"{COMPILE} -o new --waves new/bnc.v", "one of the core's files"),
        (f"{COMPILE} -o new --waves new/bnc.c", "one of the core's files"),
        ("train rows.csv --layout out/core.json -o out/core.json", "would overwrite the input"),
        ("sweep out/points.csv -o out", "would overwrite the input"),
    ],
)
def test_no_output_replaces_an_input_or_another_output(project, command, message):
    shutil.copy("rows.csv", "out/points.csv")
    before = project.files()
    assert message in project.refusal(command)
    assert project.files() == before


def test_waveforms_replace_earlier_waveforms(project):
    for _ in range(2):
        project.run("simulate out rows.csv --simulator amaranth --waves out/waves.vcd")
    assert "$enddefinitions" in Path("out/waves.vcd").read_text()


def edit(path, text):
    Path(path).write_text(Path(path).read_text() + text)
    return Path(path).read_text()


def test_edits_outlive_generating_again(project):
    generated = Path("out/bnc.v").read_text()
    constraints = edit("out/bnc.xdc", "# mine\n")
    for copy in ("bnc.v.edited", "bnc.v.edited-2"):
        verilog = edit("out/bnc.v", f"// {copy}\n")
        with pytest.warns(BncWarning) as caught:
            project.run("generate q.json -o out")
        assert {str(warning.message) for warning in caught} == {
            f"out/bnc.v was edited: that version is now {copy}",
            "out/bnc.xdc was edited, and stays as it is",
        }
        assert Path("out", copy).read_text() == verilog
        assert (Path("out/bnc.v").read_text(), Path("out/bnc.xdc").read_text()) == (generated, constraints)


def test_a_new_model_and_windows_line_ends_are_no_edits(project):
    Path("out/bnc.v").write_bytes(Path("out/bnc.v").read_bytes().replace(b"\n", b"\r\n"))
    project.run("quantize model.json --bits 2 -o q.json")
    with warnings.catch_warnings(action="error", category=BncWarning):
        project.run("generate q.json -o out")
    assert not list(Path("out").glob("*.edited"))


def test_a_folder_of_the_first_release_keeps_what_may_be_edited(user):
    shutil.copytree(FIRST_FORMAT / "core", "out")
    verilog = edit("out/stored.v", "// mine\n")
    with pytest.warns(BncWarning, match="may have been edited"):
        user.run("generate out/model.json -o out --name stored")
    assert Path("out/stored.v.edited").read_text() == verilog


def test_a_second_writer_is_refused_while_the_first_holds_the_folder(project, monkeypatch):
    monkeypatch.setattr(folders, "MAX_WAIT_SECONDS", 0)
    core, before = Core(load("q.json"), name="second"), project.files()
    with folders.claim(Path("out")), ThreadPoolExecutor(1) as other:
        with pytest.raises(InputError, match="another command is writing out"):
            other.submit(core.write, "out").result()
    assert project.files() == before


def test_writers_side_by_side_never_mix_their_files(tmp_path):
    def write(number):
        folders.write_generated(tmp_path, {f"file{index}": str(number) for index in range(20)})

    with ThreadPoolExecutor(4) as writers, warnings.catch_warnings(action="error"):
        list(writers.map(write, range(12)))
    assert len({path.read_text() for path in tmp_path.glob("file*")}) == 1


@pytest.mark.parametrize(("output", "message"), [("rows.csv/out", "cannot write"), (".", "model.json would")])
def test_compile_checks_its_folder_before_it_reads_or_trains(project, monkeypatch, output, message):
    monkeypatch.delattr(flow, "_compile")
    assert message in project.refusal(f"compile rows.csv --max-luts 100 -o {output}")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda sweep: sweep["core_options"].update(colour=1), "unknown key colour"),
        (lambda sweep: sweep.update(versions={}), "missing required field `bnc-hw`"),
        (lambda sweep: sweep.update(rows=7), "$.rows"),
        (lambda sweep: sweep["points"][0].pop("luts"), "missing required field `luts` - at `$.points[0]`"),
        (lambda sweep: sweep["points"][0].update(model=3), "$.points[0].model"),
    ],
)
def test_a_bad_key_in_a_sweeps_results_is_named(user, damage, message):
    path = Path(shutil.copytree(FIRST_FORMAT / "sweep", "sweep"), "sweep.json")
    sweep = json.loads(path.read_text())
    damage(sweep)
    path.write_text(json.dumps(sweep))
    assert message in user.refusal("pick sweep -o core")
