"""Means and variances."""

from __future__ import annotations

import math
from typing import Any

import ndopt as nd

from . import _dtypes
from ._array import Array, ArrayLike, Axes
from ._dtypes import FLOAT64, DType, DTypeLike, as_dtype
from ._operands import deliver, lift
from ._operation import operation
from ._reductions import reduce_with
from ._tracer import Tracer
from ._views import some_axes


def _for_statistics(x: ArrayLike, dtype: DTypeLike | None) -> tuple[Tracer, DType]:
    """The elements in the type to compute in, and the type of their mean."""
    x = lift(x)
    result = as_dtype(dtype) if dtype is not None else x.dtype
    if dtype is None and not _dtypes.is_inexact(result):
        result = FLOAT64
    return lift(lift(x, result), _dtypes.widened(result)), result


def _average(x: Tracer, axis: Axes, keepdims: bool, correction: Any = None) -> Array:
    dims: list[Any] = [x._dims[k] for k in some_axes(axis, x.ndim)]
    real = _dtypes.part_of(x.dtype) if _dtypes.is_inexact(x.dtype) else FLOAT64
    count: Array = lift(math.prod(dims), real)
    if correction is not None:
        count = nd.maximum(count - lift(correction, real), 0)
    return reduce_with("add", x, axis, keepdims) / count


@operation
def mean(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The mean along axes; that of integers is a float64."""
    wide, result = _for_statistics(x, dtype)
    return deliver(lift(_average(wide, axis, keepdims), result), out)


def _variance(
    x: ArrayLike, axis: Axes, dtype: DTypeLike | None, keepdims: bool, *corrections: float | None
) -> tuple[Array, DType]:
    given = [correction for correction in corrections if correction is not None]
    if len(given) > 1:
        raise ValueError("ddof and correction cannot both be given")
    wide, result = _for_statistics(x, dtype)
    deviation = wide - _average(wide, axis, True)
    squares = nd.square(deviation.real)
    if result.kind == "c":
        squares = squares + nd.square(deviation.imag)
    return _average(lift(squares), axis, keepdims, *given), _dtypes.part_of(result)


@operation
def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The variance along axes; `correction` or `ddof` is taken from the count that divides."""
    variance, result = _variance(x, axis, dtype, keepdims, ddof, correction)
    return deliver(lift(variance, result), out)


@operation
def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The square root of `var`."""
    variance, result = _variance(x, axis, dtype, keepdims, ddof, correction)
    return deliver(lift(nd.sqrt(variance), result), out)
