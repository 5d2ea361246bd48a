"""Brings data to a device, and copies it or converts it there."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, ArrayLike, wrap_host
from .._core.devices import choose_device
from .._core.dtypes import DType, DTypeLike, as_dtype, can_cast
from .._core.host import require_plain
from .._native import Device
from .._tracing.numbers import Number
from .._tracing.operands import cast, from_data, is_weak, lift, stack_traced
from .._tracing.operation import operation
from .._tracing.tracer import Tracer

# Many short rows go through the host, which is quicker than tracing each. The length is in bytes.
_FEW_ROWS, _LONG_ROW = 64, 1 << 20
_MUST_COPY = "unable to avoid a copy while creating an array as requested"


def is_column_major(x: Array) -> bool:
    if isinstance(x, Tracer):
        x.pin_layout()
    return _native.Array._transpose(x, range(x.ndim)[::-1])._row_major


def is_row_major(x: Array) -> bool:
    if isinstance(x, Tracer) and not x._is_always_row_major:
        x.pin_layout()
    return x._row_major


def wants_columns(order: str | None, like: Any = None) -> bool:
    """Whether NumPy's `order` asks for column-major elements, of a result made from `like`."""
    letter = "C" if order is None else str(order).upper()
    if letter not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    if letter == "A" and isinstance(like, Array):
        return is_column_major(like) and not is_row_major(like)
    return letter == "F" or (letter == "A" and isinstance(like, np.ndarray) and np.isfortran(like))


def reversed_axes(x: Array) -> Array:
    return x._transpose(range(x.ndim)[::-1]) if x.ndim > 1 else x


def _has_order(x: Array, order: str | None) -> bool:
    if wants_columns(order, x):
        return is_column_major(x)
    return order not in ("C", "c") or is_row_major(x)


def _starts_with_rows(obj: Any) -> bool:
    """Whether it is nested lists of arrays that are better stacked where they are."""
    count = 1
    while isinstance(obj, (list, tuple)) and obj:
        obj, count = obj[0], count * len(obj)
    is_row = isinstance(obj, Array) and obj.ndim > 0
    return is_row and (count <= _FEW_ROWS or obj.nbytes >= _LONG_ROW)


def _in_order(x: Array, source: Any, order: str, copies: bool | None) -> Array:
    """`x`, which was made from `source`, in the layout that `order` asks for."""
    order = "F" if wants_columns(order, source) else order
    if _has_order(x, order) and not (copies and x is source):
        return x
    if copies is not None and not copies:
        raise ValueError(_MUST_COPY)
    return copy(x, order)


def asarray(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """An array of anything that NumPy takes; an array is itself unless it must be converted.

    It has that `dtype` and `order`, and is on `device`. `copy` demands a copy, or if False forbids
    one. Unlike in NumPy, a NumPy array is always copied.

    >>> print(nd.asarray([1, 2], float))
    [1. 2.]
    """
    if order is not None:
        return _in_order(
            asarray(obj, dtype, device=device, copy=None if copy else copy), obj, order, copy
        )
    wanted = None if dtype is None else as_dtype(dtype)
    is_tracing = _native.current_trace() is not None
    may_copy = copy is None or copy
    if is_tracing and isinstance(obj, (list, tuple)):
        obj = stack_traced(obj, wanted)
    if isinstance(obj, Array):
        moves = device is not None and choose_device(device) != obj.device
        if not (copy or moves or is_weak(obj) or (wanted is not None and wanted != obj.dtype)):
            return obj
        if may_copy:
            return astype(obj, obj.dtype if wanted is None else wanted, device=device)
    if not may_copy:
        raise ValueError(_MUST_COPY)
    chosen = choose_device(device)
    if is_tracing or isinstance(obj, Number):
        return from_data(obj, wanted)
    if device is None and _starts_with_rows(obj):
        return _convert(obj, wanted)
    return wrap_host(np.asarray(require_plain(obj), wanted))._to_device(chosen)


def array(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = True,
    order: str | None = None,
    ndmin: int = 0,
) -> Array:
    """`asarray`, but by default a copy. Axes of size 1 are put in front, up to `ndmin`.

    It is row-major unless `order` asks for "F", where NumPy's follows `obj`.

    >>> print(nd.array([1, 2], ndmin=2))
    [[1 2]]
    """
    x = asarray(obj, dtype, order, device=device, copy=copy)
    return x._expand_dims(range(ndmin - x.ndim)) if ndmin > x.ndim else x


@operation
def _convert(x: ArrayLike, dtype: DType | None) -> Array:
    x = lift(x)
    return cast(x, x.dtype if dtype is None else dtype)


def astype(
    x: ArrayLike,
    /,
    dtype: DTypeLike,
    order: str = "K",
    casting: str = "unsafe",
    *,
    copy: bool = True,
    device: Device | None = None,
) -> Array:
    """The elements as another type. Floats saturate as integers, and NaN becomes 0.

    `casting` is the rule that `dtype` must meet, and `order` and `device` are as for `asarray`.
    Without `copy`, it may be `x` itself.

    >>> print(nd.astype(nd.asarray([1.5, -2.5]), int))
    [ 1 -2]
    """
    wanted = as_dtype(dtype)
    if casting != "unsafe" and not can_cast(given := asarray(x).dtype, wanted, casting):
        raise TypeError(f"cannot cast from {given} to {wanted} with casting rule {casting!r}")
    if order != "K":
        return asarray(x, wanted, order, device=device, copy=copy or None)
    if device is not None and (source := asarray(x)).device != choose_device(device):
        x, copy = source._to_device(device), False
    if not copy and isinstance(x, Array) and x.dtype == wanted:
        return x
    return _convert(x, wanted)


def copy(x: ArrayLike, /, order: str = "C") -> Array:
    """A new array with the same elements; row-major, unless `order` asks for "F".

    >>> print(nd.copy([1, 2]))
    [1 2]
    """
    if order != "C" and wants_columns(order, x):
        return reversed_axes(copy(reversed_axes(asarray(x))))
    # A transfer compiles nothing, but runs at a fraction of a kernel's speed.
    if type(x) is Array and x._row_major and x.nbytes < 1 << 20 and _native.current_trace() is None:
        return x._to_device(x.device)
    return _convert(x, None)
