"""From the tables' entries to a class's sum. No SAT solver gets through an adder tree, so this is algebra.

A sum of W bits is rewritten backwards, gate by gate, as a polynomial modulo 2**W. If no carry is lost on the
way, all products cancel, and a constant plus the tables' weighted bits is left. The tables' contents then
give its largest value. If that is below 2**W, the sum is exact.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnc_hw.tools.proofs.matching.columns import Axes, Columns
from bnc_hw.tools.proofs.matching.table_sums import TableSum
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.terms import OR, Term, Terms, Word, trimmed
from bnc_hw.tools.time_limit import check_time

MAX_PRODUCTS = 5_000  # with one bit in common. A sound tree stays far below, and a lost carry explodes
MAX_GATE_INPUTS = 12
EXACT_BITS = 62  # more than any sum has, and less than NumPy's integers

Polynomial = tuple[tuple[int, tuple[int, ...]], ...]  # each a coefficient, and the inputs that it multiplies
_FULL_ADDER: Polynomial = ((1, (0,)), (1, (1,)), (1, (2,)), (-2, (3,)))  # three bits, less twice the carry


class Total(NamedTuple):
    """`word` is `value`. But if it `overflows`, both may instead be above the model's largest sum."""

    word: Word
    value: TableSum
    overflows: bool


class Adders:
    def __init__(self, terms: Terms, columns: Columns) -> None:
        self._terms, self._columns = terms, columns
        self._largest = cache(self._find_largest)

    def total(self, word: Word, name: str, sticky_from: int | None) -> Total:
        """From the place `sticky_from`, a bit may be the OR of the carries that a sum has lost."""
        weights: Counter[Term] = Counter()
        flags = word[sticky_from:] if sticky_from is not None else ()
        for place, bit in enumerate(word[: len(word) - len(flags)]):
            weights[bit] += 1 << place
        for carry in set(self._ored(flags)):
            place = self._terms.sum_bits[carry].place if carry in self._terms.sum_bits else 0
            weights[carry] += 1 << max(place, len(word) - len(flags))
        width = EXACT_BITS if any(flags) else len(word)
        constant, entries = self._rewrite(weights, width, name)
        value = TableSum(constant, self._tables(entries))
        if value.largest >> width:
            raise ProofFailed(f"{name} has {len(word)} bits, and its tables can add up to {value.largest}")
        return Total(word, value, any(flags))

    def _ored(self, flags: Word) -> Iterator[Term]:
        waiting = list(flags)
        while waiting:
            if self._terms.tables[term := waiting.pop()] == OR and term not in self._terms.carries:
                waiting += self._terms.inputs[term]
            else:
                yield term

    def _tables(self, weights: Mapping[Term, int]) -> Iterator[tuple[Axes, NDArray[Any]]]:
        by_word = defaultdict(list)
        for bit, weight in weights.items():
            if weight >> EXACT_BITS - 4:
                raise ProofFailed("a sum takes an entry away: a carry is lost on the way")
            by_word[self._terms.entries[bit]].append(bit)
        for word, bits in by_word.items():
            axes, values = self._columns.table(word)
            yield axes, np.asarray(sum(values[bit].astype(np.int64) * weights[bit] for bit in bits))

    def _rewrite(self, weights: Mapping[Term, int], width: int, name: str) -> tuple[int, dict[Term, int]]:
        """The constant of these weighted bits, and the weight of each bit of an entry in them."""
        terms, modulus = self._terms, 1 << width
        lost_carry = ProofFailed(
            f"{name} is not the plain sum of its tables' entries: a carry is lost on the way"
        )
        # In rising order, so that each bound builds on those before it.
        zeros = {0, *filter(self._never_carries, terms.cone(weights, terms.entries))}
        # A product is filed under its latest bit, so that each bit is replaced once, after all that read it.
        products: dict[Term, Counter[frozenset[Term]]] = defaultdict(Counter)

        def add(coefficient: int, bits: Sequence[Term], others: frozenset[Term] = frozenset()) -> None:
            check_time()
            if zeros.isdisjoint(bits):
                product = others.union(bits) - {1}
                products[max(product, default=1)][product] += coefficient

        for bit, weight in weights.items():
            add(weight, [bit])
        order, entries = terms.cone(weights, terms.entries), {}
        dropped = [terms.full_adders[bit][3] for bit in order if bit in terms.full_adders]
        zeros.update(filter(self._never_carries, dropped))
        for bit in sorted({*order, *dropped} - {0, 1}, reverse=True):
            own = {product: n % modulus for product, n in products.pop(bit, {}).items() if n % modulus}
            if not own:
                continue
            if bit in terms.entries and list(own) == [{bit}]:
                entries[bit] = sum(own.values())
                continue
            inputs = terms.full_adders.get(bit, terms.inputs[bit])
            if bit in terms.entries or not 0 < len(inputs) <= MAX_GATE_INPUTS or len(own) > MAX_PRODUCTS:
                raise lost_carry
            polynomial = _FULL_ADDER if bit in terms.full_adders else _polynomial(terms.defined_table(bit))
            for product, coefficient in own.items():
                for factor, places in polynomial:
                    add(coefficient * factor, [inputs[place] for place in places], product - {bit})
        constant = products.pop(1, Counter())[frozenset()] % modulus
        if any(n % modulus for own in products.values() for n in own.values()):
            raise lost_carry
        return constant, entries

    def _never_carries(self, term: Term) -> bool:
        """A carry that the operands' ranges rule out is zero, whether or not the adder has a bit for it."""
        if term not in self._terms.carries:
            return False
        a, b, _, place = self._terms.carries[term]
        return (self._largest(a[:place]) + self._largest(b[:place])) >> place == 0

    def _find_largest(self, word: Word) -> int:
        """No value of the word is above this."""
        largest = self._largest_by_bits(word)
        # With a constant operand, a sum's bits can be gates that other logic made first.
        operands = self._terms.operands.get(trimmed(word))
        return min(largest, sum(map(self._largest, operands))) if operands else largest

    def _largest_by_bits(self, word: Word) -> int:
        if not word:
            return 0
        terms, top = self._terms, word[-1]
        if top in terms.entries:
            weights: Counter[Term] = Counter()
            for place, bit in enumerate(word):
                weights[bit] += (terms.entries.get(bit) is terms.entries[top]) << place
            [(_, values)] = self._tables(+weights)
            return int(values.max()) + self._largest(tuple(0 if weights[bit] else bit for bit in word[:-1]))
        if top not in terms.sum_bits:
            return ((top != 0) << len(word) - 1) + self._largest(word[:-1])
        a, b, total, place = terms.sum_bits[top]
        run = 1  # how many top bits come from that adder
        while run <= min(place, len(word) - 1) and word[-1 - run] == total[place - run]:
            run += 1
        largest = (self._largest(a[: place + 1]) + self._largest(b[: place + 1])) >> place + 1 - run
        return (min(largest, (1 << run) - 1) << len(word) - run) + self._largest(word[:-run])


@cache
def _polynomial(table: bytes) -> Polynomial:
    """The one polynomial, of degree one in each input, that has these values (a Möbius transform)."""
    inputs = range(len(table).bit_length() - 1)
    coefficients = list(table)
    for place in inputs:
        for pattern in range(len(table)):
            if pattern >> place & 1:
                coefficients[pattern] -= coefficients[pattern ^ 1 << place]
    return tuple(
        (coefficient, tuple(place for place in inputs if pattern >> place & 1))
        for pattern, coefficient in enumerate(coefficients)
        if coefficient
    )
