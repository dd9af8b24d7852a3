"""A serial core's area, estimated from its plan."""

from bnc_hw.rtl.area import Area
from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.serial.cost import Cost, Prices, binner_cost, store_cost
from bnc_hw.rtl.serial.plan import SerialPlan
from bnc_hw.rtl.spec import CoreSpec

_HANDSHAKE = {4: Cost(luts=50, ffs=22), 6: Cost(luts=40, ffs=22)}  # and other logic of a fixed size


def estimate_serial_area(spec: CoreSpec) -> Area:
    """iCE40 LUTs and 4 kbit blocks for 4-input LUTs; 7-series LUTs and 18 kbit blocks for 6."""
    plan, prices = spec.plan, Prices(spec.lut_inputs)
    assert isinstance(plan, SerialPlan)
    cost = _control(spec, plan, prices) + binner_cost(plan.binner, prices) + store_cost(plan.store, prices)
    cost += _lookup(plan, prices) + _sums(plan, prices) + _argmin(spec, plan, prices)
    return Area(luts=round(cost.luts), ffs=cost.ffs, brams=cost.blocks)


def _control(spec: CoreSpec, plan: SerialPlan, prices: Prices) -> Cost:
    timer_bits = plan.latency_cycles.bit_length() + 1
    flags = 2 * (plan.store.read_cycles + plan.lookup_cycles)
    counters = prices.counter(spec.beats) + prices.counter(plan.steps)
    timer = prices.registers(timer_bits, luts=1.5 * timer_bits)
    return _HANDSHAKE[spec.lut_inputs] + counters + timer + prices.registers(flags)


def _adder_tree(largest: list[int], cycles: int, prices: Prices) -> Cost:
    cost = Cost()
    for _ in range(cycles):
        pairs = list(zip(largest[::2], largest[1::2], strict=False))
        largest = [a + b for a, b in pairs] + largest[2 * len(pairs) :]
        luts = sum(min(a, b).bit_length() for a, b in pairs)
        cost += prices.registers(sum(most.bit_length() for most in largest), luts=luts)
    return cost


def _lookup(plan: SerialPlan, prices: Prices) -> Cost:
    waiting = plan.program.varying_bits(*(name for name in plan.program.sources if name != "ends_pass"))
    cost = prices.rom(plan.program) + prices.registers(plan.store.read_cycles * waiting)
    for lane in plan.lanes:
        masks = [sum(map(lane.term_mask, terms)) for terms in lane.addends]
        cost += _adder_tree(masks, plan.address_cycles, prices)
        rom = prices.rom(lane.rom)
        if rom.blocks:  # the register shares its cells with the multiplexer before it
            cost += Cost(blocks=rom.blocks) + prices.registers(lane.rom.width, luts=rom.luts)
        else:
            cost += rom + prices.registers(lane.rom.width)
    by_lane = [lane.largest_entries.max(axis=0).tolist() for lane in plan.lanes]
    for largest in zip(*by_lane, strict=True):
        cost += _adder_tree(list(largest), bits_for(len(plan.lanes)), prices)
    return cost


def _sums(plan: SerialPlan, prices: Prices) -> Cost:
    bits = sum(plan.accumulator_bits(index) for index in range(len(plan.largest_totals)))
    cost = prices.registers(bits, luts=bits)
    if not plan.by_class:
        cost += prices.registers(bits, luts=bits)
    prior_bits = plan.priors.mask("prior").bit_length()
    cost += prices.counter(plan.classes) + prices.rom(plan.priors)
    return cost + prices.registers((2 + plan.saturates) * plan.sum_bits, luts=prior_bits)


def _argmin(spec: CoreSpec, plan: SerialPlan, prices: Prices) -> Cost:
    held = bits_for(plan.classes) + spec.scores * plan.classes * plan.sum_bits
    comparator = plan.sum_bits * (2 if prices.is_ice40 else 0.7)
    return prices.counter(plan.classes) + prices.registers(plan.sum_bits + held) + Cost(comparator + held)
