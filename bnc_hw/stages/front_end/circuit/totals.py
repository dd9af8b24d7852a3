"""The running totals of every reduction, in each part of each open window."""

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, delayed, named
from bnc_hw.rtl.parts import Counter, registered
from bnc_hw.stages.front_end.circuit.filters import signals_signature
from bnc_hw.stages.front_end.circuit.framing import window_signature
from bnc_hw.stages.front_end.circuit.parts import extended, ram
from bnc_hw.stages.front_end.circuit.plan import TOTAL_CYCLES
from bnc_hw.stages.front_end.circuit.program import Program


class Totals(Block):
    """Keeps a running total of each signal for every part of every open window: a sum, or a maximum.

    A part's first step starts from zero, so the RAM never needs clearing.

    Ports:
        i (in, signals): `i_valid` announces a signal, and the flags say how to total it. `i_value` follows
            one cycle later.
        window (in, the selected window): With `i_valid`: the window and the part to update. `window_next` is
            high with the last signal of each window.
        address (in, a total's number): While `i_valid` is low: the total to read, in the oldest window.
        total (out, a total): That total, one cycle later.
        run (in, 1): High for one cycle, before the signals of a time step.
        last_reduction (in, by capacity): From the loaded image: the number of the last signal of each window.
    """

    name = "totals"
    probes = {
        "front_end.window_next": "window_next",
        "front_end.total": "total",
        "front_end.totals_ram": "totals_ram",
    }
    latency = TOTAL_CYCLES

    def __init__(self, program: Program, **more_inputs: wiring.Member) -> None:
        self._program = program
        inputs = {"i": In(signals_signature(program)), "window": In(window_signature(program))}
        lookup = {"address": In(program.terms.fields["total"]), "total": Out(program.total_bits)}
        super().__init__({"advance": In(1), **inputs, **more_inputs, **lookup})

    def circuit(self) -> Module:
        m = Module()
        program, window, value = self._program, self.window, self.i.value
        bits = program.total_bits
        read, write = ram(m, "totals", program.total_address_bits, bits)
        in_window = self._count(m)
        chosen = named(m, Mux(self.i.valid, in_window, self.address)[: len(in_window)], "total_number")
        m.d.comb += [
            read.addr.eq(Cat(chosen, window.slot)),
            self.total.eq(read.data),
            write.addr.eq(registered(m, read.addr, "written_address")),
        ]
        updates = delayed(m, self.i.valid & window.is_open, 1, "updates")
        starts = registered(m, window.starts_part, "starts")
        is_magnitude = registered(m, self.i.is_magnitude, "is_magnitude")
        is_maximum = registered(m, self.i.is_maximum, "is_maximum")

        # For a maximum, the adder compares: the value wins if `total - value` is negative.
        width = max(bits, len(value) + 1)
        subtracts = named(m, is_maximum | is_magnitude & value[-1], "subtracts")
        so_far = named(m, Mux(starts, 0, read.data), "so_far")
        addend = extended(named(m, value ^ subtracts.replicate(len(value)), "addend"), width)
        result = named(m, (extended(so_far, width) + addend + subtracts)[:width], "result")
        maximum = Mux(value[-1], 0, value[:-1])
        m.d.comb += [
            write.en.eq(updates & (starts | ~is_maximum | result[len(value)])),
            write.data.eq(Mux(is_maximum, maximum, result)),
        ]
        return m

    def _count(self, m: Module) -> Value:
        """The place in its window of the total that `i` is for."""
        reduction = Counter(m, self._program.reductions, "reduction")
        m.d.comb += [reduction.advance.eq(self.i.valid), self.window.next.eq(self.i.valid & reduction.at_end)]
        return Cat(reduction.value, self.window.part)
