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
from .copies import as_owner, asarray, copy, device_for, wants_columns


def _dtype_or(dtype: DTypeLike | None, default: DTypeLike) -> DType:
    return as_dtype(default if dtype is None else dtype)


def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
    like: Array | None = None,
) -> Array:
    """An array with one value everywhere.

    It has that `shape`, by default the `dtype` of `fill_value`, and is on `device` or that of
    `like`. `order` is "C" or "F".

    >>> print(nd.full(3, 7))
    [7 7 7]
    """
    if like is not None:
        device = device_for(device, like)
    if order != "C" and wants_columns(order):
        if np.iterable(fill_value):
            return copy(full(shape, fill_value, dtype, device=device), "F")
        return as_owner(full(as_dims(shape)[::-1], fill_value, dtype, device=device).T)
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


def zeros(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
    like: Array | None = None,
) -> Array:
    """An array of zeros.

    It has that `shape` and `dtype`, by default float64, and is on `device` or that of `like`.
    `order` is "C" or "F".

    >>> print(nd.zeros(3, int))
    [0 0 0]
    """
    return full(shape, 0, _dtype_or(dtype, FLOAT64), order, device=device, like=like)


def ones(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
    like: Array | None = None,
) -> Array:
    """An array of ones.

    It has that `shape` and `dtype`, by default float64, and is on `device` or that of `like`.
    `order` is "C" or "F".

    >>> print(nd.ones(3, int))
    [1 1 1]
    """
    return full(shape, 1, _dtype_or(dtype, FLOAT64), order, device=device, like=like)


def empty(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
    like: Array | None = None,
) -> Array:
    """An array whose elements are arbitrary.

    It has that `shape` and `dtype`, by default float64, and is on `device` or that of `like`.
    `order` is "C" or "F".

    >>> nd.empty((2, 3)).shape
    (2, 3)
    """
    if like is not None:
        device = device_for(device, like)
    if order != "C" and wants_columns(order):
        return as_owner(empty(as_dims(shape)[::-1], dtype, device=device).T)
    if _native.current_trace() is not None:
        return zeros(shape, dtype, device=device)
    sizes = [*map(int, as_dims(shape))]
    return _native.allocate(choose_device(device), name_of(_dtype_or(dtype, FLOAT64)), sizes)


def _like(
    x: ArrayLike, dtype: DTypeLike | None, order: str, device: Device | None, shape: Shape | None
) -> dict[str, Any]:
    model = x if isinstance(x, (Array, np.ndarray)) else asarray(x, device=device)
    is_ours = isinstance(model, Array)
    if shape is None:
        shape = model._dims if isinstance(model, Array) else model.shape
    return {
        "shape": shape,
        "dtype": _dtype_or(dtype, model.dtype),
        "order": "F" if order != "K" and wants_columns(order, model) else "C",
        "device": device or (model.device if is_ours else None),
    }


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """`full` of `fill_value`, with the shape and by default the type and device of `a`.

    `dtype`, `shape` and `device` replace those of `a`. It is row-major unless `order` asks for "F",
    where NumPy's follows `a`. `subok` is ignored.

    >>> print(nd.full_like([1, 2], 7))
    [7 7]
    """
    return full(fill_value=fill_value, **_like(a, dtype, order, device, shape))


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """`zeros`, with the shape and by default the type and device of `a`.

    `dtype`, `shape` and `device` replace those of `a`. It is row-major unless `order` asks for "F",
    where NumPy's follows `a`. `subok` is ignored.

    >>> print(nd.zeros_like([1, 2]))
    [0 0]
    """
    return zeros(**_like(a, dtype, order, device, shape))


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """`ones`, with the shape and by default the type and device of `a`.

    `dtype`, `shape` and `device` replace those of `a`. It is row-major unless `order` asks for "F",
    where NumPy's follows `a`. `subok` is ignored.

    >>> print(nd.ones_like([1, 2]))
    [1 1]
    """
    return ones(**_like(a, dtype, order, device, shape))


