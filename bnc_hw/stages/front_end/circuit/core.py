"""A stream core: the front end, and after it a table core of either architecture."""

from amaranth import Module
from amaranth.lib import wiring

from bnc_hw.rtl.config import CoreConfig
from bnc_hw.rtl.series import pass_on, side_ports
from bnc_hw.rtl.streams import core_ports
from bnc_hw.stages.front_end.circuit.features import Features, Handover
from bnc_hw.stages.front_end.circuit.filters import Filters
from bnc_hw.stages.front_end.circuit.framing import Framing
from bnc_hw.stages.front_end.circuit.plan import StreamPlan
from bnc_hw.stages.front_end.circuit.statistics import Statistics
from bnc_hw.stages.front_end.circuit.steps import Control, StepInput
from bnc_hw.stages.front_end.circuit.totals import Totals


class StreamCore(wiring.Component):
    """Ports: the streams `i` and `o` of `core_ports`. A sample is a time step. Latency: the plan's.

    A result comes for each step that ends a window or has TLAST; with clips, only for TLAST.
    `tables` is the rest of the chain, which takes the features a byte at a time. If the program is writable,
    `tables` holds it too, behind the ports that `InRam` describes.
    """

    def __init__(self, config: CoreConfig, plan: StreamPlan, tables: wiring.Component) -> None:
        self._config, self._plan, self._tables = config, plan, tables
        super().__init__(core_ports(config) | side_ports(tables))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, program, tables = self._plan, self._plan.program, self._tables
        blocks = [
            step := StepInput(self._config, plan),
            control := Control(plan),
            framing := Framing(program),
            filters := Filters(program, len(step.code)),
            totals := Totals(program),
            statistics := Statistics(plan),
            features := Features(plan),
            handover := Handover(self._config.result_bytes),
        ]
        for block in blocks:
            m.submodules[block.name] = block
        m.submodules.table_core = tables

        wiring.connect(m, wiring.flipped(self.i), step.i)
        wiring.connect(m, filters.o, totals.i)
        wiring.connect(m, framing.window, totals.window)
        wiring.connect(m, handover.to_tables, tables.i)
        wiring.connect(m, tables.o, handover.from_tables)
        wiring.connect(m, handover.o, wiring.flipped(self.o))
        pass_on(m, self, tables)
        m.d.comb += [
            step.receiving.eq(control.receiving),
            step.next_channel.eq(filters.next_channel),
            control.arrived.eq(step.arrived),
            control.tlast.eq(step.tlast),
            control.cut_short.eq(step.cut_short),
            control.has_window.eq(framing.has_window),
            control.ran.eq(filters.ran),
            control.sent.eq(handover.sent),
            framing.run.eq(control.run),
            framing.next_step.eq(control.next_step),
            framing.restart.eq(control.restart),
            filters.run.eq(control.run),
            filters.next_step.eq(control.next_step),
            filters.restart.eq(control.restart),
            filters.code.eq(step.code),
            totals.advance.eq(handover.advance),
            totals.address.eq(features.address),
            statistics.advance.eq(handover.advance),
            statistics.address.eq(features.address),
            statistics.total.eq(totals.total),
            features.advance.eq(handover.advance),
            features.send.eq(control.send),
            features.statistic.eq(statistics.statistic),
            handover.finished.eq(features.finished),
            handover.is_last.eq(features.is_last),
            handover.feature.eq(features.feature),
            handover.tlast.eq(step.tlast),
            handover.no_window.eq(control.no_window),
        ]
        if program.is_writable:
            m.d.comb += [
                control.has_model.eq(tables.has_model),
                totals.run.eq(control.run),
                tables.advance.eq(handover.advance),
                tables.instructions_row.eq(filters.instructions_row),
                filters.instructions_word.eq(tables.instructions_word),
                tables.scales_row.eq(statistics.scales_row),
                statistics.scales_word.eq(tables.scales_word),
                tables.terms_row.eq(features.terms_row),
                features.terms_word.eq(tables.terms_word),
                tables.biases_row.eq(features.biases_row),
                features.biases_word.eq(tables.biases_word),
                totals.last_reduction.eq(tables.last_reduction),
                framing.part_stride.eq(tables.part_stride),
                framing.hop_stride.eq(tables.hop_stride),
                framing.carry_stride.eq(tables.carry_stride),
                framing.last_part_step.eq(tables.last_part_step),
                framing.hop_steps.eq(tables.hop_steps),
                framing.carry_steps.eq(tables.carry_steps),
            ]
        return m
