"""Made-up rows, from the model alone: so the shipped bench holds no user's data.

A wrong table entry shows only where it changes a result, and random samples mostly give one class an easy
win. So the bench's are close calls, won by each class in turn.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bnc_hw.export.stage_texts import texts_at
from bnc_hw.model import QuantizedNetwork
from bnc_hw.model.stage import Place
from bnc_hw.rtl.spec import CoreSpec

MIN_VECTORS, MAX_VECTORS = 32, 512
BENCH_CYCLES = 20_000  # seconds in an interpreting simulator
BENCH_BYTES = 100_000
MAX_BENCH_BYTES = 2**20  # which `MIN_VECTORS` large images would exceed
MIN_LARGE_VECTORS = 4  # the last of them has TLAST, and is also cut short
CANDIDATES_PER_VECTOR = 6
EXTREME_SHARE = 1 / 32  # of a column's random codes, for each of its two extremes
DRAWS = 3  # a column that leans towards two classes takes the best of this many codes


def tables_read_samples(model: QuantizedNetwork) -> bool:
    """If not, their thresholds are on what a stage gives, and no made-up sample can aim at them."""
    return not model.stages_at(Place.BEFORE_TABLES)


def with_edge_cases(spec: CoreSpec, codes: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
    """Made-up samples, as the stages that can aim them change them."""
    for texts in texts_at(spec, Place.BEFORE_TABLES)[:1] or texts_at(spec, *Place):
        codes = texts.with_edge_cases(codes, rng)
    return codes


def made_up_codes(spec: CoreSpec, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Rows in which each column is at an extreme, or on one side of a threshold, or else anywhere."""
    corners = [[column.min_code, column.max_code] for column in spec.model.layout.columns]
    if not tables_read_samples(spec.model):
        low, high = np.array(corners).T
        anywhere = rng.integers(low, high, (count, len(corners)), endpoint=True)
        chances = rng.random(anywhere.shape)
        rows = np.select([chances < EXTREME_SHARE, chances > 1 - EXTREME_SHARE], [low, high], anywhere)
        return with_edge_cases(spec, rows, rng)
    for variable in spec.model.encoding.variables:
        corners[variable.column] += [code for edge in variable.thresholds for code in (edge - 1, edge)]
    rows = np.column_stack([rng.choice(np.clip(codes, codes[0], codes[1]), count) for codes in corners])
    return with_edge_cases(spec, rows, rng)


def bench_codes(spec: CoreSpec) -> NDArray[np.int64]:
    """Wire codes, `(vectors, columns)`. The same model and options give the same ones."""
    affordable = min(
        BENCH_CYCLES // spec.interval_cycles, BENCH_BYTES // (spec.sample_bytes + spec.result_bytes)
    )
    count = max(MIN_VECTORS, min(MAX_VECTORS, affordable))
    if count * spec.sample_bytes > MAX_BENCH_BYTES:
        count = max(MIN_LARGE_VECTORS, MAX_BENCH_BYTES // spec.sample_bytes)
    model, rng = spec.model, np.random.default_rng(0)
    if not tables_read_samples(model):
        return made_up_codes(spec, count, rng)
    codes = _candidates(model, CANDIDATES_PER_VECTOR * count, rng)
    bins = model.encoding.bins_of_codes(codes)
    order = _closest_calls(model.sums_of_bins(bins)).tolist()
    # A small model has few patterns of bins. Each comes once before any comes again.
    first_of_pattern = {bins[row].tobytes(): row for row in reversed(order)}
    firsts = set(first_of_pattern.values())
    closest = codes[sorted(order, key=lambda row: row not in firsts)[:count]]
    return with_edge_cases(spec, closest, np.random.default_rng(0))


def _candidates(model: QuantizedNetwork, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Samples of codes on and beside thresholds. Each leans, more or less, towards two classes."""
    first, second = rng.integers(len(model.classes), size=(2, count))
    lean = rng.random(count)
    every = np.arange(count)
    codes = np.empty((count, len(model.layout.columns)), dtype=np.int64, order="F")
    variables_of: list[list[int]] = [[] for _ in model.layout.columns]
    for index, variable in enumerate(model.encoding.variables):
        variables_of[variable.column].append(index)
    bin_costs = _mean_costs(model)

    for place, (column, indices) in enumerate(zip(model.layout.columns, variables_of, strict=True)):
        variables = {index: model.encoding.variables[index] for index in indices}
        edges = {edge - below for one in variables.values() for edge in one.thresholds for below in (0, 1)}
        corners = np.array(sorted(edges | {column.min_code, column.max_code}))
        costs = np.zeros((len(corners), len(model.classes)))
        for index, variable in variables.items():
            costs += bin_costs[index][variable.bin(corners)]
        costs -= costs.mean(axis=1, keepdims=True)
        drawn = rng.integers(len(corners), size=(DRAWS, count))
        best = (costs[drawn, first] + costs[drawn, second]).argmin(axis=0)
        codes[:, place] = corners[drawn[best * (rng.random(count) < lean), every]]
    return codes


def _mean_costs(model: QuantizedNetwork) -> list[NDArray[np.float64]]:
    """For each variable, what each bin costs each class, averaged over its tables' other variables."""
    starts = np.cumsum([0, *(variable.size for variable in model.encoding.variables)])
    costs = np.zeros((starts[-1], len(model.classes)))
    alike = defaultdict(list)  # there may be thousands of tables, but they come in few shapes
    for table in model.tables:
        alike[model.encoding.shape(table.variables), table.classes].append(table)
    for (shape, classes), tables in alike.items():
        entries = np.stack([table.entries for table in tables]).reshape(len(tables), *shape, len(classes))
        for axis, size in enumerate(shape):
            means = entries.swapaxes(1, 1 + axis).reshape(len(tables), size, -1, len(classes)).mean(axis=2)
            bins = np.add.outer(starts[[table.variables[axis] for table in tables]], np.arange(size))
            np.add.at(costs, (bins[..., np.newaxis], classes), means)
    return [costs[start:end] for start, end in pairwise(starts)]


def _closest_calls(sums: NDArray[np.int64]) -> NDArray[np.intp]:
    """Every row's index: each class's narrowest win first, then each one's second narrowest, and so on."""
    winners = sums.argmin(axis=1)
    lowest_two = np.sort(sums, axis=1)[:, :2]
    by_winner = np.lexsort((lowest_two[:, -1] - lowest_two[:, 0], winners))
    rank = np.arange(len(sums)) - np.searchsorted(winners[by_winner], winners[by_winner])
    return by_winner[rank.argsort(kind="stable")]
