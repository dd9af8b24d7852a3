"""The rules of the two streams, as a circuit that watches a core's ports and raises one flag for each."""

from collections.abc import Iterable, Mapping, Sequence

from amaranth import Cat, ClockDomain, ClockSignal, Const, Instance, Module, Mux, ResetInserter, Signal, Value
from amaranth.back import rtlil

from bnc_hw.rtl.spec import CoreSpec

CONTROLS = ("s_valid", "s_last", "m_ready")


class Monitor:
    """Resets the module `core` for one cycle, then drives it from inputs that are free in every cycle.

    The core's registers start at any values, so that one reset stands for every later one as well.
    `probes` gives the widths of the core's further outputs. Registers in `after_reset` start with the core.
    """

    def __init__(self, spec: CoreSpec, probes: Mapping[str, int]) -> None:
        self._spec = spec
        self._module = m = Module()
        m.domains.sync = self._domain = ClockDomain(reset_less=True)
        self._inputs = [*(Signal(name=name) for name in CONTROLS), Signal(8 * spec.beat_bytes, name="s_data")]
        wants_to_send, self._s_last, self._m_ready, s_data = self._inputs
        self.probes = {name: Signal(width) for name, width in probes.items()}
        self._s_valid, self._s_ready, self._m_valid, self._m_last = (Signal() for _ in range(4))
        self._m_data = Signal(8 * spec.result_bytes)
        self.started = Signal()
        m.submodules.core = Instance(
            "core",
            i_aclk=ClockSignal(),
            i_aresetn=self.started,
            i_s_axis_tdata=s_data,
            i_s_axis_tvalid=self._s_valid,
            i_s_axis_tlast=self._s_last,
            o_s_axis_tready=self._s_ready,
            o_m_axis_tdata=self._m_data,
            o_m_axis_tvalid=self._m_valid,
            o_m_axis_tlast=self._m_last,
            i_m_axis_tready=self._m_ready,
            **{f"o_{name}": probe for name, probe in self.probes.items()},
        )
        m.d.sync += self.started.eq(1)
        self.after_reset = watch = Module()
        m.submodules.watch = ResetInserter(~self.started)(watch)

        self._was_stalled, beat_waits = Signal(), Signal()
        m.d.comb += self._s_valid.eq(wants_to_send | beat_waits)  # the one rule that the source must keep
        watch.d.sync += [
            self._was_stalled.eq(self._m_valid & ~self._m_ready),
            beat_waits.eq(self._s_valid & ~self._s_ready),
        ]
        rules = self._hold_rules(watch) | self._order_rules(watch) | self._progress_rule(watch)
        self.broken = {rule: self.started & flag for rule, flag in rules.items()}

    def to_rtlil(self, outputs: Mapping[str, Value]) -> str:
        """The module `monitor`. Call this once."""
        ports = [Signal(len(value), name=name) for name, value in outputs.items()]
        self._module.d.comb += [port.eq(value) for port, value in zip(ports, outputs.values(), strict=True)]
        ports += [self._domain.clk, *self._inputs]
        return rtlil.convert(self._module, name="monitor", ports=ports, emit_src=False)

    def _hold_rules(self, m: Module) -> dict[str, Value]:
        payload = Cat(self._m_data, self._m_last)
        earlier, was_reset = Signal(len(payload)), Signal(init=1)
        m.d.sync += [earlier.eq(payload), was_reset.eq(0)]
        return {
            "reset": was_reset & (self._s_ready | self._m_valid),
            "valid_holds": self._was_stalled & ~self._m_valid,
            "data_holds": self._was_stalled & (payload != earlier),
        }

    def _order_rules(self, m: Module) -> dict[str, Value]:
        """A new result is there exactly if a sample ended the latency ago, not counting stalled cycles.

        That pairs samples and results one to one.
        """
        spec = self._spec
        accepted = self._s_valid & self._s_ready
        beat = Signal(range(spec.beats))
        ends_sample = accepted & (self._s_last | (beat == spec.beats - 1))
        with m.If(accepted):
            m.d.sync += beat.eq(Mux(ends_sample, 0, beat + 1))

        moving = ~self._was_stalled
        with m.If(moving):
            due = (self._delay_line if spec.architecture.pipelined else self._timers)(m, ends_sample)
        return {
            "none_lost": Mux(moving, due & ~self._m_valid, accepted),
            "none_made_up": moving & self._m_valid & ~due,
        }

    def _delay_line(self, m: Module, ends_sample: Value) -> Value:
        line = Signal(self._spec.latency_cycles)
        m.d.sync += line.eq(Cat(ends_sample, line))
        return line[-1]

    def _timers(self, m: Module, ends_sample: Value) -> Value:
        """The same as a delay line, in far fewer bits when few samples are on their way."""
        latency = self._spec.latency_cycles
        timers = [Signal(range(latency + 1)) for _ in range(latency // self._spec.interval_cycles + 3)]
        counted = [Mux(timer == 0, 0, timer - 1) for timer in timers]
        for timer, own, younger in zip(timers, counted, [latency, *counted], strict=False):
            m.d.sync += timer.eq(Mux(ends_sample, younger, own))
        return Cat(timer == 1 for timer in timers).any()

    def _progress_rule(self, m: Module) -> dict[str, Value]:
        longest = self._spec.latency_cycles + self._spec.interval_cycles
        waited = Signal(range(longest + 2))
        with m.If(self._s_ready | ~self._s_valid):
            m.d.sync += waited.eq(0)
        with m.Elif(~self._was_stalled):
            m.d.sync += waited.eq(waited + 1)
        return {"no_hang": waited > longest}


def is_among(value: Value, patterns: Iterable[Sequence[str]]) -> Value:
    """A pattern has "0", "1" or "-" for each bit, lowest first."""
    return Cat(Const(0, 1), *(value.matches("".join(reversed(pattern))) for pattern in patterns)).any()
