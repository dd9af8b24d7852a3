"""`sweep`: search each budget or train a grid, estimate each core, and synthesize until the front is real."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from bnc_hw.core import Core
from bnc_hw.data.normal_rows import are_all_normal
from bnc_hw.errors import BncWarning, CheckError, InputError, flag
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.report import render_report
from bnc_hw.explore.sweeps import comparison, results
from bnc_hw.explore.sweeps.axes import (
    GRID_STRUCTURES,
    Design,
    cores_of,
    designs,
    has_grid,
    open_searches,
    read_axes,
    structure_of_rows,
)
from bnc_hw.explore.sweeps.evaluations import evaluate_front
from bnc_hw.explore.sweeps.ladder import Rung, ladders
from bnc_hw.explore.sweeps.points import Judge, Point, choose_pick, core_options_of
from bnc_hw.explore.sweeps.problem import Problem
from bnc_hw.explore.sweeps.results import SweepResult
from bnc_hw.explore.sweeps.runner import HARDWARE_PACKAGES, Job, Runner
from bnc_hw.explore.sweeps.store import Store
from bnc_hw.explore.sweeps.workers import DaskWorkers, LocalWorkers
from bnc_hw.export.earlier_core import EarlierCore
from bnc_hw.learn.registry import make_learner
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.model import Encoding, Layout, QuantizedNetwork
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.options.data import ROW_GROUPS
from bnc_hw.options.group import refuse_unknown, takes
from bnc_hw.options.limits import Limits
from bnc_hw.options.quantizing import PointOptions
from bnc_hw.options.sweep import SHARED_CORE_OPTIONS, SweepOptions
from bnc_hw.rtl.options import CoreOptions
from bnc_hw.rtl.spec import idle_options
from bnc_hw.tools.options import SimulationOptions, SynthesisOptions
from bnc_hw.tools.programs import yowasp_version
from bnc_hw.tools.synthesis.devices import Device, find_device

logger = logging.getLogger(__name__)


@takes(Limits, SynthesisOptions, PointOptions, SweepOptions, SimulationOptions.only("simulator"), *ROW_GROUPS)
def sweep(
    X: Any,
    y: Any,
    folder: str | Path,
    *,
    test: Any = None,
    axes: Mapping[str, Any] | str | Path | None = None,
    core_options: Mapping[str, Any] | None = None,
    data_name: str | None = None,
    **options: Any,
) -> SweepResult:
    """Explore accuracy against area, and write the results into `folder`. docs/sweep.md has the `axes`.

    With `y` None, `X` is files or a `Dataset`, as `compile` takes them. Steps that an earlier sweep finished
    in this folder are not done again. A step that fails is recorded in its point, and raises nothing: if no
    point is sound, the result's `pick` is None.
    """
    work, limits, synthesis = SweepOptions.of(options), Limits.of(options), SynthesisOptions.of(options)
    folder, chip, simulator = (
        Path(folder),
        find_device(synthesis.device),
        SimulationOptions.of(options).simulator,
    )
    placer = chip.family.nextpnr if work.synth and synthesis.place_and_route else None
    if placer:
        yowasp_version(placer)  # a missing extra is named now, and not after the training
    elif limits.min_fmax:
        raise InputError("--min-fmax needs synthesis with place and route, on an iCE40 or ECP5 --device")
    judge = Judge(Budget(chip, limits.max_luts, limits.max_brams), limits)
    workers = LocalWorkers(work.jobs) if work.scheduler is None else DaskWorkers(work.scheduler)
    results.check_folder(folder)

    grid = read_axes(Path(axes)) if isinstance(axes, str | Path) else axes or {}
    if work.baselines and not has_grid(grid):  # the nets are compared with each family, on the same rows
        grid = {"structure": GRID_STRUCTURES, **grid}
    rule, (first_arch, *other_archs) = OperatingPoint.of(options, alone=True), dict(cores_of(grid))
    of_rows = {"structure": structure_of_rows(grid), "arch": None if other_archs else first_arch}
    if work.baselines and rule and rule.events:
        raise InputError("--baselines compares accuracies, and events have none: leave one out")
    row_options = RowOptions.of({**options, **of_rows}, X)
    problem = Problem.load(X if y is None else (X, y), test, row_options, rule, judge.budget)
    kept, validation = problem.split
    if are_all_normal(problem.layout, problem.rows.targets):
        grid = {"structure": "density", **grid}
    if problem.rows.training.get("structure") != "sliding":
        grid = {**row_options.source.core_options, **grid}
    elif problem.rows.sizes:  # the stream is slow
        grid = {"arch": "serial", **grid}
    size = {"classes": len(problem.layout.classes), "lut_inputs": chip.lut_inputs}
    points = [Point(each) for each in designs(grid, **size)] if has_grid(grid) else []
    if any(point.design.learner.SLIDES for point in points) and problem.layout.framing.frame is None:
        raise InputError("--structure sliding needs --image, or --window and a sweep of its own")
    shared = _shared_core_options(core_options or {}, problem.layout, chip)
    archs = sorted({point.design.arch for point in points} or {arch for arch, _ in cores_of(grid)})
    for name in shared:
        if all(name in idle_options(arch, shared) for arch in archs):
            message = f"{flag(name)} is ignored: every point is {' or '.join(archs)}"
            warnings.warn(message, BncWarning, stacklevel=2)
    EarlierCore(options.get("layout")).warn_of_unkept_scores()
    families = comparison.check_families(work.baselines, problem.layout)

    with closing(workers):
        runner = Runner(problem, Store(folder), workers, work.timeout, work.retry)
        search = _Search(runner, judge, points, shared, work.synth)
        search.search_budgets(grid)
        search.train_and_estimate()
        if work.synth:
            search.synthesize(placer, simulator)
        front = judge.front(point for point in points if point.synthesized or not work.synth)
        pick = choose_pick(front) if front else None
        described = [judge.describe(point, pareto=point in front) for point in points]
        of_grid = [point for point in described if not point["searched"]]  # with the same rows as the nets
        nets = comparison.tune_baselines(runner, families, of_grid)
        bounds = search.float_bounds(pick.design) if pick else None

    front_models = {point.design.id: search.model_of(point) for point in front}
    document = {
        "device": chip.name,
        "bram_luts": chip.bram_luts,
        "limits": asdict(limits),
        "core_options": shared,
        "data_name": None if data_name is None else str(data_name),
        "label": problem.layout.label,
        "rows": {"training": len(kept), "validation": len(validation), "test": len(problem.test)},
        **problem.settings,
        "versions": runner.versions,
        "pick": pick and pick.design.id,
        "points": described,
        "evaluations": evaluate_front(problem, front_models, pick.design.id if pick else None),
        "baselines": nets,
        "comparison": comparison.compare(of_grid, nets),
    }
    model = search.model_of(pick) if pick else None
    results.write(
        folder, document, render_report(document, model, problem.test.codes, problem.test.targets, bounds)
    )
    logger.info("%d jobs were run, and %d taken from earlier runs", runner.ran, runner.reused)
    return SweepResult.open(folder)


class _Search:
    def __init__(
        self, runner: Runner, judge: Judge, points: list[Point], shared: Mapping[str, Any], synthesizes: bool
    ) -> None:
        self._runner, self._judge, self._points, self._shared = runner, judge, points, shared
        self._device, self._synthesizes = judge.budget.device.name, synthesizes

    def model_of(self, point: Point) -> QuantizedNetwork:
        return self._runner.store.model(point.figures["model"])

    def search_budgets(self, axes: Mapping[str, Any]) -> None:
        """Add the budget search's pick for each rung, in every core that the axes have."""
        budget, layout = self._judge.budget, self._runner.problem.layout
        rungs: list[Rung] = []
        for training in open_searches(axes):
            archs = list(dict.fromkeys(arch for arch, _ in cores_of(axes, training.get("structure"))))
            rungs += ladders(budget, archs, training, layout)
        if not rungs and not self._points:
            raise InputError(
                "a serial core keeps its tables in block RAM: raise --max-brams, or leave --arch out"
            )
        leaders = [rung for rung in rungs if rung.leader is None]
        found = list(zip(leaders, self._search(leaders), strict=True))
        followers = [
            replace(rung, training=outcome["tuned"])
            for leader, outcome in found
            for rung in rungs
            if rung.leader is leader and "failure" not in outcome and not rung.is_needless(outcome["load"])
        ]
        found += zip(followers, self._search(followers), strict=True)

        failures = [(rung, outcome["failure"]) for rung, outcome in found if "failure" in outcome]
        if failures and len(failures) == len(found) and not self._points:
            raise CheckError(f"every search failed ({failures[0][1]}): mend that, and run again with --retry")
        for rung, failure in failures:
            warnings.warn(f"the search for {rung} failed: {failure}", BncWarning, stacklevel=3)
        for rung, outcome in found:
            if "failure" not in outcome:
                self._add_pick(rung, outcome, cores_of(axes, (rung.leader or rung).training.get("structure")))

    def _search(self, rungs: Sequence[Rung]) -> list[dict[str, Any]]:
        jobs = []
        for rung in rungs:
            core = core_options_of(self._shared, {"arch": rung.arch})
            del core["lut_inputs"]  # the device's
            limits = {"device": self._device, "max_luts": rung.max_luts, "max_brams": rung.max_brams}
            # A point that is a LUT over its rung does no harm, unless that rung is the user's limit.
            must_fit = self._synthesizes and rung.counts_luts and rung.size == self._judge.budget.max_luts
            arguments = {"budget": limits, "training": rung.training, "core": core, "must_fit": must_fit}
            jobs.append(Job("search", f"for {rung}", arguments, HARDWARE_PACKAGES if must_fit else ()))
        return self._runner.run(jobs)

    def _add_pick(self, rung: Rung, outcome: Mapping[str, Any], cores: Sequence[tuple[str, int]]) -> None:
        learner, known = make_learner(outcome["settings"]), {point.design.id for point in self._points}
        for arch, lanes in cores:
            design = Design(learner, arch, lanes, outcome["ram_tables"])
            # Sliding tables are shaped for their core.
            if design.id not in known and (arch == rung.arch or not learner.SLIDES):
                self._points.append(Point(design, {"train": outcome}))

    def train_and_estimate(self) -> None:
        logger.info(
            "%d points of %d models", len(self._points), len({p.design.learner for p in self._points})
        )
        points = sorted(self._points, key=lambda point: -point.design.learner.size)
        untrained = [point for point in points if "train" not in point.outcomes]
        self._run(
            [(p, Job("train", p.design.learner.id, {"candidate": p.design.learner})) for p in untrained]
        )
        if self._runner.problem.guarantee:
            shared = {"models": len({point.design.learner for point in points})}
            trained = [point for point in points if not point.failed_step]
            self._run(
                [
                    (p, Job("thresholds", p.design.learner.id, {"model": self.model_of(p), **shared}))
                    for p in trained
                ]
            )
        trained = [point for point in points if not point.failed_step]
        self._run([(point, self._core_job("estimate", point, device=self._device)) for point in trained])

    def synthesize(self, placer: str | None, simulator: str) -> None:
        """Real figures move the front, and may uncover other points, so this goes round until it stands."""
        options = {"device": self._device, "place_and_route": placer is not None}
        packages = (f"yowasp-{placer}",) if placer else ()
        while worth := self._judge.worth_synthesis(self._points):
            logger.info("Synthesizing and simulating %d on or near the front", len(worth))
            work = [(point, self._core_job("synthesize", point, packages, **options)) for point in worth]
            self._run(
                work + [(point, self._core_job("simulate", point, simulator=simulator)) for point in worth]
            )
        if simulator == "auto" and any(point.figures.get("text_checked") is False for point in self._points):
            warnings.warn(
                "no C++ compiler or Icarus Verilog was found, so the Verilog text went unchecked. Install "
                "g++ or iverilog, and run `bnc-hw simulate` on the core that you pick",
                BncWarning,
                stacklevel=3,
            )

    def float_bounds(self, pick: Design) -> dict[str, Any] | None:
        """Bounds need a float network, and a pick is trained for its width: this is the nearest one."""
        problem = self._runner.problem
        if pick.learner.MONITORS or problem.rows.events or problem.layout.framing.is_stream:
            return None  # no network classifies such rows, or raw steps
        training = pick.learner.float_reference()
        (outcome,) = self._runner.run(
            [Job("bounds", f"of a float {training['structure']}", {"training": training})]
        )
        return {**training, **outcome}

    def _core_job(self, step: str, point: Point, packages: tuple[str, ...] = (), **arguments: Any) -> Job:
        core = core_options_of(self._shared, point.design.settings)
        return Job(
            step, point.design.id, {"model": self.model_of(point), "core": core, **arguments}, packages
        )

    def _run(self, work: Sequence[tuple[Point, Job]]) -> None:
        for (point, job), outcome in zip(work, self._runner.run([job for _, job in work]), strict=True):
            point.outcomes[job.step] = outcome


def _shared_core_options(given: Mapping[str, Any], layout: Layout, chip: Device) -> dict[str, Any]:
    """All of them, as a core of no tables checks and completes them. `beat_bytes` depends on the `arch`."""
    refuse_unknown("core_options", given, CoreOptions.only(*SHARED_CORE_OPTIONS).parameters())
    if layout.framing.is_stream:  # raw steps, which only sliding tables read
        layout = Layout(layout.columns, layout.classes)
    empty = QuantizedNetwork(Encoding(layout, ()), [0] * len(layout.classes), (), bits=1, unit=1)  # type: ignore[arg-type]
    checked = Core(empty, **given, arch="parallel", lut_inputs=chip.lut_inputs).spec.options
    shared = {name: checked[name] for name in (*SHARED_CORE_OPTIONS, "lut_inputs")}
    return shared if given.get("beat_bytes") else shared | {"beat_bytes": None}
