"""Subscripts, assignment and gathers."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

import ndopt as nd

from . import _dtypes, _native
from ._array import Array, ArrayLike
from ._operands import assign, common_dims, deliver, lift, operand, spread, writable
from ._operation import operation
from ._symbols import Dim, Size, as_dim, is_number, peek
from ._trace import current
from ._tracer import Tracer, computed
from ._views import WHOLE, one_axis

_NOT_AN_INDEX = (
    "only integers, slices (`:`), ellipsis (`...`), None and integer or boolean arrays are "
    "valid indices"
)
# Beyond any size, and clear of the dialect's markers.
_FAR = 2**62


def _integer(item: Any) -> Dim:
    size = item if type(item) is int else as_dim(item)
    return size if isinstance(size, Size) else max(-_FAR, min(size, _FAR))


def _triple(item: slice) -> tuple[Dim | None, Dim | None, Dim]:
    start, stop, step = item.start, item.stop, item.step
    return (
        None if start is None else _integer(start),
        None if stop is None else _integer(stop),
        1 if step is None else _integer(step),
    )


def _normalize(item: Any) -> Any:
    """None, `...`, a slice, an integer, or an array of integers or booleans."""
    if item is None or item is ... or type(item) in (int, slice):
        return item
    if hasattr(peek(item), "__index__") and is_number(item) and not isinstance(item, bool):
        return item
    if isinstance(item, (list, tuple)) and _native.current_trace() is not None:
        item = nd._creation.stack_traced(item)
    if not isinstance(item, Array):
        is_sequence = isinstance(item, (list, tuple, range))
        item = np.asarray(item)
        if is_sequence and item.size == 0:
            item = item.astype(np.int64)
    if item.dtype.kind not in "biu":
        raise IndexError(_NOT_AN_INDEX)
    return item


def _is_array(item: Any) -> bool:
    return isinstance(item, (Array, np.ndarray))


def _is_mask(item: Any) -> bool:
    return _is_array(item) and item.dtype.kind == "b"


def _check_mask(mask: Any, x: Array, axis: int) -> None:
    shape = mask._shape if isinstance(mask, Array) else mask.shape
    if shape != x._shape[axis : axis + mask.ndim]:
        raise IndexError(
            f"a boolean index of shape {shape} does not match shape {x._shape} from axis {axis}"
        )


@dataclasses.dataclass
class _Selection:
    """A view, and the index arrays that then pick along some of its axes."""

    view: Array
    axes: list[int]
    indices: list[Any]
    # Where their common shape stands in the result.
    position: int


def _select(x: Array, items: Sequence[Any]) -> _Selection:
    named = sum(i.ndim if _is_mask(i) else i is not None and i is not ... for i in items)
    if named > x.ndim:
        raise IndexError(
            f"too many indices for array: array is {x.ndim}-dimensional, but {named} were indexed"
        )
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")

    subscripts: list[Any] = []
    new_axes: list[int] = []
    axes: list[int] = []
    indices: list[Any] = []
    # For each integer or array: its place among the items, and the view's axes before it.
    picks: list[tuple[int, int]] = []
    rank = 0
    for place, item in enumerate(items):
        kept = 1
        if item is None:
            new_axes.append(rank)
        elif item is ...:
            kept = x.ndim - named
            subscripts += [WHOLE] * kept
        elif type(item) is slice:
            subscripts.append(_triple(item))
        else:
            picks.append((place, rank))
            if not _is_array(item):
                kept = 0
                subscripts.append(_integer(item))
            elif _is_mask(item):
                _check_mask(item, x, len(subscripts))
                for size in x._dims[len(subscripts) : len(subscripts) + item.ndim]:
                    operator.index(size)
                indices += _positions_in(item)
                kept = max(item.ndim, 1)
                subscripts += [WHOLE] * item.ndim
                new_axes += [rank] if item.ndim == 0 else []
                axes += range(rank, rank + kept)
            else:
                indices.append(item)
                subscripts.append(WHOLE)
                axes.append(rank)
        rank += kept

    view = x._slice(subscripts) if subscripts or not new_axes else x
    if new_axes:
        view = view._expand_dims(new_axes)
    are_adjacent = bool(picks) and picks[-1][0] - picks[0][0] == len(picks) - 1
    return _Selection(view, axes, indices, picks[0][1] if are_adjacent else 0)


def _positions_in(mask: Any) -> tuple[Any, ...]:
    if isinstance(mask, Tracer):
        raise TypeError(
            "selecting by a traced boolean array would give a shape that depends on data; "
            "use nd.where, or select outside nd.jit"
        )
    return np.nonzero(np.atleast_1d(np.asarray(mask)))


def _items(key: Any) -> list[Any]:
    return [_normalize(item) for item in (key if isinstance(key, tuple) else (key,))]


def get(x: Array, key: Any) -> Array:
    items = _items(key)
    selection = _select(x, items)
    view = selection.view
    if selection.indices:
        for axis, index in zip(selection.axes, selection.indices, strict=True):
            _check_bounds(index, view._shape[axis])
        return _gather(view, selection.axes, selection.indices, selection.position)
    # One element is a snapshot, as NumPy's scalars are.
    return nd.copy(view) if _is_element(view, items) else view


def _is_element(view: Array, items: Sequence[Any]) -> bool:
    return view.ndim == 0 and not any(item is ... for item in items)


def _check_bounds(index: Any, size: int) -> None:
    """Indices on the device are checked there, and reported by the next wait."""
    if isinstance(index, np.ndarray) and index.size:
        for extreme in (int(index.min()), int(index.max())):
            if not -size <= extreme < size:
                raise IndexError(f"index {extreme} is out of bounds for an axis with size {size}")


def put(x: Array, key: Any, value: Any) -> None:
    is_sequence = isinstance(value, (list, tuple, range))
    if is_sequence:
        value = nd.asarray(value, x.dtype, device=x.device)
    items = _items(key)
    if items and _is_mask(items[0]) and not any(map(_is_array, items[1:])):
        view = _select(x, [slice(None)] * items[0].ndim + items[1:]).view
        _assign_where(view, items[0], value)
    elif any(map(_is_array, items)):
        raise NotImplementedError(
            "assignment takes integers, slices or one leading boolean mask, not index arrays"
        )
    else:
        view = _select(x, items).view
        if (is_sequence or _is_element(view, items)) and getattr(value, "ndim", 0) > view.ndim:
            raise ValueError("setting an array element with a sequence")
        # `x[key] += y` ends by assigning a view to itself.
        if not (view._mutable and isinstance(value, Array) and view._is_same_view(value)):
            _assign(view, value)


@operation
def _assign(destination: Array, value: ArrayLike) -> None:
    assign(writable(destination, "assignment destination"), operand(value))


@operation
def _assign_where(destination: Array, mask: ArrayLike, value: ArrayLike) -> None:
    target, mask = writable(destination, "assignment destination"), lift(mask)
    _check_mask(mask, target, 0)
    source = lift(value, target.dtype)
    rest = target.ndim - mask.ndim
    if source.ndim > rest and int(source._dims[0]) != 1:
        raise NotImplementedError(
            "assignment through a boolean mask takes one value for all that it selects; "
            "use nd.where"
        )
    chosen = mask._expand_dims(range(mask.ndim, target.ndim))
    assign(target, lift(nd.where(chosen, source, target)))


def gather(x: Tracer, axes: Sequence[int], indices: Sequence[Any], dims: Sequence[Dim]) -> Tracer:
    """`nd.gather`, for indices that broadcast to the result's shape."""
    arrays = [lift(index) for index in indices]
    if not all(_dtypes.is_integer(index.dtype) for index in arrays):
        raise IndexError("arrays used as indices must be of integer type")
    if all(map(peek, dims)) and not all(x._shape[axis] for axis in axes):
        raise IndexError("cannot take elements from an empty axis")
    tensors = [spread(index, index.dtype, dims).read() for index in arrays]
    tensor = current().emit("nd.gather", [x.read(), *tensors], axes=list(axes))
    return computed(tensor, x.dtype, dims)


