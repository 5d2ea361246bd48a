"""Brings data to a device, and copies it or converts it there."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, ArrayLike, wrap_host
from .._core.devices import choose_device
from .._core.dtypes import DType, DTypeLike, as_dtype
from .._core.host import require_plain
from .._native import Device
from .._tracing.numbers import Number
from .._tracing.operands import cast, from_data, is_weak, lift, stack_traced
from .._tracing.operation import operation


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
        if not (copy or moves or is_weak(obj) or (wanted is not None and wanted != obj.dtype)):
            return obj
        if may_copy:
            return astype(obj, obj.dtype if wanted is None else wanted, device=device)
    if not may_copy:
        raise ValueError("unable to avoid a copy while creating an array as requested")
    chosen = choose_device(device)
    if is_tracing or isinstance(obj, Number):
        return from_data(obj, wanted)
    return wrap_host(np.asarray(require_plain(obj), wanted))._to_device(chosen)


def array(obj: Any, /, dtype: DTypeLike | None = None, *, device: Device | None = None) -> Array:
    """`asarray`, but always a copy."""
    return asarray(obj, dtype, device=device, copy=True)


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
