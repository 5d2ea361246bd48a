"""Turns random words into deviates, by the inverse of their distribution function.

That is a table of polynomials, with several for each binade of the probability. Sums and products
round alike on every device, as `log` and `cos` do not.
"""

from __future__ import annotations

import functools
import math
import statistics
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core.array import Array, HostArray
from .._core.dtypes import FLOAT32, FLOAT64, INT64, DType
from .._ops import elementwise
from .._ops.gathers import take
from .._tracing.operands import lift
from .._tracing.tracer import constant

_BINADES = 63


class _Fit(NamedTuple):
    # Leading bits of the fraction that choose a polynomial.
    bits: int
    degree: int
    unsigned: DType


_FITS = {FLOAT32: _Fit(3, 3, np.dtype(np.uint32)), FLOAT64: _Fit(4, 7, np.dtype(np.uint64))}


@functools.cache
def _table(function: Callable[[float], float], dtype: DType) -> HostArray:
    """Polynomials in the rest of the fraction, as an integer.

    A piece's coefficients are packed in its column, in 64-bit words: that takes few reads.
    """
    fit = _FITS[dtype]
    # The last piece serves the one probability that rounds up to 1.
    binades, parts = np.divmod(np.arange((_BINADES << fit.bits) + 1), 1 << fit.bits)
    powers = np.arange(fit.degree + 1)
    nodes = (1 - np.cos(np.pi * (powers + 0.5) / len(powers)))[:, None] / 2
    points = np.ldexp(1 + (parts + nodes) / (1 << fit.bits), binades - _BINADES)
    coefficients = np.linalg.solve(nodes**powers, np.vectorize(function)(points))
    rest = np.finfo(dtype).nmant - fit.bits
    scaled = np.ldexp(coefficients, -rest * powers[:, None]).T.astype(dtype, order="C")
    table: HostArray = scaled.view(np.uint64).T.copy()
    return table


def _unpack(cell: Array, dtype: DType) -> list[Array]:
    if dtype == FLOAT64:
        return [cell.view(dtype)]
    return [(cell >> shift).astype(np.uint32).view(dtype) for shift in (0, 32)]


def _invert(function: Callable[[float], float], words: Array, dtype: DType) -> Array:
    """`function` of the top 63 bits as a fraction. The lowest bit of each word is left unused."""
    fit, table = _FITS[dtype], constant(_table(function, dtype))
    rest = np.finfo(dtype).nmant - fit.bits
    bits = lift(lift((words >> 1) | 1, INT64), dtype).view(fit.unsigned)
    piece = (bits >> rest) - (int(np.ones((), dtype).view(fit.unsigned)) >> rest)
    offset = lift(bits & ((1 << rest) - 1), dtype)
    cells = [take(table[row], piece) for row in range(table._shape[0])]
    *coefficients, result = (part for cell in cells for part in _unpack(cell, dtype))
    for coefficient in reversed(coefficients):
        result = result * offset + coefficient
    return result


def _normal_size(tail: float) -> float:
    return -statistics.NormalDist().inv_cdf(tail / 2)


def _exponential(tail: float) -> float:
    return -math.log(tail)


def normal(words: Array, dtype: DType) -> Array:
    size = _invert(_normal_size, words, dtype)
    return elementwise.where(words & 1, -size, size)


def exponential(words: Array, dtype: DType) -> Array:
    return abs(_invert(_exponential, words, dtype))
