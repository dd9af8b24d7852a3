"""Rows as the bits of machine words, so that one instruction reads a table for hundreds of them."""

import numpy as np
from numpy.typing import NDArray

from bnc_hw.learn.ferns.proposals import WORD, Floats, Integers, kernel

Words = NDArray[np.uint64]

_CHUNK = 256  # words at a time, in the cache
_ONES = np.uint64(2**WORD - 1)


@kernel
def transposed(by_test: Words) -> Words:
    """`[row, word]` with a bit for each test, from `[test, word]` with a bit for each row."""
    tests, words = by_test.shape
    by_row = np.empty((words * WORD, -(-tests // WORD)), dtype=np.uint64)
    squares = np.empty((WORD, _CHUNK), dtype=np.uint64)  # each column is a square of bits
    for start in range(0, words, _CHUNK):
        count = min(_CHUNK, words - start)
        for first in range(0, tests, WORD):
            squares.fill(0)
            for test in range(first, min(first + WORD, tests)):
                _copy(by_test[test, start : start + count], squares[test - first])
            _transpose(squares)
            for word in range(count):
                for bit in range(WORD):
                    by_row[(start + word) * WORD + bit, first // WORD] = squares[bit, word]
    return by_row


@kernel
def _transpose(squares: Words) -> None:
    """Swap the far quarters of each square, then those of each quarter, and so on."""
    size, mask = WORD // 2, _ONES >> np.uint64(WORD // 2)
    while size:
        for line in range(WORD):
            if not line & size:
                upper, lower = squares[line], squares[line + size]
                for word in range(len(upper)):
                    changed = (upper[word] >> np.uint64(size) ^ lower[word]) & mask
                    upper[word] ^= changed << np.uint64(size)
                    lower[word] ^= changed
        size //= 2
        mask ^= mask << np.uint64(size)


@kernel
def scale_by_tables(
    by_test: Words, wiring: Integers, entries: Integers, least: float, step: float, odds: Floats
) -> None:
    """Multiply each row's odds by exp(least + step * sum), for the sum of the `entries` that it reads."""
    highest, planes = np.zeros(len(entries), dtype=np.int64), 0
    for table in range(len(entries)):
        highest[table] = entries[table].max()
    while highest.sum() >> planes:
        planes += 1
    sums = np.empty((planes, _CHUNK), dtype=np.uint64)  # a word for each bit of the sums
    scratch = np.empty((max(1, entries.shape[1] // 8), _CHUNK), dtype=np.uint64)
    factors, lowest, weights = np.empty(WORD), np.exp(least), np.empty(planes)
    for plane in range(planes):
        weights[plane] = np.exp(step * (1 << plane))

    for start in range(0, by_test.shape[1], _CHUNK):
        count = min(_CHUNK, by_test.shape[1] - start)
        sums.fill(0)
        for table in range(len(entries)):
            bit = 0
            while highest[table] >> bit:
                _read_bit(by_test, start, count, wiring[table], entries[table], bit, scratch)
                _add(scratch[0], sums[bit:])
                bit += 1
        for word in range(count):
            factors.fill(lowest)
            for plane in range(planes):
                bits, weight = sums[plane, word], weights[plane]
                for row in range(len(factors)):
                    factors[row] *= weight if bits >> np.uint64(row) & np.uint64(1) else 1.0
            rows = odds[(start + word) * WORD : (start + word + 1) * WORD]
            for row in range(len(rows)):
                rows[row] *= factors[row]


@kernel
def _read_bit(
    by_test: Words, start: int, count: int, tests: Integers, entries: Integers, bit: int, scratch: Words
) -> None:
    """Leave one bit of each row's entry in `scratch[0]`, by a tree of multiplexers as a LUT has."""
    words, left = np.uint64(count), max(1, len(entries) // 8)  # an unsigned index needs no check of its sign
    # The last three tests choose among constants, which stay in registers. A smaller table repeats itself.
    third, second, last = tests[max(0, len(tests) - 3)], tests[max(0, len(tests) - 2)], tests[-1]
    by_fours, by_twos, by_ones = by_test[third, start:], by_test[second, start:], by_test[last, start:]
    bits = np.empty(8, dtype=np.uint64)
    for group in range(left):
        for cell in range(8):
            bits[cell] = _ONES * np.uint64(entries[(8 * group + cell) & len(entries) - 1] >> bit & 1)
        b0, b1, b2, b3, b4, b5, b6, b7 = bits
        for word in range(words):
            one, two = by_ones[word], by_twos[word]
            low = _mux(two, _mux(one, b0, b1), _mux(one, b2, b3))
            high = _mux(two, _mux(one, b4, b5), _mux(one, b6, b7))
            scratch[group, word] = _mux(by_fours[word], low, high)
    for slot in range(len(tests) - 3):
        left //= 2
        passed = by_test[tests[slot], start:]
        for group in range(left):
            for word in range(words):
                scratch[group, word] = _mux(passed[word], scratch[group, word], scratch[group + left, word])


@kernel
def _mux(select: np.uint64, low: np.uint64, high: np.uint64) -> np.uint64:
    return low ^ select & (low ^ high)


@kernel
def _add(carries: Words, sums: Words) -> None:
    """Add one bit to each row's sum, with a ripple carry."""
    for plane in range(len(sums)):
        for word in range(len(carries)):
            carry, bits = carries[word], sums[plane, word]
            carries[word], sums[plane, word] = carry & bits, carry ^ bits


@kernel
def _copy(source: Words, target: Words) -> None:
    """Numba's assignment of a slice is far slower."""
    for word in range(len(source)):
        target[word] = source[word]
