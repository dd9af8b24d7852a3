"""The scenarios of a whole run. Those of a reloadable core begin with its first model and a load."""

from dataclasses import dataclass, replace

import numpy as np

from bnc_hw.model import QuantizedNetwork
from bnc_hw.rtl.reloadable.status import ModelStatus, short_hash
from bnc_hw.rtl.spec import CoreSpec, Samples
from bnc_hw.tools.simulation import stimulus
from bnc_hw.tools.simulation.stimulus import MADE_UP, Scenario


@dataclass(frozen=True, kw_only=True)
class ReloadScenario(Scenario):
    """With what a reloadable core must show at its end. The hash counts only beside READY."""

    model_status: ModelStatus
    model_hash: int | None = None


def scenarios(
    spec: CoreSpec,
    samples: Samples,
    *,
    stress_samples: int,
    seed: int,
    made_up: bool = False,
    brief: bool = False,
    runs: int = 1,
    close_calls: int = 0,
) -> list[Scenario]:
    """`stimulus.rows_then_stress`, after the folder's image has gone through the load port.

    Before that, a few made-up rows check the model that the core powers up with. Then an image with every
    bit inverted must be refused. It also overwrites all the memories, so that nothing is right by being
    left over. A `brief` run leaves those two out.
    """
    rest = stimulus.rows_then_stress(
        spec,
        samples,
        stress_samples=stress_samples,
        seed=seed,
        made_up=made_up,
        runs=runs,
        close_calls=close_calls,
    )
    if not spec.reloadable:
        return rest
    loaded: list[Scenario] = [_holding(spec.model, scenario) for scenario in rest]
    loaded[0] = _after_loading(spec.image, loaded[0])
    if brief:
        return loaded

    first = replace(spec, model=spec.first_model)
    at_power_up = _few_rows(first, "with the model that the core powers up with", stress_samples, seed)
    refused = _few_rows(spec, "after loading a wrong image", 0, seed)
    no_class = replace(refused.due, results=np.full_like(refused.due.results, 0xFF))
    refused = ReloadScenario(**vars(replace(refused, due=no_class)), model_status=ModelStatus.WRONG_CORE)
    inverted = bytes(byte ^ 0xFF for byte in spec.image)
    return [_holding(first.model, at_power_up), _after_loading(inverted, refused), *loaded]


def _few_rows(spec: CoreSpec, name: str, count: int, seed: int) -> Scenario:
    rows = stimulus.made_up_samples(spec, max(2, count), np.random.default_rng([seed, 3]))
    scenario = stimulus.full_rate(spec, stimulus.Draw.of(rows), seed=seed)
    return replace(scenario, name=name, rows=np.full(len(scenario.rows), MADE_UP), reported=None)


def _holding(model: QuantizedNetwork, scenario: Scenario) -> Scenario:
    return ReloadScenario(**vars(scenario), model_status=ModelStatus.READY, model_hash=short_hash(model.hash))


def _after_loading(image: bytes, scenario: Scenario) -> Scenario:
    return replace(scenario, phase=replace(scenario.phase, image=image))
