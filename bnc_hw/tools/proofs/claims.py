"""Claims that words of symbolic bits are equal. One run of ABC decides all."""

import numpy as np

from bnc_hw.tools.proofs import provers
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.terms import AND, Term, Terms, Word, X


class Claims:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._faults: dict[Term, ProofFailed] = {}

    def equal(self, found: Word, due: Word, problem: str, *conditions: Term, name: str | None = None) -> None:
        """The shorter word is filled up with zeros. `name` is the property that rests on the claim."""
        fault = self._terms.differ(found, due)
        for condition in conditions:
            fault = self._terms.gate(AND, fault, condition)
        if X in conditions or fault in (1, X):
            raise ProofFailed(problem, name)
        self._faults.setdefault(fault, ProofFailed(problem, name))

    def prove(self) -> None:
        terms = self._terms
        found = provers.satisfy(terms, terms.any(self._faults), ())
        if found is not None:
            variables = [term for term in terms.cone(self._faults) if not terms.inputs[term]]
            values = {term: np.array(found.get(term, 0), dtype=np.uint8) for term in variables}
            shown = terms.evaluate(tuple(self._faults), values)
            failures = [failure for failure, shows in zip(self._faults.values(), shown, strict=True) if shows]
            raise next(iter(failures), ProofFailed("the datapath is wrong"))
