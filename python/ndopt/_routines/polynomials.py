"""Polynomials as vectors of coefficients, the highest power's first."""

from __future__ import annotations

import operator

from .._core.array import Array, ArrayLike
from .._ops import elementwise, products
from .._ops.manipulation import pad_with
from .._ops.shaping import with_rank
from .._tracing.operands import iota, lift, spread
from .._tracing.operation import operation
from .._tracing.trace import greatest
from .joins import first_nonzero


@operation
def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial with the coefficients `p` at each of `x`, by Horner's rule.

    >>> print(nd.polyval([1, 0, 2], [3, 4]))
    [11 18]
    """
    x = lift(x)
    result: Array = spread(False, x.dtype, x._dims)
    for coefficient in lift(p):
        result = result * x + coefficient
    return result


def _aligned(a1: ArrayLike, a2: ArrayLike) -> list[Array]:
    lines = [lift(with_rank(lift(a), 1)) for a in (a1, a2)]
    if any(line.ndim != 1 for line in lines):
        raise ValueError("the coefficients of a polynomial must have one dimension")
    length = greatest(lines[0]._dims[0], lines[1]._dims[0])
    return [pad_with(line, False, [(length - line._dims[0], 0)]) for line in lines]


@operation
def polyadd(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The coefficients of the sum of the polynomials `a1` and `a2`.

    >>> print(nd.polyadd([1, 2, 3], [10, 20]))
    [ 1 12 23]
    """
    first, second = _aligned(a1, a2)
    return first + second


@operation
def polysub(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The coefficients of the polynomial `a1` less `a2`.

    >>> print(nd.polysub([1, 2, 3], [1, 1]))
    [1 1 2]
    """
    first, second = _aligned(a1, a2)
    return first - second


def polymul(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The coefficients of the product of `a1` and `a2`. It waits to drop their leading zeros.

    >>> print(nd.polymul([1, 1], [1, -1]))
    [ 1  0 -1]
    """
    first, second = (_significant(with_rank(a, 1)) for a in (a1, a2))
    return products.convolve(first, second)


def _significant(line: Array) -> Array:
    """The zero polynomial keeps one coefficient."""
    return line[elementwise.minimum(first_nonzero(line), len(line) - 1) :]


@operation
def polyder(p: ArrayLike, m: int = 1) -> Array:
    """The coefficients of derivative number `m` of the polynomial `p`.

    >>> print(nd.polyder([1, 2, 3]))
    [2 2]
    """
    result: Array = lift(p)
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    for _ in range(operator.index(m)):
        kept = result[:-1]
        result = kept * (lift(kept._dims[0]) - iota(kept._dims[:1], 0))
    return result