def empty_like(
    prototype: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """`empty`, with the shape and by default the type and device of `prototype`.

    `dtype`, `shape` and `device` replace those of `prototype`. It is row-major unless `order` asks
    for "F", where NumPy's follows `prototype`. `subok` is ignored.

    >>> nd.empty_like([1, 2]).shape
    (2,)
    """
    return empty(**_like(prototype, dtype, order, device, shape))


def _count_steps(start: Any, stop: Any, step: Any) -> int:
    if all(isinstance(number, (int, np.integer)) for number in (start, stop, step)):
        return max(-((int(start) - int(stop)) // int(step)), 0)
    return max(math.ceil((float(stop) - float(start)) / float(step)), 0)


@operation
def arange(
    start: float | None = None,
    stop: float | None = None,
    step: float | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
    like: Array | None = None,
) -> Array:
    """The numbers from `start`, by default 0, in steps of `step`, by default 1, before `stop`.

    They have that `dtype`, and are on `device` or that of `like`.

    >>> print(nd.arange(1, 8, 3))
    [1 4 7]
    """
    choose_device(device)
    if start is None:
        if stop is None:
            raise TypeError("arange needs a stop")
        start = 0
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
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> Any:
    """`num` evenly spaced numbers from `start` to `stop`.

    `stop` is the last, unless `endpoint` is False. Ends that are arrays give a new axis at `axis`.
    With `retstep`, it also gives the spacing. The numbers are converted to `dtype`, rounding down
    for integers, and are on `device`.

    >>> print(nd.linspace(0, 1, 3))
    [0.  0.5 1. ]
    """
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
    result = lift(elementwise.floor(result) if dtypes.is_integer(wanted) else result, wanted)
    result = views.moveaxis(result, 0, axis)
    if not retstep:
        return result
    return result, elementwise.where(lift(count) > int(endpoint), step, np.nan)


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
    like: Array | None = None,
) -> Array:
    """A matrix with ones on diagonal `k` and zeros elsewhere.

    It has `N` rows and `M` columns, by default as many. The other parameters are those of `zeros`.

    >>> nd.eye(2, 3, dtype=int).tolist()
    [[1, 0, 0], [0, 1, 0]]
    """
    matrix = _eye(N, N if M is None else M, k, dtype, device_for(device, like))
    return matrix if order == "C" else asarray(matrix, order=order)


@operation
def _eye(rows: int, columns: int, k: int, dtype: DTypeLike | None, device: Device | None) -> Array:
    choose_device(device)
    dims = as_dims([rows, columns])
    return lift(iota(dims, 1) - iota(dims, 0) == k, _dtype_or(dtype, FLOAT64))


def _diagonal_numbers(x: Tracer) -> Array:
    if x.ndim == 0:
        raise ValueError("a triangle needs an array of at least one dimension")
    dims = x._dims[-2:] if x.ndim > 1 else x._dims * 2
    return iota(dims, 1) - iota(dims, 0)


@operation
def tril(m: ArrayLike, k: int = 0) -> Array:
    """A copy of `m` with zeros above diagonal `k` of the last two axes.

    >>> nd.tril([[1, 2], [3, 4]]).tolist()
    [[1, 0], [3, 4]]
    """
    m = lift(m)
    return elementwise.where(_diagonal_numbers(m) <= k, m, False)


@operation
def triu(m: ArrayLike, k: int = 0) -> Array:
    """A copy of `m` with zeros below diagonal `k` of the last two axes.

    >>> nd.triu([[1, 2], [3, 4]]).tolist()
    [[1, 2], [0, 4]]
    """
    m = lift(m)
    return elementwise.where(_diagonal_numbers(m) >= k, m, False)


@operation
def meshgrid(
    *arrays: ArrayLike,
    indexing: Literal["xy", "ij"] = "xy",
    sparse: bool = False,
    copy: bool = True,
) -> tuple[Array, ...]:
    """The coordinates of a grid; with "xy", the first two `arrays` run along columns and rows.

    With `indexing` "ij" they run in order. If `sparse`, each has only its own axis. They are
    copies, whatever `copy` says.

    >>> [x.shape for x in nd.meshgrid([1, 2], [3, 4, 5], sparse=True)]
    [(1, 2), (3, 1)]
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [
        views.expand_dims(views.reshape(lift(x), -1), [other for other in axes if other != axis])
        for x, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(map(copies.copy, lines if sparse else views.broadcast_arrays(*lines)))
