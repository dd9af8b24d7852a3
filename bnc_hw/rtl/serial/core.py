"""The serial architecture: a few tables a cycle, from block RAM."""

from amaranth import Cat, Const, EnableInserter, Module, Mux, Signal
from amaranth.lib import data, wiring

from bnc_hw.rtl.serial.argmin import Argmin
from bnc_hw.rtl.serial.binner import Binner
from bnc_hw.rtl.serial.intake import Intake
from bnc_hw.rtl.serial.lookup import Lookup
from bnc_hw.rtl.serial.parts import Counter
from bnc_hw.rtl.serial.plan import SerialPlan
from bnc_hw.rtl.serial.store import Store
from bnc_hw.rtl.serial.sums import Sums
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import Skid, core_ports


class SerialCore(wiring.Component):
    """Intake, binner, store, lookup, sums and argmin, in that order.

    Behind the intake nothing ever waits for anything else: the plan fixes the cycle of every event.
    Only a result that is not taken stops the core, and it stops all of it at once.

    `carry_outs` is no port. It shows tests the accumulators' carries: see `Sums`.
    """

    def __init__(self, spec: CoreSpec) -> None:
        assert isinstance(spec.plan, SerialPlan)
        self._spec, self._plan = spec, spec.plan
        self.carry_outs = Signal(len(self._plan.largest_totals))
        super().__init__(core_ports(spec))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, plan = self._spec, self._plan
        datapath = Module()
        datapath.submodules.intake = intake = Intake(spec, plan.period)
        datapath.submodules.binner = binner = Binner(plan.binner, plan.lut_inputs)
        datapath.submodules.store = store = Store(plan.store)
        datapath.submodules.lookup = lookup = Lookup(plan)
        datapath.submodules.sums = sums = Sums(plan)
        datapath.submodules.argmin = argmin = Argmin(plan, scores=spec.scores)
        wiring.connect(m, intake.o, binner.i)
        wiring.connect(m, binner.o, store.i)
        wiring.connect(m, lookup.o, sums.i)
        wiring.connect(m, sums.o, argmin.i)
        self._walk_tables(datapath, binner, store, lookup)

        # The argmin still holds its result when the core stops, so only these two flags need a skid buffer.
        m.submodules.skid = skid = Skid(data.StructLayout({"cut_short": 1, "last": 1}))
        running = skid.i.ready
        m.submodules.datapath = EnableInserter(running)(datapath)
        m.d.comb += [
            intake.i.valid.eq(self.i.valid),
            intake.i.payload.eq(self.i.payload),
            self.i.ready.eq(intake.i.ready & running),
            binner.discard.eq(intake.discarding),
            self.carry_outs.eq(sums.carry_outs),
            skid.i.valid.eq(argmin.done | intake.cut_short),
            skid.i.payload.cut_short.eq(intake.cut_short),
            skid.i.payload.last.eq(intake.cut_short | argmin.tlast),
            skid.o.ready.eq(self.o.ready),
            self.o.valid.eq(skid.o.valid),
            self.o.payload.last.eq(skid.o.payload.last),
            self.o.payload.data.eq(Mux(skid.o.payload.cut_short, -1, self._result(m, argmin))),
        ]
        return m

    def _walk_tables(self, m: Module, binner: Binner, store: Store, lookup: Lookup) -> None:
        """Count through the steps once for each sample, from the cycle in which its bins are complete."""
        step = Counter(m, self._plan.steps, "step")
        with m.If(binner.finishing):
            m.d.sync += [lookup.valid.eq(1), lookup.tlast.eq(binner.tlast)]
        with m.Elif(step.at_end):
            m.d.sync += lookup.valid.eq(0)
        m.d.comb += [
            step.advance.eq(lookup.valid),
            store.step.eq(step.value),
            lookup.step.eq(step.value),
            lookup.bins.eq(store.bins),
        ]

    def _result(self, m: Module, argmin: Argmin) -> Signal:
        class_bits, score_bits = 8 * self._spec.class_bytes, 8 * self._spec.score_bytes
        result = Signal(8 * self._spec.result_bytes)
        padding = score_bits - self._plan.sum_bits
        scores = [Cat(argmin.sums[index], Const(0, padding)) for index in range(argmin.sums.shape().length)]
        m.d.comb += [result[:class_bits].eq(argmin.winner), result[class_bits:].eq(Cat(scores))]
        return result
