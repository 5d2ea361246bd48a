"""Arrays of the runtime that are not on a device."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _native
from ._dtypes import DType, name_of

if TYPE_CHECKING:
    from ._array import Array

HostArray: TypeAlias = np.ndarray[Any, Any]

_ARITHMETIC = ("__mul__", "__array_ufunc__", "__array_function__")


def wrap_host(array: HostArray) -> Array:
    """The same memory, or a read-only copy if the byte order is not the device's."""
    name = name_of(array.dtype)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
        array.flags.writeable = False
    address, is_read_only = array.__array_interface__["data"]
    return _native.wrap(address, name, array.shape, array.strides, not is_read_only, array)


def require_plain(data: Any) -> Any:
    """Refuses masked elements, in nested sequences too, which would turn into their filling."""
    masked = sys.modules.get("numpy.ma")

    def check(item: object) -> None:
        if masked and isinstance(item, masked.MaskedArray) and masked.is_masked(item):
            raise TypeError(
                "arrays on a device have no mask; fill it first, with x.filled(value), or drop the "
                "masked elements with x.compressed()"
            )

    if masked:
        _native.map_tree(data, check)
    return data


def wrap_operand(array: HostArray) -> Array:
    """`wrap_host`, for an array that is taken to mean what it does to NumPy."""
    cls = type(array)
    if cls is not np.ndarray:
        require_plain(array)
        differs = (getattr(cls, name) is not getattr(np.ndarray, name) for name in _ARITHMETIC)
        if any(differs) and cls.__module__.split(".")[:2] != ["numpy", "ma"]:
            raise TypeError(
                f"a {cls.__name__} has arithmetic of its own, which would be lost on a device; "
                "pass np.asarray(x) for its plain elements"
            )
    return wrap_host(array)


def shadow(
    dtype: DType, shape: Sequence[int], strides: Sequence[int] = (), *, mutable: bool = True
) -> Array:
    """A layout without memory: its views have the shapes, and the errors, of real ones."""
    return _native.wrap(1 << 56, name_of(dtype), shape, strides, mutable, None)
