"""Repeats elements, each as often as the others or a number of times of its own."""

from __future__ import annotations

import numpy as np

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import INT64
from .._ops import elementwise, gathers, scatters
from .._ops.cumulative import cumsum
from .._ops.gathers import Indexed
from .._ops.manipulation import repeated
from .._ops.views import flattened_unless
from .._tracing.data_sizes import read_size
from .._tracing.numbers import as_dim, is_number
from .._tracing.operands import fitted, lift, spread, stack_traced
from .._tracing.operation import operation
from .._tracing.trace import STAND_IN_SIZE, Dim, current

_NEGATIVE_REPEATS = "repeats may not contain negative values"


@operation
def _repeat_evenly(x: Array, count: int, axis: int) -> Array:
    x, axis = lift(x), int(axis)
    return repeated(x, [as_dim(count) if k == axis else 1 for k in range(x.ndim)], each=True)


@operation
def _repeat_unevenly(x: Array, repeats: ArrayLike, axis: int, total: int | None) -> Array:
    x, counts, axis = lift(x), lift(repeats), int(axis)
    if counts.ndim > 1 or (dtypes.is_inexact(counts.dtype) and 0 not in counts._shape):
        raise TypeError("repeats must be integers, with at most one dimension")
    counts = fitted(counts, INT64, [x._dims[axis]])
    current().keep_equal(counts._dims, [x._dims[axis]], "there are {} repeats for {} elements")
    if total is None:
        counted = elementwise.where((counts < 0).any(), -1, counts.sum())
        likely = STAND_IN_SIZE if x._shape[axis] else 0
        size: Dim = read_size(counted, likely, if_negative=_NEGATIVE_REPEATS)
    else:
        size = as_dim(total)
    # Each element's copies end where the next one's begin.
    ends, places = spread(0, INT64, [size]), cumsum(counts)
    scatters.scatter(Indexed.of(ends, [0], [places], 0), 1, "add", drops=True)
    return gathers.pick(x, [axis], [cumsum(ends)], axis)


def repeat(a: ArrayLike, repeats: int | ArrayLike, axis: int | None = None) -> Array:
    """Repeats each element of `a` along `axis`, or in the flattened array.

    `repeats` is one count, or one for each. It waits for the sum of counts that are on the device.

    >>> print(nd.repeat([1, 2], 2))
    [1 1 2 2]
    """
    a, axis = flattened_unless(a, axis)
    is_traced = _native.current_trace() is not None
    if is_traced and isinstance(repeats, (list, tuple)):
        repeats = stack_traced(repeats)
    if isinstance(repeats, Array) and (is_traced or repeats.ndim):
        return _repeat_unevenly(a, repeats, axis, None)
    if is_number(repeats) or getattr(repeats, "ndim", None) == 0:
        return _repeat_evenly(a, repeats, axis)  # type: ignore[arg-type]
    counts = np.asarray(repeats)
    if counts.ndim != 1 or counts.size not in (1, a._shape[axis]):
        raise ValueError(f"there are repeats of shape {counts.shape} for {a._shape[axis]} elements")
    if counts.size and counts.min() < 0:
        raise ValueError(_NEGATIVE_REPEATS)
    if counts.size == 1 and not dtypes.is_inexact(counts.dtype):
        return _repeat_evenly(a, int(counts[0]), axis)
    return _repeat_unevenly(a, counts, axis, int(counts.sum()))
