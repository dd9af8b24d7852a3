"""The guard: a density beside a classifier, so that it knows what it has never seen."""

import re
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.names import listed
from bnc_hw.data.normal_rows import ANOMALY, are_all_normal
from bnc_hw.errors import BncWarning
from bnc_hw.learn.density.fit import Density, learn_density
from bnc_hw.learn.density.stuck_taps import with_stuck_tests
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Encoding, Model, QuantizedNetwork, Table
from bnc_hw.model.recordings import Recordings
from bnc_hw.model.stage import Place
from bnc_hw.operating_point import Guarantee, OperatingPoint
from bnc_hw.operating_point.evidence import Sample
from bnc_hw.stages.decision.model import Decision
from bnc_hw.stages.pooling.model import Pooling

DEFAULT_LUTS, MAX_LUTS = 200, 600
BUDGET_SHARE = 0.2
FENCE_SHARE = 0.6  # of the guard's part of a budget
MAX_WINDOWS = 200  # whose positions teach the guard of sliding tables
MAX_SCALE_ROWS, MAX_STILL_WINDOWS = 4000, 1000
_GUARD_CLASS = re.compile(f"(unknown_)*{ANOMALY}")


def reserve(
    rows: TrainingRows,
    point: OperatingPoint,
    *,
    risk_share: float = 1,
    max_luts: int | None = None,
    lut_inputs: int = 6,
) -> tuple[TrainingRows, Guarantee]:
    """As `TrainingRows.reserve`, and the guarantee adds a guard to each model. `max_luts` is the core's."""
    classes, is_monitor = rows.layout.classes, are_all_normal(rows.layout, rows.targets)
    limits_alarms = point.guards and point.max_false_alarms is not None
    rows, guarantee = (without_anomaly(rows) if limits_alarms else rows).reserve(point, risk_share=risk_share)
    if not point.guards or is_monitor:
        return rows, guarantee  # a model of normal rows alone is its own guard
    if limits_alarms and point.keeps_layout and rows.layout.classes == classes:
        message = (
            "the earlier core has no class for anomalies, so this model may call what it has never seen "
            "normal. For a core that alarms on that, compile a new one without --layout"
        )
        warnings.warn(message, BncWarning, stacklevel=2)
        return rows, guarantee
    guard = Guard(point, Sample(rows.codes, rows.targets), rows.seed, max_luts, lut_inputs)
    return replace(rows, with_strangers=point.reject_unknown is not None), replace(guarantee, guard=guard)


def without_anomaly(rows: TrainingRows) -> TrainingRows:
    """The layout of a guarded core ends in a class that has no rows. The guard brings that class again."""
    *classes, last = rows.layout.classes
    if len(classes) < 2 or not _GUARD_CLASS.fullmatch(str(last)) or len(classes) in rows.targets:
        return rows
    return replace(rows, layout=replace(rows.layout, classes=tuple(classes))).rebalanced()


def guard_budget(model: QuantizedNetwork) -> int | None:
    """The `max_luts` that gives a guard as large as this model's."""
    stored = model.provenance.get("guard")  # which no checksum covers
    budget = stored.get("max_luts") if isinstance(stored, dict) else None
    return budget if isinstance(budget, int) and budget > 0 else None


