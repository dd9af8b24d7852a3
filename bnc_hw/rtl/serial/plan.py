"""The serial datapath as plain numbers: its schedule, the widths of its sums, and its timing."""

from typing import TYPE_CHECKING

import numpy as np

from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.serial.binner_plan import binning_jobs, dedicated_units, shared_units
from bnc_hw.rtl.serial.cost import Prices, binner_cost, store_cost
from bnc_hw.rtl.serial.lane_plan import deal_to_lanes, passes_over_tables
from bnc_hw.rtl.serial.rom_plan import ANY, RomPlan
from bnc_hw.rtl.serial.store_plan import StorePlan

if TYPE_CHECKING:
    from bnc_hw.rtl.spec import CoreSpec

BINNER_CYCLES = 3  # from a step to its bins: choose the column, compare, combine
ROM_CYCLES = 2  # a table's ROM, and a register after the choice among its blocks
PRIOR_CYCLES = 2  # read it, add it


class SerialPlan:
    """Beats are binned into the store. The lanes then read the tables in `steps` steps, into accumulators.

    There is one accumulator for each class and one pass over the tables, or one accumulator and a pass
    for each class. Either way the sums then go to the argmin one by one.
    """

    def __init__(self, spec: "CoreSpec") -> None:
        model = spec.model
        self.classes = len(model.classes)
        self.lut_inputs = spec.lut_inputs
        self.lanes, self.pass_steps = deal_to_lanes(passes_over_tables(model), spec.lanes)
        self.steps = sum(self.pass_steps)
        pass_ends = np.cumsum(self.pass_steps)
        fields = {
            (n, name): values for n, lane in enumerate(self.lanes) for name, values in lane.fields.items()
        }
        self.program = RomPlan(self.steps, {**fields, "ends_pass": np.isin(range(self.steps), pass_ends - 1)})

        by_step = sum(lane.largest_entries for lane in self.lanes)
        by_pass = np.add.reduceat(by_step, pass_ends - self.pass_steps)
        self.largest_totals: list[int] = by_pass.max(axis=0).tolist()  # of each accumulator, were it exact
        self.priors = RomPlan(
            self.classes, {"prior": np.minimum(model.prior.astype(np.int64), model.max_sum)}
        )
        self.sum_bits = max(1, model.max_sum.bit_length())
        self.saturates = 0 < model.max_sum < max(model.max_exact_sums)

        self.store = self._cheapest_store(spec)
        self.binner = self.store.binner

    @property
    def by_class(self) -> bool:
        return len(self.pass_steps) == self.classes

    def accumulator_saturates(self, index: int) -> bool:
        return self.largest_totals[index].bit_length() > self.sum_bits

    def accumulator_bits(self, index: int) -> int:
        """One that saturates has `sum_bits` bits, and above them one that remembers a carry."""
        return max(1, min(self.largest_totals[index].bit_length(), self.sum_bits + 1))

    @property
    def address_cycles(self) -> int:
        """The levels of the adder trees that make a row's address."""
        return max(bits_for(len(lane.addends)) for lane in self.lanes)

    @property
    def lookup_cycles(self) -> int:
        """From a step's bins to the sum of its entries over all lanes."""
        return self.address_cycles + ROM_CYCLES + bits_for(len(self.lanes))

    @property
    def period(self) -> int:
        """The fewest cycles between two samples behind the store.

        The argmin rests for a cycle between samples. That lets it hold a result without a second register.
        """
        if self.by_class:
            return self.steps + (self.pass_steps[0] == 1)
        return max(self.steps, self.classes + 1)

    @property
    def interval_cycles(self) -> int:
        return max(self.binner.steps, self.period)

    @property
    def latency_cycles(self) -> int:
        last_step = self.binner.last_beat_steps + BINNER_CYCLES + self.steps - 1
        last_total = last_step + self.store.read_cycles + self.lookup_cycles + 1
        last_sum = last_total + (0 if self.by_class else self.classes) + PRIOR_CYCLES + self.saturates
        return last_sum + 1

    def _cheapest_store(self, spec: "CoreSpec") -> StorePlan:
        ports = [port for lane in self.lanes for port in lane.ports]
        jobs = binning_jobs(spec, sorted({index for port in ports for index in port.variables} - {ANY}))
        binners = shared_units(spec, jobs, self.period, len(self.lanes)), dedicated_units(spec, jobs)
        stores = [
            StorePlan(binner, ports, self.steps, in_ram=in_ram)
            for binner in binners
            if binner is not None
            for in_ram in (False, True)
        ]

        prices = Prices(self.lut_inputs)

        def area_times_interval(store: StorePlan) -> float:
            cost = binner_cost(store.binner, prices) + store_cost(store, prices)
            return prices.weight(cost) * max(store.binner.steps, self.period)

        return min(stores, key=area_times_interval)
