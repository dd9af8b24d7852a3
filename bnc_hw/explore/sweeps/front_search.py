"""`sweep`: train each model once, estimate every design, and synthesize until the front is real."""

import logging
import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from numbers import Real
from pathlib import Path
from typing import Any

from bnc_hw.core import Core
from bnc_hw.data.segments import Segments
from bnc_hw.data.streams import array_options, framing_of, read_segments
from bnc_hw.errors import BncWarning, InputError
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
from bnc_hw.learn.inputs import as_seed
from bnc_hw.learn.registry import make_learner
from bnc_hw.model import Encoding, Layout, QuantizedNetwork
from bnc_hw.model.number_format import check_width
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.rtl import ARCHITECTURES
from bnc_hw.rtl.spec import default_arch, idle_options
from bnc_hw.stages.front_end.learn import STREAM_OPTIONS
from bnc_hw.tools import SIMULATORS
from bnc_hw.tools.programs import yowasp_version
from bnc_hw.tools.synthesis.devices import Device, find_device

logger = logging.getLogger(__name__)

_SHARED_CORE_OPTIONS = ("name", "beat_bytes", "scores", "logic_depth")


def sweep(
    X: Any,
    y: Any,
    folder: str | Path,
    *,
    test: tuple[Any, ...] | None = None,
    groups: Any = None,
    ordered: bool | None = None,
    class_weight: Any = None,
    reject_for_accuracy: float | None = None,
    normal: Any = None,
    max_false_alarms: float | None = None,
    confidence: float | None = None,
    axes: Mapping[str, Any] | str | Path | None = None,
    device: str = "xc7",
    max_luts: int | None = None,
    max_brams: int | None = None,
    max_interval: int | None = None,
    min_fmax: float | None = None,
    core_options: Mapping[str, Any] | None = None,
    synth: bool = True,
    place_and_route: bool = True,
    simulator: str = "auto",
    baselines: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float = 1800,
    retry: bool = False,
    layout: Layout | str | Path | None = None,
    formats: Mapping[str, str] | None = None,
    nullable: Sequence[str] = (),
    categorical: Sequence[str] = (),
    keep: Sequence[str] = (),
    window: int | None = None,
    hop: int | None = None,
    recording: str | None = None,
    clips: bool = False,
    rate: float | None = None,
    clock_mhz: float | None = None,
    seed: int = 0,
    data_name: str | None = None,
) -> SweepResult:
    """Explore accuracy against area, and write the results into `folder`. docs/sweep.md has the options.

    Steps that an earlier sweep finished in this folder are not done again. A step that fails is recorded
    in its point, and raises nothing: if no point is sound, the result's `pick` is None.
    """
    folder, chip = Path(folder), find_device(device)
    placer = chip.family.nextpnr if synth and place_and_route else None
    judge = _judge(Budget(chip, max_luts, max_brams), min_fmax, max_interval, placer)
    if simulator not in SIMULATORS:
        raise InputError(f"the simulator must be one of {', '.join(SIMULATORS)}, not {simulator!r}")
    workers, timeout = _workers(jobs, scheduler), _positive("timeout", timeout)
    rule = OperatingPoint.named(reject_for_accuracy, normal, max_false_alarms, confidence, alone=True)
    results.check_folder(folder)

    columns = {"layout": layout, "formats": formats, "nullable": nullable, "categorical": categorical}
    grid = read_axes(Path(axes)) if isinstance(axes, str | Path) else axes or {}
    values: tuple[Any, ...] = window, hop, recording, clips, rate, clock_mhz
    stream = dict(zip(STREAM_OPTIONS, values, strict=True))
    if framing := framing_of(layout, **stream | array_options(X, window, layout)):
        X = read_segments(
            (X, y), framing, reading={"keep": keep}, columns=columns, groups=groups, ordered=bool(ordered)
        )
    if isinstance(X, Segments):
        grid = {"arch": (default_arch({}, stream=True),), **grid}
        brams = chip.brams if max_brams is None else max_brams
        problem = Problem.of_stream(
            X, test, as_seed(seed), max_brams=brams, class_weight=class_weight, reserve=bool(rule)
        )
    else:
        problem = Problem.of(
            X,
            y,
            test,
            columns,
            as_seed(seed),
            groups=groups,
            ordered=ordered,
            keep=keep,
            class_weight=class_weight,
        )
    problem = problem.reserve(rule) if rule else problem
    kept, validation = problem.split
    points = [
        Point(each) for each in designs(grid, classes=len(problem.layout.classes), lut_inputs=chip.lut_inputs)
    ]
    shared = _shared_core_options(core_options or {}, problem.layout, chip)
    archs = sorted({point.design.arch for point in points})
    for name in shared:
        if all(name in idle_options(arch, shared) for arch in archs):
            message = f"--{name.replace('_', '-')} is ignored: every point is {' or '.join(archs)}"
            warnings.warn(message, BncWarning, stacklevel=2)
    EarlierCore(layout).warn_of_unkept_scores()
    families = comparison.check_families(baselines, problem.layout)

    with closing(workers):
        runner = Runner(problem, Store(folder), workers, timeout, retry)
        search = _Search(runner, judge, points, shared)
        for structure in open_structures(grid):
            search.add_fitted_grid(structure)
        search.train_and_estimate()
        if synth:
            search.synthesize(placer, simulator)
        front = judge.front(point for point in points if point.synthesized or not synth)
        pick = choose_pick(front, len(validation)) if front else None
        described = [judge.describe(point, pareto=point in front) for point in points]
        nets = comparison.tune_baselines(runner, families, described)
        bounds = search.float_bounds(pick.design) if pick else None

    front_models = {point.design.id: search.model_of(point) for point in front}
    document = {
        "device": device,
        "bram_luts": chip.bram_luts,
        "limits": _limits(judge),
        "core_options": shared,
        "data_name": None if data_name is None else str(data_name),
        "label": problem.layout.label,
        "rows": {"training": len(kept), "validation": len(validation), "test": len(problem.test.y)},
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


def _judge(budget: Budget, min_fmax: float | None, max_interval: int | None, placer: str | None) -> Judge:
    if placer:
        yowasp_version(placer)  # a missing extra is named now, and not after the training
    if min_fmax is not None:
        if not placer:
            raise InputError("--min-fmax needs synthesis with place and route, on an iCE40 or ECP5 --device")
        min_fmax = _positive("min_fmax", min_fmax)
    if max_interval is not None:
        max_interval = check_width("max_interval", max_interval, least=1, most=2**31)
    return Judge(budget, min_fmax, max_interval)


def _limits(judge: Judge) -> dict[str, Any]:
    sizes = {"max_luts": judge.budget.max_luts, "max_brams": judge.budget.max_brams}
    timing = {"max_interval": judge.max_interval, "min_fmax": judge.min_fmax}
    return {name: most if most is None else int(most) for name, most in sizes.items()} | timing


def _positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or math.isnan(value) or not 0 < float(value) <= 1e6:
        raise InputError(f"{name} must be a number above 0 and up to 1,000,000, not {value!r}")
    return float(value)


def _workers(jobs: int | None, scheduler: str | None) -> LocalWorkers | DaskWorkers:
    if scheduler is None:
        return LocalWorkers(None if jobs is None else check_width("jobs", jobs, least=1, most=4096))
    if jobs is not None:
        raise InputError("--jobs counts local processes, and a cluster has its own workers: give one")
    return DaskWorkers(scheduler)


def _shared_core_options(given: Mapping[str, Any], layout: Layout, chip: Device) -> dict[str, Any]:
    """All of them, as a core of no tables checks and completes them. `beat_bytes` depends on the `arch`."""
    if unknown := sorted(set(given) - set(_SHARED_CORE_OPTIONS)):
        raise InputError(f"core_options takes {', '.join(_SHARED_CORE_OPTIONS)}, not {unknown[0]!r}")
    empty = QuantizedNetwork(Encoding(layout, ()), [0] * len(layout.classes), (), bits=1, unit=1)  # type: ignore[arg-type]
    checked = Core(empty, **given, arch="parallel", lut_inputs=chip.lut_inputs).spec.options
    shared = {name: checked[name] for name in (*_SHARED_CORE_OPTIONS, "lut_inputs")}
    return shared if given.get("beat_bytes") else shared | {"beat_bytes": None}
