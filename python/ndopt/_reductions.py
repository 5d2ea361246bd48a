"""Reductions, statistics and running totals."""

from __future__ import annotations

import builtins
import math
import operator
from typing import Any

import numpy as np

import ndopt as nd

from . import _dtypes
from ._array import Array, ArrayLike, Axes
from ._dtypes import BOOL, FLOAT64, INT64, DType, DTypeLike, as_dtype
from ._manipulation import pad_with
from ._operands import cast, deliver, lift
from ._operation import operation
from ._trace import current
from ._tracer import Tracer, computed
from ._views import along, one_axis, some_axes


def _combiner(kind: str, dtype: DType) -> str:
    return {"add": "or", "mul": "and"}.get(kind, kind) if dtype == BOOL else kind


def _reduce(kind: str, x: Tracer, axis: Axes, keepdims: bool) -> Tracer:
    axes = sorted(some_axes(axis, x.ndim))
    if kind.endswith(("min", "max")):
        if x.dtype.kind == "c":
            raise TypeError(f"complex numbers have no order, and so no {kind}")
        if builtins.any(x._shape[k] == 0 for k in axes):
            raise ValueError(
                f"zero-size array to reduction operation {kind}, which has no identity"
            )
    tensor = current().emit("nd.reduce", [x.read()], kind=_combiner(kind, x.dtype), axes=axes)
    shape = [size for k, size in enumerate(x._shape) if k not in axes]
    result = computed(tensor, INT64 if kind.startswith("arg") else x.dtype, shape)
    return result._expand_dims(axes) if keepdims else result


def _for_totals(x: ArrayLike, dtype: DTypeLike | None) -> Tracer:
    x = lift(x)
    if dtype is None and not _dtypes.is_inexact(x.dtype):
        dtype = np.uint64 if x.dtype.kind == "u" else np.int64
    return x if dtype is None else lift(x, as_dtype(dtype))


@operation
def sum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum along axes; by default integers widen to 64 bits."""
    return deliver(_reduce("add", _for_totals(x, dtype), axis, keepdims), out)


@operation
def prod(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The product along axes; by default integers widen to 64 bits."""
    return deliver(_reduce("mul", _for_totals(x, dtype), axis, keepdims), out)


@operation
def min(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The least element along axes, or NaN if there is one."""
    return deliver(_reduce("min", lift(x), axis, keepdims), out)


@operation
def max(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The greatest element along axes, or NaN if there is one."""
    return deliver(_reduce("max", lift(x), axis, keepdims), out)


@operation
def all(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """Whether every element along axes is true."""
    return deliver(_reduce("and", lift(x, BOOL), axis, keepdims), out)


@operation
def any(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """Whether some element along axes is true."""
    return deliver(_reduce("or", lift(x, BOOL), axis, keepdims), out)


@operation
def argmin(
    x: ArrayLike, /, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The first position of the least element along an axis, or in the flattened array."""
    axis = None if axis is None else operator.index(axis)
    return deliver(_reduce("argmin", lift(x), axis, keepdims), out)


@operation
def argmax(
    x: ArrayLike, /, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The first position of the greatest element along an axis, or in the flattened array."""
    axis = None if axis is None else operator.index(axis)
    return deliver(_reduce("argmax", lift(x), axis, keepdims), out)


@operation
def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements along axes are true."""
    return sum(lift(x, BOOL), axis, keepdims=keepdims)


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
    return _reduce("add", x, axis, keepdims) / count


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


def _scan(kind: str, x: Tracer, axis: int | None, include_initial: bool) -> Tracer:
    if axis is None and x.ndim > 1:
        raise ValueError("an array of more than one dimension needs an axis")
    x = x._expand_dims([0]) if x.ndim == 0 else x
    axis = one_axis(0 if axis is None else axis, x.ndim)
    tensor = current().emit("nd.scan", [x.read()], kind=_combiner(kind, x.dtype), axis=axis)
    result = computed(tensor, x.dtype, x._shape)
    if not include_initial:
        return result
    return pad_with(result, kind == "mul", [(int(k == axis), 0) for k in range(x.ndim)])


@operation
def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum along an axis; with `include_initial` it starts at 0."""
    return deliver(_scan("add", _for_totals(x, dtype), axis, include_initial), out)


@operation
def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product along an axis; with `include_initial` it starts at 1."""
    return deliver(_scan("mul", _for_totals(x, dtype), axis, include_initial), out)


@operation
def cumsum(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
) -> Array:
    """`cumulative_sum`, by default of the flattened array."""
    return cumulative_sum(nd.reshape(x, -1) if axis is None else x, axis=axis, dtype=dtype, out=out)


@operation
def cumprod(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
) -> Array:
    """`cumulative_prod`, by default of the flattened array."""
    x = nd.reshape(x, -1) if axis is None else x
    return cumulative_prod(x, axis=axis, dtype=dtype, out=out)


@operation
def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """The differences of neighbours along an axis, taken `n` times."""
    x, order = lift(x), operator.index(n)
    if order < 0:
        raise ValueError(f"order must be non-negative but got {order}")
    axis = one_axis(axis, x.ndim)
    result: Array = cast(x, x.dtype)
    if order > 0 and (prepend is not None or append is not None):
        edge = [1 if k == axis else size for k, size in enumerate(x._dims)]
        parts = [lift(part) for part in (prepend, x, append) if part is not None]
        result = nd.concat(
            [part._broadcast(edge) if part.ndim == 0 else part for part in parts], axis
        )
    subtract = nd.not_equal if result.dtype == BOOL else nd.subtract
    for _ in range(order):
        result = subtract(along(result, axis, (1, None, 1)), along(result, axis, (None, -1, 1)))
    return result
