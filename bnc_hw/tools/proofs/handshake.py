"""Proofs of the streams' rules by model checking. They see a core's ports and registers, and no names."""

from collections.abc import Iterable, Iterator, Sequence

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs import provers
from bnc_hw.tools.proofs.design import Net
from bnc_hw.tools.proofs.monitor import Monitor
from bnc_hw.tools.proofs.results import Proof, ProofFailed
from bnc_hw.tools.proofs.stalls import OUTPUTS, Stalls

METHOD = "property-directed reachability, by the ABC in Yosys"
ASSUMPTION = "the source holds s_axis_tvalid until its beat is taken"
_NO_ANSWER = f"ABC found no answer in {provers.MAX_SECONDS} s"


def prove_rules(
    spec: CoreSpec,
    stalls: Stalls,
    rules: Sequence[str],
    registers: Iterable[Net],
    *,
    stalls_as_a_whole: bool = True,
) -> Iterator[Proof]:
    """The `Monitor`'s rules, and then all that `Stalls` promises. Registers that are not given are free."""
    design, kept = stalls.design, {*registers, *stalls.registers}
    logic = design.cone(design.port_nets(*OUTPUTS) + design.next_values(kept), one_cycle=True)
    probes = {"stall": stalls.registers or ["0"]}
    monitor = Monitor(spec, {"stall": len(probes["stall"])})
    flags = {rule: monitor.broken[rule] for rule in rules}
    if stalls_as_a_whole:
        flags["stalls"] = stalls.rule(monitor)
    answers = provers.reachability(
        design.excerpt(kept, logic, probes), monitor.to_rtlil([*flags.values()]), [*flags]
    )
    for rule in rules:
        status, cycle, _ = answers[rule]
        if status == "UNSAT":
            yield Proof(rule, "proved", METHOD, assumes=ASSUMPTION)
        elif status == "UNK" and cycle > 0:
            yield Proof(rule, "bounded", METHOD, cycle, ASSUMPTION, _NO_ANSWER)
        else:
            broken = f"some inputs break the rule in cycle {cycle} after a reset"
            yield Proof(rule, "failed", METHOD, problem=broken if status == "SAT" else _NO_ANSWER)
    if stalls_as_a_whole:
        if answers["stalls"].status != "UNSAT":
            raise ProofFailed("the core does not stall exactly while a result waits to be taken")
        stalls.check_holding()
