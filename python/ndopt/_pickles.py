"""Keeps pickles readable, wherever in the package a function is written.

Pickle names a function by its module. Public ones claim to be in `ndopt` itself; the private
modules that the first release's pickles name all stand for this one.
"""

from __future__ import annotations

import copyreg
import sys
from collections.abc import Callable
from typing import Any

from ._core.array import Array
from ._core.devices import devices
from ._native import Device
from ._ops.inspection import FloatInfo as FloatInfo, Info as Info
from ._programs.jit import with_options

_FORMER_MODULES = (
    "creation cumulative devices elementwise indexing inspection jit manipulation modules "
    "operation products reductions statistics views"
)


class Options:
    """Holds the options of a function that the first release pickled."""


def _restore(function: Callable[..., Any], options: Options) -> Any:
    return with_options(vars(options))(function)


def _device_at(index: int) -> Device:
    return devices()[index]


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(sys.modules[Array.__module__], name)


def publish(namespace: dict[str, Any]) -> None:
    """Takes the package's own names."""
    package = namespace["__name__"]
    for member in namespace.values():
        if (
            callable(member)
            and getattr(member, "__module__", "").startswith(f"{package}._")
            and member is not Device
        ):
            member.__module__ = package
    for name in _FORMER_MODULES.split():
        sys.modules[f"{package}._{name}"] = sys.modules[__name__]
    copyreg.pickle(Device, lambda device: (_device_at, (device.index,)))
