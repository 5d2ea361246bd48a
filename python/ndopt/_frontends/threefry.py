"""The counter-based generator Threefry-2x32-20 (Salmon and others, 2011).

A key, a counter and a result are each a `uint64`, whose high half is the first word.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .._core.array import Array
from .._ops import views
from .._tracing.operands import lift
from .._tracing.trace import Dim
from .arrays import counting

UINT32, UINT64 = np.dtype(np.uint32), np.dtype(np.uint64)
_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)
_PARITY = 0x1BD11BDA


def halves(x: Array) -> tuple[Array, Array]:
    return lift(x >> 32, UINT32), lift(x, UINT32)


def joined(high: Array, low: Array) -> Array:
    return lift(high, UINT64) << 32 | lift(low, UINT64)


def mix(key0: Array, key1: Array, a: Array, b: Array) -> tuple[Array, Array]:
    schedule = (key0, key1, key0 ^ key1 ^ _PARITY)
    a, b = a + key0, b + key1
    for turn in range(20):
        count = _ROTATIONS[turn % 8]
        a = a + b
        b = (b << count | b >> (32 - count)) ^ a
        if turn % 4 == 3:
            injection = turn // 4 + 1
            a, b = a + schedule[injection % 3], b + (schedule[(injection + 1) % 3] + injection)
    return a, b


def draw(keys: Array, dims: Sequence[Dim]) -> tuple[Array, Array]:
    """For each key, two arrays of words in this shape. Counters run in row-major order."""
    counters = lift(0, UINT64)
    for axis, size in enumerate(dims):
        stride = lift(math.prod(dims[axis + 1 :]), UINT64)
        counters = lift(counters + counting(size, axis, len(dims), UINT64) * stride)
    keys = views.expand_dims(keys, tuple(range(-len(dims), 0)))
    return mix(*halves(keys), *halves(counters))
