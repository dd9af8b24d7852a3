"""`fit_budget`: from labelled rows and limits to the most accurate core within them."""

from collections.abc import Mapping
from typing import Any

from bnc_hw.boards import BoardOptions
from bnc_hw.data.normal_rows import are_all_normal
from bnc_hw.errors import InputError
from bnc_hw.explore.budget.accuracy_search import smallest_core
from bnc_hw.explore.budget.candidate_search import Search
from bnc_hw.explore.budget.candidates import Candidate, Trials, first_candidates
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.explore.budget.monitor_search import search_monitor
from bnc_hw.explore.budget.options import SearchOptions
from bnc_hw.explore.budget.result import BudgetResult
from bnc_hw.explore.budget.sliding_search import SlidingSearch, better_search, sliding_starts
from bnc_hw.explore.budget.thresholds import RISK_SHARES, with_thresholds
from bnc_hw.explore.trainer import Trainer
from bnc_hw.learn.guard import reserve
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.learn.registry import warn_of_idle
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Layout
from bnc_hw.operating_point import Guarantee
from bnc_hw.options.data import ColumnOptions, ImageOptions, ReadingOptions, SamplingOptions, SplitOptions
from bnc_hw.options.group import parameters_of, refuse_unknown, takes
from bnc_hw.options.limits import GoalOptions, Limits
from bnc_hw.options.quantizing import PointOptions
from bnc_hw.rtl import ARCHITECTURES
from bnc_hw.rtl.options import CoreOptions
from bnc_hw.rtl.spec import idle_options
from bnc_hw.tools.options import SynthesisOptions
from bnc_hw.tools.programs import yowasp_version

_ROW_OPTIONS = (
    ColumnOptions,
    ImageOptions,
    ReadingOptions.only("keep"),
    SamplingOptions.only("class_weight"),
)


@takes(
    Limits,
    GoalOptions,
    PointOptions,
    SynthesisOptions,
    BoardOptions.only("board"),
    SplitOptions.only("groups", "ordered"),
    SamplingOptions.only("seed"),
)
def fit_budget(
    X: Any,
    y: Any = None,
    *,
    training: Mapping[str, Any] | None = None,
    core_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> BudgetResult:
    """Search for the most accurate core that synthesis finds within the limits, and that fits the device.

    The device is xc7 unless `device` or `board` names another. A board keeps room for its UART, and leaves
    placing to `Core.build`. `training` holds parameters of `BayesNetClassifier`, and `core_options` those
    of `Core`; what they name stays fixed. Raises `CheckError`, with the smallest size, if nothing fits.

    With `min_accuracy`, search instead for the smallest core that has that accuracy at `confidence`, on
    rows that are set aside first. With an operating point, search for the most answers or the highest mean
    recall of the classes but `normal`, which `validation_accuracy` then estimates.
    """
    training, core_options = training or {}, core_options or {}
    refuse_unknown("training", training, parameters_of(TrainingOptions, *_ROW_OPTIONS))
    refuse_unknown("core_options", core_options, CoreOptions.parameters())
    search = SearchOptions.for_search(
        options, TrainingOptions.of(training).given, CoreOptions(**core_options)
    )
    if options.get("confidence") is not None and not search.reserves:
        raise InputError("in a budget search, --confidence is that of --min-accuracy: give that too")
    rows = load_rows(
        (X, y),
        RowOptions.of({**training, **options}, X if getattr(X, "ndim", 0) == 4 else None),
        validates=True,
        reserves=search.reserves,
    )
    return search_budget(rows, search)


def search_budget(rows: TrainingRows, options: SearchOptions) -> BudgetResult:
    """`fit_budget`, from rows that are loaded."""
    goal, point, place_and_route = options.goal, options.point, options.places_core
    if place_and_route and options.device.family.nextpnr:
        yowasp_version(options.device.family.nextpnr)  # a missing one shows before the long search

    if are_all_normal(rows.layout, rows.targets):
        return search_monitor(rows, options, _architectures(options, options.budget())[0])
    size: dict[str, Any] = {"max_luts": options.limits.max_luts, "lut_inputs": options.device.lut_inputs}
    rows, guarantee = reserve(rows, point, risk_share=RISK_SHARES[0], **size) if point else (rows, None)
    rows, unseen = goal.reserve(rows) if goal else (rows, None)
    search = search_of(rows, options, guarantee)
    bound = None
    if goal and unseen is not None:
        pick, bound = smallest_core(search, goal, unseen, place_and_route=place_and_route)
    else:
        pick = search.run(place_and_route=place_and_route)
    if guarantee:
        pick = with_thresholds(search, pick, guarantee, place_and_route=place_and_route)
    assert pick.synthesis is not None
    tried = tuple(trial.to_json() for trial in search.trials.tried.values())
    return BudgetResult(
        pick.core,
        pick.synthesis,
        pick.trained.accuracy,
        pick.estimate.luts,
        str(pick.candidate),
        tried,
        bound,
    )


def search_of(rows: TrainingRows, options: SearchOptions, guarantee: Guarantee | None) -> Search:
    """The one search, for `compile` and for each budget of a sweep. It never sees the guarantee's rows."""
    training, budget = rows.options(options.training, searching=True), options.budget()
    if training.pop("holdout", None) == "validation":
        raise InputError("a budget search ends by training on all the rows: leave --holdout out")
    sliding, starts = _starts(rows.layout, training, options, budget)
    warn_of_idle(training, beside={"structure": [*sliding, *starts][0].learner.structure})
    trainer = Trainer(rows, fixed=training, guarantee=guarantee)
    trials = Trials(trainer, budget.device, options.core.given, budget.timing)
    search = Search(trials, budget, starts, fixed=set(training))
    if not sliding:
        return search
    own = SlidingSearch(trials, budget, sliding, fixed=set(training))
    return better_search(own, search) if starts else own


def _starts(
    layout: Layout, training: Mapping[str, Any], options: SearchOptions, budget: Budget
) -> tuple[list[Candidate], list[Candidate]]:
    """The first candidates of sliding tables, and those of the other structures."""
    core_options, lut_inputs = options.core.given, budget.device.lut_inputs
    in_ram = core_options.get("ram_tables", not (budget.only_luts or budget.max_brams == 0))
    usable = _usable_architectures(core_options)
    sliding = sliding_starts(layout, training, usable, bool(in_ram), lut_inputs)
    try:
        return sliding, first_candidates(training, _architectures(options, budget), lut_inputs)
    except InputError:  # such as more tests in a table than ferns take
        if not sliding:
            raise
        return sliding, []


def _usable_architectures(core_options: Mapping[str, Any]) -> tuple[str, ...]:
    if "arch" in core_options:
        return (core_options["arch"],)
    usable = tuple(arch for arch in ARCHITECTURES if not idle_options(arch, core_options))
    if not usable:
        raise InputError("--lanes and --logic-depth apply to different architectures: give one")
    return usable


def _architectures(options: SearchOptions, budget: Budget) -> tuple[str, ...]:
    usable, limits = _usable_architectures(options.core.given), options.limits
    in_ram = tuple(arch for arch in usable if ARCHITECTURES[arch].tables_in_ram)
    in_luts = tuple(arch for arch in usable if arch not in in_ram)
    is_urgent = (limits.max_latency or limits.max_interval) and budget.max_brams is None
    if budget.only_luts or budget.max_brams == 0 or is_urgent:
        return in_luts or usable
    # A chip's block RAM holds more table bits than its LUTs do, and a serial core builds far sooner.
    return (in_ram or usable) if budget.max_luts is None else usable
