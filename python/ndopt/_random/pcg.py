"""NumPy's PCG64, at any position of its stream.

A step takes the 128-bit state `s` to `A * s + increment`. So `n` steps add the first step's
difference times `1 + A + ... + A**(n - 1)`, and tables hold those sums for each digit of `n`.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from .._core.array import Array, HostArray
from .._ops.gathers import take
from .._ops.ufuncs import apply
from .._tracing.operands import iota, lift
from .._tracing.trace import Dim
from .._tracing.tracer import constant

UINT64 = np.dtype(np.uint64)

# Two of the state proper, two of the increment, whether there is a spare half, and that half.
STATE_WORDS = 6

_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_DIGIT_BITS = 10
_DIGITS = 5
_BASE = 1 << _DIGIT_BITS


def _halves(number: int) -> tuple[int, int]:
    return number % 2**64, number >> 64


def state_of(generator: np.random.PCG64) -> HostArray:
    state = generator.state
    words = [*_halves(state["state"]["state"]), *_halves(state["state"]["inc"])]
    return np.array([*words, state["has_uint32"], state["uinteger"]], UINT64)


def high_product(a: Any, b: Any) -> Array:
    return apply("mul_high", [a, b], [UINT64] * 3)


class Wide(NamedTuple):
    """Integers modulo 2**128."""

    low: Array
    high: Array

    def times(self, low: Any, high: Any) -> Wide:
        return Wide(self.low * low, high_product(self.low, low) + self.low * high + self.high * low)

    def plus(self, other: Wide) -> Wide:
        low = self.low + other.low
        return Wide(low, self.high + other.high + (low < self.low))

    def at(self, positions: Array) -> Wide:
        return Wide(take(self.low, positions), take(self.high, positions))

    def output(self) -> Array:
        """The word that PCG64 gives on reaching this state."""
        folded, turn = self.low ^ self.high, self.high >> 58
        return (folded >> turn) | (folded << (-turn & 63))


@functools.cache
def _geometric_sums() -> HostArray:
    """By the place of a digit, the half of the sum, and the digit."""
    sums, power, unit = [], _MULTIPLIER, 1
    for _ in range(_DIGITS):
        total = 0
        for _ in range(_BASE):
            sums.append(_halves(total))
            total = (total * power + unit) % 2**128
        power, unit = pow(power, _BASE, 2**128), total
    return np.array(sums, UINT64).reshape(_DIGITS, _BASE, 2).transpose(0, 2, 1).copy()


class Stream:
    """The states up to `count` steps ahead of `start`.

    A small kernel finds every 1024th, which leaves one product for each of the others.
    """

    def __init__(self, start: Wide, increment: Wide, count: Dim) -> None:
        self._sums = constant(_geometric_sums())
        self._marks = start
        number: Array = iota([count // _BASE + 1], 0, UINT64)

        def difference() -> Wide:
            return self._marks.times(*_halves(_MULTIPLIER - 1)).plus(increment)

        for place in range(1, _DIGITS):
            jump = self._sum(place, number & (_BASE - 1)).times(*difference())
            self._marks, number = self._marks.plus(jump), number >> _DIGIT_BITS
        self._differences = difference()

    def _sum(self, place: int, digit: Array) -> Wide:
        return Wide(self._sums[place, 0], self._sums[place, 1]).at(digit)

    def after(self, steps: Array | Dim) -> Wide:
        count = lift(steps, UINT64)
        mark = count >> _DIGIT_BITS
        jump = self._sum(0, count & (_BASE - 1)).times(*self._differences.at(mark))
        return self._marks.at(mark).plus(jump)


class Source:
    """A generator during one draw.

    It stores the new state only at the end of its `with` block, so that the draw's kernels can
    read the old one without a copy.
    """

    def __init__(self, state: Array) -> None:
        self._state = lift(state)
        low, high, increment_low, increment_high, has_spare, spare = (
            +self._state[k] for k in range(STATE_WORDS)
        )
        self.now, self._increment = Wide(low, high), Wide(increment_low, increment_high)
        # NumPy keeps the unused half of a word for the next 32-bit draw.
        self.spare = self._old_spare = (has_spare & 1, spare)

    def step(self) -> Wide:
        """Advances once, and gives the old state."""
        old = self.now
        self.now = old.times(*_halves(_MULTIPLIER)).plus(self._increment)
        return old

    def look_ahead(self, count: Dim) -> Stream:
        return Stream(self.now, self._increment, count)

    def __enter__(self) -> Source:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._state[0], self._state[1] = self.now
        if failure is None and self.spare is not self._old_spare:
            self._state[4], self._state[5] = self.spare
