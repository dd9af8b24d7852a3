"""The two stages that take a step in, and decide what follows it."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.config import CoreConfig
from bnc_hw.rtl.names import labelled
from bnc_hw.rtl.serial.parts import Counter, select
from bnc_hw.rtl.stage import Stage, named
from bnc_hw.rtl.streams import core_ports
from bnc_hw.rtl.windows.parts import extended
from bnc_hw.rtl.windows.plan import StreamPlan


class Step(Stage):
    """Takes beats from `i` while `receiving`. `arrived` is high in the cycle that takes a step's last one.

    `tlast` and `cut_short` then hold until the next beat. A cycle after each `next_channel`, `code` is that
    of the next channel in turn, or 0 while `padding`.
    """

    name = "step"
    description = "gathers the beats of one time step, and hands out its channels' codes one by one."
    latency = 0

    def __init__(self, config: CoreConfig, plan: StreamPlan) -> None:
        self._config = config
        inputs = dict.fromkeys(["receiving", "next_channel", "padding"], In(1))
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

        codes = []
        for index, (column, offset) in enumerate(zip(layout.columns, layout.offsets, strict=True)):
            code = named(m, beats[8 * offset :][: 8 * column.bytes], labelled(f"channel{index}", column.name))
            codes.append(extended(code, len(self.code)) if column.signed else code)
        channel = Counter(m, len(codes), "channel")
        m.d.comb += channel.advance.eq(self.next_channel)
        chosen = Signal(len(self.code), reset_less=True)
        m.d.sync += chosen.eq(Mux(self.padding, 0, select(channel.value, codes)))
        m.d.comb += self.code.eq(chosen)
        return m


class Control(Stage):
    """One step at a time: receive it, `run` the instructions, and if a result is due, `send` the features.

    `run` and `send` are high for one cycle, and `ran` and `sent` answer them. Last comes one cycle of
    `next_step`, or after TLAST of `restart`. `no_window` says that the result must be all ones.
    """

    name = "control"
    description = (
        "takes one step at a time: it receives the step, runs the instructions, and if a result is due has "
        "the features sent. TLAST restarts everything, and first pads a short clip with zeros."
    )
    latency = 0

    def __init__(self, plan: StreamPlan) -> None:
        self._plan = plan
        inputs = ["arrived", "tlast", "cut_short", "has_window", "ran", "sent"]
        outputs = ["receiving", "padding", "run", "send", "next_step", "restart", "no_window"]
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
            m.d.sync += self.padding.eq(pads_next | self.padding & ~self.restart)

        m.d.comb += [
            self.run.eq(self.arrived | pads_next),
            self.send.eq(self.ran & is_due),
            self.next_step.eq(moves_on | rested & ~self.tlast),
            self.restart.eq(rested & self.tlast),
            self.no_window.eq(self.cut_short | ~self.has_window),
        ]
        is_free = ~awake | rested | moves_on & ~self.tlast
        m.d.sync += [awake.eq(1), self.receiving.eq(is_free | self.receiving & ~self.arrived)]
        return m
