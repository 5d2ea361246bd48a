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
    return letter == "F" or (letter == "A" and isinstance(like, np.ndarray) and like.flags.fnc)


def device_for(device: Device | None, like: Any) -> Device | None:
    """NumPy's `like` asks for an array of the same kind as another, which here means its device."""
    return like.device if device is None and isinstance(like, Array) else device


def reversed_axes(x: Array) -> Array:
    return x._transpose(range(x.ndim)[::-1]) if x.ndim > 1 else x


def as_owner(view: Array) -> Array:
    """The only view of a new array, which then has no `base`."""
    if hasattr(view, "_base"):
        delattr(view, "_base")
    return view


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
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
    like: Array | None = None,
) -> Array:
    """An array of any `a` that NumPy takes; an array is itself unless it must be converted.

    It has that `dtype` and `order`, and is on `device` or that of `like`. `copy` demands a copy, or
    if False forbids one. Unlike in NumPy, a NumPy array is always copied.

    >>> print(nd.asarray([1, 2], float))
    [1. 2.]
    """
    if like is not None:
        device = device_for(device, like)
    if order is not None:
        return _in_order(
            asarray(a, dtype, device=device, copy=None if copy else copy), a, order, copy
        )
    wanted = None if dtype is None else as_dtype(dtype)
    is_tracing = _native.current_trace() is not None
    may_copy = copy is None or copy
    if is_tracing and isinstance(a, (list, tuple)):
        a = stack_traced(a, wanted)
    if isinstance(a, Array):
        moves = device is not None and choose_device(device) != a.device
        if not (copy or moves or is_weak(a) or (wanted is not None and wanted != a.dtype)):
            return a
        if may_copy:
            return astype(a, a.dtype if wanted is None else wanted, device=device)
    if not may_copy:
        raise ValueError(_MUST_COPY)
    chosen = choose_device(device)
    if is_tracing or isinstance(a, Number):
        return from_data(a, wanted)
    if device is None and _starts_with_rows(a):
        return _convert(a, wanted)
    return wrap_host(np.asarray(require_plain(a), wanted))._to_device(chosen)


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = True,
    order: str | None = None,
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 0,
    like: Array | None = None,
) -> Array:
    """`asarray`, but by default a copy. Axes of size 1 are put in front, up to `ndmin`.

    It is row-major unless `order` asks for "F", where NumPy's follows `object`. More than `ndmax`
    axes are refused, unless that is 0. `subok` is ignored, and the other parameters are those of
    `asarray`.

    >>> print(nd.array([1, 2], ndmin=2))
    [[1 2]]
    """
    x = asarray(object, dtype, order, device=device, copy=copy, like=like)
    if 0 < ndmax < x.ndim:
        raise ValueError(f"the array has {x.ndim} dimensions, but ndmax is {ndmax}")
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
    subok: bool = True,
    copy: bool = True,
    *,
    device: Device | None = None,
) -> Array:
    """The elements as another type. Floats saturate as integers, and NaN becomes 0.

    `casting` is the rule that `dtype` must meet, and `order` and `device` are as for `asarray`.
    Without `copy`, it may be `x` itself. `subok` is ignored.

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


def copy(a: ArrayLike, order: str = "C", subok: bool = False) -> Array:
    """A new array with the elements of `a`; row-major, unless `order` asks for "F".

    `numpy.copy` instead follows the layout of `a`, by default and for "K". `subok` is ignored.

    >>> print(nd.copy([1, 2]))
    [1 2]
    """
    if order != "C" and wants_columns(order, a):
        return as_owner(reversed_axes(copy(reversed_axes(asarray(a)))))
    # A transfer compiles nothing, but runs at a fraction of a kernel's speed.
    if type(a) is Array and a._row_major and a.nbytes < 1 << 20 and _native.current_trace() is None:
        return a._to_device(a.device)
    return _convert(a, None)
