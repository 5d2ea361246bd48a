"""What the Array API lets a program ask about types and devices."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from .. import _native
from .._core import dtypes
from .._core.array import Array
from .._core.devices import choose_device, devices
from .._core.dtypes import DType, DTypeLike, as_dtype
from .._native import Device
from .._tracing.numbers import is_number
from .._tracing.operands import kind_of


def _dtype_of(item: Any) -> DType:
    return as_dtype(item.dtype if isinstance(item, (Array, np.ndarray)) else item)


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The type that `arrays_and_dtypes` promote to; they may be Python numbers too.

    Unlike NumPy's, it knows only the types that a device holds.

    >>> print(nd.result_type(nd.int8, nd.float16))
    float16
    """
    return dtypes.promote(
        *(kind_of(item) if is_number(item) else _dtype_of(item) for item in arrays_and_dtypes)
    )


def can_cast(from_: Array | DTypeLike, to: DTypeLike, casting: str = "safe") -> bool:
    """Whether promotion can take the type or array `from_` to the type `to`.

    `casting` names another of NumPy's rules.

    >>> print(nd.can_cast(nd.int8, nd.float16))
    True
    """
    return dtypes.can_cast(_dtype_of(from_), as_dtype(to), casting)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether `dtype` is the type `kind`, or of a `kind` such as "integral" or "real floating".

    A tuple stands for any of its members.

    >>> print(nd.isdtype(nd.int8, "integral"))
    True
    """
    dtype = as_dtype(dtype)
    if isinstance(kind, tuple):
        return any(isdtype(dtype, part) for part in kind)
    if not isinstance(kind, str):
        return dtype == as_dtype(kind)
    return np.isdtype(dtypes.widened(dtype), kind)


@dataclasses.dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        return self.smallest_normal

    def __getattr__(self, name: str) -> Any:
        """NumPy's further limits, such as `resolution`."""
        if name.startswith("_") or name == "dtype":
            raise AttributeError(name)
        return getattr(_limits(self.dtype), name)


def _limits(dtype: DType) -> Any:
    import ml_dtypes  # Slow to import; it knows NumPy's types too.

    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def finfo(dtype: Array | DTypeLike) -> FloatInfo:
    """The limits of a floating-point `dtype`, or of the parts of a complex one.

    Unlike NumPy's, `eps`, `max`, `min` and `tiny` are Python floats.

    >>> nd.finfo(nd.float32).bits
    32
    """
    info = _limits(_dtype_of(dtype))
    limits = {name: float(getattr(info, name)) for name in ("eps", "max", "min", "smallest_normal")}
    return FloatInfo(bits=info.bits, dtype=info.dtype, **limits)


def iinfo(int_type: Array | DTypeLike) -> np.iinfo[Any]:
    """The limits of the integer type `int_type`, or of that of an array.

    >>> nd.iinfo(nd.int8).max
    127
    """
    return np.iinfo(_dtype_of(int_type))


class Info:
    """The Array API's inspection functions."""

    def capabilities(self) -> dict[str, Any]:
        """The optional parts of the standard that are present.

        >>> nd.__array_namespace_info__().capabilities()["boolean indexing"]
        True
        """
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _native.MAX_RANK,
        }

    def default_device(self) -> Device:
        """Where arrays are made unless a device is named.

        >>> nd.__array_namespace_info__().default_device() == nd.zeros(3).device
        True
        """
        return choose_device(None)

    def devices(self) -> tuple[Device, ...]:
        """The usable devices.

        >>> nd.__array_namespace_info__().devices() == tuple(nd.devices())
        True
        """
        return tuple(devices())

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        """The types that Python numbers become, whatever `device` says.

        >>> print(nd.__array_namespace_info__().default_dtypes()["integral"])
        int64
        """
        kinds = {"real floating": float, "complex floating": complex}
        kinds |= {"integral": int, "indexing": int}
        return {name: as_dtype(kind) for name, kind in kinds.items()}

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's types that a device computes on, by name. Every device has them all.

        So `device` is only checked. `kind` keeps those that `isdtype` accepts.

        >>> list(nd.__array_namespace_info__().dtypes(kind="real floating"))
        ['float32', 'float64']
        """
        choose_device(device)
        absent = {"float16", "bfloat16"}
        names = (name for name in _native.TYPE_NAMES if name not in absent)
        return {name: as_dtype(name) for name in names if kind is None or isdtype(name, kind)}


def __array_namespace_info__() -> Info:
    """An object that tells the namespace's capabilities, devices and types.

    >>> info = nd.__array_namespace_info__()
    >>> info.default_device() in info.devices()
    True
    """
    return Info()
