"""Simulating Verilog as machine code from LLVM, which comes with Numba: quick to start, and quick to run."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bnc_hw.errors import CheckError
from bnc_hw.sim import llvm_bench
from bnc_hw.sim.llvm_model import Model
from bnc_hw.sim.phases import Phase, Trace
from bnc_hw.tools.programs import run_yosys
from bnc_hw.tools.simulation.cxxrtl import flattened

MIN_CYCLES_TO_OPTIMIZE = 300_000  # the optimizer's time and the run's both grow with the core


def flat_module(folder: Path, top: str, sources: Sequence[str]) -> Any:
    """As Yosys's JSON, for `Model`."""
    run_yosys(f"{flattened(top, sources)}opt_clean -purge; setattr -unset src; write_json core.json", folder)
    return json.loads((folder / "core.json").read_bytes())["modules"]["top"]


def play(
    folder: Path,
    top: str,
    sources: Sequence[str],
    phases: Sequence[Phase],
    *,
    widths: Mapping[str, int],
    cycles: int,
    firsts: Sequence[int],
    sleeps: bool,
) -> list[Trace]:
    """`cycles` is about how many the phases take. A thread starts at each of the phases `firsts`.

    `widths` has the ports that the top module must have. `sleeps` is that of `Model`.
    """
    module = flat_module(folder, top, sources)
    for name, width in widths.items():  # the bench writes into the model's memory, unchecked
        if len(module["ports"].get(name, {}).get("bits", ())) != width:
            raise CheckError(f"the module {top} lacks the {width}-bit port {name}: generate the core again")
    model = Model(module, "aclk", optimize=cycles >= MIN_CYCLES_TO_OPTIMIZE, sleeps=sleeps)
    return llvm_bench.play(model, phases, firsts)
