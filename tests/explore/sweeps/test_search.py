"""`bnc_hw.sweep`: its figures, and what it does and does not do again."""

import csv
import json
import shutil
from collections import Counter

import pytest

from bnc_hw import InputError, ToolError, fit_budget, load, sweep
from bnc_hw.explore import costing, trainer
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.sweeps import runner, steps, workers
from bnc_hw.explore.sweeps.ladder import ladders
from bnc_hw.learn.loading import load_rows
from bnc_hw.tools.synthesis.devices import find_device
from bnc_hw.tools.synthesis.synthesize import SynthesisReport
from tests.explore.sweeps.samples import FEW_AXES, table
from tests.learn.samples import made_again, mixed_frame


@pytest.fixture
def folder(estimated, tmp_path):
    return shutil.copytree(estimated.folder, tmp_path / "sweep")


def again(folder, rows=None, **options):
    return sweep(*rows or table(), folder, **{"axes": FEW_AXES, "synth": False, **options})


def work(ran):
    return Counter(step for step in ran if step != "bounds")


def test_one_model_serves_its_variants_and_test_rows_only_report(ran, tmp_path):
    X, y = table(200, seed=1)
    result = again(tmp_path, test=(X, y))
    assert work(ran) == {"train": 3, "estimate": 9}
    for point in result.points:
        core = result.core(point["id"])
        assert point["accuracy"] == core.model.accuracy(X, y) > 0.5
        assert (point["table_bits"], point["lanes"]) == (core.model.table_bits, core.spec.lanes)
        assert point["interval_cycles"] == core.spec.interval_cycles
        assert (point["source"], point["mismatches"]) == ("estimated", None)

    scrambled = again(tmp_path, test=(X, y[::-1]))
    assert work(ran)["train"] == 3
    assert scrambled.pick["accuracy"] < 0.5
    assert scrambled.pick["id"] == result.pick["id"]
    assert [point["pareto"] for point in scrambled.points] == [point["pareto"] for point in result.points]


def test_with_no_axes_the_points_are_the_budget_searchs_picks(ran, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "ENOUGH_ROWS", 0)
    test = table(50, seed=1)
    options = {"axes": {"arch": "parallel"}, "max_luts": 60, "test": test}
    result = again(tmp_path, **options)
    assert set(work(ran)) == {"search", "estimate"}
    assert len(result.points) >= 2
    assert all(point["searched"] and point["luts"] <= 60 for point in result.points)

    def as_estimated(core, device, **_):
        area = costing.estimate_on(core, device)
        return SynthesisReport(device.name, area.luts, area.ffs, area.brams, 0, {}, "")

    monkeypatch.setattr(costing, "synthesize_on", as_estimated)
    alone = fit_budget(*table(), max_luts=60).core.model
    assert alone.hash in {result.core(point["id"]).model.hash for point in result.points}

    ran.clear()
    assert again(tmp_path, **options).points == result.points
    assert ran == []


def test_the_pick_for_the_users_limit_is_made_smaller_if_synthesis_finds_it_too_large(
    ran, tmp_path, monkeypatch
):
    def larger(core, device, **_):
        area = costing.estimate_on(core, device)
        return SynthesisReport(device.name, area.luts * 5 // 4, area.ffs, area.brams, 0, {}, "")

    monkeypatch.setattr(trainer, "ENOUGH_ROWS", 0)
    for module in costing, steps:
        monkeypatch.setattr(module, "synthesize_on", larger)
    result = again(tmp_path, axes={"arch": "parallel"}, max_luts=36, synth=True)
    assert result.points[0]["status"] == "ok"
    assert result.points[0]["estimated_luts"] < result.points[0]["luts"] <= 36


def test_the_report_says_which_rows_chose_and_trained_a_searchs_points(tmp_path):
    result = again(tmp_path, axes={"arch": "parallel"}, max_luts=30)
    assert result.points[0]["validation_rows"] == 320
    report = " ".join((tmp_path / "report.html").read_text(encoding="utf-8").split())
    assert (
        "chosen on 320 validation rows, fold by fold. A search's points were then trained on all 320"
        in report
    )


def test_a_sweep_of_serial_cores_with_no_block_ram_is_refused(tmp_path):
    with pytest.raises(InputError, match="raise --max-brams"):
        again(tmp_path, axes={"arch": "serial"}, max_brams=0)


def test_a_budget_beside_a_searched_one_takes_its_options_and_is_left_out_past_a_plateau():
    layout = load_rows(table()).layout
    rungs = list(ladders(Budget(find_device("xc7"), 200, None), ["parallel", "serial"], {}, layout))
    assert [(rung.max_luts, rung.leader and rung.leader.max_luts) for rung in rungs] == [
        *[(200, None), (166, 200)],
        *[(117, 85), (85, None), (57, 85)],  # 15, 11 and 7 tables a class
        *[(45, 31), (31, None)],
    ]
    assert [rungs[1].is_needless(load) for load in (0.5, 0.9)] == [True, False]
    assert [rungs[2].is_needless(load) for load in (0.5, 0.9)] == [True, False]
    on_a_chip = ladders(Budget(find_device("ice40up5k"), None, None), ["serial"], {}, layout)
    assert [rung.max_brams for rung in on_a_chip] == [30, 21, 15, 11, 7, 5, 4]


def test_rows_set_aside_are_not_trained_on(estimated):
    assert estimated.document["rows"] == {"training": 256, "validation": 64, "test": 80}
    assert {load(estimated.folder / p["model"]).provenance["training_rows"] for p in estimated.points} == {
        256
    }


def test_a_finished_sweep_runs_no_step_and_writes_the_same_bytes(estimated, folder, ran):
    again(folder)
    assert ran == []
    for name in ("sweep.json", "points.csv", "report.html"):
        assert (folder / name).read_bytes() == (estimated.folder / name).read_bytes()


def changed_cell():
    X, y = table()
    X.iloc[:10, 0] = 15 - X.iloc[:10, 0]
    return X, y


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"rows": changed_cell()}, {"train": 3, "estimate": 9}),
        ({"seed": 1}, {"train": 3, "estimate": 9}),
        ({"device": "ice40hx8k"}, {"estimate": 9}),
        ({"core_options": {"scores": True}}, {"estimate": 9}),
        ({"axes": FEW_AXES | {"lanes": [1, 2, 3]}}, {"estimate": 3}),
        ({"max_interval": 1}, {}),
    ],
)
def test_a_change_repeats_just_the_steps_that_depend_on_it(folder, ran, options, expected):
    again(folder, **options)
    assert work(ran) == expected


