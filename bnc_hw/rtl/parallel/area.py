"""Where the parallel core's LUTs and flip-flops go, counted from its plan."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.rtl.area import Area
from bnc_hw.rtl.binning_plan import BinningPlan, Comparison, DirectBinning, bits_for
from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.rtl.parallel.sum_plan import BitSumPlan, Heights, Layer, heights_after
from bnc_hw.rtl.spec import CoreSpec

Count = tuple[float, float]  # LUTs and flip-flops


def estimate_parallel_area(spec: CoreSpec) -> Area:
    luts, ffs = np.sum(list(area_by_part(spec).values()), axis=0)
    return Area(round(luts), round(ffs / spec.logic_depth), 0)


def area_by_part(spec: CoreSpec) -> dict[str, Count]:
    """Estimated LUTs and flip-flops, the latter as if every step were registered."""
    plan = spec.plan
    assert isinstance(plan, ParallelPlan)
    widths = [max(1, min(largest, spec.model.max_sum).bit_length()) for largest in plan.tables.max_sums]
    return {
        "binning": _binning(plan.binning),
        "tables": _tables(plan, spec.lut_inputs),
        "sums": _sums(plan, spec.lut_inputs, saturated_bits=sum(widths) * plan.saturates),
        "argmin": _argmin(widths, spec.lut_inputs),
        "handshake": _handshake(spec, plan, score_bits=sum(widths) * spec.scores),
    }


def _function_luts(inputs: int, lut_inputs: int) -> float:
    """An arbitrary function. LUT6 slices join four LUTs with multiplexers of their own, for free."""
    if inputs <= lut_inputs:
        return float(inputs > 1)
    leaves = 1 << (inputs - lut_inputs)
    return leaves * (1.0 if leaves <= 4 else 1.1) if lut_inputs == 6 else 1.5 * leaves


def _distinct_rows(rows: NDArray[Any]) -> NDArray[Any]:
    """`np.unique` is slow on long rows."""
    return np.array(list({row.tobytes(): row for row in rows}.values()))


def _rom_luts(bits: NDArray[np.bool_], lut_inputs: int) -> float:
    """`bits[address, column]`, each column a function of only those address bits that change it."""
    address_width = bits_for(len(bits))
    cube = bits.reshape(*[2] * address_width, -1)
    inputs = np.zeros(bits.shape[1], dtype=int)
    for axis in range(address_width):
        inputs += np.diff(cube, axis=axis).reshape(-1, len(inputs)).any(axis=0)
    return sum(_function_luts(count, lut_inputs) for count in inputs.tolist())


def _direct_luts(bins: NDArray[np.integer], width: int, lut_inputs: int) -> float:
    """Long runs of codes share a bin, so a few LUTs can first reduce the top bits to the kind of run."""
    inputs = bits_for(len(bins))
    luts = _rom_luts((bins[:, None] >> np.arange(width) & 1).astype(bool), lut_inputs)
    for top in range(2, min(lut_inputs, inputs) + 1):
        kind_bits = bits_for(len(_distinct_rows(bins.reshape(1 << top, -1))))
        luts = min(luts, kind_bits + width * _function_luts(inputs - top + kind_bits, lut_inputs))
    return luts


def _gate_luts(inputs: int, lut_inputs: int) -> int:
    """A tree of one associative gate."""
    return -(-(inputs - 1) // (lut_inputs - 1)) if inputs else 0


def _binning(plan: BinningPlan) -> Count:
    size = plan.lut_inputs
    columns = plan.encoding.layout.columns
    luts: float = sum(
        _gate_luts(8 * columns[c].bytes - width + 1, size) for c, width in plan.key_widths.items()
    )
    ffs = 0
    comparisons: set[Comparison] = set()
    for index, form in plan.variables.items():
        width = bits_for(plan.encoding.variables[index].size)
        ffs += width * plan.steps
        if isinstance(form, DirectBinning):
            inputs = bits_for(len(form.bins))
            if size == 4 and inputs > size and np.count_nonzero(np.diff(form.bins)) == 1:
                luts += 1.3  # synthesis finds the comparison, whose lower half a column's tests share
            else:
                luts += _direct_luts(form.bins, width, size)
            continue
        ffs += len(form.comparisons) - 1
        luts += sum(_gate_luts(sum(flips >> bit & 1 for flips in form.flips), size) for bit in range(width))
        pending: Comparison | None
        for pending in form.comparisons:
            while pending is not None and pending not in comparisons:
                comparisons.add(pending)
                lowest, below = pending.split(size)
                luts += pending.width - lowest > 1
                pending = below
    return luts, ffs


def _tables(plan: ParallelPlan, lut_inputs: int) -> Count:
    """Synthesis builds a column once, even if several tables hold it with their variables in other orders."""
    variables = plan.binning.encoding.variables
    by_inputs = defaultdict(list)
    for rom in plan.tables.roms:
        cube = rom.bits.reshape(*(1 << bits_for(variables[index].size) for index in rom.variables), -1)
        in_order = cube.transpose(*np.argsort(rom.variables), -1).reshape(rom.bits.shape)
        by_inputs[frozenset(rom.variables)].append(in_order)
    luts = sum(_rom_luts(_distinct_rows(np.hstack(roms).T).T, lut_inputs) for roms in by_inputs.values())
    return luts, sum(int(rom.bits.any(axis=0).sum()) for rom in plan.tables.roms)


def _tree(heights: Heights, layers: Iterable[Layer], lut_inputs: int) -> Count:
    luts = ffs = 0
    for layer in layers:
        heights = heights_after(heights, layer)
        luts += sum(compressor.luts(lut_inputs) for compressor in layer)
        ffs += sum(heights)
    return luts, ffs


def _sums(plan: ParallelPlan, lut_inputs: int, *, saturated_bits: int) -> Count:
    total = np.array([saturated_bits, saturated_bits], dtype=float)
    sums = plan.sums
    if isinstance(sums, BitSumPlan):
        for heights, layers in zip(sums.heights, sums.layers, strict=True):
            total += _tree(heights, [*layers, *[()] * (sums.steps - len(layers))], lut_inputs)
        return total[0], total[1]
    live_bits = sum(int(rom.bits.any(axis=0).sum()) for rom in plan.tables.roms)
    heights = (sums.words,) + (0,) * (len(sums.heights) - 1)
    total += np.multiply(_tree(heights, sums.counters, lut_inputs), live_bits / sums.words)
    for rounds in sums.operands:
        for operands, results in pairwise(rounds):
            pairs = zip(operands[::2], operands[1::2], strict=False)
            luts = sum(max(0, min(a.width - (b.shift - a.shift), b.width)) for a, b in pairs)
            total += luts, sum(result.width for result in results)
    return total[0], total[1]


def _compare_luts(width: int, lut_inputs: int) -> float:
    """As Yosys builds `<`."""
    if lut_inputs == 4:
        return 1.2 * width
    return 1 if width <= 3 else 2 if width <= 5 else 0.75 * width


def _argmin(widths: list[int], lut_inputs: int) -> Count:
    luts = ffs = 0.0
    for level in range(bits_for(len(widths))):
        winners = [min(widths[place : place + 2]) for place in range(0, len(widths), 2)]
        kept = winners if len(winners) > 1 else [0]  # nothing reads the final winner's sum
        for match in range(len(widths) // 2):
            luts += _compare_luts(max(widths[2 * match : 2 * match + 2]), lut_inputs) + kept[match] + level
        waiting = sum(widths) * (len(winners) > 1) + len(widths) * level + len(widths) // 2
        ffs += waiting + sum(kept) + len(kept) * (level + 1)
        widths = winners
    return luts, ffs


def _handshake(spec: CoreSpec, plan: ParallelPlan, *, score_bits: int) -> Count:
    held = 1 + plan.argmin_levels + score_bits
    luts, ffs = held + 4, held + 2 + 2 * plan.steps + 2 * score_bits * plan.argmin_levels
    if spec.beats > 1:
        luts += held + bits_for(spec.beats) + 4
        ffs += 8 * spec.beat_bytes * (spec.beats - 1) + plan.steps + bits_for(spec.beats)
    return luts, ffs
