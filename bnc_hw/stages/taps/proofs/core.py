"""The proof of a core whose outermost stage is the taps."""

from collections.abc import Iterator

from bnc_hw.model.stage import Place
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.stages.pooling.proof import PoolingProof
from bnc_hw.stages.taps.model import Taps
from bnc_hw.stages.taps.proofs.lines import reach
from bnc_hw.stages.taps.proofs.positions import TEST_CYCLES, Positions
from bnc_hw.stages.taps.proofs.rows import check_rows
from bnc_hw.tools.proofs.design import Design
from bnc_hw.tools.proofs.handshake import prove_rules
from bnc_hw.tools.proofs.port_rules import PORT_RULES, prove_port_rules
from bnc_hw.tools.proofs.results import CLAIMS, GaveUp, Proof, ProofFailed
from bnc_hw.tools.proofs.stage import ProveRest, WrapperProof
from bnc_hw.tools.proofs.stalls import OUTPUTS, Stalls
from bnc_hw.tools.proofs.symbolic.terms import Terms

MAX_QUICK_REACH = 1_000  # pixels in the delay lines, whose proof takes time by the square of that
_INDUCTION = (
    "the taps, the tables and the pooling add up to the whole, by an induction over the pixels or steps that "
    "no solver checks"
)
_CONTROL = "ABC's SAT solver on one step of the counters from any state, and symbolic simulation of the flags"
_SUMS = "algebra on the adders and the Verilog's own tables, and the widths of the pooled sums"
_TIMED = ("none_lost", "no_hang")
_METHODS = {
    "none_lost": _CONTROL,
    "none_made_up": _CONTROL,
    "no_hang": _CONTROL,
    "no_overflow": _SUMS,
    "matches_model": "symbolic simulation of the delay lines, the tables against the model's entry by entry, "
    "and ABC's SAT solver on the tests, the pooling and the decision",
}


class TapsProof(WrapperProof):
    """The tables and the pooling are one pipeline with the taps, so they are proved here too."""

    golden: Taps

    def is_quick(self) -> bool:
        return reach(self.golden) <= MAX_QUICK_REACH

    def prove(
        self, spec: CoreSpec, design: Design, max_states: int, prove_rest: ProveRest
    ) -> Iterator[Proof]:
        if uncovered := self._uncovered(spec):
            yield from prove_port_rules(spec, design)
            raise GaveUp(f"no proof covers sliding tables {uncovered}: `bnc-hw simulate` checks them")
        stalls = Stalls(design, Terms())
        at_ports = design.cone(design.port_nets(*OUTPUTS), one_cycle=True) & stalls.live
        yield from prove_rules(spec, stalls, (*PORT_RULES, "data_holds"), at_ports)
        clips = self.golden.framing.clips
        if (spec.interval_cycles, spec.padding_cycles) != (spec.beats, int(clips)):
            raise ProofFailed(
                "a beat or a step of padding takes a cycle, unlike what core.json states", "no_hang"
            )
        [pooling] = spec.model.stages_at(Place.ON_SUMS)
        try:
            to_pooling = Positions(spec, self.golden, stalls).check()
            largest = check_rows(spec.rest, stalls, to_pooling - TEST_CYCLES)
            PoolingProof(pooling).check(spec, stalls, largest, spec.latency_cycles - to_pooling)
        except ProofFailed as failure:
            raise ProofFailed(str(failure), failure.name or "matches_model") from failure
        for name, method in _METHODS.items():
            claim = f"{CLAIMS[name]} and a short clip's padding" if clips and name in _TIMED else None
            yield Proof(name, "proved", method, assumes=_INDUCTION, own_claim=claim)

    def _uncovered(self, spec: CoreSpec) -> str | None:
        if not spec.architecture.pipelined:
            return f"in a {spec.arch} core"
        if spec.rest.outermost or len(spec.model.stages_at(Place.ON_SUMS)) > 1:
            return "with a further stage before the decision"
        return None
