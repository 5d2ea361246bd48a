"""The frequencies of a transform's elements, and their order."""

from __future__ import annotations

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.devices import choose_device
from .._core.dtypes import FLOAT64, DTypeLike, as_dtype
from .._native import Device
from .._ops import elementwise
from .._ops.manipulation import roll
from .._tracing.numbers import as_dim, derive, is_number, peek
from .._tracing.operands import iota, lift
from .._tracing.operation import operation
from .._tracing.shapes import some_axes
from .._tracing.trace import Dim


def _count(n: int) -> Dim:
    if not isinstance(peek(n), (int, np.integer)) and getattr(n, "host_index", None) is None:
        raise ValueError(f"n must be an integer, not {peek(n)!r}")
    if peek(count := as_dim(n)) < 0:
        raise ValueError(f"n must not be negative, but is {peek(count)}")
    return count


def _to_frequencies(cycles: Array, n: int, d: ArrayLike, dtype: DTypeLike | None) -> Array:
    wanted = None if dtype is None else as_dtype(dtype)
    if wanted is not None and (not dtypes.is_inexact(wanted) or wanted.kind == "c"):
        raise ValueError(f"dtype must be a real floating type, not {wanted}")
    if is_number(n) and is_number(d):
        unit = derive(lambda n, d: 1.0 / (n * d), n, d)
    else:
        unit = 1.0 / (lift(n, FLOAT64) * lift(d))
    return lift(lift(cycles, FLOAT64) * unit, wanted)


@operation
def fftfreq(
    n: int, d: ArrayLike = 1.0, device: Device | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequency of each element of the `fft` of `n` samples that lie `d` apart.

    Unlike NumPy's, it takes a `dtype`, which is `float64` by default. The result is on `device`.

    >>> print(nd.fft.fftfreq(4, 0.5))
    [ 0.   0.5 -1.  -0.5]
    """
    choose_device(device)
    count = _count(n)
    positions, size = iota([count], 0), lift(count)
    cycles = elementwise.where(positions * 2 < size, positions, positions - size)
    return _to_frequencies(cycles, n, d, dtype)


@operation
def rfftfreq(
    n: int, d: ArrayLike = 1.0, device: Device | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """`fftfreq`, with its parameters, for the `n // 2 + 1` elements of `rfft`.

    >>> print(nd.fft.rfftfreq(4, 0.5))
    [0.  0.5 1. ]
    """
    choose_device(device)
    return _to_frequencies(iota([_count(n) // 2 + 1], 0), n, d, dtype)


@operation
def fftshift(x: ArrayLike, axes: Axes = None) -> Array:
    """Moves frequency zero to the middle of each of the `axes` of `x`, by default all.

    >>> print(nd.fft.fftshift([0, 1, 2, -2, -1]))
    [-2 -1  0  1  2]
    """
    x = lift(x)
    chosen = some_axes(axes, x.ndim, may_repeat=True)
    return roll(x, [x._dims[axis] // 2 for axis in chosen], chosen)  # type: ignore[misc]


@operation
def ifftshift(x: ArrayLike, axes: Axes = None) -> Array:
    """The inverse of `fftshift`, which differs from it along an axis of odd length.

    The parameters are those of `fftshift`.

    >>> print(nd.fft.ifftshift([-2, -1, 0, 1, 2]))
    [ 0  1  2 -2 -1]
    """
    x = lift(x)
    chosen = some_axes(axes, x.ndim, may_repeat=True)
    return roll(x, [0 - x._dims[axis] // 2 for axis in chosen], chosen)  # type: ignore[misc]