@dataclass(frozen=True, eq=False)
class Guard:
    """Called with a model, it gives that model with the density's tables and a first ceiling.

    For false alarms, the density is of the normal `rows`, and is the sum of a new last class. For unknown
    samples it is of all rows, and adds to every class alike, so that it changes no winner.
    """

    point: OperatingPoint
    rows: Sample = field(repr=False)
    seed: int
    max_luts: int | None = None
    lut_inputs: int = 6

    def __call__(self, model: QuantizedNetwork) -> QuantizedNetwork:
        if model.decision.ceiling is not None:
            return model
        if self.point.reject_unknown is not None:
            return self._for_unknown(model)
        return self._for_alarms(model, self.point.normal_index(model.layout))

    def _for_alarms(self, model: QuantizedNetwork, normal: int) -> QuantizedNetwork:
        codes = self.rows.codes[self.rows.targets == normal]
        density, highest = self._density(model, codes)
        if model.sum_bits is not None and (density.penalty or 2 * highest) >> model.sum_bits:
            largest = max(1, 2**model.sum_bits - 1)  # normal rows must stay well below saturation
            density = _rescaled(density, highest, scale=min(1, largest / (2 * highest + 2)), fence=largest)
        model = _joined(_with_anomaly(model), density, (len(model.classes),))
        # Under pooling, one position past a fence is no alarm, and a whole window of them is.
        fence = density.penalty and _positions(model) * density.penalty
        if model.stages_at(Place.ON_SUMS) and model.layout.framing.is_stream:
            model, fence = with_stuck_tests(model, _some(codes, MAX_STILL_WINDOWS))
        fence = fence or model.max_score
        costs = model.costs_of_codes(_some(codes, MAX_SCALE_ROWS))[:, -1]
        ceiling = max(0, min(int(costs.max() + (costs.max() - np.median(costs)) / 2), fence - 1))
        decision = replace(Decision.of(model), normal=normal, ceiling=ceiling)
        return self._recorded(model.with_stages(decision), fence=fence)

    def _for_unknown(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """The more classes there are, the more the winner's own sum tells, and the less the density adds."""
        classes, some = tuple(range(len(model.classes))), _some(self.rows.codes, MAX_SCALE_ROWS)
        density, highest = self._density(
            model, self.rows.codes, share=0 if has_own_density(model) else min(1, 4 / len(classes))
        )
        exact = replace(model, sum_bits=None)
        own, scale, added = exact.costs_of_codes(some).min(axis=1), 0.0, 0
        if not has_own_density(model):
            added = _joined(exact, density, classes).costs_of_codes(some).min(axis=1) - own
            ratio = 2 / len(classes) ** 0.5 * max(1, own.std()) / max(1, np.std(added))
            scale = 2.0 ** round(np.log2(ratio))  # a shift, so that an entry has no more bits to add
        ceiling = int(np.max(own + scale * added))
        unfenced = _joined(exact, _rescaled(density, highest, scale=scale, fence=0), classes)
        fence = 1 << min(unfenced.max_exact_sums).bit_length()  # no winner's sum gets that high by itself
        model = _joined(model, _rescaled(density, highest, scale=scale, fence=fence), classes)
        model = model.with_stages(replace(Decision.of(model), ceiling=ceiling))
        return self._recorded(model, fence=min(_positions(model) * fence, model.max_score))

    def _recorded(self, model: QuantizedNetwork, **facts: int) -> QuantizedNetwork:
        return replace(model, provenance={**model.provenance, "guard": {"max_luts": self.max_luts, **facts}})

    @property
    def _luts(self) -> float:
        return DEFAULT_LUTS if self.max_luts is None else min(MAX_LUTS, BUDGET_SHARE * self.max_luts)

    @cached_property
    def _learned(self) -> dict[Any, tuple[Density, int]]:
        return {}

    def _density(
        self, model: QuantizedNetwork, codes: NDArray[np.integer], share: float = 1
    ) -> tuple[Density, int]:
        """With the highest cost of its own rows. Models whose tables read the same columns share one.

        Learned tables get only a `share` of their LUTs, and the fences the rest.
        """
        layout = model.encoding.layout
        if (key := (layout.columns, layout.made_by, share)) not in self._learned:
            inputs = _table_inputs(model, codes)
            luts, fence_luts = share * self._luts, np.inf
            if self.max_luts is not None:
                luts *= 1 - FENCE_SHARE
                fence_luts = self._luts - luts
            density = learn_density(
                layout, inputs, luts=luts, seed=self.seed, lut_inputs=self.lut_inputs, fence_luts=fence_luts
            )
            if model.stages_at(Place.ON_SUMS):
                density = _on_bits(density)
            if density.unfenced and not layout.made_by:
                message = (
                    f"the budget leaves no room to check the range of {listed(density.unfenced)}, so a value "
                    "far out there may get a class. Allow more LUTs"
                )
                warnings.warn(message, BncWarning, stacklevel=2)
            costs = density.costs(inputs)
            self._learned[key] = density, int(costs[costs < (density.penalty or np.inf)].max(initial=0))
        return self._learned[key]


def has_own_density(model: QuantizedNetwork) -> bool:
    """Whether the winner's sum tells an unknown sample already, so that the guard adds only its fences."""
    facts = model.provenance
    return bool(facts.get("strangers")) or (is_imported_density(model) and facts.get("row_shift") is False)


def is_imported_density(model: Model) -> bool:
    """The scores of models of counts are no log p(x, class)."""
    return model.provenance.get("imported_from") not in (None, "MultinomialNB", "ComplementNB")


def _positions(model: QuantizedNetwork) -> int:
    """The rows whose sums add up to one result."""
    return next((stage.positions for stage in model.stages if isinstance(stage, Pooling)), 1)


def _some(codes: NDArray[np.integer], most: int) -> NDArray[np.integer]:
    return codes[:: 1 + len(codes) // (most + 1)]


def _table_inputs(model: QuantizedNetwork, codes: NDArray[np.integer]) -> NDArray[np.integer]:
    """What the tables read of rows as training has them. Sliding tables read each position of a window."""
    if not model.stages_at(Place.ON_SUMS):
        return codes
    windows = _some(codes, MAX_WINDOWS)
    model = model.without(*model.stages_at(Place.BEFORE_TABLES)[:-1])  # the rows are what the taps read
    lengths = np.full(len(windows), model.layout.framing.window)
    return model.table_inputs(Recordings(windows.reshape(-1, len(model.layout.columns)), lengths))


def _on_bits(density: Density) -> Density:
    """The taps give only 0 and 1, so a fence beyond those is never passed."""
    varies = [len(set(variable.bin(np.arange(2)))) > 1 for variable in density.variables]
    tables = (table for table in density.tables if any(varies[index] for index in table.variables))
    return replace(density, tables=tuple(tables))


def _with_anomaly(model: QuantizedNetwork) -> QuantizedNetwork:
    """With one more class, which no table scores yet."""
    layout, label = model.encoding.layout, ANOMALY
    while label in layout.classes:
        label = f"unknown_{label}"
    stages = (
        replace(stage, priors=(*stage.priors, 0)) if isinstance(stage, Pooling) and stage.priors else stage
        for stage in model.stages
    )
    provenance = dict(model.provenance)
    if isinstance(provenance.get("class_rows"), list):
        provenance["class_rows"] = [*provenance["class_rows"], 0]
    return replace(
        model,
        encoding=replace(model.encoding, layout=replace(layout, classes=(*layout.classes, label))),
        prior=np.append(model.prior.astype(np.int64), 0),
        stages=tuple(stages),
        provenance=provenance,
    )


def _rescaled(density: Density, highest: int, *, scale: float, fence: int) -> Density:
    """An entry above the `highest` cost of a known row lies past a fence, and becomes `fence`."""
    tables = (
        replace(
            table,
            entries=np.where(table.entries > highest, fence, np.rint(scale * table.entries)).astype(int),
        )
        for table in density.tables
    )
    return replace(density, tables=tuple(table for table in tables if table.entries.any()), penalty=fence)


def _joined(model: QuantizedNetwork, density: Density, classes: tuple[int, ...]) -> QuantizedNetwork:
    """With the density's tables for each of these classes. A test that the model has is made only once."""
    variables, tables = list(model.encoding.variables), list(model.tables)
    numbers = {variable: number for number, variable in enumerate(variables)}
    for table in density.tables:
        read = [density.variables[index] for index in table.variables]
        for variable in read:
            if numbers.setdefault(variable, len(variables)) == len(variables):
                variables.append(variable)
        entries = table.entries.repeat(len(classes), axis=1)
        tables.append(Table(tuple(numbers[variable] for variable in read), classes, entries))
    encoding = Encoding(model.encoding.layout, tuple(variables))
    return replace(model, encoding=encoding, tables=tuple(tables), bits=max(model.bits, density.bits))
