"""Operations that both frameworks have and NumPy lacks, for sizes that may be symbols."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import DType
from .._linalg.stacks import stored
from .._ops import elementwise, views
from .._ops.manipulation import pad_with, padding_mask
from .._ops.reductions import combiner
from .._ops.sorting import sort_with_positions
from .._ops.ufuncs import apply
from .._ops.views import along
from .._tracing.operands import iota, lift
from .._tracing.shapes import other_axes, resized
from .._tracing.trace import Dim, current, greatest
from .._tracing.tracer import WHOLE, Tracer, computed_like

Widths = Sequence[Sequence[Dim]]


def widened(x: Array) -> Tracer:
    return lift(x, dtypes.widened(x.dtype))


def with_sign(x: Array, letter: str) -> Tracer:
    """The same bits as a signed integer, for "i", or an unsigned one, for "u"."""
    return lift(x, np.dtype(f"{letter}{x.dtype.itemsize}"))


def least_value(dtype: DType) -> Any:
    return -np.inf if dtypes.is_inexact(dtype) else dtype.kind == "i" and np.iinfo(dtype).min


def greatest_value(dtype: DType) -> Any:
    return np.inf if dtypes.is_inexact(dtype) else dtype.kind == "b" or np.iinfo(dtype).max


def placed(x: Array, axes: Iterable[int], rank: int) -> Array:
    """A view of this rank in which axis `k` of `x` is at `axes[k]`, and the others have size 1."""
    axes = [*axes]
    order = sorted(range(len(axes)), key=axes.__getitem__)
    return x._transpose(order)._expand_dims(other_axes(axes, rank))


def with_fastest(axis: int, x: Array) -> Array:
    """In memory of its own, in which this axis is the fastest."""
    return views.moveaxis(stored(views.moveaxis(x, axis, -1)), -1, axis)


def counting(size: Dim, axis: int, rank: int, dtype: DType = dtypes.INT64) -> Tracer:
    """0, 1, 2 and so on along one axis, to be broadcast along the others."""
    return iota(resized([1] * rank, axis, size), axis, dtype)


def pad(x: Array, value: Any, widths: Widths) -> Array:
    """A negative width crops. `value` is a number or a 0-d array."""
    added = [[greatest(width, 0) for width in pair] for pair in widths]
    if any(width != 0 for pair in added for width in pair):
        if isinstance(value, Array):
            x = elementwise.where(padding_mask(lift(x), added), pad_with(lift(x), 0, added), value)
        else:
            x = pad_with(lift(x), value, added)
    ranges = [
        WHOLE if low == before and high == after else (before - low, size - (after - high), 1)
        for size, (low, high), (before, after) in zip(x._dims, widths, added, strict=True)
    ]
    return x._slice(ranges)


def dilate(x: Array, value: Any, factors: Sequence[int]) -> Array:
    """Moves the elements `factor` apart along each axis, with `value` between them."""
    axes = [axis for axis, factor in enumerate(factors) if factor > 1]
    if not axes:
        return x
    gaps = [axis + k + 1 for k, axis in enumerate(axes)]
    widths = [(0, 0)] * (x.ndim + len(axes))
    for gap, axis in zip(gaps, axes, strict=True):
        widths[gap] = (0, factors[axis] - 1)
    dims = [size * factor for size, factor in zip(x._dims, factors, strict=True)]
    spaced = views.reshape(pad(x._expand_dims(gaps), value, widths), dims)
    return spaced._slice([(None, 1 - factor, 1) if factor > 1 else WHOLE for factor in factors])


def running(kind: str, x: Array, axis: int) -> Tracer:
    """Each element combined with those before it, by one of `nd.scan`'s combiners."""
    x = lift(x)
    tensor = current().emit("nd.scan", [x.read()], kind=combiner(kind, x.dtype), axis=axis)
    return computed_like(tensor, x.dtype, x)


def sort_downwards(x: Array, axis: int) -> tuple[Array, Array]:
    """The values and their positions. It is stable, and unlike `nd.sort` puts NaN first."""
    values, positions = sort_with_positions(lift(views.flip(x, axis)), axis)
    return views.flip(values, axis), lift(x._dims[axis] - 1) - views.flip(positions, axis)


def first(x: Array, axis: int, count: Dim) -> Array:
    return along(x, axis, (None, count, 1))


def divide_towards_zero(a: Array, b: Array) -> Array:
    return (a - elementwise.fmod(a, b)) // b


def from_parts(real: Array, imaginary: Array) -> Tracer:
    types = [real.dtype, real.dtype, dtypes.promote(real.dtype, complex)]
    return apply("complex", [lift(real), lift(imaginary)], types)
