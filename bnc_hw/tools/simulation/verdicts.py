"""What a simulation reports, whichever bench played it."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import CheckError, InputError, ToolError
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.sim.phases import Phase, Trace
from bnc_hw.tools.programs import work_folder
from bnc_hw.tools.simulation.checker import Verdict
from bnc_hw.tools.simulation.stimulus import Scenario

# Plays phases in a folder. If its last argument is true, it leaves waves.vcd there.
Bench = Callable[[Sequence[Phase], Path, bool], list[Trace]]


@dataclass(frozen=True)
class SimulationReport:
    """What the hardware did. Latency and interval are measured, and None if too little came out to tell.

    `netlist` is the family of the cells that were simulated, or None for the Verilog as it is delivered.
    """

    samples: int
    mismatches: int
    class_indices: NDArray[np.int64] = field(repr=False, compare=False)
    latency_cycles: int | None
    interval_cycles: int | None
    simulator: str
    text_checked: bool
    x_checked: bool
    stress_samples: int
    netlist: str | None = None
    fault: str | None = None
    bus_checked: bool = False
    sensor_checked: bool = False
    result_name: str = "row"  # what `samples` counts
    sample_name: str = "sample"  # what `stress_samples` counts


class SimulationError(CheckError):
    """The core failed in simulation. `report` holds what it did."""

    def __init__(self, message: str, report: SimulationReport | None = None) -> None:
        super().__init__(message)
        self.report = report


def judge(
    spec: CoreSpec, scenarios: Sequence[Scenario], bench: Bench, waves: str | Path | None = None
) -> list[Verdict]:
    if waves is not None:
        check_waves_file(Path(waves))
    with work_folder() as folder:
        traces = bench([scenario.phase for scenario in scenarios], folder, waves is not None)
        if waves is not None:
            _deliver_waves(folder / "waves.vcd", Path(waves))
    # A bench stops after a scenario that it had to give up, and that one has a fault.
    verdicts = [Verdict(spec, *played) for played in zip(scenarios, traces, strict=False)]
    if len(verdicts) < len(scenarios) and not any(verdict.fault for verdict in verdicts):
        raise ToolError(f"the simulator stopped after {len(verdicts)} of {len(scenarios)} scenarios")
    return verdicts


def check_waves_file(target: Path) -> None:
    """Waveforms replace only earlier waveforms, whatever the file is named."""
    if target.is_file():
        with target.open("rb") as file:
            start = file.read(256).lstrip()
        if start and not start.startswith(b"$"):
            raise InputError(f"--waves would overwrite {target}, which is no VCD file: name another file")


def _deliver_waves(source: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error


def summarize(verdicts: Sequence[Verdict], simulator: str, *, netlist: str | None = None) -> SimulationReport:
    """Counts the caller's rows, or a stream's windows. Verdicts that report none are the stress pass's."""
    of_rows = [verdict for verdict in verdicts if verdict.scenario.reported is not None]
    stress = [verdict for verdict in verdicts if verdict.scenario.reported is None]
    if not of_rows:  # the bench gave up before it came to them
        raise SimulationError(next(verdict.describe(verdict.fault) for verdict in verdicts if verdict.fault))
    indices = np.concatenate([verdict.class_indices[verdict.scenario.reported] for verdict in of_rows])
    latencies, intervals = map(np.concatenate, zip(*(verdict.timing for verdict in of_rows), strict=True))
    return SimulationReport(
        samples=len(indices),
        mismatches=sum(int(verdict.mismatches[verdict.scenario.reported].sum()) for verdict in of_rows),
        class_indices=indices,
        latency_cycles=int(latencies.max()) if len(latencies) else None,
        interval_cycles=int(intervals.max()) if len(intervals) else None,
        simulator=simulator,
        text_checked=simulator != "amaranth",
        x_checked=simulator.startswith(("icarus", "gates")),
        stress_samples=sum(len(verdict.latencies) for verdict in stress),
        netlist=netlist,
        result_name=_result_name(of_rows[0].spec),
        sample_name=of_rows[0].spec.model.layout.framing.sample_name,
    )


def _result_name(spec: CoreSpec) -> str:
    return (
        "event"
        if any(stage.drops_results for stage in spec.stages)
        else spec.model.layout.framing.result_name
    )


def raise_first_fault(verdicts: Sequence[Verdict], report: SimulationReport, what: str) -> None:
    for verdict in verdicts:
        if verdict.fault:
            message = f"{what} failed: {verdict.describe(verdict.fault)}"
            if wrong := verdict.mismatches.sum():
                message += f"\n  wrong or missing results in that run: {wrong} of {len(verdict.mismatches)}"
            raise SimulationError(message, replace(report, fault=verdict.fault.kind))
