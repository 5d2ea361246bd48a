"""Booleans as the bits of bytes."""

from __future__ import annotations

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import BOOL
from .._ops import reductions, views
from .._ops.manipulation import pad_with
from .._tracing.numbers import as_dim
from .._tracing.operands import iota, lift
from .._tracing.operation import operation
from .._tracing.trace import Dim, greatest

_BYTE = np.dtype(np.uint8)


def _shifts(bitorder: str) -> Array:
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}")
    return iota([8], 0, _BYTE) if bitorder == "little" else 7 - iota([8], 0, _BYTE)


def _padded(x: Array, count: Dim) -> Array:
    return pad_with(lift(x), False, [*[(0, 0)] * (x.ndim - 1), (0, count)])


@operation
def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """A byte for each eight booleans of `a` along `axis`, or flattened, in that `bitorder`.

    >>> print(nd.packbits([1, 0, 1], bitorder="little"))
    [5]
    """
    x, axis = views.flattened_unless(lift(a), axis)
    if dtypes.is_inexact(x.dtype):
        raise TypeError(f"packbits takes integers or booleans, not {x.dtype}")
    bits = views.moveaxis(lift(lift(x, BOOL), _BYTE), axis, -1)
    count = (bits._dims[-1] + 7) // 8
    groups = views.reshape(_padded(bits, count * 8 - bits._dims[-1]), [*bits._dims[:-1], count, 8])
    return views.moveaxis(reductions.sum(groups << _shifts(bitorder), -1, _BYTE), -1, axis)


@operation
def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """The inverse of `packbits`. `count` is how many bits to give, or if negative to leave off.

    The other parameters are those of `packbits`.

    >>> print(nd.unpackbits(nd.asarray([5], nd.uint8), count=3, bitorder="little"))
    [1 0 1]
    """
    x, axis = views.flattened_unless(lift(a), axis)
    if x.dtype != _BYTE:
        raise TypeError(f"unpackbits takes uint8, not {x.dtype}")
    x = views.moveaxis(x, axis, -1)
    length = x._dims[-1] * 8
    bits = views.reshape((x[..., None] >> _shifts(bitorder)) & 1, [*x._dims[:-1], length])
    if count is not None:
        if count < 0 and -count > int(length):
            raise ValueError("-count larger than number of elements")
        bits = _padded(bits, greatest(as_dim(count) - length, 0))[..., :count]
    return views.moveaxis(bits, -1, axis)
