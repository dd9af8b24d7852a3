"""What a worker does. A step is sent all that it needs, and answers with plain JSON."""

import math
import pickle
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.bounds import bounds_table
from bnc_hw.core import Core
from bnc_hw.errors import BncError, BncWarning, CheckError
from bnc_hw.explore.baselines import Net, features
from bnc_hw.explore.budget.fit import search_of
from bnc_hw.explore.budget.options import SearchOptions
from bnc_hw.explore.costing import estimate_on, synthesize_on
from bnc_hw.explore.sweeps.points import EVENT_KEYS
from bnc_hw.explore.sweeps.problem import Problem
from bnc_hw.explore.sweeps.store import versions
from bnc_hw.explore.trainer import Trained, Trainer
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.registry import make_learner
from bnc_hw.learn.training import at_operating_point
from bnc_hw.learn.training import train as train_model
from bnc_hw.metrics import Evaluation
from bnc_hw.metrics.account import event_figures
from bnc_hw.model import Network, QuantizedNetwork
from bnc_hw.rtl.options import CoreOptions
from bnc_hw.tools.programs import work_folder
from bnc_hw.tools.simulation.simulate import SimulationError
from bnc_hw.tools.synthesis.devices import find_device

Outcome = dict[str, Any]
Options = Mapping[str, Any]


def search(problem: Problem, *, budget: Options, training: Options, core: Options, must_fit: bool) -> Outcome:
    """The model that `compile` picks for this budget. Only if it `must_fit` does synthesis check its area."""
    options = SearchOptions.for_search(budget, training, CoreOptions(**core))
    searched = search_of(problem.rows, options, problem.guarantee)
    pick = searched.pick()
    if must_fit:
        with suppress(CheckError):  # if nothing fits, the point shows by how much
            pick = searched.run(place_and_route=False)
    scored = searched.trials.train(pick.candidate, "full").trained  # so far a draft may have stood in for it
    return _described(replace(scored, model=pick.trained.model)) | {
        "settings": pick.trained.learner.settings,
        "ram_tables": pick.candidate.core_options.get("ram_tables"),
        "tuned": searched.tuned_options(pick.candidate),
        "load": searched.load(pick),
    }


def train(problem: Problem, *, candidate: Learner) -> Outcome:
    trainer = Trainer(problem.rows, candidate.axes(), guarantee=problem.guarantee)
    return _described(trainer.train(candidate, "full"))


def _described(trained: Trained) -> Outcome:
    model = trained.model
    tables, variables = model.tables, len(model.encoding.variables)
    # Which variables a table reads is learned too, and for ferns that is nearly as large as the entries.
    wiring_bits = sum(len(table.variables) for table in tables) * math.ceil(math.log2(max(variables, 1)))
    return {
        "model": model.to_json(),
        "validation_accuracy": trained.accuracy,
        "validation_rows": len(trained.is_right),
        "parameters": model.parameters,
        "table_bits": model.table_bits,
        "parameter_bits": model.table_bits + wiring_bits,
        "operations": len(model.classes) + sum(len(table.classes) for table in tables),
    }


def thresholds(problem: Problem, *, model: QuantizedNetwork, models: int) -> Outcome:
    """The sweep's `models` share the risk, so the guarantee holds for whichever of them is picked."""
    assert problem.guarantee is not None
    return {"model": at_operating_point(model, problem.guarantee, risk_share=1 / models).to_json()}


def estimate(problem: Problem, *, model: QuantizedNetwork, core: Options, device: str) -> Outcome:
    """Every figure that needs no outside tool."""
    built = Core(model, **core)
    return {
        **_test_figures(problem, model),
        "latency_cycles": built.spec.latency_cycles,
        "interval_cycles": built.spec.interval_cycles,
        **{name: int(count) for name, count in asdict(estimate_on(built, find_device(device))).items()},
    }


def _test_figures(problem: Problem, model: QuantizedNetwork) -> Outcome:
    assert problem.rows.test is not None
    if problem.rows.events:
        figures = event_figures(model, problem.rows.test.rows, problem.rows.test.origin)
        return {key: figures[key] for key in EVENT_KEYS}
    decisions = model.decide_codes(problem.test.codes)
    return {"accuracy": Evaluation.of(model, decisions, problem.test.dataset.y).accuracy}


def synthesize(
    _problem: Problem, *, model: QuantizedNetwork, core: Options, device: str, place_and_route: bool
) -> Outcome:
    return asdict(synthesize_on(Core(model, **core), find_device(device), place_and_route=place_and_route))


def simulate(problem: Problem, *, model: QuantizedNetwork, core: Options, simulator: str) -> Outcome:
    try:
        report = Core(model, **core).simulate(problem.test.dataset.X, simulator=simulator)
    except SimulationError as error:
        return {"failure": str(error), "mismatches": error.report and error.report.mismatches}
    return {key: getattr(report, key) for key in ("samples", "mismatches", "simulator", "text_checked")}


def bounds(problem: Problem, *, training: Options) -> Outcome:
    """Train a float network, and draw what rounding it may cost on the validation rows."""
    kept, validation = problem.rows.validation_split()
    network = train_model(make_learner({**training, "search": False}), kept.rebalanced(), "auto")
    assert isinstance(network, Network)
    rows = validation.dataset
    table = bounds_table(network.from_tables, rows.X, rows.y)
    with work_folder() as folder:
        table.plot(folder / "bounds.svg")
        picture = (folder / "bounds.svg").read_text(encoding="utf-8")
    return {"validation_accuracy": 1 - table.float_error, "svg": picture}


def baseline(problem: Problem, *, net: Net) -> Outcome:
    from bnc_hw.explore.baselines.training import fit  # JAX is an extra

    training, validation, test = _scaled(problem, image=net.family == "cnn")
    decide = fit(net, *training, seed=problem.rows.seed)
    scored = {"validation_accuracy": validation, "accuracy": test}
    return {key: float(np.mean(decide(rows) == targets)) for key, (rows, targets) in scored.items()}


@lru_cache(maxsize=1)  # dozens of nets take the same rows
def _scaled(problem: Problem, *, image: bool) -> list[tuple[NDArray[np.float32], NDArray[np.integer]]]:
    """The inputs and the targets of the training, the validation and the test rows."""
    parts = [*problem.rows.validation_split(), problem.test]
    scaling = features.Scaling(problem.layout, parts[0].codes, image=image)
    return [(scaling(part.codes), part.targets) for part in parts]


STEPS: dict[str, Callable[..., Outcome]] = {
    step.__name__: step
    for step in (search, train, thresholds, estimate, synthesize, simulate, bounds, baseline)
}
_unpickled = lru_cache(maxsize=1)(pickle.loads)


def perform(step: str, expected: Mapping[str, str], arguments: bytes, problem: bytes) -> Outcome:
    """Any fault becomes a `failure`. Other versions than the sweep's are refused: its keys would lie."""
    here = versions(tuple(expected)[1:])
    for name, version in expected.items():
        if here[name] != version:
            return {"refusal": f"a worker has {name} {here[name]}, and this sweep has {version}"}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BncWarning)  # the sweep itself gives each warning, once
            return STEPS[step](_unpickled(problem), **pickle.loads(arguments))
    except BncError as error:
        return {"failure": str(error)}
    except Exception as error:
        return {"failure": f"{type(error).__name__}: {error}"}
