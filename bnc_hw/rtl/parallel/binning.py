"""The parallel core's first steps: from a sample's bytes to bins."""

import numpy as np
from amaranth import Cat, Const, Value

from bnc_hw.rtl.binning_plan import BinningPlan, ComparedBinning, Comparison, DirectBinning, bits_for
from bnc_hw.rtl.parallel.pipeline import Pipeline, truth_table


def bin_sample(pipeline: Pipeline, plan: BinningPlan, sample: Value) -> dict[int, Value]:
    """The bin of each variable in the plan, `plan.steps` steps later."""
    sample_bytes = _bytes_of(pipeline, sample)
    keys = {column: _key(pipeline, plan, sample_bytes, column) for column in plan.key_widths}
    comparators = _Comparators(pipeline, keys, plan.lut_inputs)
    widths = {index: bits_for(plan.encoding.variables[index].size) for index in plan.variables}

    bins: dict[int, Value] = {}
    to_combine: dict[int, tuple[ComparedBinning, Value]] = {}
    for index, form in plan.variables.items():
        if isinstance(form, DirectBinning):
            address = keys[plan.encoding.variables[index].column][form.lowest :]
            direct = Cat(truth_table(form.bins >> bit & 1, address) for bit in range(widths[index]))
            bins[index] = pipeline.result(direct, f"bin{index}")
            continue
        passed = Cat(comparators.get(comparison) for comparison in form.comparisons)
        if len(form.comparisons) == 1:
            bins[index] = pipeline.result(_combine(form, passed, widths[index]), f"bin{index}")
        else:
            to_combine[index] = form, pipeline.result(passed, f"passed{index}")
    pipeline.end_step()

    if plan.combines_comparisons:
        bins = {index: pipeline.result(value, f"bin{index}_held") for index, value in bins.items()}
        for index, (form, passed) in to_combine.items():
            bins[index] = pipeline.result(_combine(form, passed, widths[index]), f"bin{index}")
        pipeline.end_step()
    return bins


def _bytes_of(pipeline: Pipeline, sample: Value) -> list[Value]:
    """Amaranth's time for a slice grows with the whole value, so a wide sample is first cut into parts."""
    whole = pipeline.wire(sample, "sample")
    parts = [pipeline.wire(whole[bit : bit + 256], f"sample_from{bit}") for bit in range(0, len(whole), 256)]
    return [part[bit : bit + 8] for part in parts for bit in range(0, len(part), 8)]


def _key(pipeline: Pipeline, plan: BinningPlan, sample_bytes: list[Value], index: int) -> Value:
    layout = plan.encoding.layout
    column, low_bits = layout.columns[index], plan.key_widths[index] - 1
    code = Cat(sample_bytes[layout.offsets[index] :][: column.bytes])
    if column.signed:
        code = Cat(code[:-1], ~code[-1])
    key = code if low_bits + 1 == len(code) else Cat(code[:low_bits], code[low_bits:].any())
    return pipeline.wire(key, f"column{index}")


def _combine(form: ComparedBinning, passed: Value, width: int) -> Value:
    def bin_bit(bit: int) -> Value:
        flipping = sum((flips >> bit & 1) << place for place, flips in enumerate(form.flips))
        flipped = (passed & Const(flipping, len(passed))).xor()
        return ~flipped if form.first_bin >> bit & 1 else flipped

    return Cat(bin_bit(bit) for bit in range(width))


class _Comparators:
    """Builds each distinct comparison once."""

    def __init__(self, pipeline: Pipeline, keys: dict[int, Value], lut_inputs: int) -> None:
        self._pipeline = pipeline
        self._keys = keys
        self._lut_inputs = lut_inputs
        self._built: dict[Comparison, Value] = {}

    def get(self, comparison: Comparison) -> Value:
        if comparison not in self._built:
            lowest, below = comparison.split(self._lut_inputs)
            inputs = self._keys[comparison.column][lowest : comparison.width]
            least = comparison.threshold >> lowest
            if below is not None:  # the comparison below stands in for all the lower bits
                inputs, least = Cat(self.get(below), inputs), 2 * least + 1
            passes = truth_table(np.arange(1 << len(inputs)) >= least, inputs)
            name = f"column{comparison.column}_low{comparison.width}_from{comparison.threshold}"
            self._built[comparison] = self._pipeline.wire(passes, name)
        return self._built[comparison]
