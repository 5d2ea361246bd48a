"""Diagonals, triangles and other parts of matrices, and products of vectors."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import DTypeLike, as_dtype
from .._ops import copies, creation, cumulative, elementwise, products, reductions, views
from .._ops.gathers import Indexed
from .._ops.manipulation import pad_with, stack
from .._ops.scatters import scatter
from .._ops.views import as_array
from .._tracing.operands import iota, lift, writable
from .._tracing.operation import operation
from .._tracing.shapes import as_dims
from .._tracing.trace import current, least
from .joins import cycled
from .repeats import repeat


def identity(n: int, dtype: DTypeLike | None = None, *, like: Array | None = None) -> Array:
    """The identity matrix with `n` rows, of the type `dtype`, on the device of `like`.

    >>> nd.identity(2, int).tolist()
    [[1, 0], [0, 1]]
    """
    return creation.eye(n, dtype=dtype, like=like)


@operation
def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float, *, like: Array | None = None
) -> Array:
    """A matrix of `N` rows and `M` columns, with ones on and below diagonal `k`.

    It has that `dtype`, and is on the device of `like`.

    >>> nd.tri(2, 3, dtype=int).tolist()
    [[1, 0, 0], [1, 1, 0]]
    """
    dims = as_dims([N, N if M is None else M])
    return lift(iota(dims, 1) - iota(dims, 0) <= k, as_dtype(dtype))


@operation
def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """A square matrix with the flattened `v` on diagonal `k`, and zeros elsewhere.

    >>> nd.diagflat([[1, 2]]).tolist()
    [[1, 0], [0, 2]]
    """
    k = operator.index(k)
    by_column = pad_with(lift(views.reshape(lift(v), -1)), False, [(max(k, 0), max(-k, 0))])
    dims = by_column._dims * 2
    return elementwise.where(iota(dims, 1) - iota(dims, 0) == k, by_column, False)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """Of a matrix `v`, a read-only view of diagonal `k`; of a vector, its `diagflat`.

    >>> print(nd.diag([[1, 2], [3, 4]]))
    [1 4]
    """
    x = as_array(v)
    if x.ndim not in (1, 2):
        raise ValueError("Input must be 1- or 2-d.")
    return diagflat(x, k) if x.ndim == 1 else views.diagonal(x, k)


@operation
def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The `sum` of a `diagonal` of `a`, with the parameters of both.

    >>> print(nd.trace([[1, 2], [3, 4]]))
    5
    """
    return reductions.sum(views.diagonal(lift(a), offset, axis1, axis2), -1, dtype, out)


@operation
def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    """Writes `val`, over and over, to the main diagonal of `a`.

    With `wrap`, the diagonal of a tall matrix starts again after a gap of one row.

    >>> x = nd.zeros((2, 2), int)
    >>> nd.fill_diagonal(x, [1, 2])
    >>> x.tolist()
    [[1, 0], [0, 2]]
    """
    x = writable(a, "assignment destination")
    if x.ndim < 2:
        raise ValueError("array must be at least 2-d")
    dims: tuple[Any, ...] = x._dims
    rows, columns, *others = dims
    if others:
        complaint = "all dimensions must be of equal length, not {} and {}"
        current().keep_equal(x._dims[1:], x._dims[:-1], complaint)
    count = (rows * columns + columns) // (columns + 1) if wrap else least(rows, columns)
    steps = iota([count], 0)
    places: list[Array] = [steps] * x.ndim
    if wrap and not others:
        places = [*divmod(steps * lift(columns + 1), lift(columns))]
    values = cycled(lift(val, x.dtype), steps)
    scatter(Indexed.of(x, range(x.ndim), places, 0), values, is_unordered=True, drops=True)


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The index arrays of the main diagonal of `ndim` axes of size `n`.

    >>> print(*nd.diag_indices(2))
    [0 1] [0 1]
    """
    return (creation.arange(n),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """`diag_indices` for the shape of `arr`.

    >>> print(*nd.diag_indices_from(nd.eye(2)))
    [0 1] [0 1]
    """
    shape = np.shape(arr)
    if len(shape) < 2 or len(set(shape)) > 1:
        raise ValueError(f"the array needs two or more axes of equal size, not the shape {shape}")
    return diag_indices(shape[0], len(shape))


def _runs(starts: Any, stops: Any) -> tuple[Array, Array]:
    """The positions from a start to a stop in each row. Their number needs no wait."""
    counts = stops - starts
    rows = repeat(creation.arange(len(counts)), counts)
    shifts = copies.asarray(np.cumsum(counts) - stops)
    return rows, creation.arange(int(counts.sum())) - shifts[rows]


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, Array]:
    """The rows and columns on and below diagonal `k`, in a matrix of `n` rows and `m` columns.

    >>> print(*nd.tril_indices(2))
    [0 1 1] [0 0 1]
    """
    return _runs(0, np.clip(np.arange(int(n)) + int(k) + 1, 0, int(n if m is None else m)))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, Array]:
    """The rows and columns on and above diagonal `k`, in a matrix of `n` rows and `m` columns.

    >>> print(*nd.triu_indices(3, 1))
    [0 0 1] [1 2 2]
    """
    columns = int(n if m is None else m)
    return _runs(np.clip(np.arange(int(n)) + int(k), 0, columns), columns)


def _sizes_of_matrix(arr: ArrayLike) -> tuple[int, ...]:
    if np.ndim(arr) != 2:
        raise ValueError("input array must be 2-d")
    return np.shape(arr)


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, Array]:
    """`tril_indices` for the shape of `arr`, and diagonal `k`.

    >>> print(*nd.tril_indices_from(nd.eye(2)))
    [0 1 1] [0 0 1]
    """
    rows, columns = _sizes_of_matrix(arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, Array]:
    """`triu_indices` for the shape of `arr`, and diagonal `k`.

    >>> print(*nd.triu_indices_from(nd.eye(2)))
    [0 0 1] [0 1 1]
    """
    rows, columns = _sizes_of_matrix(arr)
    return triu_indices(rows, k, columns)


@operation
def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """The first `N` powers of the vector `x` as columns; the highest first, unless `increasing`.

    >>> nd.vander([2, 3], 3).tolist()
    [[4, 2, 1], [9, 3, 1]]
    """
    x = lift(x)
    if x.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    columns = iota(as_dims([x._dims[0] if N is None else N]), 0)
    factors = elementwise.where(
        columns == 0, 1, lift(x, dtypes.promote(x.dtype, dtypes.INT64))[:, None]
    )
    powers = cumulative.cumprod(factors, 1)
    return powers if increasing else views.flip(powers, 1)


@operation
def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The dot product of `a`, conjugated, and `b`; both are flattened first.

    >>> print(nd.vdot([1j, 2], [1j, 3]))
    (7+0j)
    """
    return products.vecdot(views.reshape(lift(a), -1), views.reshape(lift(b), -1))


@operation
def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """The cross product of vectors along `axisa` of `a` and `axisb` of `b`, along `axisc`.

    `axis` stands for all three. Vectors have three elements; NumPy has deprecated those of two.

    >>> print(nd.cross([1, 0, 0], [0, 1, 0]))
    [0 0 1]
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = views.moveaxis(lift(a), axisa, 0), views.moveaxis(lift(b), axisb, 0)
    current().keep_equal([x._dims[0], y._dims[0]], [3, 3], "a vector has {} elements, not {}")
    return stack([x[k - 2] * y[k - 1] - x[k - 1] * y[k - 2] for k in range(3)], axisc)
