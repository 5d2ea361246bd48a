"""Arrays of the runtime that are not on a device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _native
from ._dtypes import DType, name_of

if TYPE_CHECKING:
    from ._array import Array

HostArray: TypeAlias = np.ndarray[Any, Any]


def wrap_host(array: HostArray) -> Array:
    """The same memory, or a read-only copy if the byte order is not the device's."""
    name = name_of(array.dtype)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
        array.flags.writeable = False
    address, is_read_only = array.__array_interface__["data"]
    return _native.wrap(address, name, array.shape, array.strides, not is_read_only, array)


def shadow(
    dtype: DType, shape: Sequence[int], strides: Sequence[int] = (), *, mutable: bool = True
) -> Array:
    """A layout without memory: its views have the shapes, and the errors, of real ones."""
    return _native.wrap(1 << 56, name_of(dtype), shape, strides, mutable, None)
