"""`sweep`: train each model once, estimate every design, and synthesize until the front is real."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bnc_hw.core import Core
from bnc_hw.errors import BncWarning, InputError, flag
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.report import render_report
from bnc_hw.explore.sweeps import comparison, fitted_grid, results
from bnc_hw.explore.sweeps.axes import Design, designs, open_structures, read_axes
from bnc_hw.explore.sweeps.evaluations import evaluate_front
from bnc_hw.explore.sweeps.points import Judge, Point, choose_pick, core_options_of
from bnc_hw.explore.sweeps.problem import Problem
from bnc_hw.explore.sweeps.results import SweepResult
from bnc_hw.explore.sweeps.runner import Job, Runner
from bnc_hw.explore.sweeps.store import Store
from bnc_hw.explore.sweeps.workers import DaskWorkers, LocalWorkers
from bnc_hw.export.earlier_core import EarlierCore
from bnc_hw.learn.loading import RowOptions
from bnc_hw.learn.registry import make_learner
from bnc_hw.model import Encoding, Layout, QuantizedNetwork
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.options.data import ROW_GROUPS
from bnc_hw.options.group import refuse_unknown, takes
from bnc_hw.options.limits import Limits
from bnc_hw.options.quantizing import PointOptions
from bnc_hw.options.sweep import SHARED_CORE_OPTIONS, SweepOptions
from bnc_hw.rtl import ARCHITECTURES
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
    rule, row_options = OperatingPoint.of(options, alone=True), RowOptions.of(options, X)
    results.check_folder(folder)

    grid = read_axes(Path(axes)) if isinstance(axes, str | Path) else axes or {}
    grid = {**row_options.source.core_options, **grid}
    max_brams = chip.brams if limits.max_brams is None else limits.max_brams
    problem = Problem.load(X if y is None else (X, y), test, row_options, rule, max_brams=max_brams)
    kept, validation = problem.split
    points = [
        Point(each) for each in designs(grid, classes=len(problem.layout.classes), lut_inputs=chip.lut_inputs)
    ]
    if any(point.design.learner.SLIDES for point in points) and problem.layout.framing.frame is None:
        raise InputError("a sweep takes --structure sliding only for images: give --image, or use `compile`")
    shared = _shared_core_options(core_options or {}, problem.layout, chip)
    archs = sorted({point.design.arch for point in points})
    for name in shared:
        if all(name in idle_options(arch, shared) for arch in archs):
            message = f"{flag(name)} is ignored: every point is {' or '.join(archs)}"
            warnings.warn(message, BncWarning, stacklevel=2)
    EarlierCore(options.get("layout")).warn_of_unkept_scores()
    families = comparison.check_families(work.baselines, problem.layout)

    with closing(workers):
        runner = Runner(problem, Store(folder), workers, work.timeout, work.retry)
        search = _Search(runner, judge, points, shared)
        for structure in open_structures(grid):
            search.add_fitted_grid(structure)
        search.train_and_estimate()
        if work.synth:
            search.synthesize(placer, simulator)
        front = judge.front(point for point in points if point.synthesized or not work.synth)
        pick = choose_pick(front, len(validation)) if front else None
        described = [judge.describe(point, pareto=point in front) for point in points]
        nets = comparison.tune_baselines(runner, families, described)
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
        "comparison": comparison.compare(described, nets),
    }
    model = search.model_of(pick) if pick else None
    results.write(
        folder, document, render_report(document, model, problem.test.codes, problem.test.targets, bounds)
    )
    logger.info("%d steps were run, and %d taken from earlier runs", runner.ran, runner.reused)
    return SweepResult.open(folder)


class _Search:
    def __init__(self, runner: Runner, judge: Judge, points: list[Point], shared: Mapping[str, Any]) -> None:
        self._runner, self._judge, self._points, self._shared = runner, judge, points, shared
        self._device = judge.budget.device.name

    def model_of(self, point: Point) -> QuantizedNetwork:
        return self._runner.store.model(point.figures["model"])

    def add_fitted_grid(self, structure: str) -> None:
        """Add the models that a budget search makes in LUTs, each in every core that the grid has."""
        known = [point.design for point in self._points]
        cores = list(dict.fromkeys((d.arch, d.lanes) for d in known if d.learner.structure == structure))
        for arch in {arch for arch, _ in cores if not ARCHITECTURES[arch].tables_in_ram}:
            arguments: dict[str, Any] = {"structure": structure, "arch": arch, "device": self._device}
            arguments["max_luts"] = self._judge.budget.max_luts or fitted_grid.MAX_LUTS
            arguments["core"] = core_options_of(self._shared, arch, 1)
            (outcome,) = self._runner.run([Job("grid", f"of {structure}", arguments)])
            if "failure" in outcome:
                message = f"the grid of {structure} could not be fitted to the data: {outcome['failure']}"
                warnings.warn(message, BncWarning, stacklevel=3)
            fitted = [
                Design(make_learner(model), *core) for model in outcome.get("models", ()) for core in cores
            ]
            self._points += [Point(design) for design in dict.fromkeys(fitted) if design not in known]

    def train_and_estimate(self) -> None:
        logger.info(
            "%d points of %d models", len(self._points), len({p.design.learner for p in self._points})
        )
        points = sorted(self._points, key=lambda point: -point.design.learner.size)
        self._run([(p, Job("train", p.design.learner.id, {"candidate": p.design.learner})) for p in points])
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

    def float_bounds(self, pick: Design) -> dict[str, Any]:
        """Bounds need a float network, and a pick is trained for its width: this is the nearest one."""
        training = pick.learner.float_reference()
        (outcome,) = self._runner.run(
            [Job("bounds", f"of a float {training['structure']}", {"training": training})]
        )
        return {**training, **outcome}

    def _core_job(self, step: str, point: Point, packages: tuple[str, ...] = (), **arguments: Any) -> Job:
        core = core_options_of(self._shared, point.design.arch, point.design.lanes)
        return Job(
            step, point.design.id, {"model": self.model_of(point), "core": core, **arguments}, packages
        )

    def _run(self, work: Sequence[tuple[Point, Job]]) -> None:
        for (point, job), outcome in zip(work, self._runner.run([job for _, job in work]), strict=True):
            point.outcomes[job.step] = outcome


def _shared_core_options(given: Mapping[str, Any], layout: Layout, chip: Device) -> dict[str, Any]:
    """All of them, as a core of no tables checks and completes them. `beat_bytes` depends on the `arch`."""
    refuse_unknown("core_options", given, CoreOptions.only(*SHARED_CORE_OPTIONS).parameters())
    empty = QuantizedNetwork(Encoding(layout, ()), [0] * len(layout.classes), (), bits=1, unit=1)  # type: ignore[arg-type]
    checked = Core(empty, **given, arch="parallel", lut_inputs=chip.lut_inputs).spec.options
    shared = {name: checked[name] for name in (*SHARED_CORE_OPTIONS, "lut_inputs")}
    return shared if given.get("beat_bytes") else shared | {"beat_bytes": None}
