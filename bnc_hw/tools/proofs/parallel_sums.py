"""Proves that the parallel core's sums cannot overflow. No SAT solver gets through an adder tree.

A sum of W bits is rewritten backwards, gate by gate, as a polynomial modulo 2**W. If no carry is lost on the
way, all products cancel, and a constant plus the tables' weighted bits is left. The tables' contents then
give its largest value. If that is below 2**W, the sum is exact.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.logic import MOST_INPUTS, Logic, Terms
from bnc_hw.tools.proofs.results import Proof, Unproved

METHOD = "algebra on the adders and table contents that Yosys reads from the Verilog"
MOST_PRODUCTS = 5_000  # with one bit in common. A sound tree stays far below, and a lost carry explodes


def prove_no_overflow(plan: ParallelPlan, design: Design) -> Proof:
    logic = Logic(design)
    # Folders of the first release have one flat module, and no label in these names.
    tables = list(design.find_wires(r"entries\d+|table\d+_\w*entries").values())
    places = {net: (table, place) for table, nets in enumerate(tables) for place, net in enumerate(nets)}
    rows = cache(lambda table: _rows(design, logic, tables[table]))
    sums = design.find_wires(r"(class\d+)_(?:\w+_)?sum")
    try:
        for index, planned in enumerate(plan.tables.max_sums):
            name = f"class{index}_sum"
            nets = sums.get(f"class{index}", [])
            if planned >> len(nets):
                raise Unproved(f"{name} has {len(nets)} bits, and the model's sums reach {planned}")
            largest, weights = _rewrite(design, logic, name, nets, places)
            by_table: dict[int, dict[int, int]] = defaultdict(dict)
            for net, weight in weights.items():
                by_table[places[net][0]][places[net][1]] = weight
            for table, own in by_table.items():
                largest += int((rows(table)[:, list(own)] @ list(own.values())).max())
            if largest >> len(nets):
                raise Unproved(f"{name} has {len(nets)} bits, and its tables can add up to {largest}")
    except Unproved as problem:
        return Proof("no_overflow", "failed", METHOD, problem=str(problem))
    return Proof("no_overflow", "proved", METHOD)


def _definitions(
    design: Design, logic: Logic, name: str, nets: Sequence[Net], leaves: Mapping[Net, object]
) -> dict[Hashable, tuple[Sequence[Hashable], Terms]]:
    """Everything between a sum and the tables."""
    definitions = {}
    delays: dict[Hashable, int] = {}
    waiting: list[tuple[Hashable, int]] = [(net, 0) for net in nets]
    while waiting:
        bit, delay = waiting.pop()
        if bit in ("0", "1"):
            continue
        if bit not in delays and bit not in leaves:
            definitions[bit] = inputs, _ = logic.define(bit)
            waiting += [(source, delay + design.is_register(bit)) for source in inputs]
        if delays.setdefault(bit, delay) != delay:
            raise Unproved(f"{name} mixes bits of different samples")
    if len({delay for bit, delay in delays.items() if bit in leaves}) > 1:
        raise Unproved(f"{name} mixes bits of different samples")
    return definitions


def _rewrite(
    design: Design, logic: Logic, name: str, nets: Sequence[Net], leaves: Mapping[Net, object]
) -> tuple[int, dict[Net, int]]:
    """The sum's constant, and the weight of each table bit in it."""
    definitions = _definitions(design, logic, name, nets, leaves)
    graph = dict.fromkeys(nets, ()) | {bit: inputs for bit, (inputs, _) in definitions.items()}
    try:
        ordered = [bit for bit in TopologicalSorter(graph).static_order() if bit not in ("0", "1")]
    except CycleError as error:
        raise Unproved(f"{name} depends on itself") from error
    ordered.sort(key=lambda bit: bit in definitions)
    rank = {bit: place for place, bit in enumerate(ordered)}
    modulus = 1 << len(nets)
    lost_carry = Unproved(f"{name} is not the plain sum of its tables' entries: a carry is lost on the way")

    # A product is filed under its latest bit, so that each bit is replaced once, after all that depend on it.
    products: dict[int, Counter[frozenset[int]]] = defaultdict(Counter)

    def add(coefficient: int, bits: Sequence[Hashable], others: frozenset[int] = frozenset()) -> None:
        if "0" not in bits:
            product = others.union(rank[bit] for bit in bits if bit != "1")
            products[max(product, default=-1)][product] += coefficient

    for place, net in enumerate(nets):
        add(1 << place, [net])
    weights = {}
    for latest, bit in reversed(list(enumerate(ordered))):
        own = {product: n % modulus for product, n in products.pop(latest, {}).items() if n % modulus}
        if len(own) > MOST_PRODUCTS or (bit not in definitions and any(len(product) > 1 for product in own)):
            raise lost_carry
        if bit not in definitions:
            weights[bit] = sum(own.values())
            continue
        inputs, terms = definitions[bit]
        for product, coefficient in own.items():
            for factor, places in terms:
                add(coefficient * factor, [inputs[place] for place in places], product - {latest})
    return products[-1][frozenset()] % modulus, weights


def _rows(design: Design, logic: Logic, entries: Sequence[Net]) -> NDArray[np.uint8]:
    """Every word that a table can give, `(rows, bits)`. It is a memory, or truth tables on one address."""
    nets = [logic.before_register(net) if design.is_register(net) else net for net in entries]
    moving = [net for net in nets if net not in ("0", "1")]
    sources = {design.drivers[net][0] for net in moving if net in design.drivers}
    if [design.cells[name]["type"] for name in sources] == ["$mem_v2"]:
        memory = design.cells[sources.pop()]
        words = design.rom_words(memory)
        columns = dict(zip(memory["connections"]["RD_DATA"], words.T, strict=False))
        count = len(words)
    else:
        functions = {net: logic.truth_table(net) for net in moving}
        address = list(dict.fromkeys(net for inputs, _ in functions.values() for net in inputs))
        if len(address) > MOST_INPUTS:
            raise Unproved("a table is neither a memory nor a truth table")
        count = 1 << len(address)
        bits = {net: np.arange(count) >> place & 1 for place, net in enumerate(address)}
        bits |= {"0": np.zeros(count, dtype=int), "1": np.ones(count, dtype=int)}
        columns = {
            net: np.take(table, sum((bits[own] << place for place, own in enumerate(inputs)), bits["0"]))
            for net, (inputs, table) in functions.items()
        }
    if not columns.keys() >= set(moving):
        raise Unproved("a table's entry comes from outside the table")
    return np.column_stack([columns.get(net, np.full(count, net == "1")) for net in nets]).astype(np.uint8)
