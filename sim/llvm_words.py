"""Operations on bit vectors of any width, written as LLVM IR on 64-bit words.

LLVM has integers of any width, but its quick code generator knows only the machine's own.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import count

WORD_BITS = 64

Bit = int | tuple[str, int]  # 0, 1, or a word's name and a place in it
Bits = tuple[Bit, ...]  # the lowest first


def words_for(width: int) -> int:
    return -(-width // WORD_BITS)


def resized(bits: Bits, width: int, fill: Bit = 0) -> Bits:
    return bits[:width] + (fill,) * (width - len(bits))


def _chunks(bits: Bits) -> Iterator[Bits]:
    return (bits[start : start + WORD_BITS] for start in range(0, len(bits), WORD_BITS))


class Function:
    """The body of a function whose one argument is an array of words: the state."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._numbers = count()
        self._known: dict[str, str] = {}  # the name of each expression
        self._gathered: dict[Bits, str] = {}
        self._widths: dict[str, int] = {}  # of the words whose higher bits are known to be 0

    def text(self, name: str) -> str:
        header = f"declare i64 @llvm.ctpop.i64(i64)\ndefine void @{name}(ptr %state) nounwind {{"
        return "\n".join([header, *self._lines, "ret void", "}"])

    @contextmanager
    def only_if(self, bits: Bits) -> Iterator[None]:
        """What is written within runs only if one of these bits is set. Its values are of no use outside."""
        condition, label = self._apply("icmp ne", self._word(bits), 0), next(self._numbers)
        self._lines += [f"br i1 {condition}, label %then{label}, label %end{label}", f"then{label}:"]
        known = dict(self._known), dict(self._gathered)
        yield
        self._known, self._gathered = known
        self._lines += [f"br label %end{label}", f"end{label}:"]

    @contextmanager
    def at_start(self) -> Iterator[None]:
        """What is written within runs before all else. Nothing may be written after it."""
        rest, self._lines, self._known, self._gathered = self._lines, [], {}, {}
        yield
        self._lines += rest

    def _new(self, expression: str) -> str:
        name = f"%v{next(self._numbers)}"
        self._lines.append(f"{name} = {expression}")
        return name

    def _emit(self, expression: str) -> str:
        if expression not in self._known:
            self._known[expression] = self._new(expression)
        return self._known[expression]

    def _apply(self, operation: str, left: str | int, right: str | int) -> str:
        return self._emit(f"{operation} i64 {left}, {right}")

    def _compare(self, relation: str, left: str | int, right: str | int) -> str:
        return self._emit(f"zext i1 {self._apply(f'icmp {relation}', left, right)} to i64")

    def _select(self, condition: str, high: str | int, low: str | int) -> str:
        return self._emit(f"select i1 {condition}, i64 {high}, i64 {low}")

    def _bits(self, word: str, width: int, *, is_clean: bool = True) -> Bits:
        if is_clean:
            self._widths[word] = width
        return tuple([(word, place) for place in range(width)])

    def _word(self, bits: Bits) -> str:
        """Up to 64 bits in one word, with zeros above them."""
        if bits not in self._gathered:
            parts, start = [], 0
            while start < len(bits):
                stop = start + 1
                if not isinstance(first := bits[start], int):
                    step = 0 if bits[stop : stop + 1] == (first,) else 1  # a run of copies, or of neighbours
                    while stop < len(bits) and bits[stop] == (first[0], first[1] + step * (stop - start)):
                        stop += 1
                    parts.append(self._run(*first, stop - start, start, is_copies=step == 0))
                start = stop
            constant = sum(1 << place for place, bit in enumerate(bits) if bit == 1)
            parts += [str(constant)] if constant or not parts else []
            self._gathered[bits] = reduce(lambda left, right: self._apply("or", left, right), parts)
        return self._gathered[bits]

    def _run(self, word: str, source: int, length: int, target: int, *, is_copies: bool) -> str:
        mask = (1 << length) - 1 << target
        if is_copies:
            return self._apply("and", self._apply("sub", 0, self._word(((word, source),))), mask)
        is_all = self._widths.get(word) == source + length and 0 in (source, target)
        if source != target:
            word = self._apply("shl" if target > source else "lshr", word, abs(target - source))
        return word if is_all else self._apply("and", word, mask)

    def _pointer(self, place: int | str, offset: int) -> str:
        index = place + offset if isinstance(place, int) else self._apply("add", place, offset)
        return self._emit(f"getelementptr i64, ptr %state, i64 {index}")

    def load(self, place: int | str, width: int) -> Bits:
        bits: Bits = ()
        for offset in range(words_for(width)):
            word = self._new(f"load i64, ptr {self._pointer(place, offset)}")
            bits += self._bits(word, min(WORD_BITS, width - len(bits)))
        return bits

    def store(self, place: int | str, bits: Bits) -> None:
        for offset, chunk in enumerate(_chunks(bits)):
            self._lines.append(f"store i64 {self._word(chunk)}, ptr {self._pointer(place, offset)}")

    def row(self, place: int, address: Bits, row_words: int, *, size: int, otherwise: int) -> str:
        """The place of a memory's row. An address from `size` on gives the row `otherwise`."""
        row = self._word(address)
        if 1 << len(address) > size:
            row = self._select(self._apply("icmp ult", row, size), row, otherwise)
        return self._apply("add", self._apply("mul", row, row_words), place)

    def bitwise(self, operation: str, a: Bits, b: Bits) -> Bits:
        result: Bits = ()
        for left, right in zip(_chunks(a), _chunks(b), strict=True):
            word = self._apply(operation, self._word(left), self._word(right))
            result += self._bits(word, len(left))
        return result

    def invert(self, a: Bits) -> Bits:
        return self.bitwise("xor", a, (1,) * len(a))

    def choose(self, select: Bit, low: Bits, high: Bits) -> Bits:
        condition = self._apply("icmp ne", self._word((select,)), 0)
        result: Bits = ()
        for left, right in zip(_chunks(low), _chunks(high), strict=True):
            result += self._bits(self._select(condition, self._word(right), self._word(left)), len(left))
        return result

    def any(self, a: Bits) -> Bits:
        if len(a) == 1:
            return a
        union = reduce(lambda left, right: self._apply("or", left, right), map(self._word, _chunks(a)))
        return self._bits(self._compare("ne", union, 0), 1)

    def difference(self, pairs: Iterable[tuple[Bits, Bits]]) -> Bits:
        """A word that is 0 only if the two of each pair are equal."""
        words = [self._word(chunk) for a, b in pairs for chunk in _chunks(self.bitwise("xor", a, b))]
        return self._bits(reduce(lambda left, right: self._apply("or", left, right), words, "0"), WORD_BITS)

    def parity(self, a: Bits) -> Bits:
        folded = reduce(lambda left, right: self._apply("xor", left, right), map(self._word, _chunks(a)))
        return self._bits(self._emit(f"call i64 @llvm.ctpop.i64(i64 {folded})"), 1, is_clean=False)

    def add(self, a: Bits, b: Bits, *, subtract: bool = False) -> Bits:
        """In pieces of 63 bits, so that each one's carry or borrow is its word's top bit."""
        operation, piece = "sub" if subtract else "add", WORD_BITS - 1
        result: Bits = ()
        carry = None
        for start in range(0, len(a), piece):
            left, right = a[start : start + piece], b[start : start + piece]
            word = self._apply(operation, self._word(left), self._word(right))
            if carry:
                word = self._apply(operation, word, self._word(carry))
            result += self._bits(word, len(left), is_clean=False)
            carry = ((word, piece),)
        return result

    def less(self, a: Bits, b: Bits) -> Bits:
        if len(a) <= WORD_BITS:
            return self._bits(self._compare("ult", self._word(a), self._word(b)), 1)
        return self.add((*a, 0), (*b, 0), subtract=True)[-1:]

    def shift_right(self, a: Bits, amount: Bits, width: int) -> Bits:
        if len(a) <= WORD_BITS and 1 << len(amount) <= WORD_BITS:  # truth tables, most often
            word = self._apply("lshr", self._word(a), self._word(amount))
            return resized(self._bits(word, min(width, WORD_BITS), is_clean=False), width)
        if not amount:
            return resized(a, width)
        distance = 1 << len(amount) - 1
        needed = min(len(a), width + distance - 1)
        halved = self.choose(amount[-1], resized(a, needed), resized(a[distance:], needed))
        return self.shift_right(halved, amount[:-1], width)

    def shift_left(self, a: Bits, amount: Bits) -> Bits:
        for place, select in enumerate(amount):
            a = self.choose(select, a, ((0,) * min(1 << place, len(a)) + a)[: len(a)])
        return a
