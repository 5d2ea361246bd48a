"""The method `reduceat` of the elementwise functions whose order does not matter.

Neighbours are combined in pairs, then those in pairs, and so on. From each level, a segment takes
the element at either end whose partner lies outside it. So segments may overlap, and no error grows
with their length.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import INT64, DTypeLike
from .._ops import creation, gathers, maths, views
from .._ops.elementwise import where
from .._ops.manipulation import concat
from .._tracing.operands import deliver, lift, out_of
from .._tracing.operation import operation
from .._tracing.shapes import one_axis


def _starts(indices: ArrayLike, rows: Array) -> Array:
    if not isinstance(indices, Array):
        indices = np.asarray(indices) if np.size(indices) else np.zeros(np.shape(indices), INT64)
        if outside := indices[(indices < 0) | (indices >= len(rows))].tolist():
            raise IndexError(f"index {outside[0]} is out of bounds for reduceat of {len(rows)}")
    starts = views.as_array(indices, rows.device)
    if starts.ndim != 1:
        raise ValueError(f"reduceat takes a vector of indices, not {starts.ndim} dimensions")
    return starts.astype(INT64, casting="same_kind", copy=False)


@operation
def _delivered(result: Array, dtype: DTypeLike, out: Array | None) -> Array:
    return deliver(lift(result).astype(dtype), out)


def reduce_segments(function: Any) -> Callable[..., Array]:
    @operation
    def climb(level: Array, totals: Array, begin: Array, end: Array) -> tuple[Array, ...]:
        """Adds the unpaired elements to `totals`, and gives the bounds in the next level."""
        level = lift(level)
        for bound, place in ((begin, begin), (end, end - 1)):
            counts = ((bound & 1) == 1) & (begin < end)
            term = gathers.pick(level, [0], [where(counts, place, 0)], 0)
            totals = where(
                counts._expand_dims(range(1, level.ndim)), function(totals, term), totals
            )
        return totals, (begin + 1) >> 1, end >> 1

    def reduceat(
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Combines `array` along `axis` from each of `indices` to before the next, or to the end.

        Where the next index is no greater, the result is the one element. If an index on the device
        is out of range, reading the result raises. `dtype` and `out` are as for `reduce`.

        >>> print(nd.add.reduceat([1, 2, 3, 4, 5], [0, 2, 1]))
        [ 3  3 14]
        """
        x = views.as_array(array, getattr(indices, "_device", None))
        if x.ndim == 0:
            raise TypeError("cannot reduceat on a scalar")
        axis = one_axis(axis, x.ndim)
        out = out_of(out)
        given = x.dtype if out is None else dtypes.promote(x.dtype, out.dtype)
        kind = getattr(np, function.__name__).reduceat(np.zeros(1, given), [0], dtype=dtype).dtype
        level = views.moveaxis(x, axis, 0).astype(kind, copy=False)
        level = level.astype(dtypes.widened(kind), copy=False)
        starts, count = _starts(indices, level), len(level)
        totals = gathers.take(level, where(starts < 0, count, starts), 0)
        ends = concat([starts, creation.full(1, count, INT64, device=x.device)])[1:]
        begin, end = maths.clip(starts + 1, 0, count), maths.clip(ends, 0, count)
        while len(level) > 1 and len(starts):
            totals, begin, end = climb(level, totals, begin, end)
            level = function(level[:-1:2], level[1::2])
        return _delivered(views.moveaxis(totals, 0, axis), kind, out)

    return reduceat
