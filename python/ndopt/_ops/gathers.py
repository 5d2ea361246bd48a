"""Reads elements at positions that arrays hold."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._tracing import shapes
from .._tracing.numbers import peek
from .._tracing.operands import deliver, lift, spread
from .._tracing.operation import operation
from .._tracing.trace import Dim, current
from .._tracing.tracer import Tracer, computed
from . import creation, views
from .subscripts import check_bounds, normalize
from .views import flattened_unless


def _emit_gather(
    x: Tracer, axes: Sequence[int], indices: Sequence[Any], dims: Sequence[Dim]
) -> Tracer:
    """`nd.gather`, for indices that broadcast to the result's shape."""
    arrays = [lift(index) for index in indices]
    if not all(dtypes.is_integer(index.dtype) for index in arrays):
        raise IndexError("arrays used as indices must be of integer type")
    if all(map(peek, dims)) and not all(x._shape[axis] for axis in axes):
        raise IndexError("cannot take elements from an empty axis")
    tensors = [spread(index, index.dtype, dims).read() for index in arrays]
    tensor = current().emit("nd.gather", [x.read(), *tensors], axes=list(axes))
    return computed(tensor, x.dtype, dims)


@operation
def pick(x: ArrayLike, axes: Sequence[int], indices: Sequence[ArrayLike], position: int) -> Array:
    """Indexes `axes` with arrays, whose common shape stands at `position` in the result."""
    x = lift(x)
    axes, position = [*map(operator.index, axes)], operator.index(position)
    arrays = [lift(index) for index in indices]
    picked = shapes.common_dims(arrays, are_indices=True)
    others = shapes.other_axes(axes, x.ndim)
    # The indexed axes go first, where the result has no counterpart to them.
    start = len(axes) + position
    source = x._transpose(axes + others)._expand_dims(range(start, start + len(picked)))
    after = len(others) - position
    arrays = [index._expand_dims(range(index.ndim, index.ndim + after)) for index in arrays]
    return _emit_gather(
        source, range(len(axes)), arrays, shapes.indexed(x._dims, axes, picked, position)
    )


def take(
    x: ArrayLike,
    indices: ArrayLike,
    /,
    axis: int | None = None,
    out: Array | None = None,
    mode: str = "raise",
) -> Array:
    """The elements at `indices` along an axis, or in the flattened array."""
    if mode != "raise":
        raise ValueError(f"only mode='raise' is supported, not {mode!r}")
    x, axis = flattened_unless(x, axis)
    index = normalize(indices)
    check_bounds(np.asarray(index) if type(index) is int else index, x._shape[axis])
    return _take(x, index, axis, out)


@operation
def _take(x: Array, index: ArrayLike, axis: int, out: Array | None) -> Array:
    return deliver(pick(x, [axis], [index], axis), out)


@operation
def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """For each position of `indices`, the element that it names along an axis of `x`."""
    source, index = lift(views.reshape(x, -1) if axis is None else x), lift(indices)
    axis = shapes.one_axis(0 if axis is None else axis, source.ndim)
    if index.ndim != source.ndim:
        raise ValueError("indices and x must have the same number of dimensions")
    lanes = creation.zeros(shapes.resized(source._dims, axis, 1), bool)
    return _emit_gather(
        source, [axis], [index], shapes.common_dims([index, lanes], are_indices=True)
    )
