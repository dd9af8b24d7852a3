"""The serial core that is built for a capacity."""

from dataclasses import replace

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.names import class_names
from bnc_hw.rtl.reloadable.argmin import Argmin
from bnc_hw.rtl.reloadable.binner import Binner
from bnc_hw.rtl.reloadable.control import Control, table_ports
from bnc_hw.rtl.reloadable.front_end_ram import ProgramRam, read_ports
from bnc_hw.rtl.reloadable.image import Image
from bnc_hw.rtl.reloadable.loader import Loader
from bnc_hw.rtl.reloadable.plan import tables_plan
from bnc_hw.rtl.reloadable.status import HASH_BITS, STATUS_BITS
from bnc_hw.rtl.reloadable.tables import Tables
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import beat_signature
from bnc_hw.stages.front_end.circuit.program import Program


def load_ports() -> dict[str, wiring.Member]:
    """An image goes into `load`, a byte in each beat. `model_status` is a `ModelStatus`."""
    return {"load": In(beat_signature(1)), "model_status": Out(STATUS_BITS), "model_hash": Out(HASH_BITS)}


class ReloadableCore(wiring.Component):
    """Ports: those of `table_ports` and `load_ports`. Latency: the capacity's cycles, whatever the model.

    It powers up with the spec's first model. It takes no beat until the last sample's result is taken.
    `Loader` gives the contract of the load port. For a stream's front end, it also has `has_model`, the
    program's settings, and its `read_ports`, which hold while `advance` is low.
    """

    def __init__(self, spec: CoreSpec) -> None:
        self._spec, self._plan = spec, tables_plan(spec)
        ports = table_ports(spec) | load_ports()
        if program := self._plan.front_end:
            ports |= {"has_model": Out(1), "advance": In(1), **read_ports(program)}
            ports |= {name: Out(bits) for name, bits in program.setting_bits.items()}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, plan = self._spec, self._plan
        first = Image(tables_plan(replace(spec, model=spec.first_model)))
        argmin = Argmin(plan, class_names(spec.model.encoding) if spec.scores else [])
        stages = [
            control := Control(spec, plan, argmin.o.signature),
            loader := Loader(plan, first.settings),
            binner := Binner(plan, first.words["comparisons"]),
            tables := Tables(plan, first.words),
            argmin,
        ]
        for stage in stages:
            m.submodules[stage.name] = stage
        for source, sink in (
            (wiring.flipped(self.i), control.i),
            (control.sample, binner.sample),
            (binner.outcomes, tables.outcomes),
            (tables.o, argmin.i),
            (argmin.o, control.answer),
            (control.o, wiring.flipped(self.o)),
            (wiring.flipped(self.load), loader.i),
            (loader.comparisons, binner.comparisons),
            (loader.wiring, tables.wiring),
            (loader.entries, tables.entries),
        ):
            wiring.connect(m, source, sink)
        m.d.comb += [
            control.has_model.eq(loader.has_model),
            loader.computing.eq(control.computing),
            binner.run.eq(control.computing),
            tables.run.eq(binner.finished),
            tables.last_step.eq(loader.settings.last_step),
            tables.max_sum.eq(loader.settings.max_sum),
            argmin.min_lead.eq(loader.settings.min_lead),
            argmin.clear.eq(control.receiving),
            argmin.advance.eq(control.receiving | control.computing),
            self.model_status.eq(loader.status),
            self.model_hash.eq(loader.settings.model_hash),
        ]
        if plan.front_end:
            self._serve_front_end(m, plan.front_end, loader, first)
        return m

    def _serve_front_end(self, m: Module, program: Program, loader: Loader, first: Image) -> None:
        m.submodules.program = ram = ProgramRam(program, first.words)
        m.d.comb += [self.has_model.eq(loader.has_model), ram.reads.eq(self.advance)]
        m.d.comb += [getattr(self, name).eq(loader.settings[name]) for name in program.setting_bits]
        for rom in program.roms:
            wiring.connect(m, getattr(loader, rom.name), getattr(ram, rom.name))
            address, word = f"{rom.name}_row", f"{rom.name}_word"
            m.d.comb += [
                getattr(ram, address).eq(getattr(self, address)),
                getattr(self, word).eq(getattr(ram, word)),
            ]
