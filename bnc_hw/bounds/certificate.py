"""A certificate that quantization leaves a decision alone, for any input, seen or not."""

import math
from collections import defaultdict, deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.bounds.intervals import FLOAT_TOLERANCE
from bnc_hw.errors import InputError
from bnc_hw.model import Network, QuantizedNetwork, Table


class Certificate:
    """Where `model`, quantized from `network`, provably decides as `network` does.

    `leads[c, d]` is the most, in nats, that quantization can take from class c's lead over class d.
    `cost_limits[c]` is the float cost below which class c's sum cannot saturate.
    """

    def __init__(self, network: Network, model: QuantizedNetwork) -> None:
        entries = _entries_by_float_table(network, model)
        # Either form of the costs gives a true certificate. The model's own gives the tightest.
        self._row_shift = bool(model.provenance.get("row_shift", True))
        self._network = network
        prior, costs = network.costs(row_shift=self._row_shift)
        prior_errors = model.prior * model.unit - prior
        self.leads = np.subtract.outer(prior_errors, prior_errors)
        largest_rise = prior_errors.copy()

        errors_by_classes = defaultdict(list)
        for table, units, cost in zip(network.tables, entries, costs, strict=True):
            errors_by_classes[table.classes].append(units * model.unit - cost)
        for classes, errors in errors_by_classes.items():
            differences = _largest_differences(errors)
            places = np.full(len(prior), len(classes))
            places[list(classes)] = np.arange(len(classes))
            self.leads += differences[np.ix_(places, places)]
            largest_rise += differences[places, -1]

        ceiling = math.inf if model.sum_bits is None else (1 << model.sum_bits) - 1
        can_saturate = np.array(model.max_exact_sums) >= ceiling
        can_saturate[0] = False  # class 0 wins the tie at the ceiling
        self.cost_limits = np.where(can_saturate, ceiling * model.unit - largest_rise, np.inf)

    def covers(self, X: Any) -> NDArray[np.bool_]:
        """For each raw row, whether its float scores alone prove that both models decide alike."""
        bins = self._network.bins(X)
        costs = cost_sums(self._network, *self._network.costs(row_shift=self._row_shift), bins)
        return self.covers_costs(costs)

    def covers_costs(self, costs: NDArray[np.float64]) -> NDArray[np.bool_]:
        winners = costs.argmin(axis=1)
        own = (np.arange(len(costs)), winners)
        tolerance = FLOAT_TOLERANCE * (1 + costs)
        # A float tie is never covered: which class it goes to hangs on the order of the additions.
        safe = costs - costs[own][:, None] > np.maximum(self.leads[winners], 0) + tolerance
        safe[own] = costs[own] + tolerance[own] < self.cost_limits[winners]
        return safe.all(axis=1)


def cost_sums(
    network: Network, prior: NDArray[np.float64], costs: list[NDArray[np.float64]], bins: NDArray[np.integer]
) -> NDArray[np.float64]:
    """Each row's sum for every class, with these costs in place of the network's entries."""
    tables = (Table(t.variables, t.classes, cost) for t, cost in zip(network.tables, costs, strict=True))
    return Network(network.encoding, prior, tuple(tables)).scores_of_bins(bins)


def _largest_differences(errors: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """For each pair of the tables' classes, the largest difference in any row, summed over the tables.

    One more class comes last, with no error. It stands for all that the tables do not score.
    """
    starts = np.cumsum([0, *(len(table) for table in errors[:-1])])
    stacked = np.pad(np.concatenate(errors), ((0, 0), (0, 1)))
    return np.array([np.maximum.reduceat(own[:, None] - stacked, starts).sum(axis=0) for own in stacked.T])


def _entries_by_float_table(network: Network, model: QuantizedNetwork) -> list[NDArray[np.integer] | int]:
    """A table that the model dropped counts as zeros."""
    if not isinstance(network, Network) or not isinstance(model, QuantizedNetwork):
        raise InputError(f"a certificate takes a float model and a quantized one, not {network} and {model}")
    unmatched = deque(model.tables)
    entries: list[NDArray[np.integer] | int] = []
    for table in network.tables:
        is_kept = unmatched and (unmatched[0].variables, unmatched[0].classes) == (
            table.variables,
            table.classes,
        )
        entries.append(unmatched.popleft().entries if is_kept else 0)
    if network.encoding != model.encoding or unmatched:
        raise InputError("the two models differ in their bins or tables: quantize this float model itself")
    return entries
