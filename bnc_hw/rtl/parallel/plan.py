"""The parallel datapath as plain numbers: binning, lookup, sums, saturation, argmin."""

from typing import TYPE_CHECKING

from bnc_hw.rtl.binning_plan import BinningPlan, bits_for
from bnc_hw.rtl.parallel.sum_plan import BitSumPlan
from bnc_hw.rtl.parallel.table_plan import TablePlan
from bnc_hw.rtl.parallel.word_sum_plan import WordSumPlan

if TYPE_CHECKING:
    from bnc_hw.rtl.spec import CoreSpec


class ParallelPlan:
    """The datapath is a row of steps, each about one LUT or one carry chain deep.

    Registers follow the last step and every `logic_depth`-th one before it.
    """

    def __init__(self, spec: "CoreSpec") -> None:
        model = spec.model
        self.saturates = model.max_sum < max(model.max_exact_sums)
        self.tables = TablePlan(model, exact_sums=spec.scores or self.saturates)
        used = sorted({variable for rom in self.tables.roms for variable in rom.variables})
        self.binning = BinningPlan(model.encoding, used, spec.lut_inputs)
        self.sums = (WordSumPlan if self.tables.in_words else BitSumPlan)(self.tables, spec.lut_inputs)
        self.argmin_levels = bits_for(len(model.classes))
        self.steps = self.binning.steps + 1 + self.sums.steps + self.saturates + 2 * self.argmin_levels
        self.latency_cycles = -(-self.steps // spec.logic_depth)
        self.interval_cycles = spec.beats
