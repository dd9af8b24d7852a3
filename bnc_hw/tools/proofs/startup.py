"""Shows that the wait after power-up ends for good, so that the other proofs can leave it out."""

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.machine import Machine
from bnc_hw.tools.proofs.symbolic.terms import Terms, X, constant


def after_startup(spec: CoreSpec, design: Design) -> Design:
    """The design once it has waited: all that reads the probe `core_reset` then reads `aresetn`."""
    if not spec.startup_cycles:
        return design
    [gated], [aresetn] = design.probed_bit("core_reset"), design.port_nets("aresetn")
    _check_wait(design, gated, aresetn, spec.startup_cycles)

    def rewired(nets: list[Net]) -> list[Net]:
        return [aresetn if net == gated else net for net in nets]

    cells = {
        name: cell | {"connections": {pin: rewired(nets) for pin, nets in cell["connections"].items()}}
        for name, cell in design.cells.items()
        if name != design.drivers[gated]
    }
    return Design({**design.module, "cells": cells}, design.probes)


def _check_wait(design: Design, gated: Net, aresetn: Net, cycles: int) -> None:
    """Every state of the counter is covered, so the wait ends whatever it powers up with."""
    counter = design.probe("startup_counter")
    if len(counter) != cycles.bit_length() or not design.registers.keys() >= set(counter):
        raise ProofFailed(f"the wait after power-up has no counter for {cycles:,} cycles", "reset")
    forced, watched = {"count": counter, "aresetn": [aresetn]}, {"gated": [gated]}
    machine = Machine(
        design, Terms(), (), forced=forced, watched=watched | {"next": design.next_values(counter)}
    )

    for count in range(cycles):
        _, seen = machine.step((), count=constant(count, len(counter)))
        if seen != {"gated": (0,), "next": constant(count + 1, len(counter))}:
            raise ProofFailed(f"the core does not wait {cycles:,} cycles after power-up", "reset")
    for level in 0, 1:
        _, seen = machine.step((), count=(*[X] * (len(counter) - 1), 1), aresetn=(level,))
        if seen["next"][-1] != 1 or seen["gated"] != (level,):
            raise ProofFailed(
                "after the wait that follows power-up, the blocks' reset is not aresetn", "reset"
            )