def test_another_version_of_a_tool_makes_its_steps_stale(folder, ran, monkeypatch):
    real = runner.versions

    def upgraded(packages):
        return {name: "99" if name == "numba" else version for name, version in real(packages).items()}

    monkeypatch.setattr(runner, "versions", upgraded)
    with pytest.raises(ToolError, match=r"a worker has numba .*, and this sweep has 99"):
        again(folder)
    ran.clear()
    monkeypatch.setattr(steps, "versions", upgraded)
    assert again(folder).document["versions"]["numba"] == "99"
    assert work(ran) == {"train": 3}  # they give the same models, whose estimates still hold


@pytest.mark.filterwarnings("ignore:.*sweep.json was edited")
def test_damaged_files_are_made_again(estimated, folder, ran):
    model = folder / estimated.pick["model"]
    model.write_bytes(model.read_bytes()[:-40])
    cut, edited, *_ = sorted(folder.glob("steps/estimate-*"))
    cut.write_text("")
    edited.write_text(edited.read_text().replace('"luts": ', '"luts": 1'))
    (folder / "sweep.json").write_text("{")
    assert again(folder).points == estimated.points
    assert work(ran) == {"train": 1, "estimate": 2}


def test_a_failure_is_recorded_and_the_rest_go_on(estimated, ran, tmp_path, monkeypatch):
    def train(problem, candidate):
        if candidate.structure == "chow-liu":
            raise MemoryError(f"{problem.layout.names[1]},\n温度")
        return steps.train(problem, candidate=candidate)

    with monkeypatch.context() as patch:
        patch.setitem(steps.STEPS, "train", train)
        result = again(tmp_path)
    assert Counter(point["status"] for point in result.points) == {"ok": 6, "failed": 3}
    assert result.pick["structure"] == "ferns"
    with (tmp_path / "points.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == [point["id"] for point in result.points]
    assert rows[-1]["reason"] == "train: MemoryError: =1+1,\n温度"
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())
    with pytest.raises(InputError, match="has no model"):
        result.core(rows[-1]["id"])

    assert again(tmp_path).points == result.points
    assert again(tmp_path, retry=True).points == estimated.points
    assert work(ran)["train"] == 4


def test_a_step_that_timed_out_runs_again_only_with_more_time(ran, tmp_path, monkeypatch):
    def expire(_self, tasks, _problem, timeout):
        yield from ((index, {"failure": "too long", "timeout": timeout}) for index in range(len(tasks)))

    with monkeypatch.context() as patch:
        patch.setattr(workers.LocalWorkers, "run", expire)
        again(tmp_path, timeout=5)
    result = again(tmp_path, timeout=5)
    assert (ran, result.pick) == ([], None)
    assert {point["status"] for point in result.points} == {"timed out"}
    assert {point["status"] for point in again(tmp_path, timeout=6).points} == {"ok"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_fmax": 50}, "needs synthesis with place and route"),
        ({"timeout": 0}, "timeout must be"),
        ({"jobs": 0}, "jobs"),
        ({"jobs": 2, "scheduler": "unused"}, "give one"),
        ({"core_options": {"arch": "serial"}}, "has no option arch. It takes name, beat_bytes"),
        ({"core_options": {"name": "module"}}, "keyword"),
        ({"simulator": "spice"}, "simulator must be"),
        ({"baselines": ["cnn"]}, "square image"),
        ({"baselines": ["rnn"]}, "one of mlp, cnn"),
        ({"test": table()[0]}, "a pair"),
        ({"rows": table(2)}, "too few"),
    ],
)
def test_bad_options_are_refused_before_any_work(ran, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        again(tmp_path / "out", **options)
    assert not ran
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("points.csv", "x,y\n", "no part of a sweep"),
        ("sweep.json", json.dumps({"format_version": 2}), "a later bnc_hw"),
    ],
)
def test_no_file_of_a_stranger_or_a_later_release_is_overwritten(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        again(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_the_provenance_makes_each_model_again(ran, tmp_path):
    X, y = mixed_frame(200)
    axes = {
        "structure": ["ferns", "naive"],
        "arch": "parallel",
        "bits": 2,
        "ferns": {"tables": 2, "shared_tables": False, "jitter": 0.4, "sharpness": [1.0, 0.5]},
        "naive": {"bins": 3, "search": [False, True]},
    }
    result = sweep(X, y, tmp_path, test=mixed_frame(20, 1), axes=axes, synth=False, seed=3)
    assert [point["id"].removesuffix("-2bit-parallel") for point in result.points] == [
        "ferns-2x6-j0.4",
        "ferns-2x6-j0.4-s0.5",
        "naive-3bins",
        "naive-3bins-tuned",
    ]
    for point in result.points:
        model = result.core(point["id"]).model
        assert made_again(model, X, y).hash == model.hash
