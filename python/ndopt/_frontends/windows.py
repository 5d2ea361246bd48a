"""Views of sliding windows, and pooling as sums and extremes over them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._core.array import Array
from .._ops import views
from .._ops.reductions import reduce_with
from .._tracing.operands import lift
from .._tracing.trace import Dim, greatest
from .._tracing.tracer import WHOLE
from .arrays import Widths, counting, dilate, pad


class Windows(NamedTuple):
    """How windows slide along the last axes of an array. Each field has an entry for each."""

    sizes: Sequence[Dim]
    strides: Sequence[int]
    padding: Widths
    # The distance between the elements of a window.
    dilations: Sequence[int]
    # The distance to which the array's elements are first moved apart.
    spacings: Sequence[int]

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def spans(self) -> list[Dim]:
        return [(n - 1) * d + 1 for n, d in zip(self.sizes, self.dilations, strict=True)]

    def of(self, x: Array, filling: Any) -> Array:
        """The last axes of `x` count the windows, and new ones after them run through each."""
        kept = x.ndim - self.rank
        x = dilate(x, filling, [*[1] * kept, *self.spacings])
        x = pad(x, filling, [*[(0, 0)] * kept, *self.padding])
        for axis, span in enumerate(self.spans, kept):
            x = x._expand_dims([x.ndim]) if span == 1 else x._window(axis, span)
        steps = (*self.strides, *self.dilations)
        return x._slice([*[WHOLE] * kept, *((None, None, step) for step in steps)])

    def transposed(self, counts: Sequence[Dim], extents: Sequence[Dim]) -> Windows:
        """For each of `extents` elements, which of `counts` windows hold it, the last first."""
        padding = [
            (span - 1 - low, extent + low - (count - 1) * stride - 1)
            for span, (low, _), stride, count, extent in zip(
                self.spans, self.padding, self.strides, counts, extents, strict=True
            )
        ]
        return Windows(self.sizes, self.spacings, padding, self.dilations, self.strides)


def pool(kind: str, x: Array, windows: Windows, filling: Any) -> Array:
    """Reduces each window by one of `nd.reduce`'s combiners."""
    return reduce_with(kind, lift(windows.of(x, filling)), range(-windows.rank, 0), False)


def locate(offsets: Array, windows: Windows) -> list[Array]:
    """Along each axis, where the element lies that has this row-major place in its window."""
    coordinates = []
    for k in range(windows.rank):
        axis = offsets.ndim - windows.rank + k
        starts = counting(offsets._dims[axis], axis, offsets.ndim, offsets.dtype)
        size, inner = (
            lift(n, offsets.dtype)
            for n in (windows.sizes[k], greatest(math.prod(windows.sizes[k + 1 :]), 1))
        )
        within = offsets // inner % size * windows.dilations[k]
        low = lift(windows.padding[k][0], offsets.dtype)
        coordinates.append(starts * windows.strides[k] + within - low)
    return coordinates


def split_axis(x: Array, axis: int, groups: int) -> Array:
    if groups == 1:
        return x._expand_dims([axis])
    dims = x._dims
    return views.reshape(x, [*dims[:axis], groups, dims[axis] // groups, *dims[axis + 1 :]])


def merge_axes(x: Array, axis: int) -> Array:
    dims = x._dims
    if dims[axis] == 1:
        return views.along(x, axis, 0)
    return views.reshape(x, [*dims[:axis], dims[axis] * dims[axis + 1], *dims[axis + 2 :]])
