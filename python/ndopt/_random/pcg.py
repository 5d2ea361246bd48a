"""The state of NumPy's PCG64 on a device, and the words of its stream."""

from __future__ import annotations

import numpy as np

from .._core.array import Array, HostArray
from .._tracing.operands import lift
from .._tracing.trace import Dim, current
from .._tracing.tracer import Tracer, computed, computed_like

UINT64 = np.dtype(np.uint64)

# Two of the state proper, two of the increment, whether there is a spare half, and that half.
STATE_WORDS = 6


def _halves(number: int) -> tuple[int, int]:
    return number % 2**64, number >> 64


def state_of(generator: np.random.PCG64) -> HostArray:
    state = generator.state
    words = [*_halves(state["state"]["state"]), *_halves(state["state"]["inc"])]
    return np.array([*words, state["has_uint32"], state["uinteger"]], UINT64)


class Source:
    """A generator during one draw.

    It stores the new state only at the end of its `with` block, so that the draw's kernels can
    read the old one without a copy.
    """

    def __init__(self, state: Array) -> None:
        self._state = lift(state)
        self.now: Tracer = lift(+self._state._broadcast([STATE_WORDS])[:4])
        # NumPy keeps the unused half of a word for the next 32-bit draw.
        self.spare = self._old_spare = (self._state[4] & 1, +self._state[5])

    def words(self, positions: Array, count: Dim) -> Array:
        """Some of the next `count` words."""
        trace, wanted = current(), lift(positions)
        operands = [self.now.read(), wanted.read(), trace.index(count)]
        return computed_like(trace.emit("nd.random", operands), UINT64, wanted)

    def advance(self, steps: Array | Dim) -> None:
        operands = [self.now.read(), lift(steps, UINT64).read()]
        self.now = computed(current().emit("nd.advance", operands), UINT64, [4])

    def __enter__(self) -> Source:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._state[0], self._state[1] = self.now[0], self.now[1]
        if failure is None and self.spare is not self._old_spare:
            self._state[4], self._state[5] = self.spare
