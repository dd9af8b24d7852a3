"""`fit_budget`: from labelled rows and limits to the most accurate core within them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bnc_hw.boards import Board, find_board
from bnc_hw.core import Core
from bnc_hw.errors import InputError
from bnc_hw.explore.budget.accuracy_search import MAX_GOAL_LUTS, smallest_core
from bnc_hw.explore.budget.candidate_search import Search
from bnc_hw.explore.budget.candidates import Trials, first_candidates
from bnc_hw.explore.budget.goal import Goal
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.budget.thresholds import RISK_SHARES, with_thresholds
from bnc_hw.explore.timing import Timing
from bnc_hw.explore.trainer import Trainer
from bnc_hw.learn.loading import RowOptions, load_rows
from bnc_hw.learn.registry import PARAMETERS, warn_of_idle
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.rtl import ARCHITECTURES
from bnc_hw.rtl.spec import CoreSpec, check_options, idle_options
from bnc_hw.tools.programs import yowasp_version
from bnc_hw.tools.synthesis.devices import find_device
from bnc_hw.tools.synthesis.synthesize import SynthesisReport

ROW_OPTIONS = ("class_weight", "layout", "formats", "nullable", "categorical", "keep")


@dataclass(frozen=True)
class BudgetResult:
    """`synthesis` is the real report on `core`. `tried` describes each model that was trained, as JSON."""

    core: Core
    synthesis: SynthesisReport
    validation_accuracy: float
    estimated_luts: int
    description: str
    tried: tuple[dict[str, Any], ...]
    accuracy_bound: float | None = None  # with `min_accuracy`: the lower limit from the rows set aside


def fit_budget(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    ordered: bool | None = None,
    max_luts: int | None = None,
    max_brams: int | None = None,
    max_latency: int | None = None,
    min_fmax: float | None = None,
    max_ffs: int | None = None,
    min_accuracy: float | None = None,
    reject_for_accuracy: float | None = None,
    normal: Any = None,
    max_false_alarms: float | None = None,
    confidence: float | None = None,
    device: str | None = None,
    board: str | Path | Board | None = None,
    training: Mapping[str, Any] | None = None,
    core_options: Mapping[str, Any] | None = None,
    place_and_route: bool = True,
    seed: int = 0,
) -> BudgetResult:
    """Search for the most accurate core that synthesis finds within the limits, and that fits the device.

    The device is xc7 unless `device` or `board` names another. A board keeps room for its UART, and leaves
    placing to `Core.build`. `training` holds parameters of `BayesNetClassifier`, and `core_options` those
    of `Core`; what they name stays fixed. Raises `CheckError`, with the smallest size, if nothing fits.

    With `min_accuracy`, search instead for the smallest core that has that accuracy at `confidence`, by
    default 0.95, on rows that are set aside first. With an operating point, search for the most answers or
    the highest mean recall of the classes but `normal`, which `validation_accuracy` then estimates.

    The rows that it chooses on are whole `groups`, if those are given, or with `ordered` the last rows.
    By default, the rows decide that, as in `BayesNetClassifier.fit`.
    """
    training = _given("training", training, {*PARAMETERS, *ROW_OPTIONS})
    if training.pop("holdout", "auto") not in ("auto", "refit"):
        raise InputError("a budget search ends by training on all the rows: leave --holdout out")
    core_options = _given("core_options", core_options, set(CoreSpec.OPTIONS))
    check_options(core_options)
    point = OperatingPoint.named(reject_for_accuracy, normal, max_false_alarms, confidence)
    if point and min_accuracy is not None:
        raise InputError(
            "--min-accuracy counts every row, unlike an operating point: give --max-luts instead"
        )
    goal = None if point else Goal.of(min_accuracy, confidence)
    if goal and max_luts is None and max_brams is None and board is None:
        max_luts = MAX_GOAL_LUTS
    budget = _budget(max_luts, max_brams, device, board)
    budget.timing = Timing(budget.device, max_latency, min_fmax, max_ffs, spares_luts=True)
    place_and_route = place_and_route and board is None
    if place_and_route and budget.device.family.nextpnr:
        yowasp_version(budget.device.family.nextpnr)  # a missing one shows before the long search

    starts = first_candidates(training, _architectures(budget, core_options), budget.device.lut_inputs)
    warn_of_idle(training, beside={"structure": starts[0].learner.structure})
    columns = {name: training[name] for name in ROW_OPTIONS if name in training}
    reading, class_weight = {"keep": columns.pop("keep", ())}, columns.pop("class_weight", None)
    of_rows = RowOptions(
        reading=reading, columns=columns, groups=groups, ordered=ordered, class_weight=class_weight, seed=seed
    )
    rows = X if isinstance(X, TrainingRows) else load_rows((X, y), of_rows)  # OLD: search_budget(rows)
    rows, guarantee = rows.reserve(point, risk_share=RISK_SHARES[0]) if point else (rows, None)
    rows, unseen = goal.reserve(rows) if goal else (rows, None)
    trainer = Trainer(rows, fixed=training, guarantee=guarantee)
    trials = Trials(trainer, budget.device, core_options, budget.timing)
    search = Search(trials, budget, starts, fixed=set(training))
    bound = None
    if goal and unseen is not None:
        pick, bound = smallest_core(search, goal, unseen, place_and_route=place_and_route)
    else:
        pick = search.run(place_and_route=place_and_route)
    if guarantee:
        pick = with_thresholds(search, pick, guarantee, place_and_route=place_and_route)
    assert pick.synthesis is not None
    tried = tuple(trial.to_json() for trial in trials.tried.values())
    return BudgetResult(
        pick.core,
        pick.synthesis,
        pick.trained.accuracy,
        pick.estimate.luts,
        str(pick.candidate),
        tried,
        bound,
    )


def _given(what: str, options: Mapping[str, Any] | None, known: set[str]) -> dict[str, Any]:
    if unknown := sorted(set(options or {}) - known):
        raise InputError(f"{what} takes {', '.join(sorted(known))}, not {unknown[0]!r}")
    return {name: value for name, value in (options or {}).items() if value is not None}


def _budget(
    max_luts: int | None, max_brams: int | None, device: str | None, board: str | Path | Board | None
) -> Budget:
    found = None if board is None else find_board(board)
    if found and device not in (None, found.device):
        raise InputError(f"the {found.name} carries the {found.device}, not the {device}: leave --device out")
    chip = find_device(found.device if found else device or "xc7")
    if max_luts is None and max_brams is None and chip.luts is None:
        raise InputError(f"{chip.name} is a family with no size of its own: give max_luts or max_brams")
    return Budget(chip, max_luts, max_brams, found)


def _architectures(budget: Budget, core_options: Mapping[str, Any]) -> tuple[str, ...]:
    if "arch" in core_options:
        return (core_options["arch"],)
    usable = tuple(arch for arch in ARCHITECTURES if not idle_options(arch, core_options))
    if not usable:
        raise InputError("--lanes and --logic-depth apply to different architectures: give one")
    in_ram = tuple(arch for arch in usable if ARCHITECTURES[arch].tables_in_ram)
    in_luts = tuple(arch for arch in usable if arch not in in_ram)
    only_luts = budget.max_brams is None and budget.max_luts is not None and budget.board is None
    is_urgent = budget.timing and budget.timing.max_latency and budget.max_brams is None
    if only_luts or budget.max_brams == 0 or is_urgent:
        return in_luts or usable
    # A chip's block RAM holds more table bits than its LUTs do, and a serial core builds far sooner.
    return (in_ram or usable) if budget.max_luts is None else usable
