"""The public solvers, inverses and determinants."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from .._core.array import Array, ArrayLike
from .._ops import copies, creation, elementwise, reductions, views
from .._ops.elementwise import where
from .._tracing.data_sizes import read_size
from .._tracing.operands import lift
from .._tracing.operation import operation
from .._tracing.shapes import broadcast, other_axes, some_axes
from . import lu, triangular
from .decompositions import NO_SVD, unchecked_svd
from .stacks import (
    INT32,
    adjoint,
    doubled,
    identity,
    matrices,
    require_none,
    squared,
    stacked,
    unstacked,
    working_type,
)

_SINGULAR = "Singular matrix"
_NOT_GIVEN: Any = "not given"


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def _systems(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array, Callable[[Array], Array]]:
    """Two stacks of one type and length, and what gives solutions their final shape."""
    left, given = matrices(a, is_square=True), lift(b)
    if given.ndim == 0:
        raise ValueError("b must have at least one dimension")
    dtype = working_type(left, given)
    left, right = lift(left, dtype), lift(given[:, None] if given.ndim == 1 else given, dtype)
    size, columns = right.shape[-2:]
    if size != left.shape[-1]:
        raise ValueError(f"a has shape {left.shape}, so b cannot have shape {given.shape}")
    batch = broadcast(left.shape[:-2], right.shape[:-2])
    shape = (*batch, size) if given.ndim == 1 else (*batch, size, columns)
    if math.prod(left.shape[:-2]) == 1 < (count := math.prod(batch)):
        # One matrix is factored once, for all of the right-hand sides.
        def restore(x: Array) -> Array:
            return views.reshape(views.reshape(x, (size, count, columns)).swapaxes(0, 1), shape)

        joined = views.reshape(stacked(right).swapaxes(0, 1), (1, size, count * columns))
        return stacked(left), copies.copy(joined), restore
    first, second = (stacked(views.broadcast_to(x, (*batch, *x.shape[-2:]))) for x in (left, right))
    return first, second, lambda x: views.reshape(x, shape)


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """`x` with `a @ x == b`, by elimination with row pivoting.

    `b` is a vector if it has one axis, and otherwise matrices that broadcast with `a`. Raises
    `LinAlgError` if a pivot is exactly zero.

    >>> nd.linalg.solve([[0, 2], [4, 1]], [2, 9]).tolist()
    [2.0, 1.0]
    """
    return require_none(_SINGULAR, *_solve(a, b))[0]


@operation
def _solve(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
    left, right, restore = _systems(a, b)
    if not right.size:
        fails = reductions.any(lu.pivots(left) == 0, 1) if left.size else lift(False)
        return fails, restore(copies.copy(right))
    x, is_singular = lu.solve(left, right)
    return is_singular, restore(x)


def solve_triangular(
    a: ArrayLike, b: ArrayLike, *, lower: bool = False, unit_diagonal: bool = False
) -> Array:
    """`solve` for `b` and the upper triangle of `a`, or the `lower`; the rest is not read.

    With `unit_diagonal`, the diagonal counts as ones. Unlike SciPy's, this never raises or waits: a
    zero on the diagonal gives infinities or NaNs.

    >>> nd.linalg.solve_triangular([[2, 7], [1, 4]], [2, 9], lower=True).tolist()
    [1.0, 2.0]
    """
    return _solve_triangular(a, b, bool(lower), bool(unit_diagonal))


@operation
def _solve_triangular(a: ArrayLike, b: ArrayLike, is_lower: bool, is_unit: bool) -> Array:
    left, right, restore = _systems(a, b)
    if not right.size:
        return restore(copies.copy(right))
    return restore(triangular.solve_triangular(left, right, is_lower=is_lower, is_unit=is_unit))


def inv(a: ArrayLike) -> Array:
    """The inverses of square matrices `a`. Raises `LinAlgError` as `solve` does.

    >>> nd.linalg.inv([[1, 2], [0, 4]]).tolist()
    [[1.0, -0.5], [0.0, 0.25]]
    """
    return require_none(_SINGULAR, *unchecked_inv(a))[0]


@operation
def unchecked_inv(a: ArrayLike) -> tuple[Array, Array]:
    x = matrices(a, is_square=True)
    is_singular, inverse = _solve(x, identity(x.shape[-2:], x.dtype))
    return unstacked(is_singular, x) if x.size else is_singular, inverse


def _pivots(a: ArrayLike) -> Array:
    """Those of a singular matrix are all zero."""
    x = matrices(a, is_square=True)
    if not x.size:
        return creation.ones(x.shape[:-1], x.dtype)
    pivots = lu.pivots(stacked(x))
    return unstacked(where(reductions.any(pivots == 0, 1, keepdims=True), 0, pivots), x)


def _sign_and_logs(pivots: Array) -> tuple[Array, Array]:
    return reductions.prod(elementwise.sign(pivots), -1), elementwise.log(abs(pivots))


@operation
def det(a: ArrayLike) -> Array:
    """The determinants of square matrices `a`.

    >>> nd.linalg.det([[1, 3], [2, 4]]).tolist()
    -2.0
    """
    pivots = _pivots(a)
    sign, logs = _sign_and_logs(pivots)
    # The plain product is the more accurate, if no part of it can leave the range.
    is_safe = reductions.sum(abs(logs), -1) < -math.log(np.finfo(logs.dtype).smallest_normal)
    return where(
        is_safe, reductions.prod(pivots, -1), sign * elementwise.exp(reductions.sum(logs, -1))
    )


@operation
def slogdet(a: ArrayLike) -> SlogdetResult:
    """The signs of the determinants of `a`, and the logarithms of their sizes.

    Those do not overflow.

    >>> [part.tolist() for part in nd.linalg.slogdet([[0, 1], [1, 0]])]
    [-1.0, 0.0]
    """
    sign, logs = _sign_and_logs(_pivots(a))
    return SlogdetResult(sign, reductions.sum(logs, -1))


def _reciprocals(s: Array, cutoff: ArrayLike) -> tuple[Array, Array]:
    """Which singular values exceed `cutoff` times the greatest, and their reciprocals or zeros."""
    counts = s > lift(cutoff)[..., None] * s[..., :1]
    return counts, where(counts, 1 / s, 0)


def pinv(
    a: ArrayLike, rcond: ArrayLike | None = None, hermitian: bool = False, *, rtol: Any = _NOT_GIVEN
) -> Array:
    """The pseudo-inverse of `a`, without singular values of at most `rcond` times the greatest.

    `rcond` is by default 1e-15. `rtol` is its other name, for which None means `max(M, N) * eps`.
    With `hermitian`, only the lower triangle is read. As in NumPy, the work is done in double
    precision.

    >>> nd.linalg.pinv([[2, 0, 0], [0, 0, 0]]).tolist()
    [[0.5, 0.0], [0.0, 0.0], [0.0, 0.0]]
    """
    if rtol is not _NOT_GIVEN and rcond is not None:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    cutoff = rtol if rtol is not _NOT_GIVEN else 1e-15 if rcond is None else rcond
    return require_none(NO_SVD, *_pinv(a, cutoff, bool(hermitian)))[0]


@operation
def _pinv(a: ArrayLike, cutoff: ArrayLike | None, is_hermitian: bool) -> tuple[Array, Array]:
    x = matrices(a)
    cutoff = max(x.shape[-2:]) * float(np.finfo(x.dtype).eps) if cutoff is None else cutoff
    fails, s, u, vh = unchecked_svd(doubled(x), False, True, is_hermitian)
    _, reciprocals = _reciprocals(s, cutoff)
    inverse = lift(adjoint(vh) @ (reciprocals[..., None] * adjoint(u)), x.dtype)
    return fails, inverse


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> tuple[Array, ...]:
    """The shortest `x` that minimises `|a @ x - b|`, residuals, the rank and singular values.

    Values of at most `rcond` times the greatest count as zero. The residuals are the squared norms
    for each column of `b`; there are none unless `a` has full rank and more rows than columns, so
    even under `jit` this waits for the device. As in NumPy, the work is done in double precision.

    >>> x, residuals, rank, _ = nd.linalg.lstsq([[1, 0], [1, 1], [1, 2]], [0, 3, 3])
    >>> nd.round(x, 6).tolist(), nd.round(residuals, 6).tolist(), int(rank)
    ([0.5, 1.5], [1.5], 2)
    """
    return tuple(require_none(f"{NO_SVD} in Linear Least Squares", *_lstsq(a, b, rcond)))


@operation
def _lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None) -> tuple[Array, ...]:
    left, given = lift(a), lift(b)
    right = given[:, None] if given.ndim == 1 else given
    for x in (left, right):
        if x.ndim != 2:
            raise LinAlgError(f"{x.ndim}-dimensional array given. Array must be two-dimensional")
    rows, columns = left.shape
    if rows != right.shape[0]:
        raise LinAlgError(f"Incompatible dimensions: a is {left.shape}, and b is {given.shape}")
    dtype, eps = working_type(left, right), float(np.finfo(float).eps)
    real = np.finfo(dtype).dtype
    wide, right = doubled(matrices(left)), doubled(lift(right, dtype))
    fails, s, u, vh = unchecked_svd(wide, False, True, False)
    cutoff = eps * max(rows, columns) if rcond is None else rcond if 0 < rcond < 1 else eps / 2
    counts, reciprocals = _reciprocals(s, cutoff)
    x = adjoint(vh) @ (reciprocals[:, None] * (adjoint(u) @ right))
    rank = reductions.sum(counts, 0, INT32)
    residuals = reductions.sum(squared(right - wide @ x), 0)
    count = right.shape[1]
    kept: Any = read_size(where(rank == columns, count, 0), count) if rows > columns else 0
    solution = lift(x[:, 0] if given.ndim == 1 else x, dtype)
    return fails, solution, lift(residuals[:kept], real), rank, lift(s, real)


def matrix_power(a: ArrayLike, n: int) -> Array:
    """The product of `n` copies of each matrix in `a`, or of `-n` of its inverse.

    It works by repeated squaring.

    >>> nd.linalg.matrix_power([[1, 1], [1, 0]], 10).tolist()
    [[89, 55], [55, 34]]
    """
    x = views.as_array(a)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"Last 2 dimensions of the array must be square, but it is {x.shape}")
    n = operator.index(n)
    if n == 0:
        return copies.copy(
            views.broadcast_to(creation.eye(x.shape[-1], dtype=x.dtype, device=x.device), x.shape)
        )
    result = x = inv(x) if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ x if bit == "1" else result @ result
    return result


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """`x` with `tensordot(a, x, x.ndim) == b`, once `axes` of `a` have been moved to its end.

    >>> nd.linalg.tensorsolve(nd.eye(4).reshape(4, 2, 2), [1, 2, 3, 4]).tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """
    left, right = views.as_array(a), views.as_array(b)
    last = some_axes(() if axes is None else axes, left.ndim)
    left = views.permute_dims(left, [*other_axes(last, left.ndim), *last])
    shape = left.shape[right.ndim :]
    size = math.prod(shape)
    if left.size != size * size:
        raise LinAlgError(
            f"the axes of {left.shape} after those of b must hold as many elements as those"
        )
    return views.reshape(solve(views.reshape(left, (size, size)), views.ravel(right)), shape)


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse for `tensordot` over `ind` axes. It has the first `ind` axes of `a` last.

    >>> nd.linalg.tensorinv(nd.eye(6).reshape(2, 3, 6)).shape
    (6, 2, 3)
    """
    if ind <= 0:
        raise ValueError(f"ind must be positive, not {ind}")
    x = views.as_array(a)
    first, last = x.shape[:ind], x.shape[ind:]
    return views.reshape(inv(views.reshape(x, (math.prod(first), math.prod(last)))), last + first)
