"""Refuses data from the host that would lose its meaning on a device."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .. import _native
from .array import Array, HostArray, wrap_host

_ARITHMETIC = ("__mul__", "__array_ufunc__", "__array_function__")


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


def wraps_arrays(cls: type) -> bool:
    """Whether it is another library's array that can hold ours, and so does the arithmetic."""
    return cls.__module__.startswith(("dask.array.", "xarray."))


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
