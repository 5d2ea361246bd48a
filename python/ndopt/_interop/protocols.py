"""What NumPy, the Array API, DLPack and pickle ask of an array."""

from __future__ import annotations

import sys
from collections.abc import Collection
from types import ModuleType
from typing import Any

import numpy as np

from .._core.array import Array, extends_array
from .._core.fallback import run_on_host
from .._core.host import wraps_arrays
from .._ops import copies
from .._tracing.numbers import Extent, Number
from . import counterparts, dlpack, sycl

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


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
        if any(wraps_arrays(type(x)) for x in inputs) and "out" not in kwargs:
            return NotImplemented
        return counterparts.call(ufunc, inputs, kwargs, method)

    def __array_function__(
        self: Any,
        function: Any,
        types: Collection[type],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        if not any(_has_own_functions(cls) and cls not in (Number, Extent) for cls in types):
            return counterparts.call(function, args, kwargs)
        if any(map(wraps_arrays, types)):
            return NotImplemented
        # Their library may refuse arrays that it does not know.
        reason = "it was also given another library's array"
        return run_on_host(f"numpy.{function.__name__}", reason, function, args, kwargs)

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
