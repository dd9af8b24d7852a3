"""The module `NAME_bus`: the core's own module, unchanged, behind registers."""

from dataclasses import dataclass

from amaranth import ClockDomain, DomainRenamer, Instance, Module, Shape, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.axi import core_pins
from bnc_hw.rtl.bus.adapters import ADAPTERS, Adapter, AxiLite
from bnc_hw.rtl.bus.queue import Beats, ByteQueue
from bnc_hw.rtl.bus.register_file import RegisterFile
from bnc_hw.rtl.bus.registers import WORD_BITS, RegisterMap
from bnc_hw.rtl.spec import CoreSpec


def adapter_of(spec: CoreSpec) -> type[Adapter]:
    return ADAPTERS[str(spec.bus)]


def bus_pins(spec: CoreSpec) -> dict[str, wiring.Member]:
    """The wrapper's ports. The clock comes first, as in `core_pins`."""
    adapter = adapter_of(spec)
    return {adapter.clock: In(1), adapter.reset: In(1), **adapter.pins(RegisterMap(spec)), "irq": Out(1)}


@dataclass(frozen=True)
class Port:
    name: str
    direction: str  # "in" or "out"
    bits: int


def ports_of(spec: CoreSpec) -> dict[str, list[Port]]:
    """For each module that a design may instantiate: the core, and its wrapper if it has one."""

    def port(name: str, member: wiring.Member) -> Port:
        return Port(name, "in" if member.flow == In else "out", Shape.cast(member.shape).width)

    modules = {spec.name: core_pins(spec), **({spec.top_name: bus_pins(spec)} if spec.bus else {})}
    return {module: [port(*pin) for pin in pins.items()] for module, pins in modules.items()}


class BusWrapper(wiring.Component):
    """Has the ports of `bus_pins`, and its own clock domain with a synchronous reset.

    Each access ends within two cycles, whatever the core does. The command `RESET` resets the core and
    what feeds it, but not the bus.
    """

    def __init__(self, spec: CoreSpec) -> None:
        self._spec = spec
        super().__init__(bus_pins(spec))
        if adapter_of(spec) is AxiLite:
            self._name_interfaces()

    def _name_interfaces(self) -> None:
        """For Vivado's IP integrator, as in `AxiCore`."""
        self.aclk.attrs["X_INTERFACE_INFO"] = "xilinx.com:signal:clock:1.0 aclk CLK"
        self.aclk.attrs["X_INTERFACE_PARAMETER"] = "ASSOCIATED_BUSIF s_axi, ASSOCIATED_RESET aresetn"
        self.aresetn.attrs["X_INTERFACE_INFO"] = "xilinx.com:signal:reset:1.0 aresetn RST"
        self.aresetn.attrs["X_INTERFACE_PARAMETER"] = "POLARITY ACTIVE_LOW"
        self.irq.attrs["X_INTERFACE_INFO"] = "xilinx.com:signal:interrupt:1.0 irq INTERRUPT"
        self.irq.attrs["X_INTERFACE_PARAMETER"] = "SENSITIVITY LEVEL_HIGH"
        for pin in AxiLite.pins(RegisterMap(self._spec)):
            role = pin.removeprefix("s_axi_").upper()
            getattr(self, pin).attrs["X_INTERFACE_INFO"] = f"xilinx.com:interface:aximm:1.0 s_axi {role}"

    def elaborate(self, platform: object) -> Module:
        m, spec, register_map = Module(), self._spec, RegisterMap(self._spec)
        m.submodules.adapter = adapter = adapter_of(spec)(register_map)
        m.submodules.registers = registers = RegisterFile(register_map, spec.result_bytes)
        for name, member in adapter.pins(register_map).items():
            outer, inner = getattr(self, name), getattr(adapter, name)
            m.d.comb += inner.eq(outer) if member.flow == In else outer.eq(inner)
        wiring.connect(m, adapter.write, registers.write)
        wiring.connect(m, adapter.read, registers.read)
        m.d.comb += self.irq.eq(registers.irq)

        clock, reset = getattr(self, adapter.clock), getattr(self, adapter.reset)
        m.domains.sync = sync = ClockDomain(local=True)
        m.domains.core = core = ClockDomain(local=True)
        m.d.comb += [sync.clk.eq(clock), sync.rst.eq(reset if adapter.reset_level else ~reset)]
        m.d.comb += [core.clk.eq(clock), core.rst.eq(sync.rst | registers.restart)]

        queue = ByteQueue(loads=spec.reloadable)
        m.submodules.queue = DomainRenamer("core")(queue)
        wiring.connect(m, registers.word, queue.i)
        samples = queue.o
        if spec.beat_bytes > 1:
            beats = Beats(spec.beat_bytes)
            m.submodules.beats = DomainRenamer("core")(beats)
            wiring.connect(m, queue.o, beats.i)
            samples = beats.o

        pins = core_pins(spec)
        wires = {"aclk": clock, "aresetn": ~core.rst}
        wires |= _axi_stream("s_axis", samples) | _axi_stream("m_axis", registers.result)
        if spec.reloadable:
            model_hash = Signal(pins["model_hash"].shape)
            m.d.comb += registers.model_hash.eq(model_hash[-WORD_BITS:])
            wires |= _axi_stream("s_load", queue.image)
            wires |= {"model_status": registers.model_status, "model_hash": model_hash}
        connections = [
            ("i" if member.flow == In else "o", name, wires[name]) for name, member in pins.items()
        ]
        m.submodules.core = Instance(spec.name, *connections)
        return m


def _axi_stream(prefix: str, port: wiring.PureInterface) -> dict[str, Signal]:
    roles = {
        "tdata": port.payload.data,
        "tlast": port.payload.last,
        "tvalid": port.valid,
        "tready": port.ready,
    }
    return {f"{prefix}_{role}": value for role, value in roles.items()}
