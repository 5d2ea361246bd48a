"""Reads elements at positions that arrays hold."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._tracing import shapes
from .._tracing.numbers import peek
from .._tracing.operands import deliver, lift, spread
from .._tracing.operation import operation
from .._tracing.trace import Dim, current
from .._tracing.tracer import Tracer, computed
from . import creation, masks, maths, views
from .subscripts import check_bounds, normalize
from .views import flattened_unless


class Indexed(NamedTuple):
    """An array and its indices, as `nd.gather` and `nd.scatter` take them."""

    array: Tracer
    axes: list[int]
    # They broadcast to `dims`, the shape of the elements that they name.
    indices: list[Tracer]
    dims: list[Dim]

    @classmethod
    def of(
        cls, x: Tracer, axes: Sequence[int], indices: Sequence[ArrayLike], position: int
    ) -> Indexed:
        """The common shape of `indices` stands at `position` among the other axes."""
        axes, position = [*map(operator.index, axes)], operator.index(position)
        arrays = [lift(index) for index in indices]
        picked = shapes.common_dims(arrays, are_indices=True)
        others = shapes.other_axes(axes, x.ndim)
        # The indexed axes go first, where the result has no counterpart to them.
        start = len(axes) + position
        array = x._transpose(axes + others)._expand_dims(range(start, start + len(picked)))
        after = len(others) - position
        arrays = [index._expand_dims(range(index.ndim, index.ndim + after)) for index in arrays]
        dims = shapes.indexed(x._dims, axes, picked, position)
        return cls(array, [*range(len(axes))], arrays, dims)

    @classmethod
    def along(cls, x: Tracer, index: Tracer, axis: int) -> Indexed:
        axis = shapes.one_axis(axis, x.ndim)
        if index.ndim != x.ndim:
            raise ValueError("indices and x must have the same number of dimensions")
        lanes = creation.zeros(shapes.resized(x._dims, axis, 1), bool)
        return cls(x, [axis], [index], shapes.common_dims([index, lanes], are_indices=True))

    def read_indices(self, *, may_miss: bool = False) -> list[int]:
        if not all(dtypes.is_integer(index.dtype) for index in self.indices):
            raise IndexError("arrays used as indices must be of integer type")
        is_empty = not all(self.array._shape[axis] for axis in self.axes)
        # If their number depends on data, the launch finds out whether there are any indices.
        is_surely_used = is_empty and all(peek(n) and not current().varies(n) for n in self.dims)
        if is_surely_used and not may_miss:
            raise IndexError("cannot take elements from an empty axis")
        return [spread(index, index.dtype, self.dims).read() for index in self.indices]

    def gather(self) -> Tracer:
        indices = self.read_indices()
        tensor = current().emit("nd.gather", [self.array.read(), *indices], axes=self.axes)
        return computed(tensor, self.array.dtype, self.dims)


@operation
def pick(x: ArrayLike, axes: Sequence[int], indices: Sequence[ArrayLike], position: int) -> Array:
    """Indexes `axes` with arrays, whose common shape stands at `position` in the result."""
    return Indexed.of(lift(x), axes, indices, position).gather()


@operation
def into_range(index: ArrayLike, size: int, mode: str) -> Array:
    """The positions that NumPy's modes "wrap" and "clip" make of any integers."""
    if mode not in ("wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    positions, count = lift(index, dtypes.INT64), lift(size, dtypes.INT64)
    return positions % count if mode == "wrap" else maths.clip(positions, 0, count - 1)


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: Array | None = None,
    mode: str = "raise",
) -> Array:
    """The elements of `a` at `indices` along `axis`, or in the flattened array.

    An index out of range is an error, or with `mode` "wrap" or "clip" is brought into it. For
    indices on the device, it is reading the result that raises. The result may go to `out`.

    >>> print(nd.take([10, 20, 30], [2, 0]))
    [30 10]
    """
    a, axis = flattened_unless(a, axis)
    index = normalize(indices)
    if mode != "raise":
        return _take(a, into_range(index, a._dims[axis], mode), axis, out)
    check_bounds(np.asarray(index) if type(index) is int else index, a._shape[axis])
    return _take(a, index, axis, out)


@operation
def _take(x: Array, index: ArrayLike, axis: int, out: Array | None) -> Array:
    return deliver(pick(x, [axis], [index], axis), out)


@operation
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    """For each position of `indices`, the element that it names along `axis` of `arr`.

    If `axis` is None, `arr` is flattened. If an index is out of range, reading the result raises.

    >>> print(nd.take_along_axis(nd.asarray([[1, 2, 3]]), nd.asarray([[2, 0]]), 1))
    [[3 1]]
    """
    source, index = lift(views.reshape(arr, -1) if axis is None else arr), lift(indices)
    return Indexed.along(source, index, 0 if axis is None else axis).gather()


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Array | None = None
) -> Array:
    """The parts of `a` along `axis`, or of the flattened array, where a 1-d `condition` holds.

    They go to `out` if that is given.

    It waits for their number. A condition that is too short selects nothing past its end.

    >>> print(nd.compress([False, True], [[1, 2], [3, 4], [5, 6]], axis=0))
    [[3 4]]
    """
    condition = views.as_array(condition)
    if condition.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    a, axis = flattened_unless(a, axis)
    if a._shape == condition._shape and out is None and _native.current_trace() is None:
        return masks.selected(a, condition.astype(bool, copy=False))
    return take(a, masks.flatnonzero(condition), axis, out)
