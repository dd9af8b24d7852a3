"""How the front end of a reloadable core differs from a fixed one. Its program is a `WritableProgram`.

Each block has its base's docstring, which describes the ports that it adds too.
"""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib.wiring import In

from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.block import delayed, named
from bnc_hw.rtl.parts import Counter
from bnc_hw.rtl.target import Target
from bnc_hw.stages.front_end.circuit.core import Blocks, StreamCore
from bnc_hw.stages.front_end.circuit.features import Features, Handover
from bnc_hw.stages.front_end.circuit.filters import Filters
from bnc_hw.stages.front_end.circuit.framing import Framing
from bnc_hw.stages.front_end.circuit.plan import StreamPlan
from bnc_hw.stages.front_end.circuit.statistics import Statistics
from bnc_hw.stages.front_end.circuit.steps import Control, StepInput
from bnc_hw.stages.front_end.circuit.totals import Totals
from bnc_hw.stages.front_end.circuit.writable import WritableProgram


class WritablePlan(StreamPlan):
    program: WritableProgram

    def _parts_cost(self, target: Target) -> Cost:
        """With the counters that bound the terms."""
        program = self.program
        position = program.setting_bits["hop_steps"] + program.statistic_bits
        cost = target.registers(2 * position, luts=(7 if program.slot_bits else 4) * position)
        return cost + target.counter(len(program.terms.rows)) + target.counter(len(program.biases.rows))


class WritableCore(StreamCore):
    """The table core holds the program too, and has the ports that `InRam` describes."""

    _plan: WritablePlan

    def _blocks(self) -> Blocks:
        plan, program = self._plan, self._plan.program
        settings = {name: In(bits) for name, bits in program.setting_bits.items()}
        last_reduction = settings.pop("last_reduction")
        return Blocks(
            step := _StepInput(self._config, plan),
            _Control(plan, "has_model"),
            _Framing(program, **settings),
            Filters(program, len(step.code)),
            _Totals(program, run=In(1), last_reduction=last_reduction),
            Statistics(plan),
            _Features(plan),
            Handover(self._config.result_bytes),
        )

    def _connect(self, m: Module, blocks: Blocks) -> None:
        super()._connect(m, blocks)
        _, control, framing, filters, totals, statistics, features, handover = blocks
        tables = self._tables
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


class _StepInput(StepInput):
    def _channel_counter(self, m: Module, channels: int) -> Counter:
        """It starts anew in each step, as half a program may take any number of channels."""
        channel = super()._channel_counter(m, channels)
        m.d.comb += channel.restart.eq(self.receiving)
        return channel


class _Control(Control):
    def _restart_and_no_window(self, m: Module, ends_with_result: Value) -> tuple[Value, Value]:
        restart, no_window = super()._restart_and_no_window(m, ends_with_result)
        is_stale, resumes = self._after_loads(m)
        return restart | resumes, no_window | is_stale

    def _after_loads(self, m: Module) -> tuple[Value, Value]:
        """Whether a load has spoilt the history and the totals, and a restart that ends this.

        The first step that finds the model whole again is step 0. A clip has to begin by itself.
        """
        is_stale = Signal()
        resumes = Signal()
        may_resume = self.arrived & self.has_model
        if self._plan.front_end.framing.clips:
            in_clip = Signal()
            with m.If(self.arrived):
                m.d.sync += in_clip.eq(1)
            with m.Elif(self.restart & ~resumes):
                m.d.sync += in_clip.eq(0)
            may_resume &= ~in_clip
        may_resume = named(m, may_resume, "may_resume")
        m.d.sync += [is_stale.eq(~self.has_model | is_stale & ~may_resume), resumes.eq(is_stale & may_resume)]
        return is_stale, resumes


class _Framing(Framing):
    def _find_part(self, m: Module, age: Counter, selected: Value, selects_older: Value) -> None:
        """The image sets the parts. A part is given as its first statistic's number."""
        begins = self._window_begins(m, age)
        step, selected_step = (
            Signal(len(self.last_part_step), name=f"{each}_step") for each in ("newest", "selected")
        )
        part, selected_part = Signal(len(self.part_stride), name="newest_part"), self.window.part
        ends_part = Signal()  # a cycle late, like `closes`
        m.d.sync += ends_part.eq(step == self.last_part_step)
        with m.If(begins):
            m.d.sync += [step.eq(0), part.eq(0)]
        with m.Elif(self.next_step & ends_part):
            m.d.sync += [step.eq(0), part.eq(part + self.part_stride)]
        with m.Elif(self.next_step):
            m.d.sync += step.eq(step + 1)

        carries = named(m, selected_step >= self.carry_steps, "carries")
        with m.If(delayed(m, self.run, 2, "selects_newest")):  # a `restart` may follow `run`
            m.d.sync += [selected_step.eq(step), selected_part.eq(part)]
        with m.Elif(selects_older):
            m.d.sync += selected_step.eq(
                Mux(carries, selected_step - self.carry_steps, selected_step + self.hop_steps)
            )
            m.d.sync += selected_part.eq(selected_part + Mux(carries, self.carry_stride, self.hop_stride))
        m.d.comb += self.window.starts_part.eq(selected_step == 0)


class _Totals(Totals):
    def _count(self, m: Module) -> Value:
        """It starts anew in each step, as half a program may have left it anywhere."""
        reduction = Signal.like(self.last_reduction, name="reduction")
        m.d.comb += self.window.next.eq(self.i.valid & (reduction == self.last_reduction))
        with m.If(self.run | self.window.next):
            m.d.sync += reduction.eq(0)
        with m.Elif(self.i.valid):
            m.d.sync += reduction.eq(reduction + 1)
        return (reduction + self.window.part)[: len(reduction)]


class _Features(Features):
    def _ends_feature(self, m: Module, fetches: Value, last: Value) -> Value:
        """Whatever the RAM holds, the terms end just so many features. So no image can hang the core."""
        program = self._plan.program
        ended = Counter(m, len(program.biases.rows), "ended")
        inner = Counter(m, len(program.terms.rows) - len(program.biases.rows) + 1, "inner_terms")
        ends = named(m, inner.at_end | last & ~ended.at_end, "ends_feature")
        m.d.comb += [ended.advance.eq(fetches & ends), inner.advance.eq(fetches & ~ends)]
        m.d.comb += inner.restart.eq(~fetches)
        return ends
