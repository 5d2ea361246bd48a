"""Writing through subscripts."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._core.array import Array, ArrayLike, HostArray
from .._tracing import shapes
from .._tracing.masked import Masked, fitted_mask
from .._tracing.operands import assign, lift, operand, writable
from .._tracing.operation import operation
from . import copies, creation, elementwise, views
from .gathers import pick
from .picked import picked_view, picks_by_scalars
from .subscripts import (
    Selection,
    check_bounds,
    is_element,
    items_of,
    literal_view,
    masked_view,
    on_host,
    select,
)


def put(x: Array, key: Any, value: Any) -> None:
    is_sequence = isinstance(value, (list, tuple, range))
    if is_sequence:
        value = copies.asarray(value, x.dtype, device=x.device)
    elif (view := literal_view(x, key)) is not None:
        _assign_unless_same(view, value)
        return
    items = items_of(key)
    if (whole := masked_view(x, items)) is not None and _is_uniform(value, whole, items[0]):
        _assign_where(whole, items[0], value)
        return
    selection = select(x, items)
    if selection.indices and not picks_by_scalars(selection):
        _scatter(selection, value)
        return
    view = picked_view(selection) if selection.indices else selection.view
    if (is_sequence or is_element(view, items)) and getattr(value, "ndim", 0) > view.ndim:
        raise ValueError("setting an array element with a sequence")
    _assign_unless_same(view, value)


def _assign_unless_same(view: Array, value: Any) -> None:
    # `x[key] += y` ends by assigning a view to itself.
    if not (view._mutable and isinstance(value, Array) and view._is_same_view(value)):
        _assign(view, value)


@operation
def _assign(destination: Array, value: ArrayLike) -> None:
    assign(writable(destination, "assignment destination"), operand(value))


def _is_uniform(value: Any, whole: Array, mask: Any) -> bool:
    """Whether the value of an element is known without counting those selected before it."""
    if isinstance(value, Masked):
        return True
    extra = getattr(value, "ndim", 0) - (whole.ndim - mask.ndim)
    return extra <= 0 or (extra == 1 and len(value) == 1)


@operation
def _assign_where(destination: Array, mask: ArrayLike, value: ArrayLike | Masked) -> None:
    target = writable(destination, "assignment destination")
    mask = fitted_mask(mask, target)
    source = lift(value.through(mask, target) if isinstance(value, Masked) else value, target.dtype)
    chosen = mask._expand_dims(range(mask.ndim, target.ndim))
    assign(target, lift(elementwise.where(chosen, source, target)))


def _scatter(selection: Selection, value: Any) -> None:
    """Kernels only gather, so the host finds for each position the value that ends up there."""
    view, axes, at = selection.view, selection.axes, selection.position
    indices = [on_host(index) for index in selection.indices]
    picked = shapes.broadcast(*(index.shape for index in indices), are_indices=True)
    values = creation.empty(
        shapes.indexed(view._dims, axes, picked, at), view.dtype, device=view.device
    )
    values[...] = value
    rows = views.moveaxis(
        values.reshape(shapes.indexed(view._dims, axes, [math.prod(picked)], at)), at, 0
    )
    box, sources = _invert(indices, [int(view._dims[axis]) for axis in axes], picked)
    if sources.size or not view._mutable:
        _assign_from(view._transpose(axes + shapes.other_axes(axes, view.ndim))[box], sources, rows)


def _invert(
    indices: list[HostArray], sizes: list[int], picked: tuple[int, ...]
) -> tuple[tuple[slice, ...], HostArray]:
    """The box that the indices span, and for each position in it the last to name it, or -1."""
    count = math.prod(picked)
    if count == 0:
        return (slice(0),) * len(sizes), np.empty([0] * len(sizes), np.int8)
    box, offsets = [], []
    for index, size in zip(indices, sizes, strict=True):
        check_bounds(index, size)
        positions = index.astype(np.int64) % size
        box.append(slice(int(positions.min()), int(positions.max()) + 1))
        offsets.append(positions - box[-1].start)
    sources = np.full([side.stop - side.start for side in box], -1, np.min_scalar_type(-count))
    sources[tuple(offsets)] = np.arange(count).reshape(picked)
    return tuple(box), sources


@operation
def _assign_from(destination: Array, sources: ArrayLike, rows: Array) -> None:
    target, sources = writable(destination, "assignment destination"), lift(sources)
    is_named = (sources >= 0)._expand_dims(range(sources.ndim, target.ndim))
    assign(target, lift(elementwise.where(is_named, pick(rows, [0], [sources], 0), target)))
