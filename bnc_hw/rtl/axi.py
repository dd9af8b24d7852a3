"""A core with the flat AXI4-Stream ports of the delivered Verilog."""

from pkgutil import resolve_name

from amaranth import ClockDomain, DomainRenamer, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.reloadable.status import HASH_BITS, STATUS_BITS
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.startup import Startup
from bnc_hw.stages.front_end.circuit.core import StreamCore


def build_core(spec: CoreSpec) -> wiring.Component:
    """The spec's architecture behind any front end, with streams `i` and `o` in the `sync` domain."""
    core: wiring.Component = resolve_name(spec.architecture.circuit)(spec.tables)
    return StreamCore(spec, core) if spec.model.windows else core


def core_pins(spec: CoreSpec) -> dict[str, wiring.Member]:
    """The ports of the delivered top module, in order."""
    pins = {
        "aclk": In(1),
        "aresetn": In(1),
        "s_axis_tdata": In(8 * spec.beat_bytes),
        "s_axis_tvalid": In(1),
        "s_axis_tready": Out(1),
        "s_axis_tlast": In(1),
        "m_axis_tdata": Out(8 * spec.result_bytes),
        "m_axis_tvalid": Out(1),
        "m_axis_tready": In(1),
        "m_axis_tlast": Out(1),
    }
    for_loading = {
        "s_load_tdata": In(8),
        "s_load_tvalid": In(1),
        "s_load_tready": Out(1),
        "s_load_tlast": In(1),
        "model_status": Out(STATUS_BITS),
        "model_hash": Out(HASH_BITS),
    }
    return pins | for_loading if spec.reloadable else pins


class AxiCore(wiring.Component):
    """The top module: `s_axis_*` is the core's stream `i` and `m_axis_*` its `o`. It adds no latency.

    A reloadable core's stream `load` is `s_load_*`.
    Its clock domain is its own: `aclk`, with `aresetn` as a synchronous, active-low reset. It also stays in
    reset for the spec's `startup_cycles` after power-up.
    """

    def __init__(self, spec: CoreSpec) -> None:
        self._spec = spec
        super().__init__(core_pins(spec))
        self._name_interfaces()

    def _name_interfaces(self) -> None:
        """The attributes from which Vivado's IP integrator makes interfaces of the ports (AMD's UG994).

        There is no FREQ_HZ: it would make a block design refuse every other clock rate.
        """
        buses = ["s_axis", "m_axis", *["s_load"] * self._spec.reloadable]
        self.aclk.attrs["X_INTERFACE_INFO"] = "xilinx.com:signal:clock:1.0 aclk CLK"
        self.aclk.attrs["X_INTERFACE_PARAMETER"] = (
            f"ASSOCIATED_BUSIF {':'.join(buses)}, ASSOCIATED_RESET aresetn"
        )
        self.aresetn.attrs["X_INTERFACE_INFO"] = "xilinx.com:signal:reset:1.0 aresetn RST"
        self.aresetn.attrs["X_INTERFACE_PARAMETER"] = "POLARITY ACTIVE_LOW"
        for bus in buses:
            for role in ("tdata", "tvalid", "tready", "tlast"):
                port = getattr(self, f"{bus}_{role}")
                port.attrs["X_INTERFACE_INFO"] = f"xilinx.com:interface:axis:1.0 {bus} {role.upper()}"

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain(local=True)
        resetn = self.aresetn
        if self._spec.startup_cycles:
            m.domains.pins = pins = ClockDomain(local=True)
            m.d.comb += [pins.clk.eq(self.aclk), pins.rst.eq(~self.aresetn)]
            startup = Startup(self._spec.startup_cycles)
            m.submodules.startup = DomainRenamer("pins")(startup)
            resetn = startup.core_resetn
        m.submodules.core = core = build_core(self._spec)
        m.d.comb += [
            sync.clk.eq(self.aclk),
            sync.rst.eq(~resetn),
            core.i.payload.data.eq(self.s_axis_tdata),
            core.i.payload.last.eq(self.s_axis_tlast),
            core.i.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(core.i.ready),
            self.m_axis_tdata.eq(core.o.payload.data),
            self.m_axis_tlast.eq(core.o.payload.last),
            self.m_axis_tvalid.eq(core.o.valid),
            core.o.ready.eq(self.m_axis_tready),
        ]
        if self._spec.reloadable:
            m.d.comb += [
                core.load.payload.data.eq(self.s_load_tdata),
                core.load.payload.last.eq(self.s_load_tlast),
                core.load.valid.eq(self.s_load_tvalid),
                self.s_load_tready.eq(core.load.ready),
                self.model_status.eq(core.model_status),
                self.model_hash.eq(core.model_hash),
            ]
        return m
