"""The public norms, condition numbers and ranks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._ops import elementwise, reductions, views
from .._ops.elementwise import where
from .._tracing.operands import lift
from .._tracing.operation import operation
from .._tracing.shapes import some_axes
from .decompositions import NO_SVD, has_nan, svdvals, unchecked_svd
from .equations import unchecked_inv
from .stacks import doubled, matrices, require_none, squared


def _inexact(x: ArrayLike) -> Array:
    array = lift(x)
    return array if dtypes.is_inexact(array.dtype) else lift(array, dtypes.FLOAT64)


@operation
def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float | None = 2
) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)` over the axes `axis`, by default all.

    An infinite `ord` gives the greatest or the least absolute value, and 0 counts what is not zero.
    As in NumPy, nothing keeps the powers from overflowing. `keepdims` is as for `sum`.

    >>> nd.linalg.vector_norm([[3, 4], [0, -2]], axis=1).tolist()
    [5.0, 2.0]
    """
    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order {ord!r} for vectors")
    array = _inexact(x)
    over: dict[str, Any] = {"axis": axis, "keepdims": keepdims}
    if ord is None or ord == 2:
        return elementwise.sqrt(reductions.sum(squared(array), **over))
    sizes = abs(array)
    if ord == 0:
        return reductions.sum(sizes != 0, dtype=sizes.dtype, **over)
    if ord == 1:
        return reductions.sum(sizes, **over)
    if ord == math.inf:
        return reductions.max(sizes, initial=0, **over)
    if ord == -math.inf:
        return reductions.min(sizes, **over)
    return lift(reductions.sum(sizes**ord, **over) ** (1 / ord), sizes.dtype)


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | str | None = "fro"
) -> Array:
    """A norm of each matrix in the last two axes of `x`.

    `ord` is "fro"; 1 or inf, for the greatest sum of a column or a row; 2, for the greatest
    singular value; their negatives, for the least; or "nuc", for the sum of the singular values.
    `keepdims` is as for `sum`.

    >>> nd.linalg.matrix_norm([[1, -2], [3, 4]], ord=1).tolist()
    6.0
    """
    array = views.as_array(x)
    some_axes((-2, -1), array.ndim)
    if ord in (None, "fro", "f"):
        return vector_norm(array, axis=(-2, -1), keepdims=keepdims)
    if ord in (2, -2, "nuc"):
        terms = svdvals(array)
    elif ord in (1, -1, math.inf, -math.inf):
        terms = vector_norm(array, axis=-2 if ord in (1, -1) else -1, ord=1)
    else:
        raise ValueError(f"Invalid norm order {ord!r} for matrices")
    order = 1 if isinstance(ord, str) or ord is None else math.inf if ord > 0 else -math.inf
    result = vector_norm(terms, axis=-1, ord=order)
    return result[..., None, None] if keepdims else result


def norm(
    x: ArrayLike, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> Array:
    """`vector_norm` along one axis, or `matrix_norm` along two.

    Without `axis` those are all that `x` has; without `ord` too, it may have any number. `keepdims`
    is as for `sum`.

    >>> nd.linalg.norm([3, 4]).tolist(), nd.linalg.norm([3, 4], 1).tolist()
    (5.0, 7.0)
    """
    array = views.as_array(x)
    axes = some_axes(axis, array.ndim)
    if len(axes) == 1 or (ord is None and (axis is None or len(axes) == 2)):
        order: Any = ord
        return vector_norm(array, axis=axes, keepdims=keepdims, ord=order)
    if len(axes) != 2:
        raise ValueError(f"norm works along one or two axes, not {len(axes)}")
    result = matrix_norm(views.moveaxis(array, axes, (-2, -1)), ord=ord)
    return views.expand_dims(result, axes) if keepdims else result


def cond(x: ArrayLike, p: float | str | None = None) -> Array:
    """The condition number of `x`: the `matrix_norm` of order `p`, times the inverse's.

    `p` is by default 2. The result is infinite for a singular matrix. As in NumPy, the work is done
    in double precision.

    >>> nd.linalg.cond([[8, 0], [0, 2]]).tolist()
    4.0
    """
    return require_none(NO_SVD, *_cond(x, p))[0]


@operation
def _cond(x: ArrayLike, p: float | str | None) -> tuple[Array, Array]:
    given = matrices(x)
    if 0 in given.shape[-2:]:
        raise LinAlgError("cond is not defined on empty arrays")
    a = doubled(given)
    if p in (None, 2, -2):
        fails, s = unchecked_svd(a, False, False, False)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        is_singular, inverse = unchecked_inv(a)
        inverse = where(is_singular[..., None, None], 0, inverse)
        ratio = where(is_singular, math.nan, matrix_norm(a, ord=p) * matrix_norm(inverse, ord=p))
        fails = lift(False)
    ratio = where(elementwise.isnan(ratio) & ~has_nan(a), math.inf, ratio)
    return fails, lift(ratio, dtypes.part_of(given.dtype))


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """How many singular values of `A` exceed `tol`, or `rtol` times the greatest.

    `rtol` is by default `max(M, N) * eps`. With `hermitian`, only the lower triangle is read.

    >>> nd.linalg.matrix_rank([[1, 2], [2, 4]]).tolist()
    1
    """
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    return require_none(NO_SVD, *_matrix_rank(A, tol, rtol, bool(hermitian)))[0]


@operation
def _matrix_rank(
    a: ArrayLike, tol: ArrayLike | None, rtol: ArrayLike | None, is_hermitian: bool
) -> tuple[Array, Array]:
    x = lift(a)
    if x.ndim < 2:
        return lift(False), lift(reductions.any(x != 0), dtypes.INT64)
    fails, s = unchecked_svd(x, False, False, is_hermitian)
    if tol is None:
        rtol = max(x.shape[-2:]) * float(np.finfo(s.dtype).eps) if rtol is None else rtol
        bound = lift(rtol, s.dtype)[..., None] * s[..., :1]
    else:
        bound = lift(tol)[..., None]
    return fails, reductions.count_nonzero(s > bound, -1)
