"""Runs one of NumPy's functions on copies of device arrays, and says so."""

from __future__ import annotations

import collections
import os
import sys
import time
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from .. import _native
from .array import Array, HostArray
from .errors import HostFallbackWarning
from .extension import PACKAGE

_NOT_CALLERS = (PACKAGE, os.path.dirname(np.__file__) + os.sep)

# By the name of a function, for `python -m ndopt --profile`.
calls: collections.Counter[str] = collections.Counter()
seconds: dict[str, float] = collections.defaultdict(float)
# A name, and the filters that let its warning pass. Under others it may be an error.
_warned: set[tuple[Any, ...]] = set()


def _warn_once(name: str, reason: str) -> None:
    key = (name, *warnings.filters)
    if key in _warned:
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_NOT_CALLERS):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{name} ran on the host, since {reason}", HostFallbackWarning, level)
    _warned.add(key)


def _bits(array: HostArray) -> HostArray:
    return array.reshape(-1).view(np.uint8)


def run_on_host(
    name: str,
    reason: str,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """What the function writes to a copy reaches its array. New results stay on the host."""
    start = time.perf_counter()
    # By the `id` of an array: it, its copy, and the copy as it was.
    copies: dict[int, tuple[Array, HostArray, HostArray]] = {}

    def download(item: Any) -> Any:
        if not isinstance(item, Array):
            return item
        if id(item) not in copies:
            host = item._to_numpy()
            host.flags.writeable = item._mutable
            copies[id(item)] = (item, host, host.copy())
        return copies[id(item)][1]

    args, kwargs = _native.map_tree((args, kwargs), download)
    result = function(*args, **kwargs)
    if not copies:
        return result
    _warn_once(name, reason)
    for array, host, before in copies.values():
        if not np.array_equal(_bits(host), _bits(before)):
            array[...] = host
    calls[name] += 1
    seconds[name] += time.perf_counter() - start
    originals = {id(host): array for array, host, _ in copies.values()}
    if type(result) is tuple:
        return tuple(originals.get(id(part), part) for part in result)
    return originals.get(id(result), result)
