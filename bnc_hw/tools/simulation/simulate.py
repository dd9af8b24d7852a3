"""Simulating a core's Verilog against the golden model: results, cycles and the rules of AXI4-Stream."""

import logging
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import joblib
import numpy as np
from amaranth import Shape

from bnc_hw.errors import BncWarning, InputError, ToolError
from bnc_hw.export.inputs import Samples, as_recordings
from bnc_hw.model.stage import Place
from bnc_hw.rtl.axi import core_pins
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.sim import amaranth_bench
from bnc_hw.sim.llvm_cells import Unsupported
from bnc_hw.sim.phases import Phase, Trace, read_traces, write_phases
from bnc_hw.tools import SIMULATORS
from bnc_hw.tools.options import SimulationOptions
from bnc_hw.tools.programs import in_background
from bnc_hw.tools.simulation import bus, cocotb_runs, cxxrtl, llvm, loads, stimulus
from bnc_hw.tools.simulation.checker import Verdict
from bnc_hw.tools.simulation.verdicts import (
    Bench,
    SimulationError,
    SimulationReport,
    judge,
    raise_first_fault,
    summarize,
)
from bnc_hw.wording import counted

__all__ = ["SimulationError", "SimulationReport", "simulate"]

logger = logging.getLogger(__name__)

COMPILED = ("llvm", "cxxrtl")
# How long a scenario of the stress pass is. Compiled code runs a hundred times as fast as the others.
COMPILED_STRESS_CYCLES = 50_000
INTERPRETED_STRESS_CYCLES = 48
STRESS_WINDOWS, WINDOW_STRESS_CYCLES = 12, 1_000_000  # and at least the shorter of these
MAX_CLOSE_CALLS, MAX_CLOSE_CALL_CYCLES = 20_000, 1_000_000
MIN_CYCLES_TO_SLEEP = 32  # a sample. Most blocks of so slow a core wait most of the time
MIN_CYCLES_A_PROCESS = 10_000_000  # some seconds
# Beyond this, even the shortest stress pass would keep Icarus busy for longer than all the rest takes.
LONGEST_INTERVAL_STRESSED_FOR_X = 400
MAX_WINDOW_CYCLES_FOR_X = 60_000  # and beyond this, a single window of a stream would


def simulate(
    spec: CoreSpec,
    verilog: str,
    codes: Samples,
    *,
    simulator: str = SimulationOptions.simulator,
    waves: str | Path | None = None,
    stress_samples: int | None = None,
    seed: int = 0,
) -> SimulationReport:
    """Run every row of wire codes at full rate, then a stress pass, and raise `SimulationError` on a fault.

    The stress pass has gaps, back-pressure, early TLAST and resets, drawn from `seed`. `stress_samples` is
    the length of each of its scenarios, and 0 leaves it out. "amaranth" does not read `verilog`.
    A reloadable core is given the spec's image through its load port before the rows.
    A bus wrapper is then checked by itself.
    """
    chosen = _choose_simulator(simulator, with_waves=waves is not None)
    run = partial(_simulate, spec, verilog, codes, simulator == "auto", waves, stress_samples, seed)
    try:
        return run(chosen)
    except Unsupported:  # Verilog that was edited by hand
        if simulator != "auto" or not (other := _system_simulator()):
            raise
        return run(other)


