"""Slopes, areas and interpolation of sampled functions."""

from __future__ import annotations

import math
from typing import Any

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import FLOAT64
from .._ops import cumulative, elementwise, gathers, products, reductions, views
from .._ops.elementwise import where
from .._ops.manipulation import concat
from .._ops.sorting import argsort, searchsorted
from .._ops.views import along, as_array
from .._tracing.operands import kind_of, lift, operand
from .._tracing.operation import operation
from .._tracing.shapes import is_listed, one_axis, some_axes
from .._tracing.trace import current


def _weights(before: Any, after: Any, at: int) -> list[Any]:
    """Of three samples, for the slope at one of them of the parabola through all."""
    span = before + after
    first = [-(before + span), -after, after][at] / (before * span)
    middle = [span, after - before, -span][at] / (before * after)
    return [first, middle, [-before, before, after + span][at] / (after * span)]


@operation
def _slopes(f: Array, spacing: ArrayLike, axis: int, edge_order: int) -> Array:
    dtype = f.dtype if dtypes.is_inexact(f.dtype) else FLOAT64
    y, step = views.moveaxis(lift(f, dtype), axis, -1), operand(spacing)
    if y._shape[-1] <= edge_order:
        raise ValueError(f"a gradient of order {edge_order} needs more elements along the axis")
    # So that a later call with too few fails too.
    along(y, y.ndim - 1, int(edge_order))
    is_even = getattr(step, "ndim", 0) == 0
    if not is_even:
        if step.ndim != 1:
            raise ValueError("distances must be either scalars or 1d")
        current().keep_equal(step._dims, y._dims[-1:], "there are {} coordinates for {} samples")
        step = cumulative.diff(step if dtypes.is_inexact(step.dtype) else lift(step, FLOAT64))

    def gaps(start: int | None, stop: int | None) -> Any:
        return step if is_even else step[start:stop]

    def parabola(part: Array, before: Any, after: Any, at: int) -> Array:
        a, b, c = _weights(before, after, at)
        return a * part[..., :-2] + b * part[..., 1:-1] + c * part[..., 2:]  # type: ignore[no-any-return]

    if is_even:
        inner = (y[..., 2:] - y[..., :-2]) / (2.0 * step)
    else:
        inner = parabola(y, step[:-1], step[1:], 1)
    if edge_order == 1:
        first = (y[..., 1:2] - y[..., :1]) / gaps(0, 1)
        last = (y[..., -1:] - y[..., -2:-1]) / gaps(-1, None)
    else:
        first = parabola(y[..., :3], gaps(0, 1), gaps(1, 2), 0)
        last = parabola(y[..., -3:], gaps(-2, -1), gaps(-1, None), 2)
    return views.moveaxis(concat([lift(x, dtype) for x in (first, inner, last)], -1), -1, axis)


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The slopes of `f` by central differences; a tuple, if `axis` names several, as by default.

    `varargs` are one spacing for all axes, or for each a spacing or the coordinates. `edge_order`
    is 1 or 2, the accuracy of the one-sided differences at the ends.

    >>> print(nd.gradient([1.0, 4.0, 9.0], 2.0))
    [1.5 2.  2.5]
    """
    x = as_array(f)
    axes, spacings = some_axes(axis, x.ndim), [*varargs] or [1.0]
    if len(spacings) == 1 and not is_listed(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"there are {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order}")
    slopes = [_slopes(x, step, k, edge_order) for step, k in zip(spacings, axes, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@operation
def trapezoid(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1
) -> Array:
    """The area under the samples `y` along `axis`, taken at the points `x` or `dx` apart.

    >>> print(nd.trapezoid([1.0, 2.0, 3.0]))
    4.0
    """
    y = lift(y)
    axis = one_axis(axis, y.ndim)
    widths = operand(dx)
    if x is not None and (points := lift(x)).ndim == 1:
        widths = cumulative.diff(points)._expand_dims(range(1, y.ndim - axis))
    elif x is not None:
        widths = cumulative.diff(points, 1, axis - y.ndim)
    heights = along(y, axis, (1, None, 1)) + along(y, axis, (None, -1, 1))
    return reductions.sum(widths * heights / 2.0, axis - y.ndim)


@operation
def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> Array:
    """The differences of neighbours in the flattened `ary`, between `to_begin` and `to_end`.

    >>> print(nd.ediff1d([1, 4, 9], to_begin=0))
    [0 3 5]
    """
    x = views.reshape(lift(ary), -1)
    parts = [part for part in (to_begin, x[1:] - x[:-1], to_end) if part is not None]
    return concat(parts, None, dtype=x.dtype)


@operation
def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Array:
    """`p`, shifted by whole periods so that it has no jump above `discont` along `axis`.

    `discont` is at least half of `period`.

    >>> print(nd.unwrap([0, 3, 0, 1], period=4))
    [ 0 -1  0  1]
    """
    x = views.moveaxis(lift(p), axis, -1)
    jumps = cumulative.diff(x)
    dtype = dtypes.promote(jumps.dtype, kind_of(period))
    half = period / 2 if dtypes.is_inexact(dtype) else period // 2
    least = (jumps + half) % period - half
    if dtypes.is_inexact(dtype) or period % 2 == 0:
        least = where((least == -half) & (jumps > 0), half, least)
    shifts = where(abs(jumps) < (period / 2 if discont is None else discont), 0, least - jumps)
    parts = [x[..., :1], x[..., 1:] + cumulative.cumsum(shifts, -1)]
    return views.moveaxis(concat(parts, -1, dtype=dtype, casting="unsafe"), -1, axis)


@operation
def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: float | None = None,
) -> Array:
    """The values at `x` of the lines that join the samples `fp` at the ascending points `xp`.

    Beyond the ends they are `left` and `right`, by default the end samples; or repeat in `period`.

    >>> print(nd.interp([0.5, 9.0], [0.0, 2.0], [10.0, 30.0]))
    [15. 30.]
    """
    if "c" in (lift(x).dtype.kind, lift(xp).dtype.kind):
        raise TypeError("the points of an interpolation must be real")
    at: Array = lift(x, FLOAT64)
    points: Array = lift(xp, FLOAT64)
    samples: Array = lift(fp, dtypes.promote(lift(fp).dtype, FLOAT64))
    if points.ndim != 1 or samples.ndim != 1:
        raise ValueError("xp and fp must have one dimension")
    current().keep_equal(points._dims, samples._dims, "xp has {} elements, but fp {}")
    if points._shape == (0,):
        raise ValueError("array of sample points is empty")
    if period is not None:
        if period == 0:
            raise ValueError("period must be a non-zero value")
        period, left, right = abs(period), None, None
        at, order = at % period, argsort(points % period)
        points, samples = gathers.take(points % period, order), gathers.take(samples, order)
        points = concat([points[-1:] - period, points, points[:1] + period])
        samples = concat([samples[-1:], samples, samples[:1]])
    above = searchsorted(points, at, "right")
    ends = [
        elementwise.maximum(above - 1, 0),
        elementwise.minimum(above, lift(points._dims[0] - 1)),
    ]
    x0, x1, y0, y1 = (gathers.take(line, end) for line in (points, samples) for end in ends)
    slope = (y1 - y0) / (x1 - x0)
    # An infinite sample gives NaN from its own side, and perhaps from both.
    result = slope * (at - x0) + y0
    result = where(elementwise.isnan(result), slope * (at - x1) + y1, result)
    result = where((at == x0) | (elementwise.isnan(result) & (y0 == y1)), y0, result)
    result = where(at < points[0], samples[0] if left is None else lift(left, y0.dtype), result)
    result = where(at > points[-1], samples[-1] if right is None else lift(right, y0.dtype), result)
    return where(elementwise.isnan(at), at, result)


@operation
def correlate(a: ArrayLike, v: ArrayLike, mode: Any = "valid") -> Array:
    """The `convolve` of `a` with `v` reversed and conjugated, in that `mode`.

    Unlike NumPy's, it takes batches along any axes before the last.

    >>> print(nd.correlate([1, 2, 3], [1, 10]))
    [21 32]
    """
    signal, taps = lift(a), lift(v)
    taps = lift(elementwise.conj(taps)) if taps.dtype.kind == "c" else taps
    if mode == "same" and int(signal._dims[-1]) < int(taps._dims[-1]):
        # NumPy exchanges the two, which centres an even length on its other side.
        return views.flip(products.convolve(taps, views.flip(signal, -1), mode), -1)
    return products.convolve(signal, views.flip(taps, -1), mode)
