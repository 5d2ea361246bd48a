"""What NumPy, the Array API, DLPack and pickle ask of an array."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, extends_array
from .._ops import copies, products
from .._ops.ufuncs import BY_UFUNC
from . import dlpack

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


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
        function = products.matmul if ufunc is np.matmul else BY_UFUNC.get(ufunc)
        if function is not None and method == "__call__" and kwargs.keys() <= {"out"}:
            return function(*inputs, **kwargs)
        # NumPy would write to a copy.
        written = (*kwargs.get("out", ()), *(inputs[:1] if method == "at" else ()))
        if any(isinstance(x, Array) for x in written):
            return NotImplemented
        on_host = _native.map_tree(
            (inputs, kwargs), lambda x: np.asarray(x) if hasattr(x, "__array_ufunc__") else x
        )
        return getattr(ufunc, method)(*on_host[0], **on_host[1])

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
