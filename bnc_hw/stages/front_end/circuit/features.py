"""From statistics to features, and from the table core's results to those of the stream."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from bnc_hw.model.window_program import FEATURE_BITS, FEATURE_SHIFT, STATISTIC_BITS
from bnc_hw.rtl.block import Block, delayed, named
from bnc_hw.rtl.parts import Counter, registered, select
from bnc_hw.rtl.streams import beat_signature
from bnc_hw.stages.front_end.circuit.parts import extended, read_rom, rom_ports
from bnc_hw.stages.front_end.circuit.plan import FETCH_CYCLES, SUM_CYCLES, StreamPlan


class Features(Block):
    """`send` starts the terms. Each gives an `address`, whose `statistic` must follow as the plan says.

    `finished` is high in the cycle in which `feature` is whole, and with the last one so is `is_last`.
    """

    name = "features"
    description = (
        "runs the terms, one a cycle. Each adds a statistic times a power of two to a sum that starts at the "
        "feature's bias. The sum is scaled, and saturates to a byte. The latency is that of the last feature."
    )

    def __init__(self, plan: StreamPlan) -> None:
        self._plan = plan
        self.latency = plan.feature_edges[-1] - plan.run_cycles - plan.statistic_cycles - 1
        inputs = {"advance": In(1), "send": In(1), "statistic": In(STATISTIC_BITS)}
        outputs = {"finished": Out(1), "is_last": Out(1), "feature": Out(FEATURE_BITS)}
        inputs |= rom_ports(plan.program, plan.program.terms, plan.program.biases)
        super().__init__({**inputs, "address": Out(plan.program.terms.fields["total"]), **outputs})

    def circuit(self) -> Module:
        m = Module()
        program, wait = self._plan.program, FETCH_CYCLES - 1 + self._plan.statistic_cycles
        running, term = Signal(), Counter(m, len(program.terms.rows), "term")
        m.d.sync += running.eq(self.send | running & ~term.at_end)
        fetched = read_rom(m, self, program.terms, term.value)
        m.d.comb += [term.advance.eq(running), self.address.eq(fetched["total"])]

        # The weight waits for its statistic. Between windows the first term repeats, and no sum is kept.
        weight = Cat(fetched["power"], fetched["negate"])
        for cycle in range(wait):
            weight = registered(m, weight, f"weight{cycle}")
        fetches = delayed(m, running, 1, "fetches")
        last = self._bounded(m, fetches, fetched["last"]) if program.is_writable else fetched["last"]
        ends = delayed(m, fetches & last, wait, "ends")
        begins = delayed(m, self.send, 1 + wait, "begins")

        feature = Counter(m, len(program.biases.rows), "feature_number")
        bias = read_rom(m, self, program.biases, feature.value)["bias"]
        starts = delayed(m, begins | ends, 2, "starts")
        m.d.comb += feature.advance.eq(ends)

        width = STATISTIC_BITS + 3
        times = [extended(Cat(Const(0, power), self.statistic), width) for power in range(4)]
        weighted = registered(m, select(weight[:2], times) ^ weight[2].replicate(width), "weighted")
        negated = registered(m, weight[2], "negated")

        bits = program.feature_sum_bits
        total = Signal(bits, name="sum", reset_less=True)
        start = extended(Cat(Const(0, FEATURE_SHIFT), bias), bits)
        m.d.sync += total.eq(Mux(starts, start, total) + extended(weighted, bits) + negated)

        scaled, negative = total[FEATURE_SHIFT:], total[-1]
        upper = scaled[FEATURE_BITS - 1 :]
        saturated = Cat((~negative).replicate(FEATURE_BITS - 1), negative)
        m.d.comb += [
            self.feature.eq(Mux(upper.all() | ~upper.any(), scaled[:FEATURE_BITS], saturated)),
            self.finished.eq(delayed(m, ends, SUM_CYCLES - 1, "finished")),
            self.is_last.eq(delayed(m, feature.at_end, SUM_CYCLES - 1, "is_last")),
        ]
        return m

    def _bounded(self, m: Module, fetches: Value, last: Value) -> Value:
        """Whatever the RAM holds, the terms end just so many features. So no image can hang the core."""
        program = self._plan.program
        ended = Counter(m, len(program.biases.rows), "ended")
        inner = Counter(m, len(program.terms.rows) - len(program.biases.rows) + 1, "inner_terms")
        ends = named(m, inner.at_end | last & ~ended.at_end, "ends_feature")
        m.d.comb += [ended.advance.eq(fetches & ends), inner.advance.eq(fetches & ~ends)]
        m.d.comb += inner.restart.eq(~fetches)
        return ends


class Handover(Block):
    """Offers each finished `feature` on `to_tables`, and passes results from `from_tables` to `o`.

    `advance` is low while a feature is on offer. A window's last feature waits until the result before has
    been taken, so one flag tells whether to turn the next into all ones. `sent` is high as that feature goes.
    """

    name = "handover"
    description = (
        "hands each feature to the table core, and stalls the features meanwhile. It passes the results on, "
        "but as all ones where TLAST ended no window."
    )
    latency = 1

    def __init__(self, result_bytes: int) -> None:
        inputs = dict.fromkeys(["finished", "is_last", "tlast", "no_window"], In(1))
        results = beat_signature(result_bytes)
        streams = {"to_tables": Out(beat_signature(1)), "from_tables": In(results), "o": Out(results)}
        super().__init__(
            {**inputs, "feature": In(FEATURE_BITS), **streams, "advance": Out(1), "sent": Out(1)}
        )

    def circuit(self) -> Module:
        m = Module()
        beat, result = self.to_tables, self.from_tables
        is_held, holds_last, is_owed, all_ones = Signal(), Signal(), Signal(), Signal()
        taken = named(m, beat.valid & beat.ready, "taken")
        with m.If(~is_held):
            m.d.sync += [is_held.eq(self.finished), holds_last.eq(self.is_last)]
            m.d.sync += beat.payload.data.eq(self.feature)
        with m.Elif(taken):
            m.d.sync += is_held.eq(0)
        with m.If(self.sent):
            m.d.sync += [is_owed.eq(1), all_ones.eq(self.no_window)]
        with m.Elif(self.o.valid & self.o.ready):
            m.d.sync += is_owed.eq(0)
        m.d.comb += [
            self.advance.eq(~is_held),
            beat.valid.eq(is_held & ~(holds_last & is_owed)),
            beat.payload.last.eq(holds_last & self.tlast),
            self.sent.eq(taken & holds_last),
            self.o.valid.eq(result.valid),
            result.ready.eq(self.o.ready),
            self.o.payload.last.eq(result.payload.last),
            self.o.payload.data.eq(result.payload.data | all_ones.replicate(len(result.payload.data))),
        ]
        return m
