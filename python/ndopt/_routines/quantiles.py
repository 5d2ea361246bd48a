"""Medians and quantiles, which are read from a sorted copy."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import BOOL, FLOAT32, FLOAT64, INT64
from .._ops import elementwise, gathers, guards, maths, reductions, statistics, views
from .._ops.cumulative import cumsum
from .._ops.elementwise import where
from .._ops.manipulation import pad_with
from .._ops.sorting import sort, sort_with_positions
from .._tracing import operands
from .._tracing.operands import deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import other_axes, reduced, some_axes
from .._tracing.tracer import Tracer
from .covariances import laid_along

# Hyndman and Fan's alpha and beta, for the methods that differ only in those.
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (0.5, 0.5),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "lower": elementwise.floor,
    "higher": elementwise.ceil,
    "nearest": maths.round,
}
_DISCRETE = (*_ROUNDINGS, "inverted_cdf", "closest_observation")
_METHODS = ("linear", "midpoint", "averaged_inverted_cdf", *_PLOTTING_POSITIONS, *_DISCRETE)


def _as_rows(x: Array, axes: tuple[int, ...]) -> Tracer:
    """An array whose last axis has the elements along all of `axes`."""
    rows = x._transpose([*other_axes(axes, x.ndim), *sorted(axes)])
    if len(axes) != 1:
        sizes: list[Any] = [x._dims[axis] for axis in axes]
        rows = views.reshape(rows, [*reduced(x._dims, axes), math.prod(sizes)])
    return lift(rows)


def _sorted_first(x: Tracer, axes: tuple[int, ...]) -> Tracer:
    """A view whose first axis has the elements along all of `axes`, sorted."""
    return lift(views.moveaxis(sort(_as_rows(x, axes)), -1, 0))


def _sorted_for_nan(x: Tracer, axes: tuple[int, ...]) -> Tracer:
    """`_sorted_first`, and then a NaN, which is what an empty axis gives."""
    ordered = _sorted_first(x, axes)
    return pad_with(ordered, math.nan, [(0, 1), *[(0, 0)] * (ordered.ndim - 1)])


def _count_numbers(ordered: Tracer) -> Array:
    return reductions.count_nonzero(~elementwise.isnan(ordered), 0)


def _from_each_lane(ordered: Tracer, at: Array) -> Array:
    """The last axes of `at` are those that `ordered` has after its first."""
    lanes = ordered._expand_dims(range(1, at.ndim - ordered.ndim + 2))
    return gathers.take_along_axis(lanes, at[None], 0)[0, ...]


def _unless_nan(result: Array, ordered: Tracer) -> Array:
    if not dtypes.is_inexact(ordered.dtype):
        return result
    # Unlike an index, this serves an empty axis too.
    last = reductions.sum(ordered[-1:], 0)
    return where(elementwise.isnan(last), lift(last, result.dtype), result)


@operation
def median(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle element of `a` along axes, or the mean of the middle two; NaN if there is one.

    `axis`, `out` and `keepdims` are as for `sum`. It costs a `sort`, and never overwrites its
    input, whatever `overwrite_input` says.

    >>> print(nd.median([[7, 1, 3, 4], [2, 2, 9, 0]], axis=1))
    [3.5 2. ]
    """
    a = lift(a)
    axes = some_axes(axis, a.ndim)
    ordered = _sorted_first(a, axes)
    count = ordered._dims[0]
    middle = views.along(ordered, 0, ((count + 1) // 2 - 1, count // 2 + 1, 1))
    result = _unless_nan(statistics.mean(middle, 0), ordered)
    return deliver(result._expand_dims(sorted(axes)) if keepdims else result, out)


def _position(method: str, count: Array, q: Array) -> Array:
    """Where the quantile lies among the sorted elements; perhaps between two, or outside."""
    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        return count * q + (alpha + q * (1 - alpha - beta)) - 1
    if method == "averaged_inverted_cdf":
        exact = count * q - 1
        return where(exact % 1 == 0, exact + 0.5, elementwise.ceil(exact))
    if method == "inverted_cdf":
        return elementwise.ceil(count * q - 1)
    if method == "closest_observation":
        return maths.round(count * q) - 1
    linear = (count - 1) * q
    if method == "midpoint":
        return 0.5 * (elementwise.floor(linear) + elementwise.ceil(linear))
    return _ROUNDINGS[method](linear) if method in _ROUNDINGS else linear


@operation
def _quantile(
    x: ArrayLike,
    q: ArrayLike,
    is_weak: bool,
    axis: Axes,
    out: Array | None,
    method: str,
    keepdims: bool,
    skips_nan: bool,
) -> Array:
    x, share = lift(x), lift(q)
    if x.dtype.kind == "c" or share.dtype.kind == "c":
        raise TypeError("quantiles take real numbers")
    axes = some_axes(axis, x.ndim)
    skips_nan = skips_nan and dtypes.is_inexact(x.dtype)
    ordered = _sorted_for_nan(x, axes) if skips_nan else _sorted_first(x, axes)
    count = lift(_count_numbers(ordered) if skips_nan else ordered._dims[0], FLOAT64)
    # NumPy rounds in the type of `q`, which decides between neighbours.
    precision = FLOAT32 if share.dtype == FLOAT32 else FLOAT64
    shares = lift(share, precision)._expand_dims(range(share.ndim, share.ndim + count.ndim))
    position = lift(_position(method, lift(count, precision), shares), FLOAT64)
    below = elementwise.floor(position)

    def element(at: Array) -> Array:
        at = lift(maths.clip(at, 0, count - 1), INT64)
        return _from_each_lane(ordered, at) if skips_nan else gathers.take(ordered, at, 0)

    result = element(below)
    takes_ends = method == "linear" and not dtypes.is_inexact(share.dtype)
    if method not in _DISCRETE and not takes_ends:
        if x.dtype == BOOL:
            raise TypeError(f"method {method!r} cannot interpolate between booleans")
        dtype = dtypes.promote(x.dtype, float if is_weak else dtypes.promote(share.dtype, float))
        weight = (position - below)._expand_dims(range(position.ndim, result.ndim))
        low, high = lift(result, dtype), lift(element(below + 1), dtype)
        # From the nearer end, as NumPy does.
        result = where(
            weight < 0.5,
            low + (high - low) * lift(weight, dtype),
            high - (high - low) * lift(1 - weight, dtype),
        )
    result = result if skips_nan else _unless_nan(result, ordered)
    kept = [share.ndim + axis for axis in sorted(axes)]
    return deliver(result._expand_dims(kept) if keepdims else result, out)


@operation
def _weighted_quantile(
    x: ArrayLike,
    q: ArrayLike,
    weights: ArrayLike,
    axis: Axes,
    out: Array | None,
    keepdims: bool,
    skips_nan: bool,
) -> Array:
    """The least element that has some weight, and with those before it a share `q` of all."""
    x, share = lift(x), lift(q)
    if x.dtype.kind == "c" or share.dtype.kind == "c":
        raise TypeError("quantiles take real numbers")
    axes = some_axes(axis, x.ndim)
    given = laid_along(lift(weights, FLOAT64), x, axis)
    given = guards.unless(given < 0, given, "ValueError: weights must not be negative")
    rows = _as_rows(x, axes)
    ordered, order = sort_with_positions(rows, rows.ndim - 1)
    masses = gathers.take_along_axis(_as_rows(given._broadcast(x._dims), axes), order)
    masses = where(elementwise.isnan(ordered), 0, masses) if skips_nan else masses
    so_far = where(masses == 0, 0, cumsum(masses, -1))
    total = reductions.max(so_far, -1, keepdims=True)
    is_void = ~elementwise.isfinite(total) | ((total == 0) & ~elementwise.isnan(ordered[..., :1]))
    total = guards.unless(is_void, total, "ValueError: weights must have a finite sum above zero")
    reached = lift(so_far / total, FLOAT32 if share.dtype == FLOAT32 else FLOAT64)
    shares = share._expand_dims(range(share.ndim, share.ndim + rows.ndim))
    lanes = lift(views.moveaxis(ordered, -1, 0))
    result = _from_each_lane(lanes, reductions.argmax((reached >= shares) & (masses > 0), -1))
    result = result if skips_nan else _unless_nan(result, lanes)
    kept = [share.ndim + axis for axis in sorted(axes)]
    return deliver(result._expand_dims(kept) if keepdims else result, out)


def _checked_quantile(
    x: ArrayLike,
    q: Any,
    whole: int,
    axis: Axes,
    out: Array | None,
    method: str,
    keepdims: bool,
    weights: ArrayLike | None,
    *,
    skips_nan: bool = False,
) -> Array:
    if method not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(_METHODS)}, not {method!r}")
    q = guards.comparable(q)
    is_weak = q.__class__ in (int, float) or operands.is_weak(q)
    # One at a time, since a saved module cannot join conditions on its floats.
    for is_bad in (q < 0, q > whole, q != q):
        q = guards.refuse(is_bad, q, f"q must be in the range [0, {whole}]")
    q = q if whole == 1 else q / whole
    if weights is None:
        return _quantile(x, q, is_weak, axis, out, method, keepdims, skips_nan)
    if method != "inverted_cdf":
        raise ValueError(f"only the method 'inverted_cdf' takes weights, not {method!r}")
    return _weighted_quantile(x, q, weights, axis, out, keepdims, skips_nan)


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The value below which a share `q` of the elements along axes lie; NaN if there is one.

    The axes of `q` come first in the result. `method` is any of NumPy's. With "inverted_cdf", the
    elements may have `weights`, as for `average`. The other parameters are those of `median`.

    >>> print(nd.quantile([40.0, 10.0, 20.0], [0.25, 1.0]))
    [15. 40.]
    """
    return _checked_quantile(a, q, 1, axis, out, method, keepdims, weights)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`quantile`, with its parameters, but with `q` from 0 to 100.

    >>> print(nd.percentile([40.0, 10.0, 20.0], 25))
    15.0
    """
    return _checked_quantile(a, q, 100, axis, out, method, keepdims, weights)


@operation
def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """`median`, with its parameters, of what is not NaN. Of only NaNs it is NaN, with no warning.

    >>> print(nd.nanmedian([3.0, nd.nan, 2.0]))
    2.5
    """
    x = lift(a)
    if not dtypes.is_inexact(x.dtype):
        return median(x, axis, out, keepdims=keepdims)
    axes = some_axes(axis, x.ndim)
    ordered = _sorted_for_nan(x, axes)
    count, wide = _count_numbers(ordered), dtypes.widened(x.dtype)
    low, high = (lift(_from_each_lane(ordered, at), wide) for at in ((count - 1) // 2, count // 2))
    result = lift(where(count % 2 == 1, low, (low + high) / 2), x.dtype)
    return deliver(result._expand_dims(sorted(axes)) if keepdims else result, out)


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`quantile`, with its parameters, of what is not NaN. Of only NaNs it is NaN, with no warning.

    >>> print(nd.nanquantile([3.0, nd.nan, 2.0], 0.25))
    2.25
    """
    return _checked_quantile(a, q, 1, axis, out, method, keepdims, weights, skips_nan=True)


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`nanquantile`, with its parameters, but with `q` from 0 to 100.

    >>> print(nd.nanpercentile([3.0, nd.nan, 2.0], 25))
    2.25
    """
    return _checked_quantile(a, q, 100, axis, out, method, keepdims, weights, skips_nan=True)
