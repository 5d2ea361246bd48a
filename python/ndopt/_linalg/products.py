"""The products and diagonals of `linalg`. Most are stricter forms of the main namespace's."""

from __future__ import annotations

from collections.abc import Sequence

from numpy.linalg import LinAlgError

from .._core.array import Array, ArrayLike
from .._core.dtypes import DTypeLike
from .._ops import manipulation, products, reductions, views
from .._tracing.operands import lift
from .._tracing.operation import operation
from .._tracing.trace import current


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A read-only view of a diagonal of the last two axes of `x`, `offset` above the main one.

    >>> nd.linalg.diagonal([[1, 2], [3, 4]], offset=-1).tolist()
    [3]
    """
    return views.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of the `diagonal` of `x` at `offset`, in `dtype` if that is given.

    >>> nd.linalg.trace([[1, 2], [3, 4]]).tolist()
    5
    """
    return reductions.sum(diagonal(x, offset=offset), -1, dtype)


@operation
def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of three elements along `axis` of `x1` and `x2`.

    Other axes broadcast.

    >>> nd.linalg.cross([1, 0, 0], [0, 1, 0]).tolist()
    [0, 0, 1]
    """
    a, b = (views.moveaxis(lift(x), axis, -1) for x in (x1, x2))
    complaint = "cross takes vectors of {} elements, not {}"
    current().keep_equal([3, 3], [a._dims[-1], b._dims[-1]], complaint)
    parts = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return manipulation.stack(parts, axis)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix of `x1[i] * x2[j]`, for arrays of one axis.

    >>> nd.linalg.outer([1, 2], [1, 10]).tolist()
    [[1, 10], [2, 20]]
    """
    a, b = views.as_array(x1), views.as_array(x2)
    if (a.ndim, b.ndim) != (1, 1):
        raise ValueError(f"outer takes arrays of one axis, not of {a.ndim} and {b.ndim}")
    return products.outer(a, b)


def multi_dot(arrays: Sequence[ArrayLike], *, out: Array | None = None) -> Array:
    """The product of two or more matrices, in the order that takes the least arithmetic.

    It goes to `out` if that is given.

    The first and the last of `arrays` may be vectors.

    >>> nd.linalg.multi_dot([[1, 1], [[1, 2], [3, 4]], [1, 0]]).tolist()
    4
    """
    factors = [*map(views.as_array, arrays)]
    if len(factors) < 2:
        raise ValueError("Expecting at least two arrays.")
    if len(factors) == 2:
        return products.dot(factors[0], factors[1], out)
    for position, x in enumerate(factors):
        if x.ndim != 2 and not (x.ndim == 1 and position in (0, len(factors) - 1)):
            raise LinAlgError(f"{x.ndim}-dimensional array given. Array must be two-dimensional")
    first, last = factors[0], factors[-1]
    sizes = [first.shape[0] if first.ndim == 2 else 1, *(x.shape[0] for x in factors[1:])]
    sizes.append(last.shape[1] if last.ndim == 2 else 1)

    # For each run of factors: its cost, and where its last product divides it.
    best = {(i, i + 1): (0, i) for i in range(len(factors))}
    for length in range(2, len(sizes)):
        for i in range(len(sizes) - length):
            j = i + length
            best[i, j] = min(
                (best[i, k][0] + best[k, j][0] + sizes[i] * sizes[k] * sizes[j], k)
                for k in range(i + 1, j)
            )

    def multiply(i: int, j: int, out: Array | None = None) -> Array:
        k = best[i, j][1]
        return factors[i] if k == i else products.matmul(multiply(i, k), multiply(k, j), out)

    return multiply(0, len(factors), out)