@operation
def _gather(x: ArrayLike, axes: Sequence[int], indices: Sequence[Any], position: int) -> Array:
    x = lift(x)
    axes, position = [*map(operator.index, axes)], operator.index(position)
    arrays = [lift(index) for index in indices]
    try:
        picked = common_dims(arrays)
    except ValueError as error:
        raise IndexError(f"shape mismatch among the index arrays: {error}") from None
    others = [axis for axis in range(x.ndim) if axis not in axes]
    kept = [x._dims[axis] for axis in others]
    # The indexed axes go first, where the result has no counterpart to them.
    start = len(axes) + position
    source = x._transpose(axes + others)._expand_dims(range(start, start + len(picked)))
    after = len(others) - position
    arrays = [index._expand_dims(range(index.ndim, index.ndim + after)) for index in arrays]
    return gather(source, range(len(axes)), arrays, [*kept[:position], *picked, *kept[position:]])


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
    x = nd.reshape(x, -1) if axis is None else nd.asarray(x)
    axis = one_axis(0 if axis is None else axis, x.ndim)
    index = _normalize(indices)
    _check_bounds(np.asarray(index) if type(index) is int else index, x._shape[axis])
    return _take(x, index, axis, out)


@operation
def _take(x: Array, index: ArrayLike, axis: int, out: Array | None) -> Array:
    return deliver(_gather(x, [axis], [index], axis), out)


@operation
def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """For each position of `indices`, the element that it names along an axis of `x`."""
    source, index = lift(nd.reshape(x, -1) if axis is None else x), lift(indices)
    axis = one_axis(0 if axis is None else axis, source.ndim)
    if index.ndim != source.ndim:
        raise ValueError("indices and x must have the same number of dimensions")
    lanes = nd.zeros([1 if k == axis else size for k, size in enumerate(source._dims)], bool)
    try:
        dims = common_dims([index, lanes])
    except ValueError as error:
        raise IndexError(f"shape mismatch between indices and x: {error}") from None
    return gather(source, [axis], [index], dims)