def _simulate(
    spec: CoreSpec,
    verilog: str,
    codes: Samples,
    adds_icarus: bool,
    waves: str | Path | None,
    stress_samples: int | None,
    seed: int,
    chosen: str,
) -> SimulationReport:
    is_compiled = chosen in COMPILED
    if stress_samples is None:
        cycles = COMPILED_STRESS_CYCLES if is_compiled else INTERPRETED_STRESS_CYCLES
        stress_samples = stimulus.samples_in(spec, cycles)
        if is_compiled:
            steps = STRESS_WINDOWS * spec.model.layout.framing.window
            stress_samples = max(stress_samples, min(steps, WINDOW_STRESS_CYCLES // spec.step_cycles))
    is_quick = is_compiled and waves is None
    runs = _runs(spec, codes) if is_quick else 1
    close_calls = close_call_limit(spec) if is_compiled and stress_samples else 0
    scenarios = loads.scenarios(
        spec, codes, stress_samples=stress_samples, seed=seed, runs=runs, close_calls=close_calls
    )
    if chosen != "amaranth":  # which plays the circuit within the top module
        scenarios = stimulus.from_power_up(spec, scenarios)
    if not is_quick:
        stimulus.warn_if_slow(scenarios, chosen if waves is None else f"{chosen} and waves")
    looks_for_x = adds_icarus and is_compiled and cocotb_runs.has_icarus()
    looks_for_x &= stimulus.lead_in_cycles(spec) <= MAX_WINDOW_CYCLES_FOR_X
    lengths = [len(scenario.rows) for scenario in scenarios if scenario.reported is not None]
    also = ", and a few with icarus" if looks_for_x else ""
    logger.info(
        "Simulating %s with %s%s", counted(sum(lengths), spec.model.layout.framing.sample_name), chosen, also
    )

    cycles = sum(scenario.cycles for scenario in scenarios)
    bench = verilog_bench(spec, {"core.v": verilog}, chosen, cycles=cycles, runs=min(runs, len(lengths)))
    with in_background(_look_for_x, spec, verilog, seed) if looks_for_x else nullcontext() as icarus:
        verdicts = judge(spec, scenarios, bench, waves)
        report = summarize(verdicts, chosen)
        raise_first_fault(verdicts, report, f"simulation with {chosen}")
        if icarus:
            report = replace(report, x_checked=True)
            raise_first_fault(icarus.result(), report, "simulation with icarus")
    if spec.bus and report.text_checked and _can_check_bus():
        report = replace(report, bus_checked=True, fault=bus.first_fault(spec, verilog, seed))
        if report.fault:
            raise SimulationError(f"the bus wrapper {spec.top_name} is wrong: {report.fault}", report)
    return report


def _runs(spec: CoreSpec, samples: Samples) -> int:
    """How many processors the samples can keep busy, if they come in several recordings."""
    cycles = len(as_recordings(samples).codes) * spec.step_cycles
    return max(1, min(joblib.cpu_count(), cycles // MIN_CYCLES_A_PROCESS))


def close_call_limit(spec: CoreSpec) -> int:
    """The search needs tables that read the samples, and sums that go straight to the decision."""
    if spec.model.stages_at(Place.BEFORE_TABLES, Place.ON_SUMS):
        return 0
    return min(MAX_CLOSE_CALLS, MAX_CLOSE_CALL_CYCLES // spec.interval_cycles)


def _choose_simulator(simulator: str, *, with_waves: bool) -> str:
    if simulator not in SIMULATORS:
        raise InputError(f"the simulator must be one of {', '.join(SIMULATORS)}, not {simulator!r}")
    if simulator == "llvm" and with_waves:
        raise InputError("the llvm simulator writes no waves: leave --simulator out")
    if simulator != "auto":
        return simulator
    if not with_waves:
        return "llvm"
    if found := _system_simulator():
        return found
    raise ToolError(
        "waves of the Verilog need a C++ compiler or Icarus Verilog on PATH. Install g++ or iverilog, or "
        "give --simulator amaranth for the waves of the circuit that it was written from"
    )


def _system_simulator() -> str | None:
    """The quickest of those that need a program on PATH."""
    if cxxrtl.find_compiler():
        return "cxxrtl"
    return "icarus" if cocotb_runs.has_icarus() else None


def _can_check_bus() -> bool:
    if _system_simulator():
        return True
    message = "the bus wrapper goes unchecked, as that needs iverilog or g++ on PATH"
    warnings.warn(message, BncWarning, stacklevel=4)
    return False


def _look_for_x(spec: CoreSpec, verilog: str, seed: int) -> list[Verdict]:
    """Compiled code knows no X, so Icarus plays a short run as well."""
    few = stimulus.samples_in(spec, INTERPRETED_STRESS_CYCLES)
    first_answer = stimulus.lead_in_cycles(spec) + spec.interval_cycles
    stress_samples = few if first_answer <= LONGEST_INTERVAL_STRESSED_FOR_X else 0
    some = stimulus.made_up_samples(spec, few, np.random.default_rng(seed))
    scenarios = loads.scenarios(
        spec, some, stress_samples=stress_samples, seed=seed + 1, made_up=True, brief=True
    )
    return judge(spec, scenarios, verilog_bench(spec, {"core.v": verilog}, "icarus"))


def verilog_bench(
    spec: CoreSpec, sources: dict[str, str], simulator: str, *, cycles: int = 0, runs: int = 1
) -> Bench:
    """`sources` holds the text of each Verilog file, by its name.

    A compiled simulator optimizes for about so many `cycles`, and plays the first `runs` phases side by side.
    """

    def play(phases: Sequence[Phase], folder: Path, waves: bool) -> list[Trace]:
        if simulator == "amaranth":
            return amaranth_bench.play(spec.circuit(), phases, folder / "waves.vcd" if waves else None)
        for name, text in sources.items():
            (folder / name).write_text(text, encoding="utf-8")
        firsts = [*range(runs), len(phases)]
        if simulator == "llvm":
            widths = {name: Shape.cast(pin.shape).width for name, pin in core_pins(spec).items()}
            return llvm.play(
                folder,
                spec.name,
                list(sources),
                phases,
                widths=widths,
                cycles=cycles,
                firsts=firsts,
                sleeps=spec.step_cycles >= MIN_CYCLES_TO_SLEEP,
            )
        write_phases(folder, phases)
        if simulator == "cxxrtl":
            cxxrtl.play(
                folder,
                spec.name,
                list(sources),
                cycles=cycles,
                firsts=firsts,
                waves=waves,
                loads=any(phase.image for phase in phases),
            )
        elif simulator == "verilator":
            cocotb_runs.play_on_verilator(folder, spec.name, list(sources), waves=waves)
        else:
            standard = "2005" if simulator == "icarus-2005" else "2012"
            cocotb_runs.play_on_icarus(folder, spec.name, list(sources), standard=standard, waves=waves)
        return read_traces(folder)

    return play
