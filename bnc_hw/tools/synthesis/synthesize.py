"""A core's area from Yosys, and its clock rate and fit from nextpnr."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from bnc_hw.errors import CheckError
from bnc_hw.model.stage import Place
from bnc_hw.rtl.bus.wrapper import ports_of
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools import PLACER_SEED
from bnc_hw.tools.programs import ProgramFailed, run_yosys, run_yowasp, work_folder, yowasp_version
from bnc_hw.tools.synthesis.devices import ICE40, XC7, Device, Family, find_device
from bnc_hw.tools.synthesis.fit import misfit_in, shortage, smaller_core_options, usage_in
from bnc_hw.tools.synthesis.routing import RouterWatch, part_carry_inputs

logger = logging.getLogger(__name__)

# A `case`, or an array that is not marked for LUTs.
_MAY_BE_RAM = re.compile(r'\bcase[xz]?\b|(?<!romstyle = "logic" \*\)\n)^.*\breg\b.*\]\s*;', re.MULTILINE)

# A wide core has more ports than a chip has pins. Registers on every port put the core's first and last
# paths into the timing, and every output reaches the one pin.
_FEW_PINS = """
module {name}_pins(input clock, input serial_in, output serial_out);
  reg [{inputs}-1:0] inputs;
  wire [{outputs}-1:0] outputs;
  reg [{outputs}-1:0] signature;
  always @(posedge clock) begin
    inputs <= (inputs << 1) | serial_in;
    signature <= (signature << 1) ^ outputs;
  end
  assign serial_out = signature[{outputs}-1];
  {name} core({connections});
endmodule
"""


@dataclass(frozen=True)
class SynthesisReport:
    """The area of the core, with any bus wrapper. Only `logic_cells` includes what puts it on a chip's pins.

    `core_logic_cells`, `logic_cells` and `fmax_mhz` are None without place and route.
    `fits` is None where nothing was placed and the counts alone do not rule a fit out.
    """

    device: str
    luts: int
    ffs: int
    brams: int
    carries: int
    cells: Mapping[str, int] = field(repr=False, hash=False)
    tool_version: str
    logic_cells: int | None = None
    fmax_mhz: float | None = None
    fits: bool | None = None
    core_logic_cells: int | None = None
    estimated_fmax_mhz: float | None = None  # on xc7, where a timing limit asks for it


class FitError(CheckError):
    """The core is too large for the chip. `report` holds its area."""

    def __init__(self, message: str, report: SynthesisReport | None = None) -> None:
        super().__init__(message)
        self.report = report


@dataclass(frozen=True)
class Netlist:
    """A core in a family's cells: how many of each type, and the flat module `name` as Yosys's JSON."""

    name: str
    family: Family
    cells: Mapping[str, int]
    json: str = field(repr=False)


@lru_cache(maxsize=1)  # area, timing and netlist simulation often follow each other
def map_to_cells(name: str, verilog: str, family: Family) -> Netlist:
    logger.info("Synthesizing for %s", family.name)
    with work_folder() as folder:
        (folder / "core.v").write_text(verilog, encoding="utf-8")
        script = f"""
            read_verilog core.v
            {_synth_commands(name, verilog, family)}
            tee -q -o cells.json stat -json
            json -o netlist.json {name}
        """
        run_yosys(script, folder)
        cells = json.loads((folder / "cells.json").read_bytes())["design"]["num_cells_by_type"]
        cells.pop("$scopeinfo", None)  # a note on the hierarchy, not hardware
        return Netlist(name, family, cells, (folder / "netlist.json").read_text(encoding="utf-8"))


def _synth_commands(name: str, verilog: str, family: Family) -> str:
    """xc7's step for RAMs takes two seconds to read its library, which is half of a small core's time."""
    command = f"{family.synth} -top {name}"
    if family is XC7 and not _MAY_BE_RAM.search(verilog):
        return f"{command} -run begin:map_memory; {command} -run map_ffram:"
    return command


def synthesize_around(netlist: Netlist, folder: Path, *, top: str, read: str) -> None:
    """Write TOP.json for nextpnr: the design that the Yosys commands `read` load, with the core inside.

    The core is a black box while the rest is mapped, so its cells stay those of `netlist`.
    """
    (folder / "netlist.json").write_text(netlist.json, encoding="utf-8")
    script = f"""
        read_json netlist.json
        blackbox {netlist.name}
        {read}
        {netlist.family.synth} -top {top}
        delete ={netlist.name}
        read_json netlist.json
        hierarchy -top {top}
        flatten -noscopeinfo
        write_json {top}.json
    """
    run_yosys(script, folder)
    if netlist.family is ICE40:
        part_carry_inputs(folder / f"{top}.json", top)


def synthesize(
    spec: CoreSpec, verilog: str, *, device: str, place_and_route: bool, seed: int = PLACER_SEED
) -> SynthesisReport:
    """Raises `FitError` if the core is too large for the chip. `seed` is the placer's."""
    chip = find_device(device)
    placer = chip.family.nextpnr if place_and_route else None
    versions = [yowasp_version(tool) for tool in ("yosys", placer) if tool]  # a missing one shows at once
    netlist = map_to_cells(spec.top_name, verilog, chip.family)
    report = SynthesisReport(
        device=device,
        luts=chip.family.count("luts", netlist.cells),
        ffs=chip.family.count("ffs", netlist.cells),
        brams=chip.family.count("brams", netlist.cells),
        carries=chip.family.count("carries", netlist.cells),
        cells=dict(netlist.cells),
        tool_version=", ".join(versions),
    )
    needs = {
        "LUTs": (report.luts, chip.luts),
        "flip-flops": (report.ffs, chip.ffs),
        "block RAMs": (report.brams, chip.brams),
    }
    if reason := shortage(needs):
        raise _fit_error(spec, report, reason)
    if placer is None:
        return report
    logger.info("Placing and routing for %s", device)
    with work_folder() as folder:
        _wrap(spec, netlist, folder)
        return _place_and_route(spec, report, chip, folder, seed)


