"""Writes elements at positions that arrays hold."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, ArrayLike
from .._core.dtypes import INT64
from .._tracing import shapes
from .._tracing.memory import lending, uninitialized
from .._tracing.operands import Operand, assign, fitted, iota, lift, operand, writable
from .._tracing.operation import operation
from .._tracing.trace import current
from .._tracing.tracer import Tracer
from . import elementwise, reductions, views
from .gathers import Indexed, pick
from .subscripts import Selection, check_bounds

# With rows this long, and this many elements, it pays to find the last of each index just once.
_SHORTEST_ROW = 8
_FEWEST_IN_ROWS = 1 << 16


def scatter(
    target: Indexed,
    value: Operand,
    kind: str | None = None,
    *,
    is_unordered: bool = False,
    drops: bool = False,
) -> None:
    """`nd.scatter` of a value that broadcasts to the indexed elements."""
    indices = target.read_indices(may_miss=drops)
    values = fitted(value, target.array.dtype, target.dims).read()
    given = {"kind": kind, "unordered": is_unordered, "drop": drops}
    attributes: dict[str, Any] = {name: setting for name, setting in given.items() if setting}
    with lending([(target.array, "read_write")]) as (view,):
        current().emit("nd.scatter", [values, view, *indices], axes=target.axes, **attributes)


def numbered(dims: Sequence[Any]) -> Tracer:
    """The place of each element in row-major order."""
    return lift(views.reshape(iota([math.prod(dims)], 0), dims))


def _without_repeats(x: Tracer, axes: Sequence[int], indices: Sequence[ArrayLike]) -> list[Array]:
    """The indices, but out of range wherever a later one is the same."""
    arrays = views.broadcast_arrays(*map(lift, indices))
    owners = uninitialized(INT64, [x._dims[axis] for axis in axes])
    numbers, slots = numbered(arrays[0]._dims), range(len(axes))
    scatter(Indexed.of(owners, slots, arrays, 0), numbers)
    is_last = pick(owners, slots, arrays, 0) == numbers
    return [elementwise.where(is_last, lift(arrays[0], INT64), lift(owners._dims[0])), *arrays[1:]]


@operation
def _assign(
    destination: Array,
    axes: Sequence[int],
    indices: Sequence[ArrayLike],
    position: int,
    value: ArrayLike,
    is_distinct: bool,
    by_rows: bool,
) -> None:
    x, source = writable(destination, "assignment destination"), operand(value)
    axes = [*map(operator.index, axes)]
    # A value that stops short of the indices' axes is the same for all of them.
    trailing = x.ndim - len(axes) - operator.index(position)
    is_unordered = bool(is_distinct) or getattr(source, "ndim", 0) <= trailing
    drops = not is_unordered and bool(by_rows)
    chosen = _without_repeats(x, axes, indices) if drops else indices
    target = Indexed.of(x, axes, chosen, position)
    scatter(target, source, is_unordered=is_unordered or drops, drops=drops)


@operation
def find_extremes(index: ArrayLike) -> Array:
    """The least element and the greatest."""
    x = lift(index)
    return elementwise.where(iota([2], 0), reductions.max(x), reductions.min(x))


def check_indices(selection: Selection, *, waits: bool = False) -> None:
    """Unless it `waits`, those on the device are checked there, as a gather's are."""
    shape = shapes.broadcast(*map(_shape_of, selection.indices), are_indices=True)
    if selection.is_from_mask or 0 in shape:
        return
    for axis, index in zip(selection.axes, selection.indices, strict=True):
        known = np.asarray(find_extremes(index)) if waits and isinstance(index, Array) else index
        check_bounds(known, selection.view._shape[axis])


def _shape_of(index: Any) -> tuple[int, ...]:
    shape: tuple[int, ...] = shapes.loosened(index) if isinstance(index, Array) else index.shape
    return shape


def assign_to(selection: Selection, value: Any) -> None:
    view, axes, indices = selection.view, selection.axes, selection.indices
    check_indices(selection, waits=_native.current_trace() is None)
    row = math.prod(view._shape[axis] for axis in shapes.other_axes(axes, view.ndim))
    rows = max(math.prod(_shape_of(index)) for index in indices)
    by_rows = row >= _SHORTEST_ROW and row * rows >= _FEWEST_IN_ROWS
    _assign(view, axes, indices, selection.position, value, selection.is_from_mask, by_rows)


@operation
def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes `values` to the elements that `take_along_axis` would read; the last of each stays.

    `arr`, `indices` and `axis` are as for that function.

    >>> arr = nd.zeros((2, 3), nd.int32)
    >>> nd.put_along_axis(arr, [[2], [0]], 7, axis=1)
    >>> print(arr)
    [[0 0 7]
     [7 0 0]]
    """
    whole, source = writable(arr, "assignment destination"), operand(values)
    is_copied = axis is None and whole.ndim != 1
    target = lift(views.reshape(whole, -1, copy=True)) if is_copied else whole
    indexed = Indexed.along(target, lift(indices), 0 if axis is None else axis)
    scatter(indexed, source, is_unordered=getattr(source, "ndim", 0) == 0)
    if is_copied:
        assign(whole, lift(views.reshape(target, whole._dims)))
