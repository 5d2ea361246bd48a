"""Inputs that every contender can make on its own device: a random block, repeated.

Drivers may compress memory, so the low bits of inputs and of results must be random.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import ml_dtypes  # noqa: F401  It gives NumPy the name bfloat16.
import numpy as np

HostArray: TypeAlias = np.ndarray[Any, Any]
Shape: TypeAlias = tuple[int, ...]

# A prime, so that reading from the wrong row or column gives another value.
PERIOD = 262147
# Another, long enough for indices to reach nearly all of 2^20 bins.
INDEX_PERIOD = 4194319


@functools.cache
def _random_block(dtype: str, bound: float, seed: int) -> HostArray:
    random = np.random.default_rng(seed)
    kind = np.dtype(dtype)
    if kind.kind in "iu" and bound > 1:
        return random.integers(0, int(bound), INDEX_PERIOD).astype(kind)
    if kind.kind in "iu":
        return random.integers(0, 256, PERIOD * kind.itemsize, np.uint8).view(kind)
    real, imag = random.uniform(-bound, bound, (2, PERIOD))
    return np.asarray(real + 1j * imag if kind.kind == "c" else real).astype(kind)


@dataclass(frozen=True)
class Input:
    """A row-major array. Floats lie within `bound` of zero.

    Integers take any value, or are indices below a `bound` of more than 1.
    """

    shape: Shape
    dtype: str
    bound: float
    seed: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * np.dtype(self.dtype).itemsize

    @property
    def block(self) -> HostArray:
        return _random_block(self.dtype, self.bound, self.seed)[: self.size]

    @property
    def period(self) -> int:
        return len(_random_block(self.dtype, self.bound, self.seed))

    @property
    def repeats(self) -> int:
        """How many blocks cover the array."""
        return -(-self.size // self.period)

    def at(self, positions: HostArray) -> HostArray:
        """The elements at positions of the flattened array."""
        return np.asarray(self.block[positions % self.period])

    def whole(self, dtype: Any = None) -> HostArray:
        return np.resize(np.asarray(self.block, dtype), self.shape)

    def band(self, axis: int, start: int, stop: int) -> HostArray:
        """A range of one axis, and all of the others."""
        ranges = [np.arange(size) for size in self.shape]
        ranges[axis] = ranges[axis][start:stop]
        return self.at(np.asarray(np.ravel_multi_index(np.ix_(*ranges), self.shape)))
