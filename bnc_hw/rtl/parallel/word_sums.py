"""The parallel core's sums for a model with many entry bits, built as `word_sum_plan` lays them out."""

from itertools import groupby

from amaranth import Cat, Const, Value

from bnc_hw.rtl.parallel.pipeline import Pipeline
from bnc_hw.rtl.parallel.sum_plan import Layer
from bnc_hw.rtl.parallel.sums import Heap, take
from bnc_hw.rtl.parallel.table_plan import Source, TablePlan
from bnc_hw.rtl.parallel.word_sum_plan import Operand, WordSumPlan

_COUNTER_BANK_BITS = 256  # wider banks mean fewer operators, but slow an event-driven simulator down


def add_up_words(
    pipeline: Pipeline, plan: WordSumPlan, tables: TablePlan, rom_words: list[Value]
) -> list[Value]:
    """Each class's exact sum, from the words that the ROMs gave."""
    width, names = tables.entry_width, pipeline.classes
    heap: Heap = [[] for _ in plan.heights]
    for row in range(plan.words):
        starts = [own[0][row] if row < len(own[0]) else None for own in tables.sources]
        heap[0].append(_one_entry_a_class(rom_words, starts, width))
    for step, layer in enumerate(plan.counters):
        heap = _count_layer(pipeline, heap, layer, f"counters{step}")
        pipeline.end_step()

    numbers = [
        [Const(constant), *(word[index * width : (index + 1) * width] for words in heap for word in words)]
        for index, constant in enumerate(tables.constants)
    ]
    for step in range(plan.adder_rounds):
        numbers = [
            _add_pairs(pipeline, values, rounds[step], rounds[step + 1], f"{names[index]}_adders{step}")
            for index, (values, rounds) in enumerate(zip(numbers, plan.operands, strict=True))
        ]
        pipeline.end_step()
    return [pipeline.wire(total, f"{names[index]}_sum") for index, [total] in enumerate(numbers)]


def _one_entry_a_class(rom_words: list[Value], starts: list[Source | None], width: int) -> Value:
    """Gather a word in as few slices as possible: a shared table gives a single one."""
    pieces = []
    for _, run in groupby(enumerate(starts), lambda at: at[1] and (at[1][0], at[1][1] - at[0] * width)):
        first, *others = (start for _, start in run)
        length = (1 + len(others)) * width
        pieces.append(rom_words[first[0]][first[1] : first[1] + length] if first else Const(0, length))
    return pieces[0] if len(pieces) == 1 else Cat(pieces)


def _count_layer(pipeline: Pipeline, heap: Heap, layer: Layer, name: str) -> Heap:
    counted: Heap = [[] for _ in heap]
    word_width = len(heap[layer[0].weight][0])
    bank_size = max(1, _COUNTER_BANK_BITS // word_width)
    for start in range(0, len(layer), bank_size):
        bank = layer[start : start + bank_size]
        inputs = zip(*(take(heap, counter.weight, counter.counted[0]) for counter in bank), strict=True)
        planes = _count_bitwise(pipeline, [Cat(words) for words in inputs], f"{name}_{start}")
        for offset, plane in enumerate(planes):
            plane = pipeline.result(plane, f"{name}_{start}_bit{offset}")
            for place, counter in enumerate(bank):
                if offset < counter.width:
                    counted[counter.weight + offset].append(
                        plane[place * word_width : (place + 1) * word_width]
                    )
    rest = [
        [pipeline.carry([word], f"{name}_rest{weight}_{place}")[0] for place, word in enumerate(words)]
        for weight, words in enumerate(heap)
    ]
    return [new + old for new, old in zip(counted, rest, strict=True)]


def _count_bitwise(pipeline: Pipeline, inputs: list[Value], name: str) -> list[Value]:
    """The bits of the count of three or six inputs, lowest first."""
    if len(inputs) == 3:
        a, b, c = (pipeline.wire(word, f"{name}_in{place}") for place, word in enumerate(inputs))
        differ = pipeline.wire(a ^ b, f"{name}_differ")
        return [pipeline.wire(differ ^ c, f"{name}_ones"), a & b | differ & c]
    ones_a, twos_a = _count_bitwise(pipeline, inputs[:3], f"{name}_a")
    ones_b, twos_b = _count_bitwise(pipeline, inputs[3:], f"{name}_b")
    return [ones_a ^ ones_b, *_count_bitwise(pipeline, [ones_a & ones_b, twos_a, twos_b], f"{name}_c")]


def _add_pairs(
    pipeline: Pipeline, values: list[Value], operands: list[Operand], results: list[Operand], name: str
) -> list[Value]:
    values = [value[: operand.width] for value, operand in zip(values, operands, strict=True)]
    totals = []
    for pair in range(len(values) // 2):
        low, high = values[2 * pair], values[2 * pair + 1]
        shifted = high.shift_left(operands[2 * pair + 1].shift - operands[2 * pair].shift)
        total = low + shifted if len(low) else shifted
        totals.append(pipeline.result(total[: results[pair].width], f"{name}_{pair}"))
    return totals + pipeline.carry(values[2 * len(totals) :], f"{name}_rest")
