"""The values of a symbolic simulation. A bit is 0, 1, X (unknown), a variable, or a gate on earlier bits.

Equal gates on equal inputs are one term. So two bits with the same number, other than X, are always equal.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, MutableMapping, Sequence
from functools import lru_cache, reduce
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.time_limit import check_time

Term = int
Word = tuple[Term, ...]  # the lowest bit first
X = 2
_UNDEFINED = "a sample can read a word that the Verilog leaves undefined"

# Truth tables. The first input is the lowest bit of the index.
COPY, NOT = bytes([0, 1]), bytes([1, 0])
AND, OR, XOR = bytes([0, 0, 0, 1]), bytes([0, 1, 1, 1]), bytes([0, 1, 1, 0])
MUX = bytes([0, 1, 0, 1, 0, 0, 1, 1])  # low, high, select
MAJORITY, PARITY = bytes([0, 0, 0, 1, 0, 1, 1, 1]), bytes([0, 1, 1, 0, 1, 0, 0, 1])


class Addition(NamedTuple):
    """A bit is `total[place]`, or the carry into that place, of `total = a + b`."""

    a: Word
    b: Word
    total: Word
    place: int


def constant(value: int, width: int | None = None) -> Word:
    return tuple(value >> place & 1 for place in range(value.bit_length() if width is None else width))


def number(word: Sequence[Term]) -> int | None:
    """The value of a word of constants."""
    return None if max(word, default=0) > 1 else sum(bit << place for place, bit in enumerate(word))


def resized(word: Word, width: int, fill: Term = 0) -> Word:
    return word[:width] + (fill,) * (width - len(word))


def trimmed(word: Word) -> Word:
    """Without its top zeros."""
    return word[: max((place + 1 for place, bit in enumerate(word) if bit), default=0)]


class Terms:
    """`tables[term]` and `inputs[term]` define a gate. A term's inputs have lower numbers than it has.

    A ROM's table has X past its last row. Only `value` may read it, which shows that no sample goes there.
    """

    def __init__(self) -> None:
        self.tables: list[bytes] = [b""] * (X + 1)
        self.inputs: list[Word] = [()] * (X + 1)
        self._gates: dict[tuple[bytes, Word], Term] = {}
        # What is known of the bits that adders gave. A full adder has three inputs, and then its carry.
        self.full_adders: dict[Term, Word] = {}
        self.sum_bits: dict[Term, Addition] = {}
        self.carries: dict[Term, Addition] = {}
        self.operands: dict[Word, tuple[Word, Word]] = {}  # of a whole sum, without its top zeros
        self.entries: dict[Term, Word] = {}  # for a bit that a table gave, the whole word
        self.contents: dict[Term, tuple[Word, ...]] = {}  # a RAM's words, of which X knows none
        self._named: dict[Hashable, Any] = {}

    def variable(self) -> Term:
        return self._new(b"", ())

    def variables(self, count: int) -> Word:
        return tuple(self.variable() for _ in range(count))

    def _new(self, table: bytes, inputs: Word) -> Term:
        check_time()
        self.tables.append(table)
        self.inputs.append(inputs)
        return len(self.tables) - 1

    def gate(self, table: bytes, *inputs: Term) -> Term:
        """It is X if, for any values of the other inputs, an X among them could change it."""
        pattern = tuple([term if term <= X else X + 1 + inputs.index(term) for term in inputs])
        table, places = _simplified(table, pattern)
        if not places:
            return table[0]
        if table == COPY:
            return inputs[places[0]]
        key = table, tuple([inputs[place] for place in places])
        return self._gates.get(key) or self._gates.setdefault(key, self._new(*key))

    def invert(self, word: Word) -> Word:
        return tuple([self.gate(NOT, bit) for bit in word])

    def any(self, bits: Iterable[Term]) -> Term:
        return reduce(lambda a, b: self.gate(OR, a, b), bits, 0)

    def all(self, *bits: Term) -> Term:
        return reduce(lambda a, b: self.gate(AND, a, b), bits, 1)

    def choose(self, select: Term, low: Word, high: Word) -> Word:
        pairs = zip_longest(low, high, fillvalue=0)
        return tuple([(a, b)[select] if select < X else self.gate(MUX, a, b, select) for a, b in pairs])

    def differ(self, a: Word, b: Word) -> Term:
        return self.any(self.gate(XOR, *pair) for pair in zip_longest(a, b, fillvalue=0))

    def less(self, a: Word, b: Word) -> Term:
        borrow = 0
        for pair in zip_longest(self.invert(resized(a, max(len(a), len(b)))), b, fillvalue=0):
            borrow = self.gate(MAJORITY, *pair, borrow)
        return borrow

    def add(self, a: Word, b: Word, width: int) -> Word:
        a, b = resized(a, width), resized(b, width)
        carries, bits = [0], []
        for inputs in zip(a, b, carries, strict=False):
            carries.append(self.gate(MAJORITY, *inputs))
            bits.append(self.gate(PARITY, *inputs))
            if bits[-1] > max(X, carries[-1], *inputs) and carries[-1] != X:
                self.full_adders[bits[-1]] = (*inputs, carries[-1])
        total, operands = tuple(bits), {0, 1, X, *a, *b}
        for known, terms in (self.sum_bits, total), (self.carries, carries):
            for place, term in enumerate(terms):
                if term not in operands and term not in known:
                    known[term] = Addition(a, b, total, place)
        if max(total, default=0) > max(operands):  # so that no sum is made of itself
            self.operands.setdefault(trimmed(total), (a, b))
        return total

    def subtract(self, a: Word, b: Word, width: int) -> Word:
        return self.invert(self.add(self.invert(resized(a, width)), b, width))

    def entry(self, table: Hashable, word: Word) -> Word:
        """A copy of what a table gave, whose bits can be told from all others."""
        if (table, word) not in self._named:
            copy = tuple([bit if bit <= X else self._new(COPY, (bit,)) for bit in word])
            self.entries |= {bit: copy for bit in copy if bit > X}
            self._named[table, word] = copy
        return tuple(self._named[table, word])

    def memory(self, words: tuple[Word, ...]) -> Term:
        """A term for a RAM with these words."""
        term = self._named.get(words)
        if term is None:
            term = self._named[words] = self.variable()
            self.contents[term] = words
        return int(term)

    def join(self, first: Word, second: Word) -> Word:
        """What is known of a word that may be either of these."""
        if first == second:
            return first
        return tuple([a if a == b else self._join_unequal(a, b) for a, b in zip(first, second, strict=True)])

    def _join_unequal(self, a: Term, b: Term) -> Term:
        if a not in self.contents or b not in self.contents:
            return X
        if ("join", a, b) not in self._named:
            self._named["join", a, b] = self.memory(tuple(map(self.join, self.contents[a], self.contents[b])))
        return int(self._named["join", a, b])

    def cone(self, terms: Iterable[Term], stop: Collection[Term] = ()) -> list[Term]:
        """These terms and all that they read, in rising order. It ends at those in `stop`."""
        found: set[Term] = set()
        waiting = list(terms)
        while waiting:
            if (term := waiting.pop()) not in found:
                found.add(term)
                waiting += () if term in stop else self.inputs[term]
        return sorted(found - {0, 1})

    def value(self, term: Term, values: Mapping[Term, NDArray[np.uint8]]) -> NDArray[np.uint8]:
        """A gate's values, from arrays of those of its inputs."""
        check_time()
        index = sum(values[bit].astype(np.intp) << place for place, bit in enumerate(self.inputs[term]))
        found = np.frombuffer(self.tables[term], dtype=np.uint8)[index]
        if (found == X).any():
            raise ProofFailed(_UNDEFINED, "matches_model")
        return found

    def defined_table(self, term: Term) -> bytes:
        if X in self.tables[term]:
            raise ProofFailed(_UNDEFINED, "matches_model")
        return self.tables[term]

    def evaluate(
        self, word: Word, values: MutableMapping[Term, NDArray[np.uint8]]
    ) -> list[NDArray[np.uint8]]:
        """Each bit's values. Raises `KeyError` if one depends on X, or on a variable that `values` lacks."""
        for term in self.cone(word, values):
            if term not in values:
                if not self.inputs[term]:
                    raise KeyError(term)
                values[term] = self.value(term, values)
        return [values[bit] if bit > 1 else np.array(bit, dtype=np.uint8) for bit in word]


@lru_cache(maxsize=1 << 16)
def _simplified(table: bytes, pattern: Word) -> tuple[bytes, tuple[int, ...]]:
    """The gate without constant, repeated and idle inputs, and the places of the others.

    `pattern` has 0, 1 or X for each input, or else X + 1 + the place at which its term first comes.
    """
    unknown = [place for place, term in enumerate(pattern) if term == X]
    places = [place for place, term in enumerate(pattern) if term == X + 1 + place]
    index = np.array([sum(1 << place for place, term in enumerate(pattern) if term == 1)])
    for free in unknown + places:
        weight = sum(1 << at for at, term in enumerate(pattern) if at == free or term == X + 1 + free)
        index = np.concatenate([index, index + weight])
    rows = np.frombuffer(table, dtype=np.uint8)[index].reshape(-1, 1 << len(unknown))
    if (rows != rows[:, :1]).any():
        return bytes([X]), ()
    values = rows[:, 0]
    for bit in reversed(range(len(places))):
        halves = values.reshape(-1, 2, 1 << bit)
        if np.array_equal(halves[:, 0], halves[:, 1]):
            values = halves[:, 0].ravel()
            del places[bit]
    return values.tobytes(), tuple(places)
