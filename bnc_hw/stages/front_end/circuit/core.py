"""A stream core: the front end, and behind it a table core of either architecture."""

from amaranth import Module
from amaranth.lib import wiring

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import core_ports
from bnc_hw.stages.front_end.circuit.features import Features, Handover
from bnc_hw.stages.front_end.circuit.filters import Filters
from bnc_hw.stages.front_end.circuit.framing import Framing
from bnc_hw.stages.front_end.circuit.plan import StreamPlan
from bnc_hw.stages.front_end.circuit.statistics import Statistics
from bnc_hw.stages.front_end.circuit.steps import Control, Step
from bnc_hw.stages.front_end.circuit.totals import Totals


class StreamCore(wiring.Component):
    """Ports: the streams `i` and `o` of `core_ports`. A sample is a time step. Latency: the plan's.

    A result comes for each step that ends a window or has TLAST; with clips, only for TLAST.
    `tables` is the core of `spec.tables`, which takes the features a byte at a time. A reloadable one also
    holds the front end's program and settings, and its `load_ports` are this core's.
    """

    def __init__(self, spec: CoreSpec, tables: wiring.Component) -> None:
        self._spec, self._tables = spec, tables
        for_loading = ("load", "model_status", "model_hash") if spec.reloadable else ()
        super().__init__(core_ports(spec) | {name: tables.signature.members[name] for name in for_loading})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan = self._spec.plan
        assert isinstance(plan, StreamPlan)
        stages = [
            step := Step(self._spec, plan),
            Control(plan),
            framing := Framing(plan.program),
            filters := Filters(plan.program, len(step.code)),
            totals := Totals(plan.program),
            Statistics(plan),
            Features(plan),
            handover := Handover(self._spec.result_bytes),
        ]
        for stage in stages:
            m.submodules[stage.name] = stage
        m.submodules.table_core = self._tables

        wiring.connect(m, wiring.flipped(self.i), step.i)
        wiring.connect(m, filters.o, totals.i)
        wiring.connect(m, framing.window, totals.window)
        wiring.connect(m, handover.to_tables, self._tables.i)
        wiring.connect(m, self._tables.o, handover.from_tables)
        wiring.connect(m, handover.o, wiring.flipped(self.o))
        if self._spec.reloadable:
            wiring.connect(m, wiring.flipped(self.load), self._tables.load)
            m.d.comb += [
                self.model_status.eq(self._tables.model_status),
                self.model_hash.eq(self._tables.model_hash),
            ]
        # Every other output drives all the inputs that have its name.
        ports = [
            (stage, name, member)
            for stage in (*stages, self._tables)
            for name, member in stage.signature.members.items()
        ]
        wires = [(getattr(stage, name), name, member.flow) for stage, name, member in ports if member.is_port]
        outputs = {name: wire for wire, name, flow in wires if flow == wiring.Out}
        m.d.comb += [wire.eq(outputs[name]) for wire, name, flow in wires if flow == wiring.In]
        return m
