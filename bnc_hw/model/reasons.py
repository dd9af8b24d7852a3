"""Why this answer? A sum is its prior plus an entry of each table, so a lead splits exactly into parts.

Where sums are pooled, a table's part is what it adds at all the positions of an image or a window.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model.conditions import conditions
from bnc_hw.model.encoding import Encoding, Variable
from bnc_hw.model.stage import Addends, Argmin, Place, Stage, Trace

REASONS = 3  # for each result, by default
_BLOCK_VALUES = 2**20  # held at a time, so that memory does not grow with rows times tables or classes
_LEAST_ROW_VALUES = 128  # a row's texts take about as much memory
_WEIGHED_ROWS = 1024
_WEIGHED_POSITIONS = 2**16  # of all the results together, where sums are pooled
_LEAST_WEIGHED_RESULTS = 32

_NO_ROWS = Trace(np.empty(0), np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))

Columns = dict[str, NDArray[Any]]


def input_words(model: Any) -> list[str]:
    """Each column that the tables read: its name, or what the stage that makes it says of it."""
    layout = model.layout
    words: list[str] = layout.names
    for stage in model.stages_at(Place.BEFORE_TABLES):
        words, layout = stage.column_words(layout), stage.output_layout(layout)
    return words


def input_weights(model: Any, X: Any = None) -> list[float] | None:
    """For each of the `input_words`, its share of how far the classes' sums move against each other.

    An input moves them when it is shuffled among the rows `X`, or else among made-up rows.
    Where sums are pooled, it is shuffled among the images or windows, at all their positions at once.
    There are no weights if a stage does anything else to the sums.
    """
    if _other_stages(model, Place.ON_SUMS):
        return None
    encoding: Encoding = model.encoding
    rng = np.random.default_rng(0)
    codes = _any_codes(encoding, rng)[:, np.newaxis] if X is None else _some_results(model, X, rng)
    positions, bins = codes.shape[1], encoding.bins_of_codes(codes.reshape(-1, codes.shape[2]))
    readers = defaultdict(list)
    for table in model.tables:
        for column in {encoding.variables[index].column for index in table.variables}:
            readers[column].append(table)

    weights, shuffled = np.zeros(len(encoding.columns)), bins.copy(order="F")
    columns = np.array([variable.column for variable in encoding.variables])
    for column, tables in readers.items():
        own = np.flatnonzero(columns == column)
        shuffled[:, own] = np.roll(bins[:, own], positions, axis=0)  # the results are in a random order
        moves = np.zeros((len(bins), len(model.classes)))
        for table in tables:
            was, now = (
                table.entries[encoding.table_rows(table.variables, each)] for each in (bins, shuffled)
            )
            moves[:, table.classes] += np.subtract(now, was, dtype=np.float64)
        moves = moves.reshape(-1, positions, len(model.classes)).sum(axis=1)
        weights[column] = np.abs(moves - moves.mean(axis=1, keepdims=True)).sum()
        shuffled[:, own] = bins[:, own]
    shares: list[float] = (weights / (weights.sum() or 1)).round(4).tolist()
    return shares


def _other_stages(model: Any, *places: Place) -> list[Stage]:
    """Those that do not just add up rows of the tables."""
    stages = model.stages_at(*places)
    return [each for at, each in enumerate(stages) if at or each.addends(_NO_ROWS) is None]


def _pieces(model: Any, X: Any) -> Iterator[tuple[Trace, Addends]]:
    """Rows that reach the tables, and which of them make each result."""
    trace, before = Trace.of(model.layout.recordings(X)), model.stages_at(Place.BEFORE_TABLES)
    for stage in before[:-1]:
        trace = stage.apply(trace)
    for piece in before[-1].pieces(trace) if before else [trace]:
        pools = model.stages_at(Place.ON_SUMS)
        yield piece, pools[0].addends(piece) if pools else Addends(np.arange(len(piece)), 1)


def _some_results(model: Any, X: Any, rng: np.random.Generator) -> NDArray[np.integer]:
    """The tables' inputs `(results, positions, columns)`, in a random order. Many positions are thinned."""
    samples = model.layout.recordings(X)
    total, chosen = max(1, model.layout.framing.counts(samples.lengths).sum()), []
    for piece, (firsts, positions, _) in _pieces(model, samples):
        places = np.arange(0, positions, -(-positions * _LEAST_WEIGHED_RESULTS // _WEIGHED_POSITIONS))
        share = min(_WEIGHED_ROWS, _WEIGHED_POSITIONS // len(places)) * len(firsts) / total
        some = rng.permutation(firsts)[: math.ceil(share)]
        chosen.append(piece.values[np.add.outer(some, places)])
    if len(chosen) == 1:
        return chosen[0]
    return rng.permutation(np.concatenate(chosen))[: _WEIGHED_POSITIONS // len(places)]


def _any_codes(encoding: Encoding, rng: np.random.Generator) -> NDArray[np.int64]:
    """Rows in which each range between two of a column's thresholds is equally likely."""
    starts = [{column.min_code} for column in encoding.columns]
    for variable in encoding.variables:
        starts[variable.column].update(variable.thresholds)
    return np.column_stack([rng.choice(sorted(codes), _WEIGHED_ROWS) for codes in starts])


class Parts:
    """A model's sums as a prior, and a part for each set of variables that its tables read.

    No entry is negative, so a table that scores only some classes could never speak for them. Its entries
    count from the middle of their range instead, and the prior takes that middle.
    """

    def __init__(self, model: Any) -> None:
        for stage in _other_stages(model, Place.ON_SUMS, Place.AFTER_DECISION):
            raise InputError(
                f"this model's stage {stage.key!r} makes one answer of several rows, so no row's tests "
                "explain it. Leave out --explain, or train a model without that stage"
            )
        self.model, self.words = model, input_words(model)
        self.encoding: Encoding = model.encoding
        self.prior = self._as_costs(model.prior)
        self._tables: dict[frozenset[int], list[tuple[Any, NDArray[np.float64]]]] = defaultdict(list)
        for table in model.tables:
            costs = self._as_costs(table.entries)
            if len(costs) == 1 or not model.covers_all_classes(table):
                middle = (costs.min(axis=0) + costs.max(axis=0)) / 2
                self.prior[list(table.classes)] += middle
                costs -= middle
            # The last column is for the classes that it does not score.
            self._tables[frozenset(table.variables)].append((table, np.pad(costs, [(0, 0), (0, 1)])))
        self.variables = [sorted(variables) for variables in self._tables]  # of each part
        self._numbers = [model.tables.index(tables[0][0]) for tables in self._tables.values()]
        self._pools = model.stages_at(Place.ON_SUMS)
        self._pooled_prior = self._pools[0].addends(_NO_ROWS).constants if self._pools else 0

    def _as_costs(self, values: NDArray[Any]) -> NDArray[np.float64]:
        return np.multiply(values, self.model.cost_sign, dtype=np.float64)

    def costs(self, bins: NDArray[np.integer], classes: NDArray[np.intp]) -> NDArray[np.float64]:
        """`(rows, parts)`: what each part adds to the sum of one class in each row, before saturation."""
        costs = np.zeros((len(self._tables), len(bins)))
        for part, tables in zip(costs, self._tables.values(), strict=True):
            for table, entries in tables:
                places = np.full(len(self.prior), -1)
                places[list(table.classes)] = range(len(table.classes))
                part += entries[self.encoding.table_rows(table.variables, bins), places[classes]]
        return costs.T

    @cached_property
    def _lowest_costs(self) -> NDArray[np.float64]:
        """`(classes, parts)`: the least that `costs` can give. What lies above it makes a row unknown."""
        lowest = np.zeros((len(self.prior), len(self._tables)))
        for part, tables in enumerate(self._tables.values()):
            for table, entries in tables:
                lowest[list(table.classes), part] += entries[:, :-1].min(axis=0)
        return lowest

    def conditions(self, parts: NDArray[np.intp], codes: NDArray[np.integer]) -> NDArray[np.object_]:
        """What one part reads in each row, in words. The part -1 is none, and has no words."""
        texts = np.full(len(parts), "", dtype=object)
        for part in np.unique(parts[parts >= 0]):
            rows, is_fence = np.flatnonzero(parts == part), self._is_fence(part)
            by_column: dict[int, list[Variable]] = defaultdict(list)
            for index in self.variables[part]:
                by_column[self.encoding.variables[index].column].append(self.encoding.variables[index])
            is_true = {
                at: np.any([each.bin(codes[rows, at]) for each in variables], axis=0)
                for at, variables in by_column.items()
            }
            shows_all = ~np.any(list(is_true.values()), axis=0) | (not is_fence)
            for at, variables in sorted(by_column.items()):
                shown = rows[is_true[at] | shows_all]
                texts[shown] += np.where(texts[shown] == "", "", " and ").astype(object)
                texts[shown] += conditions(
                    self.encoding.columns[at], self.words[at], variables, codes[shown, at]
                )
        return texts

    def _is_fence(self, part: int) -> bool:
        """Whether the part costs the same if any of its tests is true. Only those tests then count."""
        (table, _), *others = self._tables[frozenset(self.variables[part])]
        has_fences = self.model.is_monitor or self.model.decision.ceiling is not None
        entries, is_of_tests = table.entries, set(self.encoding.shape(table.variables)) == {2}
        is_any = not entries[0].any() and entries[-1].all() and (entries[1:] == entries[-1]).all()
        return bool(has_fences and not others and is_of_tests and is_any)

    def explain(self, X: Any, reasons: int) -> Columns:
        blocks = [
            {"predicted": self.model.labels(results.values), **columns}
            for results, columns in self.blocks(X, reasons)
        ]
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def blocks(self, X: Any, reasons: int = REASONS) -> Iterator[tuple[Trace, Columns]]:
        """Some results at a time, and their reasons. There is always a first block."""
        if not isinstance(reasons, int | np.integer) or reasons < 1:
            raise InputError(f"reasons must be a whole number of 1 or more, not {reasons!r}")
        self.model.check_rows(X)
        for inputs, (firsts, positions, _) in _pieces(self.model, X):
            values = max(positions * max(len(self.variables), len(self.prior)), _LEAST_ROW_VALUES)
            count = max(1, _BLOCK_VALUES // values)
            for start in range(0, max(1, len(firsts)), count):
                rows = np.add.outer(firsts[start : start + count], np.arange(positions))
                codes = inputs.values[rows.ravel()]
                bins = self.encoding.bins_of_codes(codes)
                sums = self.model.costs_of_bins(bins).reshape(*rows.shape, len(self.prior)).sum(axis=1)
                results = inputs.take(rows[:, -1]).with_values(sums + self._pooled_prior)
                results = self.model.decision.apply(results)
                yield results, self._reasons(codes, bins, results.sums, positions, reasons)

    def _places(
        self, parts: NDArray[np.intp], adds: NDArray[np.float64], codes: NDArray[np.integer]
    ) -> NDArray[np.object_]:
        """A table of each result, and where it adds most. `adds` is `(results, positions, parts)`."""
        giver = [Argmin(), *self.model.stages_at(Place.BEFORE_TABLES)][-1]
        places = adds[np.arange(len(parts)), :, parts].argmax(axis=1)
        texts = np.full(len(parts), "", dtype=object)
        for result in np.flatnonzero(parts >= 0):
            part, place = parts[result], int(places[result])
            columns = [self.encoding.variables[index].column for index in self.variables[part]]
            values = dict(zip(columns, codes[result * adds.shape[1] + place, columns].tolist(), strict=True))
            texts[result] = f"table {self._numbers[part]}, most at {giver.place_words(place, values)}"
        return texts

    def _costs_at_ceiling(
        self, sums: NDArray[Any], winner: NDArray[np.intp]
    ) -> tuple[NDArray[np.intp], NDArray[np.bool_]] | None:
        """Whose sum is each row's cost, and whether that gave its result. None without a ceiling."""
        decision = self.model.decision
        if self.model.is_monitor:
            return np.zeros_like(winner), winner == 1
        if decision.ceiling is None:
            return None
        owner = np.full_like(winner, len(self.prior) - 1) if decision.has_cost_sum else winner
        return owner, decision.is_unknown(sums) & (decision.results(sums) != winner)

    def _reasons(
        self,
        codes: NDArray[np.integer],
        bins: NDArray[np.integer],
        sums: NDArray[Any],
        positions: int,
        reasons: int,
    ) -> Columns:
        """`codes` and `bins` have a row for each position of each result."""
        rows = np.arange(len(sums))

        def costs(classes: NDArray[np.intp]) -> NDArray[np.float64]:
            return self.costs(bins, classes.repeat(positions)).reshape(
                len(rows), positions, len(self.variables)
            )

        priors = positions * self.prior + self._pooled_prior
        decision = self.model.decision
        winner, runner_up = np.argsort(decision.contenders(sums), axis=1, kind="stable")[:, :2].T[[0, -1]]
        lead = sums[rows, runner_up] - sums[rows, winner]
        by_place = costs(runner_up) - costs(winner)
        prior = priors[runner_up] - priors[winner]
        explained, ceiling = lead, {}
        if found := self._costs_at_ceiling(
            sums, winner
        ):  # where it gave the result, the parts are the cost's
            owner, is_unknown = found
            is_cost = is_unknown | self.model.is_monitor  # a monitor has no other class to lead
            lowest = self._lowest_costs[owner]
            by_place[is_cost] = (costs(owner) - lowest[:, np.newaxis])[is_cost]
            prior = np.where(is_cost, priors[owner] + positions * lowest.sum(axis=1), prior)
            explained = np.where(is_cost, sums[rows, owner], lead)
            ceiling = {"cost": sums[rows, owner], "unknown": is_unknown}
        adds = by_place.sum(axis=1)
        saturation = (explained - prior - adds.sum(axis=1)).round(9) + 0.0  # less a float model's rounding

        labels = self.encoding.layout.labels
        columns = {"winner": labels(winner), "runner_up": labels(runner_up), "lead": lead, **ceiling}
        largest = np.argsort(-adds, axis=1, kind="stable")[:, :reasons]
        for number, parts in enumerate(largest.T, start=1):
            added = adds[rows, parts].clip(0)  # what speaks against the winner is no reason for it
            adds[rows, parts] -= added
            shown = np.where(added > 0, parts, -1)
            columns[f"reason_{number}"] = (
                self._places(shown, by_place, codes) if self._pools else self.conditions(shown, codes)
            )
            columns[f"adds_{number}"] = added
        return columns | {"other_tables": adds.sum(axis=1), "prior": prior, "saturation": saturation}
