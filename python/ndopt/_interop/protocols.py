"""What NumPy, the Array API, DLPack and pickle ask of an array."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Collection
from types import ModuleType
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, extends_array
from .._ops import copies, products, scatters
from .._ops.einsum import einsum
from .._ops.ufuncs import BY_UFUNC
from .._ops.unbuffered import AT
from .._tracing.numbers import Extent, Number
from . import dlpack, sycl

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_PRODUCTS: list[Callable[..., Array]] = [
    einsum,
    products.dot,
    products.inner,
    products.kron,
    products.matmul,
    products.matvec,
    products.outer,
    products.tensordot,
    products.vecdot,
    products.vecmat,
]
# By NumPy's function or ufunc. `matvec` and `vecmat` came with NumPy 2.2.
_COUNTERPARTS: dict[Any, Callable[..., Any]] = BY_UFUNC | {
    getattr(np, ours.__name__): ours for ours in _PRODUCTS if hasattr(np, ours.__name__)
}
_COUNTERPARTS[np.put_along_axis] = scatters.put_along_axis


def _takes(function: Callable[..., Array], args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether it has those parameters, and a device can hold the NumPy arrays among them."""
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    on_host = (x for x in (*args, *kwargs.values()) if isinstance(x, np.ndarray))
    return all(type(x) is np.ndarray and x.dtype.name in _native.TYPE_NAMES for x in on_host)


def _has_own_functions(cls: Any) -> bool:
    is_plain = cls.__array_function__ is np.ndarray.__array_function__
    return not is_plain and not issubclass(cls, Array)


@extends_array
class _Protocols:
    def __reduce__(self: Any) -> tuple[Any, ...]:
        return copies.asarray, (self._to_numpy(),)

    def __array_namespace__(self: Any, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in (None, *API_VERSIONS):
            raise ValueError(f"version {api_version!r} of the Array API is not supported")
        return sys.modules[Array.__module__]

    def __array_ufunc__(
        self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any
    ) -> Any:
        function = _COUNTERPARTS.get(ufunc)
        if function is not None and method == "__call__" and kwargs.keys() <= {"out"}:
            return function(*inputs, **kwargs)
        if method == "at" and ufunc in AT and isinstance(inputs[0], Array):
            return AT[ufunc](*inputs)
        # NumPy would write to a copy.
        written = (*kwargs.get("out", ()), *(inputs[:1] if method == "at" else ()))
        if any(isinstance(x, Array) for x in written):
            return NotImplemented
        on_host = _native.map_tree(
            (inputs, kwargs), lambda x: np.asarray(x) if hasattr(x, "__array_ufunc__") else x
        )
        return getattr(ufunc, method)(*on_host[0], **on_host[1])

    def __array_function__(
        self: Any,
        function: Any,
        types: Collection[type],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        if not hasattr(function, "_implementation"):
            # It makes an array, and was given ours as `like=`, which is not among `kwargs`.
            return function(*args, **kwargs)
        others = {cls for cls in types if _has_own_functions(cls)}
        if others - {Number, Extent}:
            # Their library may refuse arrays that it does not know.
            on_host = _native.map_tree(
                (args, kwargs), lambda x: np.asarray(x) if isinstance(x, Array) else x
            )
            return function(*on_host[0], **on_host[1])
        if (ours := _COUNTERPARTS.get(function)) and _takes(ours, args, kwargs):
            return ours(*args, **kwargs)
        return NotImplemented if others else function._implementation(*args, **kwargs)

    def __dlpack__(
        self: Any,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self: Any) -> tuple[int, int]:
        return dlpack.locate(self._device)

    @property
    def __sycl_usm_array_interface__(self: Any) -> dict[str, Any]:
        return sycl.describe(self)
