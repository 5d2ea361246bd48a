"""Weighted means, ranges, and how variables vary together."""

from __future__ import annotations

import math
from typing import Any

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import FLOAT64, DTypeLike, as_dtype
from .._ops import copies, elementwise, guards, maths, reductions, statistics, views
from .._ops.manipulation import concat
from .._ops.shaping import with_rank
from .._tracing.operands import lift
from .._tracing.operation import operation
from .._tracing.shapes import other_axes, some_axes
from .._tracing.trace import current


@operation
def ptp(a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The `max` of `a` less its `min`, with their parameters.

    >>> print(nd.ptp([4, 9, 2]))
    7
    """
    ends = [end(a, axis, None, keepdims) for end in (reductions.max, reductions.min)]
    return elementwise.subtract(ends[0], ends[1], out)


def laid_along(weights: Array, x: Array, axis: Axes) -> Array:
    """Weights have the shape of `x`, or its sizes along the axes that are averaged."""
    axes = some_axes(axis, x.ndim)
    is_permuted = len(axes) == x.ndim and [*axes] != sorted(axes)
    is_whole = weights.ndim == x.ndim and (not is_permuted or weights.shape == x.shape)
    if not is_whole:
        if axis is None:
            raise TypeError("Axis must be specified when shapes of a and weights differ.")
        if weights.ndim != len(axes):
            raise ValueError("Shape of weights must be consistent with shape of a along the axis.")
    sizes = x._dims if is_whole else [x._dims[k] for k in axes]
    current().keep_equal(weights._dims, sizes, "there are {} weights along an axis of size {}")
    if is_whole:
        return weights
    ascending = weights._transpose(sorted(range(len(axes)), key=axes.__getitem__))
    return ascending._expand_dims(other_axes(axes, x.ndim))


@operation
def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The `mean` of `a` along `axis`, under `weights`. If `returned`, also the sum of those.

    If that sum is zero, reading the result raises. `keepdims` is as for `mean`.

    >>> print(nd.average([1.0, 5.0], weights=[3.0, 1.0]))
    2.0
    """
    x = lift(a)
    total: Array
    if weights is None:
        result = statistics.mean(x, axis, keepdims=keepdims)
        sizes: list[Any] = [x._dims[k] for k in some_axes(axis, x.ndim)]
        total = lift(math.prod(sizes), result.dtype)
    else:
        shares = laid_along(lift(weights), x, axis)
        dtype = dtypes.promote(x.dtype if dtypes.is_inexact(x.dtype) else FLOAT64, shares.dtype)
        total = reductions.sum(shares, axis, dtype, keepdims=keepdims)
        total = guards.unless(total == 0, total, "ZeroDivisionError: Weights sum to zero")
        terms = lift(x, dtype) * lift(shares, dtype)
        result = reductions.sum(terms, axis, keepdims=keepdims) / total
    return (result, copies.copy(total._broadcast(result._dims))) if returned else result


def _variables(m: ArrayLike, rowvar: bool, is_second: bool) -> Array:
    x = lift(m)
    if x.ndim > 2:
        raise ValueError(f"the variables have {x.ndim} dimensions, but may have at most 2")
    rows = with_rank(x, 2)
    # As in NumPy, a second argument of one row is one variable.
    keeps_rows = rowvar or x.ndim < 2 or (is_second and int(rows._dims[0]) == 1)
    return rows if keeps_rows else rows.T


def _observation_weights(given: ArrayLike, x: Array, name: str) -> Array:
    weights = lift(given, FLOAT64)
    if weights.ndim != 1:
        raise ValueError(f"{name} must have one dimension")
    current().keep_equal(weights._dims, x._dims[1:], f"there are {{}} {name} for {{}} samples")
    if name == "fweights":
        weights = guards.unless(weights % 1 != 0, weights, "TypeError: fweights must be integer")
    return guards.unless(weights < 0, weights, f"ValueError: {name} cannot be negative")


@operation
def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariances of the variables in `m` and `y`, which are rows, or columns unless `rowvar`.

    `ddof` is taken from the count that divides; by default 1, or with `bias` 0. `fweights` count
    each observation, and `aweights` weigh it. Too few observations give no warning. The work is
    done in `dtype`, by default float64 or complex128.

    >>> nd.cov([[0.0, 1.0, 2.0], [4.0, 2.0, 0.0]]).tolist()
    [[1.0, -2.0], [-2.0, 4.0]]
    """
    parts = [_variables(v, rowvar, bool(k)) for k, v in enumerate((m, y)) if v is not None]
    wanted = (
        dtypes.promote(*(v.dtype for v in parts), FLOAT64) if dtype is None else as_dtype(dtype)
    )
    x = concat([lift(v, wanted) for v in parts])
    lost = int(not bias) if ddof is None else ddof
    relative = None if aweights is None else _observation_weights(aweights, x, "aweights")
    weights = relative
    if fweights is not None:
        counts = _observation_weights(fweights, x, "fweights")
        weights = counts if relative is None else counts * relative
    centre, total = average(x, 1, weights, True, keepdims=True)
    x, total = lift(x - centre, wanted), total.real
    if weights is not None and relative is not None:
        lost = lost * (weights * relative).sum() / total
    scaled = x if weights is None else x * weights
    products = x @ (scaled.conj() if wanted.kind == "c" else scaled).T
    return views.squeeze(products * (1 / elementwise.maximum(total - lost, 0)))


@operation
def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Pearson's correlations of the variables in `x` and `y`, which are as for `cov`.

    `rowvar` and `dtype` are as for `cov` too.

    >>> nd.corrcoef([0.0, 1.0, 2.0], [4.0, 2.0, 0.0]).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    covariances = cov(x, y, rowvar, dtype=dtype)
    if covariances.ndim == 0:
        return covariances / covariances
    deviations = elementwise.sqrt(views.diagonal(covariances).real)
    result = covariances / deviations[:, None] / deviations
    if result.dtype.kind != "c":
        return maths.clip(result, -1, 1)
    return maths.clip(result.real, -1, 1) + 1j * maths.clip(result.imag, -1, 1)
