"""From the sums to the result beat: priors, saturation, argmin, the reject rule and the scores.

The sums are free here, within their ranges. ABC shows that no values of them give a wrong result.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from bnc_hw.model import Decision
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs import provers
from bnc_hw.tools.proofs.matching.entries import ClassSum
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.terms import AND, NOT, Term, Terms, Word, X, constant, resized


class Leader(NamedTuple):
    """The best of a run of classes. `is_close` says that its lead over the others is too small."""

    sum: Word
    class_index: Word
    is_close: Term = 0


def check_result(spec: CoreSpec, terms: Terms, sums: Sequence[ClassSum], data: Word) -> None:
    words = [terms.variables(own.largest.bit_length()) if own.word is None else own.word for own in sums]
    scores = [_score(spec, terms, word, own) for word, own in zip(words, sums, strict=True)]
    expected = resized(result_index(spec, terms, scores), 8 * spec.class_bytes)
    expected += tuple(bit for score in scores for bit in resized(score, 8 * spec.score_bytes))
    too_large = terms.any(
        terms.less(constant(own.largest), word) for word, own in zip(words, sums, strict=True)
    )
    is_wrong = terms.gate(AND, terms.differ(data, expected), terms.gate(NOT, too_large))

    free = {bit for word in words for bit in word if bit > X}
    found = provers.satisfy(terms, is_wrong, free)
    if found is None:
        return
    if any(term not in free and not terms.inputs[term] for term in terms.cone(data, free)):
        raise ProofFailed("the result does not come from the classes' sums alone", "matches_model")
    values = {bit: np.array(found.get(bit, 0), dtype=np.uint8) for bit in free}

    def value(word: Word) -> int:
        return sum(int(bit) << place for place, bit in enumerate(terms.evaluate(word, values)))

    given, due = (value(word).to_bytes(spec.result_bytes, "little").hex(" ") for word in (data, expected))
    raise ProofFailed(
        f"for the sums {list(map(value, scores))} the result's bytes are {given}, and not {due}",
        "matches_model",
    )


def _score(spec: CoreSpec, terms: Terms, word: Word, own: ClassSum) -> Word:
    model, width = spec.model, max(0, own.largest + own.offset).bit_length()
    exact = terms.add(word, constant(own.offset, width), width)
    if model.max_sum == max(model.max_exact_sums):
        return exact
    limit = constant(model.max_sum)
    return terms.choose(terms.less(limit, exact), exact, limit)[: len(limit)]


def result_index(spec: CoreSpec, terms: Terms, scores: Sequence[Word]) -> Word:
    """As `Decision.results`. Any order of matches gives that, and the circuit's own is quickest to prove."""
    play = partial(_match, terms, spec.model.decision)
    leaders = [Leader(score, constant(index)) for index, score in enumerate(scores)]
    while spec.architecture.pipelined and len(leaders) > 1:
        leaders = [*map(play, leaders[::2], leaders[1::2]), *leaders[len(leaders) // 2 * 2 :]]
    winner = reduce(play, leaders)
    return terms.choose(winner.is_close, winner.class_index, constant(len(scores)))


def _match(terms: Terms, decision: Decision, first: Leader, second: Leader) -> Leader:
    second_wins = terms.less(second.sum, first.sum)
    lower = terms.choose(second_wins, first.sum, second.sum)[: min(len(first.sum), len(second.sum))]
    [is_close] = terms.choose(second_wins, (first.is_close,), (second.is_close,))
    if decision.rejects:
        width = max(len(first.sum), len(second.sum))
        first_is_close = terms.less(
            terms.subtract(second.sum, first.sum, width), constant(decision.lead_over_later)
        )
        second_is_close = terms.less(
            terms.subtract(first.sum, second.sum, width), constant(decision.lead_over_earlier)
        )
        is_close = terms.any([is_close, *terms.choose(second_wins, (first_is_close,), (second_is_close,))])
    return Leader(lower, terms.choose(second_wins, first.class_index, second.class_index), is_close)
