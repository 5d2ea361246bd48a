"""What a mask selects, and where that is."""

from __future__ import annotations

from typing import Any

from .._core.array import Array, ArrayLike
from .._core.dtypes import BOOL
from .._tracing.data_sizes import read_size
from .._tracing.memory import lending, uninitialized
from .._tracing.operands import iota, lift
from .._tracing.operation import operation
from .._tracing.shapes import loosened, require_mask_fits
from .._tracing.trace import Size, current
from .._tracing.tracer import Tracer
from . import reductions, views


def fitted_mask(mask: Any, x: Array, axis: int = 0) -> Tracer:
    """The mask as a tracer, which in every call has the sizes of `x` from `axis` on."""
    lifted = lift(mask)
    require_mask_fits(loosened(lifted), loosened(x), axis)
    complaint = "a boolean index has an axis of size {}, but the array {}"
    current().keep_equal(lifted._dims, x._dims[axis : axis + lifted.ndim], complaint)
    return lifted


def count_selected(mask: Tracer) -> Size:
    """All that one mask selects has the same size, and waits for it once."""
    trace = current()
    key = (trace.scope, mask.read())
    if key not in trace.selected_counts:
        trace.selected_counts[key] = read_size(reductions.sum(mask))
    return trace.selected_counts[key]


def packed(x: Tracer, mask: Tracer) -> Tracer:
    """The elements where a mask of the same shape holds, in row-major order."""
    result = uninitialized(x.dtype, [count_selected(mask)])
    with lending([(result, "write")]) as (view,):
        current().emit("nd.compress", [x.read(), view, mask.read()])
    return result


@operation
def selected(x: ArrayLike, mask: ArrayLike) -> Array:
    """`x[mask]`, for a mask of all its axes."""
    x = lift(x)
    return packed(x, fitted_mask(mask, x))


@operation
def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """For each axis of `a`, the positions of the elements that are not zero, in row-major order.

    It waits for their number.

    >>> print(*nd.nonzero([[0, 7], [8, 9]]))
    [0 1 1] [1 0 1]
    """
    mask = lift(a, BOOL)
    if mask.ndim == 0:
        raise ValueError("nonzero needs an array of at least one dimension")
    return tuple(packed(iota(mask._dims, axis), mask) for axis in range(mask.ndim))


def flatnonzero(a: ArrayLike) -> Array:
    """`nonzero` of the flattened `a`, as one array.

    >>> print(nd.flatnonzero([0, 7, 8]))
    [1 2]
    """
    return nonzero(views.reshape(a, -1))[0]
