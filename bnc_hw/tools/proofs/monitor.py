"""The rules of the two streams, as a circuit that watches a core's ports and raises one flag for each."""

from collections.abc import Mapping, Sequence

from amaranth import Cat, ClockDomain, ClockSignal, Instance, Module, Mux, ResetInserter, Signal, Value
from amaranth.back import rtlil

from bnc_hw.rtl.spec import CoreSpec

CONTROLS = ("s_valid", "s_last", "m_ready")


class Monitor:
    """Resets the module `core` for one cycle, then drives it from inputs that are free in every cycle.

    The core's registers start at any values, so that one reset stands for every later one as well.
    `probes` gives the widths of the core's further outputs.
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
        self._started = Signal()
        m.submodules.core = Instance(
            "core",
            i_aclk=ClockSignal(),
            i_aresetn=self._started,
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
        m.d.sync += self._started.eq(1)
        watch = Module()
        m.submodules.watch = ResetInserter(~self._started)(watch)

        self.was_stalled, self.was_reset, beat_waits = Signal(), Signal(init=1), Signal()
        m.d.comb += self._s_valid.eq(wants_to_send | beat_waits)  # the one rule that the source must keep
        watch.d.sync += [
            self.was_stalled.eq(self._m_valid & ~self._m_ready),
            beat_waits.eq(self._s_valid & ~self._s_ready),
        ]
        self.broken = self._hold_rules(watch) | self._order_rules(watch) | self._progress_rule(watch)

    def to_rtlil(self, flags: Sequence[Value]) -> str:
        """The module `monitor`, whose one output has these flags after the reset. Call this once."""
        broken = Signal(len(flags))
        self._module.d.comb += broken.eq(Cat(self._started & flag for flag in flags))
        ports = [broken, self._domain.clk, *self._inputs]
        return rtlil.convert(self._module, name="monitor", ports=ports, emit_src=False)

    def _hold_rules(self, m: Module) -> dict[str, Value]:
        payload = Cat(self._m_data, self._m_last)
        earlier = Signal(len(payload))
        m.d.sync += [earlier.eq(payload), self.was_reset.eq(0)]
        return {
            "reset": self.was_reset & (self._s_ready | self._m_valid),
            "valid_holds": self.was_stalled & ~self._m_valid,
            "data_holds": self.was_stalled & (payload != earlier),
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

        moving = ~self.was_stalled
        line = Signal(spec.latency_cycles)
        with m.If(moving):
            m.d.sync += line.eq(Cat(ends_sample, line))
        due = line[-1]
        return {
            "none_lost": Mux(moving, due & ~self._m_valid, accepted),
            "none_made_up": moving & self._m_valid & ~due,
        }

    def _progress_rule(self, m: Module) -> dict[str, Value]:
        longest = self._spec.latency_cycles + self._spec.interval_cycles
        waited = Signal(range(longest + 2))
        with m.If(self._s_ready | ~self._s_valid):
            m.d.sync += waited.eq(0)
        with m.Elif(~self.was_stalled):
            m.d.sync += waited.eq(waited + 1)
        return {"no_hang": waited > longest}
