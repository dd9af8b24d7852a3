"""The reject rule as the proofs compute it, from sums whose bits are variables."""

from bnc_hw.stages.decision.model import Decision
from bnc_hw.tools.proofs.matching.decision import DecisionProof, Winner
from bnc_hw.tools.proofs.symbolic.terms import Term, Terms, Word, constant


class RejectRuleProof(DecisionProof):
    """As `Decision.results`. A winner's one flag says that its lead over another class is too small."""

    golden: Decision

    def flags(self, terms: Terms, first: Winner, second: Winner, second_wins: Term) -> Word:
        if not self.golden.rejects:
            return ()
        width = max(len(first.sum), len(second.sum))

        def is_close(winner: Winner, loser: Winner, min_lead: int) -> Word:
            return (terms.less(terms.subtract(loser.sum, winner.sum, width), constant(min_lead)),)

        earlier = terms.choose(second_wins, first.flags, second.flags)
        latest = terms.choose(
            second_wins,
            is_close(first, second, self.golden.lead_over_later),
            is_close(second, first, self.golden.lead_over_earlier),
        )
        return (terms.any(earlier + latest),)

    def result(self, terms: Terms, winner: Winner, classes: int) -> Word:
        return terms.choose(terms.any(winner.flags), winner.class_index, constant(classes))
