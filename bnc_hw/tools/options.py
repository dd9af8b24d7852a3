"""The options of simulation, proofs and synthesis."""

# ruff: noqa: RUF009  (each call gives a `dataclasses.field`)

from dataclasses import dataclass
from pathlib import Path

from bnc_hw.options.group import OptionGroup
from bnc_hw.options.parameter import OutputFile, Parameter
from bnc_hw.tools import MAX_STATES, PLACER_SEED, PROOF_SECONDS, SIMULATORS
from bnc_hw.tools.synthesis.devices import DEVICES


@dataclass(frozen=True, kw_only=True)
class SimulationOptions(OptionGroup):
    HEADING = "Simulation"

    simulator: str = Parameter(
        str,
        "auto",
        "What runs the Verilog. auto is llvm, or with --waves cxxrtl or icarus.",
        choices=SIMULATORS,
    ).field()
    waves: str | Path | None = Parameter(
        OutputFile, None, "Write the waveforms to this VCD file, pass or fail."
    ).field()


@dataclass(frozen=True, kw_only=True)
class ProofOptions(OptionGroup):
    HEADING = "Proofs"

    allow_unproved: bool = Parameter(
        bool, False, "Pass if no property fails, though some are not proved for all time."
    ).field()
    timeout: float = Parameter(
        float, PROOF_SECONDS, "Give up after this time.", exclusive=True, metavar="SECONDS"
    ).field()
    max_states: int = Parameter(
        int, MAX_STATES, "Give up on control logic that has more states.", 1, 2**63
    ).field()


@dataclass(frozen=True, kw_only=True)
class SynthesisOptions(OptionGroup):
    HEADING = "The chip"

    device: str = Parameter(
        str, "xc7", f"The chip or family: {', '.join(DEVICES)}.", choices=tuple(DEVICES), metavar="NAME"
    ).field()
    place_and_route: bool = Parameter(
        bool, True, "On iCE40 and ECP5, also run nextpnr for the clock rate and the fit."
    ).field()


@dataclass(frozen=True, kw_only=True)
class PlacerOptions(OptionGroup):
    seed: int = Parameter(int, PLACER_SEED, "The placer's first seed.", most=2**31 - 1).field()


@dataclass(frozen=True, kw_only=True)
class CheckOptions(OptionGroup):
    """Which of its last steps `compile` runs."""

    HEADING = "The checks"

    prove: bool | None = Parameter(
        bool, None, "Prove that the Verilog is the model.", default_text="where that is quick"
    ).field()
    synth: bool = Parameter(bool, True, "End with synthesis, or with the simulation's verdict.").field()
