"""The parallel architecture: every table in LUTs, and a sample every cycle."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory

from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.parallel.argmin import choose_class
from bnc_hw.rtl.parallel.binning import bin_sample
from bnc_hw.rtl.parallel.pipeline import Pipeline, truth_table
from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.rtl.parallel.sums import add_up_bits
from bnc_hw.rtl.parallel.table_plan import Rom
from bnc_hw.rtl.parallel.word_sum_plan import WordSumPlan
from bnc_hw.rtl.parallel.word_sums import add_up_words
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import Skid, core_ports


class ParallelCore(wiring.Component):
    """A pipeline that stalls as a whole. Its one skid register sits at the narrow end, on the result."""

    def __init__(self, spec: CoreSpec) -> None:
        assert isinstance(spec.plan, ParallelPlan)
        self._spec = spec
        self._plan = spec.plan
        super().__init__(core_ports(spec))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, plan = self._spec, self._plan
        # One more index bit than the classes need is enough to tell the all-ones mark from a class.
        index_width = bits_for(len(spec.model.classes) + (spec.beats > 1))
        m.submodules.skid = skid = Skid(1 + index_width + 8 * (spec.result_bytes - spec.class_bytes))
        advance = skid.i.ready
        m.d.comb += self.i.ready.eq(advance)

        sample, ends_sample, cut_short = self._gather_beats(m)
        pipeline = Pipeline(m, advance, steps=plan.steps, logic_depth=spec.logic_depth)
        bins = bin_sample(pipeline, plan.binning, sample)
        words = self._look_up(pipeline, bins)
        if isinstance(plan.sums, WordSumPlan):
            sums = add_up_words(pipeline, plan.sums, plan.tables, words)
        else:
            sums = add_up_bits(pipeline, plan.sums, plan.tables, words)
        if plan.saturates:
            sums = self._saturate(pipeline, sums)
        winner, scores = choose_class(pipeline, sums, sums if spec.scores else [])
        assert pipeline.steps_left == 0

        valid = self._delay(m, advance, self.i.valid & ends_sample, "valid")
        last = self._delay(m, advance, self.i.payload.last, "last")
        result = Cat(_widen(winner, index_width), *(_widen(score, 8 * spec.score_bytes) for score in scores))
        if spec.beats > 1:
            result = Mux(self._delay(m, advance, cut_short, "cut_short"), -1, result)[: len(result)]
        m.d.comb += [skid.i.valid.eq(valid), skid.i.payload.eq(Cat(last, result))]

        last, index, scores_out = (
            skid.o.payload[0],
            skid.o.payload[1:][:index_width],
            skid.o.payload[1 + index_width :],
        )
        is_mark = index.all() if spec.beats > 1 else Const(0, 1)
        m.d.comb += [
            self.o.payload.data.eq(
                Cat(index, is_mark.replicate(8 * spec.class_bytes - index_width), scores_out)
            ),
            self.o.payload.last.eq(last),
            self.o.valid.eq(skid.o.valid),
            skid.o.ready.eq(self.o.ready),
        ]
        return m

    def _gather_beats(self, m: Module) -> tuple[Value, Value, Value]:
        """The sample as it stands while its last beat is offered, whether this beat ends it, and if early."""
        beat, beats = self.i.payload, self._spec.beats
        if beats == 1:
            return beat.data, Const(1), Const(0)
        earlier = [Signal(len(beat.data), name=f"beat{place}", reset_less=True) for place in range(beats - 1)]
        count = Signal(range(beats))
        complete = count == beats - 1
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += [
                held.eq(later) for held, later in zip(earlier, [*earlier[1:], beat.data], strict=True)
            ]
            m.d.sync += count.eq(Mux(complete | beat.last, 0, count + 1))
        return Cat(*earlier, beat.data), complete | beat.last, ~complete

    def _look_up(self, pipeline: Pipeline, bins: dict[int, Value]) -> list[Value]:
        words = []
        for index, rom in enumerate(self._plan.tables.roms):
            address = Cat(bins[variable] for variable in reversed(rom.variables))
            words.append(pipeline.result(_read(pipeline, rom, address, f"table{index}"), f"entries{index}"))
        pipeline.end_step()
        return words

    def _saturate(self, pipeline: Pipeline, sums: list[Value]) -> list[Value]:
        width = self._spec.model.max_sum.bit_length()
        saturated = []
        for index, total in enumerate(sums):
            if len(total) > width:
                total = total[:width] | total[width:].any().replicate(width) if width else Const(0, 1)
            saturated.append(pipeline.result(total, f"class{index}_saturated"))
        pipeline.end_step()
        return saturated

    def _delay(self, m: Module, advance: Value, flag: Value, name: str) -> Value:
        """A flag that travels beside its sample. Reset clears it."""
        stages = Signal(self._plan.latency_cycles, name=name)
        with m.If(advance):
            m.d.sync += stages.eq(Cat(flag, stages[:-1]))
        return stages[-1]


def _read(pipeline: Pipeline, rom: Rom, address: Value, name: str) -> Value:
    """Tools take time by the line of Verilog. A memory has one for each row, truth tables one a column."""
    depth, width = rom.bits.shape
    if 4 * width <= depth <= 64:
        address = pipeline.wire(address, f"{name}_address")
        return Cat(truth_table(column, address) for column in rom.bits.T)
    memory = Memory(shape=width, depth=depth, init=rom.words, attrs={"rom_style": "logic"})
    pipeline.m.submodules[name] = memory
    port = memory.read_port(domain="comb")
    pipeline.m.d.comb += port.addr.eq(address)
    return port.data


def _widen(value: Value, width: int) -> Value:
    return Cat(value, Const(0, width))[:width]
