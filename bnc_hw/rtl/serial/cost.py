"""What the parts of a serial core take on a chip. The plan chooses by it, and the estimate adds it up.

With 4-input LUTs the chip is an iCE40, where a logic cell holds a LUT, a flip-flop behind it, or both.
With 6-input LUTs it is a Xilinx 7-series. Memories go where Yosys would put them.
"""

import math
from collections.abc import Hashable
from dataclasses import astuple, dataclass
from operator import add

import numpy as np

from bnc_hw.rtl.binning_plan import bits_for, trailing_zeros
from bnc_hw.rtl.serial.binner_plan import BinnerPlan
from bnc_hw.rtl.serial.rom_plan import RomPlan
from bnc_hw.rtl.serial.store_plan import StorePlan

# By LUT inputs: a block RAM's depths and widths, and the LUTs that Yosys and the plan think it is worth.
_BLOCK_SHAPES = {
    4: ((256, 16), (512, 8), (1024, 4), (2048, 2)),
    6: ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)),
}
_BLOCK_IN_YOSYS = {4: 64, 6: 129}
_BLOCK_IN_PLAN = {4: 32, 6: 64}
_ROM_MUX_LUTS = {4: 1.25, 6: 0.4}  # a 7-series slice has some multiplexers of its own


@dataclass(frozen=True)
class Cost:
    """`bare_cells` are an iCE40's logic cells that hold a flip-flop or a carry, and use no LUT."""

    luts: float = 0
    ffs: int = 0
    blocks: int = 0
    bare_cells: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(add, astuple(self), astuple(other)))


class Prices:
    """The cost of each kind of logic on one family."""

    def __init__(self, lut_inputs: int) -> None:
        self.lut_inputs = lut_inputs
        self.is_ice40 = lut_inputs == 4

    def weight(self, cost: Cost) -> float:
        return cost.luts + cost.bare_cells + cost.blocks * _BLOCK_IN_PLAN[self.lut_inputs]

    def registers(self, bits: int, *, luts: float = 0) -> Cost:
        """Flip-flops, and the LUTs that feed them."""
        return Cost(luts, bits, bare_cells=max(0, bits - luts) if self.is_ice40 else 0)

    def mux_luts(self, choices: int) -> float:
        return 0 if choices <= 1 else max(1, (choices - 1) * (0.8 if self.is_ice40 else 0.38))

    def gate_luts(self, inputs: int) -> int:
        return math.ceil(max(0, inputs - 1) / (self.lut_inputs - 1))

    def counter(self, length: int) -> Cost:
        bits = bits_for(length)
        luts = bits + self.gate_luts(bits) + (3 if self.is_ice40 else 2)
        return self.registers(bits + 1, luts=luts) if bits else Cost()

    def rom(self, plan: RomPlan) -> Cost:
        if plan.width == 0:
            return Cost()
        in_blocks, yosys_cost = self._blocks(plan.slice_depth, plan.slices * plan.width)
        if plan.in_block_ram or yosys_cost < plan.width * plan.depth / 2**self.lut_inputs:
            choice = Cost(plan.width * self.mux_luts(plan.slices)) + self.registers(bits_for(plan.slices))
            return in_blocks + choice
        return self.registers(plan.width, luts=self._rom_luts(plan))

    def _rom_luts(self, plan: RomPlan) -> float:
        """A LUT for each distinct stretch of a column, and multiplexers above. Sparse columns are cheap."""
        columns = plan.columns(1 << plan.address_bits)
        luts = 0.0
        for bits in range(min(self.lut_inputs, plan.address_bits), plan.address_bits + 1):
            stretches = np.unique(columns.reshape(-1, 1 << bits), axis=0)
            parts = 1 if bits <= self.lut_inputs else 2
            varying = np.ptp(stretches.reshape(len(stretches), parts, -1), axis=2).sum(axis=1)
            luts += (varying == parts).sum() * (1 if parts == 1 else _ROM_MUX_LUTS[self.lut_inputs])
        return luts

    def ram(self, depth: int, width: int) -> Cost:
        in_blocks, yosys_cost = self._blocks(depth, width)
        if self.is_ice40:
            if depth * width > yosys_cost:
                return in_blocks
            return self.registers(depth * width) + self.registers(
                width, luts=width * self.mux_luts(depth) + depth
            )
        banks = math.ceil(depth / 64)
        quads = banks * math.ceil(width / (6 if depth <= 32 else 3))
        if 8 * quads > yosys_cost:
            return in_blocks
        return self.registers(width, luts=quads + width * self.mux_luts(banks) + banks - 1)

    def _blocks(self, depth: int, width: int) -> tuple[Cost, float]:
        """A deep memory is cut into slices, which lie side by side in the blocks and share a multiplexer."""
        choices = []
        for block_depth, block_width in _BLOCK_SHAPES[self.lut_inputs]:
            slices = math.ceil(depth / block_depth)
            blocks = math.ceil(slices * width / block_width)
            yosys_cost = blocks * _BLOCK_IN_YOSYS[self.lut_inputs] + (slices - 1) * width / 2
            choices.append((yosys_cost, blocks, slices))
        yosys_cost, blocks, slices = min(choices)
        return Cost(width * self.mux_luts(slices), 0, blocks) + self.registers(bits_for(slices)), yosys_cost


def binner_cost(plan: BinnerPlan, prices: Prices) -> Cost:
    cost = prices.rom(plan.control) + prices.rom(plan.thresholds) + prices.counter(plan.steps)
    cost += prices.counter(plan.words) + prices.registers(8 * (plan.history_bytes + plan.beat_bytes))
    if plan.thresholds.width:
        cost += prices.counter(plan.words)
    # Units that look at the same bytes share the register that holds them.
    for top_bytes, size in {(unit.top_bytes, unit.bytes) for unit in plan.units}:
        cost += prices.registers(8 * size, luts=8 * size * prices.mux_luts(len(top_bytes)))
    for number, unit in enumerate(plan.units):
        for place in range(unit.comparators):
            field = number, ("headroom", place)
            bits = 8 * unit.bytes - trailing_zeros(plan.thresholds.mask(field) | 1 << 8 * unit.bytes)
            if plan.thresholds.constant(field) is not None:
                cost += prices.registers(1, luts=prices.gate_luts(bits) * 0.6)
            elif prices.is_ice40:  # a bare carry chain
                cost += prices.registers(1, luts=1) + Cost(bare_cells=bits)
            else:
                cost += prices.registers(1, luts=2 * bits)
        late: list[Hashable] = [(number, "resumes"), (number, "first_bin")]
        late += [(number, ("flips", place)) for place in range(unit.comparators)]
        varying = plan.thresholds.varying_bits(*late)
        gates = prices.gate_luts(unit.comparators + varying) + unit.bin_bits - 1
        cost += prices.registers(varying) + prices.registers(unit.bin_bits, luts=gates)
    return cost


def store_cost(plan: StorePlan, prices: Prices) -> Cost:
    if not plan.in_ram:
        queued = plan.steps * sum(port.bits for port in plan.ports)
        caught = prices.registers(sum(plan.binner.bin_bits.values())) + Cost(1.2 * plan.binner.words)
        return caught + prices.registers(queued, luts=queued * (plan.steps - 1) / plan.steps)
    cost = prices.rom(plan.wiring)
    for number, (port, units) in enumerate(zip(plan.ports, plan.units, strict=True)):
        cost += prices.ram(2 * plan.binner.words, sum(plan.bin_bits(number, unit) for unit in units))
        cost += prices.registers(bits_for(len(units)))
        cost += prices.registers(port.bits, luts=port.bits * prices.mux_luts(len(units)))
    return cost
