"""The two ends of the parallel core: from beats to a sample, and from the winner to a result beat."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Member, Out

from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.parallel.pipeline import Pipeline, flag_names
from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import Skid, core_ports


def pooling_ports(spec: CoreSpec) -> dict[str, Member]:
    """Where rows are pooled, the stage that gives them says which TLAST comes without one."""
    assert isinstance(spec.plan, ParallelPlan)
    return {"no_position": In(1)} if spec.plan.pools else {}


class Input(Block):
    """Gathers beats into a sample. A sample ends at its count of beats, or earlier at TLAST.

    Ports:
        i (in, stream of beats): A beat is taken in each cycle with `i_valid` and `i_ready` high. `i_ready` is
            `advance`.
        no_position (in, 1): With a beat: it holds no position, and only brings TLAST.
        o_valid (out, 1): High in the same cycle in which a sample's last beat is offered.
        o_last, o_cut_short (out, 1): With `o_valid`: that beat has TLAST; TLAST came too early.
        sample (out, 8 for each byte): With `o_valid`: the sample, first byte lowest.
    """

    name = "input"
    latency = 0

    def __init__(self, spec: CoreSpec) -> None:
        self._beats = spec.beats
        flags = {f"o_{flag}": Out(1) for flag in flag_names(spec)}
        sample = Out(8 * spec.beats * spec.beat_bytes)
        inputs = {"advance": In(1), "i": core_ports(spec)["i"], **pooling_ports(spec)}
        super().__init__({**inputs, **flags, "sample": sample})

    def circuit(self) -> Module:
        m = Module()
        beat = self.i.payload
        earlier = [
            Signal(len(beat.data), name=f"beat{place}", reset_less=True) for place in range(self._beats - 1)
        ]
        m.d.comb += [
            self.i.ready.eq(self.advance),
            self.sample.eq(Cat(*earlier, beat.data)),
            self.o_last.eq(beat.last),
        ]
        if not earlier:
            m.d.comb += self.o_valid.eq(self.i.valid)
            if "no_position" in self.signature.members:
                m.d.comb += self.o_cut_short.eq(self.no_position)
            return m
        count = Signal(range(self._beats))
        complete = named(m, count == self._beats - 1, "complete")
        with m.If(self.i.valid):
            m.d.sync += [
                held.eq(later) for held, later in zip(earlier, [*earlier[1:], beat.data], strict=True)
            ]
            m.d.sync += count.eq(Mux(complete | beat.last, 0, count + 1))
        m.d.comb += [self.o_valid.eq(self.i.valid & (complete | beat.last)), self.o_cut_short.eq(~complete)]
        return m


class Output(Block):
    """Packs the result beat, which is all ones for a sample that was cut short.

    A skid buffer holds a result that is not taken.

    Ports:
        i_valid, i_last, i_cut_short (in, 1): The data inputs hold a result; its sample had TLAST; TLAST came
            too early.
        winner, answer, class*_score (in, by field): The class index and the scores, with `i_valid`.
        o (out, stream of beats): The result, from the cycle of `i_valid` until `o_ready` is high.
        advance (out, 1): The other blocks' clock enable, from a register. It is low during reset, and from
            the cycle after a result is not taken.
    """

    name = "output"
    latency = 0

    def __init__(self, spec: CoreSpec, argmin: Pipeline) -> None:
        self._spec, self._fields = spec, argmin.fields.values()
        flags = {f"i_{flag}": In(1) for flag in flag_names(spec)}
        results = {name: In(len(value)) for name, value in argmin.outputs.items()}
        super().__init__({**flags, **results, "o": core_ports(spec)["o"], "advance": Out(1)})

    def circuit(self) -> Module:
        m = Module()
        spec, cuts_short = self._spec, "cut_short" in flag_names(self._spec)
        winner, *scores = (getattr(self, field.name, field.value) for field in self._fields)
        # One more index bit than the classes need is enough to tell the all-ones mark from a class.
        index_width = bits_for(spec.result.indices + cuts_short)
        result = Cat(_widen(winner, index_width), *(_widen(score, 8 * spec.score_bytes) for score in scores))
        if cuts_short:
            result = Mux(self.i_cut_short, -1, result)[: len(result)]
        m.submodules.skid = skid = Skid(1 + len(result))
        last, index, scores_out = (
            skid.o.payload[0],
            skid.o.payload[1:][:index_width],
            skid.o.payload[1 + index_width :],
        )
        is_mark = named(m, index.all(), "is_cut_short") if cuts_short else Const(0, 1)
        m.d.comb += [
            skid.i.valid.eq(self.i_valid),
            skid.i.payload.eq(Cat(self.i_last, result)),
            self.advance.eq(skid.i.ready),
            self.o.payload.data.eq(
                Cat(index, is_mark.replicate(8 * spec.class_bytes - index_width), scores_out)
            ),
            self.o.payload.last.eq(last),
            self.o.valid.eq(skid.o.valid),
            skid.o.ready.eq(self.o.ready),
        ]
        return m


def _widen(value: Value, width: int) -> Value:
    return Cat(value, Const(0, width))[:width]
