"""A family of chips as the plans see it, and what each kind of logic costs there."""

import math
from dataclasses import dataclass, replace

from bnc_hw.rtl.area import Cost

Shapes = tuple[tuple[int, int], ...]  # the depths and widths that a RAM cell can take, the shallowest first


@dataclass(frozen=True, kw_only=True)
class Target:
    """Memories go where Yosys would put them: `bram_cost` and `lut_ram_cost` are from its libraries."""

    lut_inputs: int
    ffs_per_lut: float = 1
    shares_cells: bool = False  # a flip-flop or a carry takes a LUT's logic cell, even if it needs no LUT
    bram_shapes: Shapes
    bram_cost: int
    lut_ram_shapes: Shapes = ()
    lut_ram_cost: int = 0
    lut_ram_luts: int = 0  # the LUTs that one LUT RAM cell takes

    @property
    def bram_bits(self) -> int:
        return math.prod(self.bram_shapes[0])

    def registers(self, bits: int, *, luts: float = 0) -> Cost:
        """Flip-flops, and the LUTs that feed them."""
        return Cost(luts, bits, lutless_cells=max(0, bits - luts) if self.shares_cells else 0)

    def mux_luts(self, choices: int) -> float:
        return 0 if choices <= 1 else max(1, (choices - 1) * (0.8 if self.lut_inputs == 4 else 0.38))

    def gate_luts(self, inputs: int) -> int:
        """A tree of one associative gate."""
        return math.ceil(max(0, inputs - 1) / (self.lut_inputs - 1))

    def function_luts(self, inputs: int) -> float:
        """An arbitrary function. LUT6 slices join four LUTs with multiplexers of their own, for free."""
        if inputs <= self.lut_inputs:
            return float(inputs > 1)
        leaves = 1 << (inputs - self.lut_inputs)
        return leaves * (1.0 if leaves <= 4 else 1.1) if self.lut_inputs == 6 else 1.5 * leaves

    def counter(self, length: int) -> Cost:
        bits = (length - 1).bit_length()
        luts = bits + self.gate_luts(bits) + (3 if self.lut_inputs == 4 else 2)
        return self.registers(bits + 1, luts=luts) if bits else Cost()

    def shift_register(self, depth: int, width: int) -> Cost:
        """With no tap along it. From three stages on, a LUT6 holds up to 32."""
        if self.lut_inputs == 6 and depth >= 3:
            return Cost(width * math.ceil(depth / 32))
        return self.registers(depth * width)

    def ram(self, depth: int, width: int) -> Cost:
        """In block RAM, or else in LUT RAM, or in flip-flops on a chip that has none."""
        in_blocks, yosys_cost = self.block_ram(depth, width)
        if not self.lut_ram_shapes:
            read_port = self.registers(width, luts=width * self.mux_luts(depth) + depth)
            return in_blocks if depth * width > yosys_cost else self.registers(depth * width) + read_port
        deep_enough = (shape for shape in self.lut_ram_shapes if shape[0] >= depth)
        cell_depth, cell_width = next(deep_enough, self.lut_ram_shapes[-1])
        banks = math.ceil(depth / cell_depth)
        cells = banks * math.ceil(width / cell_width)
        if self.lut_ram_cost * cells > yosys_cost:
            return in_blocks
        return Cost(lut_rams=cells) + self.registers(width, luts=width * self.mux_luts(banks) + banks - 1)

    def block_ram(self, depth: int, width: int) -> tuple[Cost, float]:
        """A memory in block RAM, and its cost in Yosys's terms.

        A deep memory is cut into slices, which lie side by side in the blocks and share a multiplexer.
        """
        choices = []
        for block_depth, block_width in self.bram_shapes:
            slices = math.ceil(depth / block_depth)
            blocks = math.ceil(slices * width / block_width)
            choices.append((blocks * self.bram_cost + (slices - 1) * width / 2, blocks, slices))
        yosys_cost, blocks, slices = min(choices)
        multiplexer = Cost(width * self.mux_luts(slices)) + self.registers((slices - 1).bit_length())
        return Cost(brams=blocks) + multiplexer, yosys_cost


_18_KBIT = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))
XC7 = Target(
    lut_inputs=6,
    ffs_per_lut=2,
    bram_shapes=_18_KBIT,
    bram_cost=129,
    lut_ram_shapes=((32, 6), (64, 3)),
    lut_ram_cost=8,
    lut_ram_luts=4,
)
ICE40 = Target(
    lut_inputs=4, shares_cells=True, bram_shapes=((256, 16), (512, 8), (1024, 4), (2048, 2)), bram_cost=64
)
ECP5 = Target(
    lut_inputs=4,
    bram_shapes=_18_KBIT,
    bram_cost=128,
    lut_ram_shapes=((16, 4),),
    lut_ram_cost=4,
    lut_ram_luts=6,
)
GOWIN = replace(ECP5, ffs_per_lut=0.75)

# A core is planned for one of these, so that its manifest's `lut_inputs` is enough to plan it again.
BY_LUT_INPUTS = {4: ICE40, 6: XC7}
