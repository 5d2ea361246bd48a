"""Functions that make arrays."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

import ndopt as nd

from . import _dlpack, _dtypes, _native
from ._array import Array, ArrayLike, Shape
from ._devices import choose_device
from ._dtypes import FLOAT64, INT64, DType, DTypeLike, as_dtype, name_of
from ._host import require_plain, wrap_host
from ._native import Device
from ._operands import assign, cast, iota, kind_of, lift, operand, spread
from ._operation import operation
from ._symbols import Number, as_dim, as_dims, derive, greatest, is_number, peek
from ._trace import current
from ._tracer import Tracer, constant, gathered


def _dtype_or(dtype: DTypeLike | None, default: DTypeLike) -> DType:
    return as_dtype(default if dtype is None else dtype)


def stack_traced(items: Any, dtype: DType | None = None) -> Any:
    """Nested sequences as one tracer if they hold anything traced, or else as they are."""
    leaves: list[Any] = []
    values = _native.map_tree(items, lambda leaf: leaves.append(leaf) or peek(leaf))  # type: ignore[func-returns-value]
    if not any(isinstance(leaf, (Array, Number)) for leaf in leaves):
        return items
    has_slots = any(isinstance(leaf, Number) and leaf.slot is not None for leaf in leaves)
    if has_slots and all(map(is_number, leaves)) and not current().standalone:
        example = np.asarray(values, dtype)
        return gathered(leaves, example.shape, as_dtype(example.dtype))
    return nd.stack([asarray(item, dtype) for item in items])


def asarray(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """An array of anything that NumPy takes; an array is itself unless it must be converted."""
    wanted = None if dtype is None else as_dtype(dtype)
    is_tracing = _native.current_trace() is not None
    may_copy = copy is None or copy
    if is_tracing and isinstance(obj, (list, tuple)):
        obj = stack_traced(obj, wanted)
    if isinstance(obj, Array):
        moves = device is not None and choose_device(device) != obj.device
        if not (copy or moves or (wanted is not None and wanted != obj.dtype)):
            return obj
        if may_copy:
            return astype(obj, obj.dtype if wanted is None else wanted, device=device)
    if not may_copy:
        raise ValueError("unable to avoid a copy while creating an array as requested")
    chosen = choose_device(device)
    if isinstance(obj, Number):
        return lift(obj, wanted)
    host = np.asarray(require_plain(obj), wanted)
    return constant(host) if is_tracing else wrap_host(host)._to_device(chosen)


def array(obj: Any, /, dtype: DTypeLike | None = None, *, device: Device | None = None) -> Array:
    """`asarray`, but always a copy."""
    return asarray(obj, dtype, device=device, copy=True)


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """A copy of another library's array; CUDA memory on the same GPU is copied there."""
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    if copy is False:
        raise BufferError("another library's array can only be copied to a device")
    return _dlpack.copy_from(x, choose_device(device))


@operation
def _convert(x: ArrayLike, dtype: DType | None) -> Array:
    x = lift(x)
    return cast(x, x.dtype if dtype is None else dtype)


def astype(
    x: ArrayLike, /, dtype: DTypeLike, *, copy: bool = True, device: Device | None = None
) -> Array:
    """The elements as another type. Floats saturate as integers, and NaN becomes 0."""
    wanted = as_dtype(dtype)
    if device is not None and (source := asarray(x)).device != choose_device(device):
        x, copy = source._to_device(device), False
    if not copy and isinstance(x, Array) and x.dtype == wanted:
        return x
    return _convert(x, wanted)


def copy(x: ArrayLike, /) -> Array:
    """A new row-major array with the same elements."""
    # A transfer compiles nothing, but runs at a fraction of a kernel's speed.
    if type(x) is Array and x._row_major and x.nbytes < 1 << 20 and _native.current_trace() is None:
        return x._to_device(x.device)
    return _convert(x, None)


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
    if any(isinstance(number, Array) for number in given):
        raise TypeError("inside nd.jit, the length of arange cannot depend on an array")
    natural = _dtypes.promote(INT64, *map(kind_of, given))
    wanted = _dtype_or(dtype, natural)
    if len(given) == 1 and natural == INT64:
        return iota([greatest(as_dim(start), 0)], 0, wanted)  # type: ignore[arg-type]
    first, last = (0, start) if stop is None else (start, stop)
    step = 1 if step is None else step
    # As in NumPy, the step is the difference of the first two elements in their own type.
    wide = _dtypes.widened(wanted)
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
    natural = _dtypes.promote(*map(kind_of, ends), float)
    first, last = (lift(end, natural) for end in ends)
    count = as_dim(num)
    intervals = greatest(count - 1 if endpoint else count, 1)
    distance = last - first
    position = iota([count] + [1] * distance.ndim, 0)
    step = distance / lift(intervals, _dtypes.part_of(natural))
    result = nd.astype(position, natural) * step + first
    result = nd.where(position == lift(intervals), last, result)
    wanted = _dtype_or(dtype, natural)
    return lift(nd.floor(result) if _dtypes.is_integer(wanted) else result, wanted)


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
    return nd.where(_diagonal_numbers(x) <= k, x, False)


@operation
def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros below diagonal `k` of the last two axes."""
    x = lift(x)
    return nd.where(_diagonal_numbers(x) >= k, x, False)


@operation
def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """The coordinates of a grid; with "xy", the first two arrays run along columns and rows."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [
        nd.expand_dims(nd.reshape(lift(x), -1), [other for other in axes if other != axis])
        for x, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(map(copy, nd.broadcast_arrays(*lines)))