def _fit_error(spec: CoreSpec, report: SynthesisReport, reason: str) -> FitError:
    widths = "--bits" if spec.model.stages_at(Place.ON_SUMS) else "--bits or --bins"
    remedy = f"Try {smaller_core_options(spec)}fewer {widths}, or a larger device"
    return FitError(
        f"the core does not fit the {report.device}: {reason}. {remedy}", replace(report, fits=False)
    )


def _wrap(spec: CoreSpec, netlist: Netlist, folder: Path) -> None:
    clock, *ports = ports_of(spec)[spec.top_name]
    connections, bits = [f".{clock.name}(clock)"], {"inputs": 0, "outputs": 0}
    for port in sorted(ports, key=lambda port: port.bits):
        vector = f"{port.direction}puts"
        connections.append(f".{port.name}({vector}[{bits[vector] + port.bits - 1}:{bits[vector]}])")
        bits[vector] += port.bits
    wrapper = _FEW_PINS.format(name=spec.top_name, connections=", ".join(connections), **bits)
    (folder / "pins.v").write_text(wrapper, encoding="utf-8")
    synthesize_around(netlist, folder, top=f"{spec.top_name}_pins", read="read_verilog pins.v")


def _place_and_route(
    spec: CoreSpec, report: SynthesisReport, chip: Device, folder: Path, seed: int
) -> SynthesisReport:
    options = f"--json {spec.top_name}_pins.json --report placed.json --seed {seed:d}".split()
    try:
        arguments = [*chip.nextpnr_options, *options, "--timing-allow-fail"]
        run_yowasp(str(chip.family.nextpnr), arguments, folder, RouterWatch(seed))
    except ProgramFailed as failure:
        if reason := misfit_in(failure.output, chip.family):
            raise _fit_error(spec, report, reason) from failure
        raise
    placed = json.loads((folder / "placed.json").read_bytes())
    return replace(
        report,
        logic_cells=placed["utilization"][chip.family.logic_cell]["used"],
        fmax_mhz=round(min(clock["achieved"] for clock in placed["fmax"].values()), 2),
        fits=True,
        core_logic_cells=_pack_alone(spec, chip, folder),
    )


def _pack_alone(spec: CoreSpec, chip: Device, folder: Path) -> int:
    """The logic cells without the registers on the ports. Packing, unlike placing, needs no pins."""
    options = f"--json netlist.json --top {spec.top_name} --pack-only".split()
    log = run_yowasp(str(chip.family.nextpnr), [*chip.nextpnr_options, *options], folder)
    return usage_in(log)[str(chip.family.logic_cell)][0]
