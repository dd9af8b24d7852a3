"""Shows that what a core makes of a symbolic sample is what the model makes of it.

The reference is the model alone: nothing here reads the plan from which the circuit was built.
"""

from collections.abc import Iterator, Sequence

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.matching.adders import Adders
from bnc_hw.tools.proofs.matching.columns import Columns
from bnc_hw.tools.proofs.matching.decision import check_result
from bnc_hw.tools.proofs.matching.entries import ClassSum, match_sums
from bnc_hw.tools.proofs.results import Proof, ProofFailed
from bnc_hw.tools.proofs.samples import Outcome
from bnc_hw.tools.proofs.symbolic.terms import Terms, Word, X

SUMS_METHOD = "symbolic simulation of a sample, then algebra on its adders and the Verilog's own tables"
METHOD = (
    "those sums against the model's tables, entry by entry, and ABC's SAT solver from there to the result"
)


def prove_outcome(spec: CoreSpec, terms: Terms, outcome: Outcome) -> Iterator[Proof]:
    """`no_overflow`, then `matches_model`."""
    if X in outcome.data:
        raise ProofFailed("the result depends on more than its sample, or is undefined", "matches_model")
    columns = Columns(spec.model.encoding, terms, outcome.sample.bits)
    sums = check_sums(spec, terms, columns, outcome.sums, sticky=outcome.sticky)
    if outcome.last != outcome.sample.last:
        raise ProofFailed("m_axis_tlast is not the TLAST of the sample's last beat", "matches_model")
    check_result(spec, terms, sums, outcome.data)
    # A top bit may also be lost on the way from a sum to the result, so this is known only now.
    yield Proof("no_overflow", "proved", SUMS_METHOD)
    yield Proof("matches_model", "proved", METHOD)


def check_sums(
    spec: CoreSpec, terms: Terms, columns: Columns, words: Sequence[Word | None], *, sticky: bool = False
) -> list[ClassSum]:
    """`words` and `sticky` are as in an `Outcome`."""
    adders = Adders(terms, columns)
    saturates = spec.model.max_sum < max(spec.model.max_exact_sums)
    sticky_from = spec.model.max_sum.bit_length() if saturates and sticky else None
    totals = [
        None if word is None else adders.total(word, f"the sum of class {index}", sticky_from)
        for index, word in enumerate(words)
    ]
    return match_sums(spec, columns, totals)
