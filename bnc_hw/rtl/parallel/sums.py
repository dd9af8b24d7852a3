"""The parallel core's compressor trees, built as `sum_plan` lays them out."""

import numpy as np
from amaranth import Cat, Const, Value

from bnc_hw.rtl.parallel.pipeline import Pipeline, truth_table
from bnc_hw.rtl.parallel.sum_plan import BitSumPlan, Compressor, Layer
from bnc_hw.rtl.parallel.table_plan import TablePlan

Heap = list[list[Value]]  # for each weight, the bits or words that count that much

_ZERO, _ONE = Const(0, 1), Const(1, 1)


def add_up_bits(
    pipeline: Pipeline, plan: BitSumPlan, tables: TablePlan, rom_words: list[Value]
) -> list[Value]:
    """Each class's exact sum, from the words that the ROMs gave."""
    names = pipeline.classes
    heaps = [
        [
            [rom_words[rom][bit] for rom, bit in sources[weight]] + ([_ONE] if constant >> weight & 1 else [])
            for weight in range(len(heights))
        ]
        for sources, constant, heights in zip(tables.sources, tables.constants, plan.heights, strict=True)
    ]
    for step in range(plan.steps):
        heaps = [
            _compress(
                pipeline, heap, layers[step] if step < len(layers) else (), f"{names[index]}_layer{step}"
            )
            for index, (heap, layers) in enumerate(zip(heaps, plan.layers, strict=True))
        ]
        pipeline.end_step()
    return [
        pipeline.wire(Cat(bits[0] if bits else _ZERO for bits in heap), f"{names[index]}_sum")
        if heap
        else _ZERO
        for index, heap in enumerate(heaps)
    ]


def take(heap: Heap, weight: int, count: int) -> list[Value]:
    taken, heap[weight] = heap[weight][:count], heap[weight][count:]
    return taken


def _carry_rest(pipeline: Pipeline, heap: Heap, name: str) -> Heap:
    carried = iter(pipeline.carry([value for values in heap for value in values], f"{name}_rest"))
    return [[next(carried) for _ in values] for values in heap]


def _compress(pipeline: Pipeline, heap: Heap, layer: Layer, name: str) -> Heap:
    totals = [
        pipeline.result(_total(pipeline, heap, compressor, f"{name}_{place}"), f"{name}_{place}")
        for place, compressor in enumerate(layer)
    ]
    heap = _carry_rest(pipeline, heap, name)
    for compressor, total in zip(layer, totals, strict=True):
        for offset in range(compressor.width):
            heap[compressor.weight + offset].append(total[offset])
    return heap


def _total(pipeline: Pipeline, heap: Heap, compressor: Compressor, name: str) -> Value:
    """Take a compressor's bits off the heap and add them."""

    def number(heights: tuple[int, ...]) -> Value:
        return Cat(
            take(heap, compressor.weight + offset, 1) if height else _ZERO
            for offset, height in enumerate(heights)
        )

    if compressor.counts_in_luts:
        places = list(enumerate(compressor.counted))
        inputs = Cat(take(heap, compressor.weight + offset, height) for offset, height in places)
        worth = [1 << offset for offset, height in places for _ in range(height)]
        total = _weighted_count(pipeline.wire(inputs, f"{name}_counted"), worth)
    else:
        total = number(compressor.counted)
    if compressor.addend:
        addend = number(compressor.addend)
        if compressor.counts_in_luts and len(addend) >= len(total):
            # A chain reads one operand directly, which for the count would take a second LUT a bit. Yosys
            # picks the narrower one, so the count gets a top bit that only its last step finds to be zero.
            late_zero = Const(0b0110, 4).bit_select(Cat(inputs[0], inputs[0]), 1)
            total = Cat(total, Const(0, len(addend) - len(total)), late_zero)
        if compressor.counts_in_luts:
            total = pipeline.wire(total, f"{name}_count")
        if compressor.carry_in:
            # A low bit that both operands share starts the chain with that carry, and costs no LUT.
            [carry] = take(heap, compressor.weight, 1)
            total = (Cat(carry, addend) + Cat(carry, total))[1:]
        else:
            total = addend + total
    return total[: compressor.width]


def _weighted_count(inputs: Value, worth: list[int]) -> Value:
    patterns = np.arange(1 << len(worth))[:, np.newaxis] >> np.arange(len(worth)) & 1
    counts = patterns @ worth
    return Cat(truth_table(counts >> bit & 1, inputs) for bit in range(sum(worth).bit_length()))
