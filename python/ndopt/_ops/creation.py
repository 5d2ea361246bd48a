"""Functions that make arrays."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike, Shape
from .._core.devices import choose_device
from .._core.dtypes import FLOAT64, INT64, DType, DTypeLike, as_dtype, name_of
from .._native import Device
from .._tracing.numbers import as_dim, derive
from .._tracing.operands import assign, cast, iota, kind_of, lift, operand, spread
from .._tracing.operation import operation
from .._tracing.shapes import as_dims
from .._tracing.trace import greatest
from .._tracing.tracer import Tracer
from . import copies, elementwise, views
from .copies import asarray, copy


def _dtype_or(dtype: DTypeLike | None, default: DTypeLike) -> DType:
    return as_dtype(default if dtype is None else dtype)


def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """An array with one value everywhere."""
    return _full(as_dims(shape), fill_value, dtype, device)


@operation
def _full(
    shape: Shape, fill_value: ArrayLike, dtype: DTypeLike | None, device: Device | None
) -> Array:
    choose_device(device)
    value = operand(fill_value)
    wanted = _dtype_or(dtype, kind_of(value))
    if not isinstance(value, Tracer):
        return cast(spread(value, wanted, as_dims(shape)), wanted)
    result = spread(False, wanted, as_dims(shape))
    assign(result, value)
    return result


def zeros(shape: Shape, dtype: DTypeLike | None = None, *, device: Device | None = None) -> Array:
    """An array of zeros."""
    return full(shape, 0, _dtype_or(dtype, FLOAT64), device=device)


def ones(shape: Shape, dtype: DTypeLike | None = None, *, device: Device | None = None) -> Array:
    """An array of ones."""
    return full(shape, 1, _dtype_or(dtype, FLOAT64), device=device)


def empty(shape: Shape, dtype: DTypeLike | None = None, *, device: Device | None = None) -> Array:
    """An array whose elements are arbitrary."""
    if _native.current_trace() is not None:
        return zeros(shape, dtype, device=device)
    sizes = [*map(int, as_dims(shape))]
    return _native.allocate(choose_device(device), name_of(_dtype_or(dtype, FLOAT64)), sizes)


def _like(x: ArrayLike, dtype: DTypeLike | None, device: Device | None) -> dict[str, Any]:
    if isinstance(x, Array):
        return {"shape": x._dims, "dtype": _dtype_or(dtype, x.dtype), "device": device or x.device}
    host = x if isinstance(x, np.ndarray) else asarray(x)
    return {"shape": host.shape, "dtype": _dtype_or(dtype, host.dtype), "device": device}


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """`full`, with the shape and by default the type and device of `x`."""
    return full(fill_value=fill_value, **_like(x, dtype, device))


def zeros_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: Device | None = None
) -> Array:
    """`zeros`, with the shape and by default the type and device of `x`."""
    return zeros(**_like(x, dtype, device))


def ones_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: Device | None = None
) -> Array:
    """`ones`, with the shape and by default the type and device of `x`."""
    return ones(**_like(x, dtype, device))


def empty_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: Device | None = None
) -> Array:
    """`empty`, with the shape and by default the type and device of `x`."""
    return empty(**_like(x, dtype, device))


def _count_steps(start: Any, stop: Any, step: Any) -> int:
    if all(isinstance(number, (int, np.integer)) for number in (start, stop, step)):
        return max(-((int(start) - int(stop)) // int(step)), 0)
    return max(math.ceil((float(stop) - float(start)) / float(step)), 0)


@operation
def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """The numbers from `start`, by default 0, in steps of `step`, by default 1, before `stop`."""
    choose_device(device)
    given = [number for number in (start, stop, step) if number is not None]
    is_counter = len(given) == 1 and getattr(start, "host_index", None) is not None
    if not is_counter and any(isinstance(number, Array) for number in given):
        raise TypeError("inside nd.jit, the length of arange cannot depend on an array")
    natural = dtypes.promote(INT64, *map(kind_of, given))
    wanted = _dtype_or(dtype, natural)
    if len(given) == 1 and natural == INT64:
        return iota([greatest(as_dim(start), 0)], 0, wanted)  # type: ignore[arg-type]
    first, last = (0, start) if stop is None else (start, stop)
    step = 1 if step is None else step
    # As in NumPy, the step is the difference of the first two elements in their own type.
    wide = dtypes.widened(wanted)
    count = derive(_count_steps, first, last, step)
    second = derive(lambda first, step, count: first + step * (count > 1), first, step, count)
    origin, following = (lift(lift(number, wanted), wide) for number in (first, second))
    return lift(origin + iota([as_dim(count)], 0, wide) * (following - origin), wanted)


@operation
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    """`num` evenly spaced numbers from `start` to `stop`."""
    choose_device(device)
    ends = [operand(start), operand(stop)]
    natural = dtypes.promote(*map(kind_of, ends), float)
    first, last = (lift(end, natural) for end in ends)
    count = as_dim(num)
    intervals = greatest(count - 1 if endpoint else count, 1)
    distance = last - first
    position = iota([count] + [1] * distance.ndim, 0)
    step = distance / lift(intervals, dtypes.part_of(natural))
    result = copies.astype(position, natural) * step + first
    result = elementwise.where(position == lift(intervals), last, result)
    wanted = _dtype_or(dtype, natural)
    return lift(elementwise.floor(result) if dtypes.is_integer(wanted) else result, wanted)


@operation
def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """A matrix with ones on diagonal `k` and zeros elsewhere."""
    choose_device(device)
    dims = as_dims([n_rows, n_rows if n_cols is None else n_cols])
    return lift(iota(dims, 1) - iota(dims, 0) == k, _dtype_or(dtype, FLOAT64))


def _diagonal_numbers(x: Tracer) -> Array:
    if x.ndim == 0:
        raise ValueError("a triangle needs an array of at least one dimension")
    dims = x._dims[-2:] if x.ndim > 1 else x._dims * 2
    return iota(dims, 1) - iota(dims, 0)


@operation
def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros above diagonal `k` of the last two axes."""
    x = lift(x)
    return elementwise.where(_diagonal_numbers(x) <= k, x, False)


@operation
def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros below diagonal `k` of the last two axes."""
    x = lift(x)
    return elementwise.where(_diagonal_numbers(x) >= k, x, False)


@operation
def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """The coordinates of a grid; with "xy", the first two arrays run along columns and rows."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [
        views.expand_dims(views.reshape(lift(x), -1), [other for other in axes if other != axis])
        for x, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(map(copy, views.broadcast_arrays(*lines)))
