"""The report's lines on a core: its interface, simulation, synthesis and bitstream."""

from bnc_hw.core import Core
from bnc_hw.export.inputs import input_of
from bnc_hw.reports import Report
from bnc_hw.rtl import BUSES
from bnc_hw.rtl.sensor_top import checked_reading
from bnc_hw.rtl.sensors.reading import Reading
from bnc_hw.shell import command_line
from bnc_hw.tools.board.bitstream import BuildReport
from bnc_hw.tools.simulation.simulate import SimulationReport
from bnc_hw.tools.synthesis.devices import DEVICES
from bnc_hw.tools.synthesis.synthesize import SynthesisReport
from bnc_hw.wording import counted


def report_core(report: Report, core: Core) -> None:
    spec = core.spec
    lanes = f", {spec.lanes} lanes" if spec.lanes > 1 else ""
    report.add("core", f"{spec.name}, {spec.arch}{lanes}", name=spec.name, arch=spec.arch)
    report.add(
        spec.model.layout.framing.sample_name,
        f"{spec.sample_bytes:,} bytes, {spec.beat_bytes:,} to a beat",
        sample_bytes=spec.sample_bytes,
        beat_bytes=spec.beat_bytes,
        layout_hash=spec.model.layout.hash,
    )
    if spec.bus:
        text = f"{BUSES[spec.bus]} registers in {spec.top_name}, which area and Fmax include"
        report.add("bus", text, bus=spec.bus)
    if spec.sensor:
        _report_reading(report, checked_reading(spec))
        report.update(sensor=spec.sensor)
    for heading, text, keys in input_of(spec.model).core_report_lines(spec):
        report.add(heading, text, **keys)


def _report_reading(report: Report, reading: Reading) -> None:
    channels = zip(reading.sources, reading.columns, strict=True)
    wired = ", ".join(f"{reading.channel_names[source]} as {column.name}" for source, column in channels)
    text = f"{reading.title}, {reading.rate:,.6g} steps a second at {reading.clock_hz / 1e6:g} MHz"
    report.add("sensor", f"{text}\n{wired}; {reading.settings}", sensor_rate=reading.rate)


def report_simulation(report: Report, result: SimulationReport) -> None:
    unit = f"{result.result_name}s"
    outcome = f"FAILED ({result.fault})" if result.fault else "passed"
    report.add(
        "simulation",
        f"{outcome}: {result.mismatches:,} mismatches in {result.samples:,} {unit}\n{_coverage(result)}",
        passed=result.fault is None,
        fault=result.fault,
        samples=result.samples,
        mismatches=result.mismatches,
        stress_samples=result.stress_samples,
        simulator=result.simulator,
        netlist=result.netlist,
        text_checked=result.text_checked,
        x_checked=result.x_checked,
    )
    for heading, key in ("latency", "latency_cycles"), ("interval", "interval_cycles"):
        cycles = getattr(result, key)
        if cycles is not None:
            report.add(heading, f"{counted(cycles, 'cycle')}, measured", **{key: cycles})


def _coverage(result: SimulationReport) -> str:
    stress = f"{result.stress_samples:,} more {result.sample_name}s under stalls and resets"
    if result.netlist:
        return f"the {result.netlist} netlist, {stress}; checked for X"
    if not result.text_checked:
        return f"{result.simulator}, {stress}; the Verilog text itself went unchecked"
    bus = "; the bus wrapper by itself" if result.bus_checked else ""
    bus += "; the sensor's circuit by itself" if result.sensor_checked else ""
    return f"{result.simulator}, {stress}{bus}; {'checked' if result.x_checked else 'not checked'} for X"


def report_synthesis(report: Report, result: SynthesisReport) -> None:
    chip = DEVICES[result.device]
    versions = result.tool_version
    report.add(
        "device", f"{chip.name} ({versions})", device=chip.name, tool_version=versions, fits=result.fits
    )
    report.add("LUTs", _share(result.luts, chip.luts), luts=result.luts)
    report.add("flip-flops", f"{result.ffs:,}", ffs=result.ffs)
    report.add("carry cells", f"{result.carries:,}", carries=result.carries)
    blocks = f"{_share(result.brams, chip.brams)}, in blocks of {chip.target.bram_bits // 1024} kbit"
    report.add("block RAMs", blocks, brams=result.brams)
    if result.logic_cells is not None:
        report.add("logic cells", f"{result.core_logic_cells:,}", core_logic_cells=result.core_logic_cells)
        placed = f"{_share(result.logic_cells, chip.luts)} logic cells, with a register on every port"
        report.add("as placed", placed, logic_cells=result.logic_cells)
        report.add("fmax", f"{result.fmax_mhz:.1f} MHz", fmax_mhz=result.fmax_mhz)
    if estimate := result.estimated_fmax_mhz:
        text = f"about {estimate:.0f} MHz: an estimate, as only Vivado can place this chip"
        report.add("fmax", text, estimated_fmax_mhz=estimate)


def report_latency(report: Report, cycles: int) -> None:
    """The latency in time, once the report has a clock rate."""
    if fmax := report.get("fmax_mhz") or report.get("estimated_fmax_mhz"):
        nanoseconds = round(1000 * cycles / fmax, 1)
        text = f"{nanoseconds:,} ns at {fmax:.1f} MHz"
        if "fmax_mhz" not in report:
            text += ", an estimate"
        report.add("time to answer", text, latency_ns=nanoseconds)


def _share(used: int, capacity: int | None) -> str:
    return f"{used:,} of {capacity:,} ({used / capacity:.0%})" if capacity else f"{used:,}"


def report_build(report: Report, result: BuildReport) -> None:
    """What a build adds to `report_synthesis` of its core."""
    report.add(
        "board",
        f"{result.board}, at {result.clock_mhz:g} MHz and {result.baud} baud",
        board=result.board,
        clock_mhz=result.clock_mhz,
        baud=result.baud,
    )
    if result.reading:
        if "sensor_rate" not in report:
            _report_reading(report, result.reading)
        report.add(
            "pins", ", ".join(f"{port} {pin}" for port, pin in result.pins.items()), pins=dict(result.pins)
        )
    if result.netlist_samples is not None:
        checked = f"equals the golden model in {counted(result.netlist_samples, 'result')} of made-up data"
        report.add("netlist", checked, netlist_samples=result.netlist_samples)
    if result.project is not None:
        enter = command_line("cd", result.project.parent)
        run = command_line("vivado", "-mode", "batch", "-source", result.project.name)
        report.add("bitstream", "not built: this chip needs Vivado", bitstream=None)
        report.add("project", f"{enter}\n{run}", project=str(result.project))
    else:
        chip = DEVICES[result.core.device]
        report.add(
            "with sensor, UART" if result.reading else "with the UART",
            f"{result.logic_cells:,} logic cells of {chip.luts:,}, {result.brams} block RAMs of {chip.brams}",
            board_logic_cells=result.logic_cells,
            board_brams=result.brams,
        )
        timing = f"met: {result.fmax_mhz:.1f} MHz, with seed {result.seed}"
        report.add("timing", timing, fmax_mhz=result.fmax_mhz, fits=True)
        report.add("bitstream", str(result.bitstream), bitstream=str(result.bitstream))
    report.add("program with", result.program_command, program_command=result.program_command)
