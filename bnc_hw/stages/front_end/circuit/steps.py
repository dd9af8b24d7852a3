"""The two stages that take a step in, and decide what follows it."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.config import CoreConfig
from bnc_hw.rtl.parts import Counter, select
from bnc_hw.rtl.streams import core_ports
from bnc_hw.stages.front_end.circuit.parts import extended
from bnc_hw.stages.front_end.circuit.plan import StreamPlan


class Step(Block):
    """Takes beats from `i` while `receiving`. `arrived` is high in the cycle that takes a step's last one.

    `tlast` and `cut_short` then hold until the next beat. `code` is the first channel's, and after each
    `next_channel` the next one's. After the last channel it stays 0, which pads a short clip.
    """

    name = "step"
    description = "gathers the beats of one time step, and shifts its channels' codes out one by one."
    latency = 0

    def __init__(self, config: CoreConfig, plan: StreamPlan) -> None:
        self._config, self._is_writable = config, plan.program.is_writable
        inputs = dict.fromkeys(["receiving", "next_channel"], In(1))
        outputs = dict.fromkeys(["arrived", "tlast", "cut_short"], Out(1))
        code = Out(max(8 * each.bytes + (not each.signed) for each in plan.windows.channels))
        super().__init__({"i": core_ports(config)["i"], **inputs, **outputs, "code": code})

    def circuit(self) -> Module:
        m = Module()
        config, layout, offered = self._config, self._config.model.layout, self.i.payload
        beat, taken = Counter(m, config.beats, "beat"), named(m, self.i.valid & self.receiving, "taken")
        beats = Signal(config.beats * len(offered.data), reset_less=True)
        m.d.comb += [
            self.i.ready.eq(self.receiving),
            self.arrived.eq(taken & (beat.at_end | offered.last)),
            beat.advance.eq(taken),
            beat.restart.eq(self.arrived),
        ]
        with m.If(taken):
            m.d.sync += beats.eq(Cat(beats[len(offered.data) :], offered.data))
            m.d.sync += [self.tlast.eq(offered.last), self.cut_short.eq(~beat.at_end)]

        # Channels of one format, as most sensors have, need neither the counter nor the multiplexers.
        formats = [(8 * column.bytes, column.signed) for column in layout.columns]
        formats = formats if len(set(formats)) > 1 else formats[:1]
        channel = Counter(m, len(formats), "channel")
        codes = [
            extended(beats[:bits], len(self.code)) if signed else beats[:bits] for bits, signed in formats
        ]
        m.d.comb += [channel.advance.eq(self.next_channel), self.code.eq(select(channel.value, codes))]
        if self._is_writable:  # half a program may take any number of channels
            m.d.comb += channel.restart.eq(self.receiving)
        with m.If(self.next_channel):
            later = [beats[bits : 8 * config.sample_bytes] for bits, _ in formats]
            m.d.sync += beats.eq(select(channel.value, later))
        return m


class Control(Block):
    """One step at a time: receive it, `run` the instructions, and if a result is due, `send` the features.

    `run` and `send` are high for one cycle, and `ran` and `sent` answer them. Last comes one cycle of
    `next_step`, or after TLAST of `restart`. `no_window` says that the result must be all ones.
    A reloadable core's `has_model` adds to that, and to `restart`, as `_after_loads` says.
    """

    name = "control"
    description = (
        "takes one step at a time: it receives the step, runs the instructions, and if a result is due has "
        "the features sent. TLAST restarts everything, and first pads a short clip with zeros."
    )
    latency = 0

    def __init__(self, plan: StreamPlan) -> None:
        self._plan = plan
        inputs = [
            "arrived",
            "tlast",
            "cut_short",
            "has_window",
            "ran",
            "sent",
            *["has_model"] * plan.program.is_writable,
        ]
        outputs = ["receiving", "run", "send", "next_step", "restart", "no_window"]
        super().__init__(dict.fromkeys(inputs, In(1)) | dict.fromkeys(outputs, Out(1)))

    def circuit(self) -> Module:
        m = Module()
        awake, pads_next, resting = Signal(), Signal(), Signal()
        if self._plan.windows.framing.clips:
            is_due = self.tlast & (self.has_window | self.cut_short)
        else:
            is_due = self.tlast | self.has_window
        is_due = named(m, is_due, "result_is_due")
        moves_on = named(m, self.ran & ~is_due, "moves_on")

        rested = self.sent
        if self._plan.rest_cycles:
            rest = Counter(m, self._plan.rest_cycles, "rest")
            m.d.comb += rest.advance.eq(resting)
            rested = named(m, resting & rest.at_end, "rested")
            m.d.sync += resting.eq(self.sent | resting & ~rest.at_end)
        if self._plan.windows.framing.clips:
            m.d.sync += pads_next.eq(moves_on & self.tlast)

        restarts, no_window = rested & self.tlast, self.cut_short | ~self.has_window
        if self._plan.program.is_writable:
            is_stale, resumes = self._after_loads(m)
            restarts, no_window = restarts | resumes, no_window | is_stale
        m.d.comb += [
            self.run.eq(self.arrived | pads_next),
            self.send.eq(self.ran & is_due),
            self.next_step.eq(moves_on | rested & ~self.tlast),
            self.restart.eq(restarts),
            self.no_window.eq(no_window),
        ]
        is_free = ~awake | rested | moves_on & ~self.tlast
        m.d.sync += [awake.eq(1), self.receiving.eq(is_free | self.receiving & ~self.arrived)]
        return m

    def _after_loads(self, m: Module) -> tuple[Value, Value]:
        """Whether a load has spoilt the history and the totals, and a restart that ends this.

        The first step that finds the model whole again is step 0. A clip has to begin by itself.
        """
        is_stale, resumes = Signal(), Signal()
        may_resume = self.arrived & self.has_model
        if self._plan.windows.framing.clips:
            in_clip = Signal()
            with m.If(self.arrived):
                m.d.sync += in_clip.eq(1)
            with m.Elif(self.restart & ~resumes):
                m.d.sync += in_clip.eq(0)
            may_resume &= ~in_clip
        may_resume = named(m, may_resume, "may_resume")
        m.d.sync += [is_stale.eq(~self.has_model | is_stale & ~may_resume), resumes.eq(is_stale & may_resume)]
        return is_stale, resumes
