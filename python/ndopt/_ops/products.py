"""Sums of products: each is a multiplication of views, and a reduction."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Literal

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._tracing.operands import deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import some_axes
from .._tracing.trace import Dim, current, greatest, least
from .._tracing.tracer import Tracer
from . import elementwise, reductions, views
from .manipulation import pad_with, padding_mask
from .views import along


def _contract(a: Array, b: Array, count: int = 1, mask: Array | None = None) -> Tracer:
    """Sums the products along the last `count` axes, which do not broadcast.

    Those outside `mask` are left out, even if a factor is not finite.
    """
    axes = tuple(range(-count, 0))
    complaint = "the summed axes must have equal sizes, not {} and {}"
    current().keep_equal(a._dims[a.ndim - count :], b._dims[b.ndim - count :], complaint)
    dtype = dtypes.promote(a.dtype, b.dtype)
    wide = dtypes.widened(dtype)
    a, b = lift(a, wide), lift(b, wide)
    if mask is None or not dtypes.is_inexact(wide):
        return lift(reductions.sum(a * b, axes, wide), dtype)
    # In this form the window schedule needs the mask only for sums that come out as NaN.
    return lift(
        reductions.sum(elementwise.where(mask, elementwise.where(mask, a, 0) * b, 0), axes, wide),
        dtype,
    )


@operation
def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """The matrix product, over any batch axes. It is correct, but not tuned."""
    a, b = lift(x1), lift(x2)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul does not take zero-dimensional operands")
    if b.ndim == 1:
        return deliver(_contract(a, b), out)
    if a.ndim == 1:
        return deliver(_contract(a, b.mT), out)
    return deliver(_contract(views.expand_dims(a, -2), views.expand_dims(b.mT, -3)), out)


@operation
def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The dot product along an axis, with `x1` conjugated."""
    a, b = (views.moveaxis(lift(x), axis, -1) for x in (x1, x2))
    return _contract(elementwise.conj(a) if a.dtype.kind == "c" else a, b)


@operation
def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: int | Sequence[Sequence[int]] = 2) -> Array:
    """Sums products over pairs of axes, or over the last `axes` of `x1` and the first of `x2`."""
    a, b = lift(x1), lift(x2)
    if not isinstance(axes, Sequence):
        axes = (range(-operator.index(axes), 0), range(axes))
    left, right = (some_axes(side, x.ndim) for side, x in zip(axes, (a, b), strict=True))
    count = len(left)
    if count != len(right):
        raise ValueError("axes must name the same number of axes of both arrays")
    first, second = (
        views.moveaxis(a, left, range(-count, 0)),
        views.moveaxis(b, right, range(-count, 0)),
    )
    kept = a.ndim - count
    return _contract(first._expand_dims(range(kept, kept + b.ndim - count)), second, count)


@operation
def dot(a: ArrayLike, b: ArrayLike, /, out: Array | None = None) -> Array:
    """Sums products over the last axis of `a` and the last but one of `b`, or its only one."""
    a, b = lift(a), lift(b)
    if a.ndim == 0 or b.ndim == 0:
        return deliver(a * b, out)
    return deliver(tensordot(a, b, ([-1], [max(b.ndim - 2, 0)])), out)


@operation
def convolve(
    a: ArrayLike, v: ArrayLike, /, mode: Literal["full", "same", "valid"] = "full"
) -> Array:
    """The convolution along the last axis; any other axes broadcast."""
    signal, taps = (x._expand_dims([0]) if x.ndim == 0 else x for x in (lift(a), lift(v)))
    if 0 in (signal._shape[-1], taps._shape[-1]):
        raise ValueError("neither a nor v can be empty")
    last = signal.ndim - 1
    for x in (signal, taps):
        # So that a later call with an empty array fails too.
        along(x, x.ndim - 1, 0)
    n, k = signal._dims[-1], taps._dims[-1]
    # The outputs, as a range of those of the full convolution.
    start: Dim
    if mode == "full":
        start, count = 0, n + k - 1
    elif mode == "same":
        start, count = (least(n, k) - 1) // 2, greatest(n, k)
    elif mode == "valid":
        start, count = least(n, k) - 1, greatest(n, k) - least(n, k) + 1
    else:
        raise ValueError(f"mode must be 'full', 'same' or 'valid', not {mode!r}")
    mask = None
    if mode != "valid" or signal._shape[-1] < taps._shape[-1] or current().is_general:
        widths = [*[(0, 0)] * last, (k - 1 - start, start + count - n)]
        mask = padding_mask(signal, widths)._window(last, k)
        signal = pad_with(signal, 0, widths)
    return _contract(
        signal._window(last, k), views.expand_dims(views.flip(taps, -1), -2), mask=mask
    )
