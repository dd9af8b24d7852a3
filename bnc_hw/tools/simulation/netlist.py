"""Simulating a synthesized netlist against the golden model, which shows what synthesis broke."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bnc_hw.errors import InputError
from bnc_hw.export.inputs import Samples, input_of
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.sim.phases import Phase, Trace
from bnc_hw.tools.options import SimulationOptions
from bnc_hw.tools.programs import run_yosys, work_folder, yosys_share
from bnc_hw.tools.simulation import loads, stimulus
from bnc_hw.tools.simulation.simulate import INTERPRETED_STRESS_CYCLES, verilog_bench
from bnc_hw.tools.simulation.verdicts import Bench, SimulationReport, judge, raise_first_fault, summarize
from bnc_hw.tools.synthesis.devices import XC7, Family, find_device
from bnc_hw.tools.synthesis.synthesize import Netlist, map_to_cells
from bnc_hw.wording import counted

logger = logging.getLogger(__name__)

NETLIST_SIMULATORS = ("auto", "icarus", "icarus-2005")
STRESS_CYCLES = 5_000
MIN_MADE_UP, MAX_MADE_UP = 50, 5_000


def simulate_netlist(
    spec: CoreSpec,
    verilog: str,
    codes: Samples,
    *,
    device: str,
    simulator: str = SimulationOptions.simulator,
    waves: str | Path | None = None,
    seed: int = 0,
) -> SimulationReport:
    """Synthesize for the device, then `check_netlist`."""
    family = find_device(device).family
    _check_choices(family, simulator)
    netlist = map_to_cells(spec.name, verilog, family)
    return check_netlist(spec, netlist, codes, simulator=simulator, waves=waves, seed=seed)


def check_netlist(
    spec: CoreSpec,
    netlist: Netlist,
    codes: Samples | None = None,
    *,
    simulator: str = SimulationOptions.simulator,
    waves: str | Path | None = None,
    seed: int = 0,
) -> SimulationReport:
    """Run an iCE40 or xc7 netlist of the core as `simulate` runs its Verilog. Raises `SimulationError`.

    Without `codes` the rows are made up, spread over all bins so that they read the whole of every table.
    "auto" needs nothing that pip did not install. An iCE40 `build` does this, so that the cells it checks
    are the very cells that it places:

        netlist = map_to_cells(spec.name, verilog, ICE40)
        check_netlist(spec, netlist)
        synthesize_around(netlist, folder, top="top", read="read_rtlil top.il")  # writes top.json

    Here top.il holds the board's design, with the core as an `Instance(spec.name, ...)`.
    """
    _check_choices(netlist.family, simulator)
    if codes is None:
        affordable = input_of(spec.model).netlist_cycles
        count = min(max(affordable // spec.step_cycles, MIN_MADE_UP), MAX_MADE_UP)
        codes, made_up = stimulus.made_up_samples(spec, count, np.random.default_rng([seed, 2])), True
    else:
        made_up = False
    if simulator == "auto":
        simulator, bench, cycles = "gates", _gate_bench(netlist), STRESS_CYCLES
    else:
        bench, cycles = verilog_bench(spec, _as_verilog(netlist), simulator), INTERPRETED_STRESS_CYCLES
    # Each scenario of a stream's stress pass holds a whole window.
    stress_samples = stimulus.samples_in(spec, cycles) if stimulus.lead_in_cycles(spec) <= cycles else 0
    scenarios = loads.scenarios(spec, codes, stress_samples=stress_samples, seed=seed, made_up=made_up)
    if not made_up:
        stimulus.warn_if_slow(scenarios, "a netlist")
    family = netlist.family.name
    rows = next(len(scenario.rows) for scenario in scenarios if scenario.reported is not None)
    logger.info(
        "Simulating %s on the %s netlist", counted(rows, spec.model.layout.framing.sample_name), family
    )
    verdicts = judge(spec, stimulus.from_power_up(spec, scenarios), bench, waves)
    report = summarize(verdicts, simulator, netlist=family)
    raise_first_fault(verdicts, report, f"simulation of the {family} netlist")
    return report


def _check_choices(family: Family, simulator: str) -> None:
    if family.cell_models is None:
        raise InputError(f"only xc7 and iCE40 netlists can be simulated, not {family.name}")
    if simulator not in NETLIST_SIMULATORS:
        raise InputError(
            f"a netlist's simulator must be one of {', '.join(NETLIST_SIMULATORS)}, not {simulator!r}"
        )


def _gate_bench(netlist: Netlist) -> Bench:
    from bnc_hw.sim import netlist_bench  # Numba takes half a second to load

    def play(phases: Sequence[Phase], folder: Path, waves: bool) -> list[Trace]:
        module = json.loads(netlist.json)["modules"][netlist.name]
        return netlist_bench.play(module, phases, folder / "waves.vcd" if waves else None)

    return play


def _as_verilog(netlist: Netlist) -> dict[str, str]:
    if netlist.family is XC7 and XC7.count("brams", netlist.cells):
        raise InputError("Yosys has no model of xc7 block RAM for Icarus. Leave the simulator at auto")
    with work_folder() as folder:
        (folder / "netlist.json").write_text(netlist.json, encoding="utf-8")
        # Icarus wakes every reader of a vector when one of its bits changes.
        run_yosys("read_json netlist.json; opt_clean -purge; splitnets; write_verilog -noattr core.v", folder)
        core = (folder / "core.v").read_text(encoding="utf-8")
    models = (yosys_share() / str(netlist.family.cell_models)).read_text(encoding="utf-8")
    return {"cells.v": f"`define NO_ICE40_DEFAULT_ASSIGNMENTS\n{models}", "core.v": core}
