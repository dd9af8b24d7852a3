"""Plans the sums of a model with many entry bits: counters on whole table words, then adders for each class.

A counter is bitwise, so one operator on a word serves every class and every bit of an entry. The few
words that remain each hold one number a class.
"""

from itertools import pairwise
from typing import NamedTuple

from bnc_hw.rtl.parallel.sum_plan import Compressor, Heights, Layer, heights_after, tree_luts, tree_steps
from bnc_hw.rtl.parallel.table_plan import TablePlan
from bnc_hw.rtl.parallel.timing import Step, adder_levels
from bnc_hw.rtl.target import Target


class Operand(NamedTuple):
    """A number of at most `largest`, which counts `2**shift` times in its class's sum."""

    shift: int
    largest: int

    @property
    def width(self) -> int:
        return self.largest.bit_length()


class WordSumPlan:
    """`counters` are layers on a heap of words. `operands[class]` lists each round of adders' inputs.

    A round adds its operands in pairs, and passes an odd one on. A class's constant is its first operand.
    """

    def __init__(self, tables: TablePlan, target: Target) -> None:
        self._tables = tables
        self.words = max(len(sources[0]) for sources in tables.sources)
        self.counters: list[Layer] = []
        self.heights: Heights = (self.words,) + (0,) * (self.words.bit_length() - 1)
        # In LUT4s a counter gains nothing on a carry chain, but a row of adders takes long to simulate.
        inputs, tallest = (6, 5) if target.lut_inputs == 6 else (3, 16)
        while max(self.heights) > tallest:
            self.counters.append(self._counter_layer(inputs))
            self.heights = heights_after(self.heights, self.counters[-1])

        counted = [
            Operand(shift, (1 << tables.entry_width) - 1)
            for shift, height in enumerate(self.heights)
            for _ in range(height)
        ]
        self.adder_rounds = len(counted).bit_length()
        self.operands = [
            self._rounds([Operand(0, constant), *counted], largest_sum)
            for constant, largest_sum in zip(tables.constants, tables.max_sums, strict=True)
        ]
        self.steps = len(self.counters) + self.adder_rounds

    def steps_and_luts(self, target: Target) -> tuple[list[Step], float]:
        word_bits = self._tables.live_bits / max(self.words, 1)
        one_bit = tree_steps((self.words,) + (0,) * (len(self.heights) - 1), self.counters, target)
        steps = [Step(step.levels, step.bits * word_bits) for step in one_bit]
        luts = tree_luts(self.counters, target) * word_bits
        for inputs, results in pairwise(zip(*self.operands, strict=True)):
            pairs = (pair for operands in inputs for pair in zip(operands[::2], operands[1::2], strict=False))
            luts += sum(max(0, min(a.width - (b.shift - a.shift), b.width)) for a, b in pairs)
            widths = [result.width for operands in results for result in operands]
            steps.append(Step(adder_levels(max(widths), target.lut_inputs), sum(widths)))
        return steps, luts

    def _counter_layer(self, inputs: int) -> Layer:
        return tuple(
            Compressor(weight, min(inputs.bit_length(), len(self.heights) - weight), (inputs,))
            for weight, height in enumerate(self.heights)
            for _ in range(height // inputs)
        )

    def _rounds(self, operands: list[Operand], largest_sum: int) -> list[list[Operand]]:
        """No part of a sum exceeds the whole, which often saves an operand its top bits."""
        rounds = []
        for _ in range(self.adder_rounds + 1):
            operands = [Operand(shift, min(most, largest_sum >> shift)) for shift, most in operands]
            rounds.append(operands)
            pairs = zip(operands[::2], operands[1::2], strict=False)
            added = [Operand(a.shift, a.largest + (b.largest << b.shift - a.shift)) for a, b in pairs]
            operands = added + operands[2 * len(added) :]
        return rounds
