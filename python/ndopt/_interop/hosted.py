"""Functions whose work is NumPy's, on the host, and whose results go to the device."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, ArrayLike, HostArray
from .._core.dtypes import DTypeLike
from .._core.fallback import run_on_host
from .._native import Device
from .._ops.copies import asarray, device_for


def uploaded(result: Any, device: Device | None = None) -> Any:
    """With each NumPy array on the device, unless a device cannot hold its type."""
    if isinstance(result, (tuple, list)) and all(
        isinstance(x, (np.ndarray, np.generic)) for x in result
    ):
        parts = [uploaded(part, device) for part in result]
        return result._make(parts) if hasattr(result, "_make") else type(result)(parts)
    is_plain = type(result) is np.ndarray and result.dtype.name in _native.TYPE_NAMES
    return asarray(result, order="A", device=device) if is_plain and result.ndim else result


def _read_only_copy(x: Array) -> HostArray:
    """Column-major if `x` is, since by default NumPy iterates in the order of memory."""
    host = np.asarray(x, order="F" if x.flags.fnc else "C")
    host.flags.writeable = False
    return host


def frombuffer(
    buffer: Any,
    dtype: DTypeLike = float,
    count: int = -1,
    offset: int = 0,
    *,
    like: Array | None = None,
) -> Array:
    """`count` elements of `dtype` from `buffer`, after `offset` bytes. Unlike NumPy's, a copy.

    `like` is as for `asarray`.

    >>> print(nd.frombuffer(b"abc", nd.uint8, offset=1))
    [98 99]
    """
    return asarray(np.frombuffer(buffer, dtype, count, offset), like=like)


def fromiter(
    iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, like: Array | None = None
) -> Array:
    """The first `count` numbers that `iter` gives, or all, as `dtype`.

    `like` is as for `asarray`.

    >>> print(nd.fromiter((k * k for k in range(3)), int))
    [0 1 4]
    """
    return asarray(np.fromiter(iter, dtype, count), like=like)


def fromfile(
    file: Any,
    dtype: DTypeLike = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    like: Array | None = None,
) -> Any:
    """`count` elements of `dtype` from `file`, after `offset` bytes; or from text, split at `sep`.

    `like` is as for `asarray`.

    >>> nd.arange(3.0).tofile("ramp.bin")
    >>> print(nd.fromfile("ramp.bin"))
    [0. 1. 2.]
    """
    return uploaded(np.fromfile(file, dtype, count, sep, offset=offset), device_for(None, like))


def loadtxt(fname: Any, *args: Any, like: Array | None = None, **kwargs: Any) -> Any:
    """The table that `numpy.loadtxt` reads from `fname`. Text and records stay NumPy's.

    `args` and `kwargs` are passed on to it, and `like` is as for `asarray`.

    >>> print(nd.loadtxt(["1,2,3"], delimiter=","))
    [1. 2. 3.]
    """
    return uploaded(np.loadtxt(fname, *args, **kwargs), device_for(None, like))


def save(file: Any, arr: ArrayLike, allow_pickle: bool = True) -> None:
    """Writes `arr` to `file` in NumPy's `.npy` format. `allow_pickle` matters only for objects.

    >>> nd.save("ramp.npy", nd.arange(3))
    >>> print(nd.load("ramp.npy"))
    [0 1 2]
    """
    # A fault that the array holds is raised before the file is opened.
    np.save(file, np.asanyarray(arr), allow_pickle)


def nditer(op: Any, *args: Any, **kwargs: Any) -> np.nditer:
    """NumPy's iterator over a copy of `op` or of each array in it.

    `args` and `kwargs` go to `numpy.nditer`. Writes to a copy would be lost, so an array on a
    device can only be read.

    >>> [int(k) for k in nd.nditer(nd.asarray([[1, 2], [3, 4]]), order="F")]
    [1, 3, 2, 4]
    """
    operands = op if isinstance(op, (list, tuple)) else [op]
    if not any(isinstance(x, Array) for x in operands):
        return np.nditer(op, *args, **kwargs)
    copies = [_read_only_copy(x) if isinstance(x, Array) else x for x in operands]
    try:
        return np.nditer(copies, *args, **kwargs)
    except ValueError as error:
        if "read-only" in str(error):
            error.add_note(
                "nditer cannot write to a device; assign to x[i] for i in ndindex(x.shape)"
            )
        raise


class vectorize:
    """Makes `pyfunc`, a function of numbers, take arrays.

    `args` and `kwargs` go to `numpy.vectorize`. It runs on the host, with a `HostFallbackWarning`
    if it is given arrays from a device. A formula of this module's functions needs no such help.

    >>> print(nd.vectorize(lambda k: k if k > 1 else 0)([1, 2, 3]))
    [0 2 3]
    """

    def __init__(self, pyfunc: Callable[..., Any] | None = None, *args: Any, **kwargs: Any) -> None:
        if pyfunc is None:
            self._decorate = functools.partial(vectorize, **kwargs)
            return
        functools.update_wrapper(self, pyfunc, updated=())
        self.pyfunc, self._on_host = pyfunc, np.vectorize(pyfunc, *args, **kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(self, "pyfunc"):
            return self._decorate(*args)
        reason = "it calls Python for each element"
        return uploaded(run_on_host("vectorize", reason, self._on_host, args, kwargs))


def roots(p: ArrayLike) -> Any:
    """The roots of the polynomial with the coefficients `p`, found on the host.

    An array from a device gives a `HostFallbackWarning`.

    >>> print(nd.roots([2, -3]))
    [1.5]
    """
    return uploaded(run_on_host("roots", "it needs LAPACK's eigenvalues", np.roots, (p,), {}))
