"""The scenarios of a whole run. Those of a reloadable core begin with its first model and a load."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bnc_hw.export.inputs import MADE_UP, Samples, input_of
from bnc_hw.model import QuantizedNetwork
from bnc_hw.rtl.reloadable.status import HASH_BITS, ModelStatus, short_hash
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.simulation import stimulus
from bnc_hw.tools.simulation.stimulus import Scenario


@dataclass(frozen=True, kw_only=True)
class ReloadScenario(Scenario):
    """With what a reloadable core must show at its end. The hash counts only beside READY."""

    model_status: ModelStatus
    model_hash: int | None = None

    def status_fault(self, ports: list[int]) -> tuple[str, str] | None:
        if not ports:
            return "unknown", "model_status or model_hash is X or Z"
        status, model_hash = ports
        if status != self.model_status:
            meaning = next((f": {each.meaning}" for each in ModelStatus if each == status), "")
            return "model", f"model_status should be {self.model_status:d}, and is {status}{meaning}"
        if self.model_hash not in (None, model_hash):
            return "model", f"model_hash should be {self.model_hash:016x}, and is {model_hash:016x}"
        return None


def scenarios(
    spec: CoreSpec,
    samples: Samples,
    *,
    stress_samples: int,
    seed: int,
    brief: bool = False,
    runs: int = 1,
    **options: Any,
) -> list[Scenario]:
    """`stimulus.rows_then_stress`, which takes the `options`. A reloadable core first loads its image.

    Before that, a few made-up rows check the model that the core powers up with. Then the image must be
    refused with one bit flipped, and with every bit inverted. The second also overwrites all the memories,
    so that nothing is right by being left over. A `brief` run leaves those three out.
    """
    play = partial(
        stimulus.rows_then_stress, spec, samples, stress_samples=stress_samples, seed=seed, **options
    )
    if not spec.reloadable:
        return play(runs=runs)
    loaded = [_holding(spec.model, scenario) for scenario in play(runs=1)]  # each needs the load before it
    image = spec.checked_image()
    loaded[0] = _after_loading(image, loaded[0])
    if brief:
        return loaded

    first = replace(spec, model=spec.first_model)
    at_power_up = _few_rows(first, "with the model that the core powers up with", stress_samples, seed)
    inverted = bytes(byte ^ 0xFF for byte in image)
    return [
        _holding(first.model, at_power_up),
        _refusing(spec, _with_flipped_bit(image, seed), "with one bit flipped", ModelStatus.CORRUPT, seed),
        _refusing(spec, inverted, "with every bit inverted", ModelStatus.WRONG_CORE, seed),
        *loaded,
    ]


def _with_flipped_bit(image: bytes, seed: int) -> bytes:
    """The bit lies after the core's hash, so that only the CRC can find it."""
    bit = int(np.random.default_rng([seed, 5]).integers(HASH_BITS, 8 * len(image)))
    return (int.from_bytes(image, "little") ^ 1 << bit).to_bytes(len(image), "little")


def _refusing(spec: CoreSpec, image: bytes, damage: str, status: ModelStatus, seed: int) -> Scenario:
    scenario = _few_rows(spec, f"after loading an image {damage}", 0, seed)
    no_class = replace(scenario.due, results=np.full_like(scenario.due.results, 0xFF))
    return _after_loading(image, ReloadScenario(**vars(replace(scenario, due=no_class)), model_status=status))


def _few_rows(spec: CoreSpec, name: str, count: int, seed: int) -> Scenario:
    rows = stimulus.made_up_samples(spec, max(2, count), np.random.default_rng([seed, 3]))
    scenario = stimulus.full_rate(spec, input_of(spec.model).draw(rows), seed=seed)
    return replace(scenario, name=name, rows=np.full(len(scenario.rows), MADE_UP), reported=None)


def _holding(model: QuantizedNetwork, scenario: Scenario) -> Scenario:
    return ReloadScenario(**vars(scenario), model_status=ModelStatus.READY, model_hash=short_hash(model.hash))


def _after_loading(image: bytes, scenario: Scenario) -> Scenario:
    return replace(scenario, phase=replace(scenario.phase, image=image))
