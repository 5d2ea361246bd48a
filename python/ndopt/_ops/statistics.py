"""Means and variances."""

from __future__ import annotations

import math
from typing import Any

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import FLOAT64, DType, DTypeLike, as_dtype
from .._tracing.operands import accumulating, deliver, lift, operand
from .._tracing.operation import operation
from .._tracing.shapes import some_axes
from .._tracing.tracer import Tracer
from . import elementwise
from .reductions import count_nonzero, masked, reduce_with
from .ufuncs import as_mask


def _type_of_mean(elements: DType, dtype: DTypeLike | None, out: Array | None = None) -> DType:
    if dtype is not None:
        return as_dtype(dtype)
    return accumulating(elements, out) if dtypes.is_inexact(elements) else FLOAT64


def _widened(x: ArrayLike, dtype: DType) -> Tracer:
    return lift(lift(x, dtype), dtypes.widened(dtype))


def _average(
    x: Tracer, axis: Axes, keepdims: bool, where: ArrayLike, correction: Any = None
) -> Array:
    dims: list[Any] = [x._dims[k] for k in some_axes(axis, x.ndim)]
    real = dtypes.part_of(x.dtype) if dtypes.is_inexact(x.dtype) else FLOAT64
    count: Array
    if where is True:
        count = lift(math.prod(dims), real)
    else:
        count = lift(
            count_nonzero(as_mask(where)._broadcast(x._dims), axis, keepdims=keepdims), real
        )
    if correction is not None:
        count = elementwise.maximum(count - lift(correction, real), 0)
    return reduce_with("add", masked(x, where, False), axis, keepdims) / count


@operation
def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean along axes; that of integers is a float64.

    The parameters are those of `sum`. The mean of nothing is NaN, with no warning.

    >>> print(nd.mean([1.0, 2.0]))
    1.5
    """
    a = lift(a)
    result = _type_of_mean(a.dtype, dtype, out)
    return deliver(lift(_average(_widened(a, result), axis, keepdims, where), result), out)


def _variance(
    x: ArrayLike,
    axis: Axes,
    dtype: DTypeLike | None,
    out: Array | None,
    keepdims: bool,
    where: ArrayLike,
    known_mean: ArrayLike | None,
    *corrections: float | None,
) -> tuple[Array, DType]:
    """As in NumPy, `dtype` is that of the two sums, and the deviations keep their own."""
    given = [correction for correction in corrections if correction is not None]
    if len(given) > 1:
        raise ValueError("ddof and correction cannot both be given")
    x = lift(x)
    of_mean = _type_of_mean(x.dtype, dtype)
    if known_mean is None:
        centre = lift(_average(_widened(x, of_mean), axis, True, where), dtypes.widened(of_mean))
    else:
        centre = operand(known_mean)
    deviation = _widened(x, x.dtype) - centre
    squares = elementwise.square(deviation.real)
    if deviation.dtype.kind == "c":
        squares = squares + elementwise.square(deviation.imag)
    result = _type_of_mean(dtypes.part_of(x.dtype), dtype, out)
    variance = _average(lift(squares, dtypes.widened(result)), axis, keepdims, where, *given)
    return lift(variance, dtypes.widened(result)), result


@operation
def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
) -> Array:
    """The variance along axes; `correction` or `ddof` is taken from the count that divides.

    `mean` is the mean, with `keepdims`, if that is known. The other parameters are those of `sum`.

    >>> print(nd.var([1.0, 2.0]))
    0.25
    """
    variance, result = _variance(a, axis, dtype, out, keepdims, where, mean, ddof, correction)
    return deliver(lift(variance, result), out)


@operation
def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
) -> Array:
    """The square root of `var`.

    The parameters are those of `var`.

    >>> print(nd.std([1.0, 2.0]))
    0.5
    """
    variance, result = _variance(a, axis, dtype, out, keepdims, where, mean, ddof, correction)
    return deliver(lift(elementwise.sqrt(variance), result), out)
