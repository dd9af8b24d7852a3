"""The parallel datapath as plain numbers: binning, lookup, sums, saturation, argmin, reject."""

from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.binning_plan import BinningPlan, bits_for
from bnc_hw.rtl.config import CoreConfig
from bnc_hw.rtl.parallel.sum_plan import BitSumPlan
from bnc_hw.rtl.parallel.table_plan import TablePlan
from bnc_hw.rtl.parallel.word_sum_plan import WordSumPlan
from bnc_hw.rtl.target import Target


class ParallelPlan:
    """The datapath is a row of steps, each about one LUT or one carry chain deep.

    Registers follow the last step and every `logic_depth`-th one before it.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._config, model = config, config.model
        self.saturates = model.max_sum < max(model.max_exact_sums)
        self.tables = TablePlan(model, exact_sums=config.scores or self.saturates)
        used = sorted({variable for rom in self.tables.roms for variable in rom.variables})
        self.binning = BinningPlan(model.encoding, used, config.target)
        self.sums = (WordSumPlan if self.tables.in_words else BitSumPlan)(self.tables, config.target)
        self.argmin_levels = bits_for(len(model.classes))
        self.rejects = model.decision.rejects
        self.steps = self.binning.steps + 1 + self.sums.steps + self.saturates + 2 * self.argmin_levels
        self.steps += self.rejects
        self.latency_cycles = -(-self.steps // config.logic_depth)
        self.interval_cycles, self.beat_cycles = config.beats, [1] * config.beats

    def cost(self, target: Target) -> Cost:
        """Each block counts its flip-flops as if every step were registered."""
        config = self._config
        widths = [max(1, min(largest, config.model.max_sum).bit_length()) for largest in self.tables.max_sums]
        saturated_bits = sum(widths) * self.saturates
        cost = self.binning.cost(target) + self.tables.cost(target) + self.sums.cost(target)
        cost += Cost(saturated_bits, saturated_bits) + _argmin_cost(widths, target, rejects=self.rejects)
        cost += Cost(1, bits_for(config.result.indices)) if self.rejects else Cost()
        cost += self._handshake_cost(score_bits=sum(widths) * config.scores)
        return Cost(cost.luts, cost.ffs / config.logic_depth)

    def _handshake_cost(self, *, score_bits: int) -> Cost:
        beats, held = self._config.beats, 1 + self.argmin_levels + score_bits
        cost = Cost(held + 4, held + 2 + 2 * self.steps + 2 * score_bits * self.argmin_levels)
        if beats > 1:
            earlier_bits = 8 * self._config.beat_bytes * (beats - 1)
            cost += Cost(held + bits_for(beats) + 4, earlier_bits + self.steps + bits_for(beats))
        return cost


def _argmin_cost(widths: list[int], target: Target, *, rejects: bool) -> Cost:
    luts = ffs = 0.0
    for level in range(bits_for(len(widths))):
        winners = [min(widths[place : place + 2]) for place in range(0, len(widths), 2)]
        kept = winners if len(winners) > 1 else [0]  # nothing reads the final winner's sum
        for match in range(len(widths) // 2):
            width = max(widths[2 * match : 2 * match + 2])
            luts += kept[match] + level
            if rejects:  # a subtractor, the test of its difference, and the winner's flag
                luts += width + target.gate_luts(width + 1) + (level > 0)
                ffs += width + 1 + 2 * (level > 0)
            else:
                luts += _compare_luts(width, target)
        waiting = sum(widths) * (len(winners) > 1) + len(widths) * level + len(widths) // 2
        ffs += waiting + sum(kept) + len(kept) * (level + 1)
        widths = winners
    return Cost(luts, ffs)


def _compare_luts(width: int, target: Target) -> float:
    """As Yosys builds `<`."""
    if target.lut_inputs == 4:
        return 1.2 * width
    return 1 if width <= 3 else 2 if width <= 5 else 0.75 * width
