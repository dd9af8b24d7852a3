"""Runs the wiring: from the tests' outcomes to the tables' bits, and from those to each class's sum."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, delayed, named
from bnc_hw.rtl.parts import registered, select
from bnc_hw.rtl.reloadable.plan import ReloadablePlan
from bnc_hw.rtl.reloadable.program import FIRST_TEST, Opcode
from bnc_hw.rtl.reloadable.ram import read_ram, write_signature

_STEP_CYCLES = 2  # the wiring's memory, and a register after the choice among its blocks
_ENTRY_CYCLES = 4  # the address, the memory, the choice among its blocks, and that of the bit


def sums_signature(plan: ReloadablePlan) -> wiring.Signature:
    """`valid` is high for one cycle, and never in two in a row. `sum` holds until the next."""
    return wiring.Signature({"valid": Out(1), "sum": Out(plan.capacity.sum_bits)})


class Tables(Block):
    """Takes one step of the wiring in each cycle, to add up each class's sum.

    A step shifts a test into the row, adds one bit of the row's entry to the sum, or ends a class. The tables
    lie in the order in which they are read.

    Ports:
        run (in, 1): It takes a step in each cycle in which this is high, round and round. Low restarts it.
        outcomes (in, a write port): Stores a test's outcome.
        wiring, entries (in, a write port): Store a word of that section of the image.
        last_step (in, an address of the wiring): After this step, the wiring starts again.
        max_sum (in, a sum's width): Sums saturate at this, which is a power of two less one.
        o (out, a sum): `o_valid` is high for one cycle, eight after the step that ends a class, and never in
            two in a row. `o_sum` holds until the next.
    """

    name = "tables"
    latency = _STEP_CYCLES + 1 + _ENTRY_CYCLES + 1

    def __init__(self, plan: ReloadablePlan, first_words: dict[str, list[int]]) -> None:
        self._capacity, self._first_words = plan.capacity, first_words
        capacity = plan.capacity
        super().__init__(
            {
                "run": In(1),
                "outcomes": In(write_signature(FIRST_TEST + capacity.tests, 1)),
                "wiring": In(write_signature(capacity.wiring, capacity.wiring_bits)),
                "entries": In(write_signature(capacity.table_bits // 8, 8)),
                "last_step": In(range(capacity.wiring)),
                "max_sum": In(capacity.sum_bits),
                "o": Out(sums_signature(plan)),
            }
        )

    def circuit(self) -> Module:
        m = Module()
        address = Signal.like(self.last_step, name="next_step")
        m.d.sync += address.eq(Mux(address == self.last_step, 0, address + 1))
        step = registered(m, read_ram(m, "steps", self.wiring, self._first_words["wiring"], address), "step")
        started = delayed(m, self.run, _STEP_CYCLES, "started")

        outcome = read_ram(m, "tests", self.outcomes, [0] * (FIRST_TEST + self._capacity.tests), step)
        names_test = named(m, step[1:].any(), "names_test")
        opcode = Signal(Opcode)
        m.d.comb += opcode.eq(step[0])
        is_test = Signal()
        is_read = Signal()
        is_end = Signal()
        m.d.sync += [
            is_test.eq(started & names_test),
            is_read.eq(started & ~names_test & (opcode == Opcode.READ_PLANE)),
            is_end.eq(started & ~names_test & (opcode == Opcode.END_CLASS)),
        ]
        bit = self._read_entry(m, outcome, is_test, is_read, is_end)
        self._add(
            m, bit, delayed(m, is_read, _ENTRY_CYCLES, "adds"), delayed(m, is_end, _ENTRY_CYCLES, "ends")
        )
        return ResetInserter(~self.run)(m)

    def _read_entry(self, m: Module, outcome: Value, is_test: Value, is_read: Value, is_end: Value) -> Value:
        """Each test doubles the rows of a plane. After a read, a test begins the next table."""
        width = len(self.entries.address) + 3
        row = Signal(width)
        rows = Signal(width, init=1)
        plane_start = Signal(width)
        in_table = delayed(m, is_test, 1, "in_table")
        with m.If(is_end):
            m.d.sync += [row.eq(0), rows.eq(1)]
        with m.Elif(is_test):
            m.d.sync += row.eq(Cat(outcome, Mux(in_table, row, 0)))
            m.d.sync += rows.eq(Cat(0, Mux(in_table, rows, 1)))
        with m.If(is_read):
            m.d.sync += plane_start.eq(plane_start + rows)

        address = registered(m, (plane_start + row)[:width], "entry_address")
        byte = registered(
            m, read_ram(m, "planes", self.entries, self._first_words["entries"], address[3:]), "entry_byte"
        )
        place = registered(m, registered(m, address[:3], "next_place"), "place")
        return registered(m, select(place, list(byte)), "entry_bit")

    def _add(self, m: Module, bit: Value, adds: Value, ends: Value) -> None:
        """Each plane in a row weighs twice the one before."""
        width = self._capacity.sum_bits
        weight = Signal(width, init=1)
        total = Signal(width)
        has_carried = Signal()
        m.d.sync += weight.eq(Mux(adds, Cat(0, weight), 1))
        added = named(m, total + weight, "added")
        saturates = named(m, has_carried | (total & ~self.max_sum).any(), "saturates")
        class_sum = Signal(width, reset_less=True)
        m.d.sync += self.o.valid.eq(ends)
        with m.If(ends):
            m.d.sync += [class_sum.eq(Mux(saturates, self.max_sum, total)), total.eq(0), has_carried.eq(0)]
        with m.Elif(adds & bit):
            m.d.sync += [total.eq(added), has_carried.eq(has_carried | added[-1])]
        m.d.comb += self.o.sum.eq(class_sum)
