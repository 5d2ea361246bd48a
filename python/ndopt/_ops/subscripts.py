"""Takes a key apart into a view and the index arrays that pick from it."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, HostArray
from .._core.host import require_plain
from .._tracing.masked import UNKNOWN_POSITIONS
from .._tracing.numbers import as_dim, is_number, peek
from .._tracing.operands import lift, stack_traced
from .._tracing.shapes import require_mask_fits
from .._tracing.trace import Dim, Size
from .._tracing.tracer import WHOLE

_NOT_AN_INDEX = (
    "only integers, slices (`:`), ellipsis (`...`), None and integer or boolean arrays are "
    "valid indices"
)
# Beyond any size, and clear of the dialect's markers.
_FAR = 2**62


def as_position(item: Any) -> Dim:
    size = item if type(item) is int else as_dim(item)
    return size if isinstance(size, Size) else max(-_FAR, min(size, _FAR))


def _triple(item: slice) -> tuple[Dim | None, Dim | None, Dim]:
    start, stop, step = item.start, item.stop, item.step
    return (
        None if start is None else as_position(start),
        None if stop is None else as_position(stop),
        1 if step is None else as_position(step),
    )


def _is_symbolic(subscript: Any) -> bool:
    parts = subscript if isinstance(subscript, tuple) else (subscript,)
    return any(isinstance(part, Size) for part in parts)


def normalize(item: Any) -> Any:
    """None, `...`, a slice, an integer, or an array of integers or booleans."""
    if item is None or item is ... or type(item) in (int, slice):
        return item
    if hasattr(peek(item), "__index__") and is_number(item) and not isinstance(item, bool):
        return item
    if isinstance(item, (list, tuple)) and _native.current_trace() is not None:
        item = stack_traced(item)
    if not isinstance(item, Array):
        is_sequence = isinstance(item, (list, tuple, range))
        item = np.asarray(require_plain(item))
        if is_sequence and item.size == 0:
            item = item.astype(np.int64)
    if item.dtype.kind not in "biu":
        raise IndexError(_NOT_AN_INDEX)
    return item


def is_array(item: Any) -> bool:
    return isinstance(item, (Array, np.ndarray))


def is_mask(item: Any) -> bool:
    return is_array(item) and item.dtype.kind == "b"


@dataclasses.dataclass
class Selection:
    """A view, and the index arrays that then pick along some of its axes."""

    view: Array
    axes: list[int]
    indices: list[Any]
    # Where their common shape stands in the result.
    position: int


def select(x: Array, items: Sequence[Any]) -> Selection:
    named = sum(i.ndim if is_mask(i) else i is not None and i is not ... for i in items)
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
            if not is_array(item):
                kept = 0
                subscripts.append(as_position(item))
            elif is_mask(item):
                shape = item._shape if isinstance(item, Array) else item.shape
                require_mask_fits(shape, x._shape, len(subscripts))
                for size in x._dims[len(subscripts) : len(subscripts) + item.ndim]:
                    operator.index(size)
                indices += np.nonzero(np.atleast_1d(on_host(item)))
                kept = max(item.ndim, 1)
                subscripts += [WHOLE] * item.ndim
                new_axes += [rank] if item.ndim == 0 else []
                axes += range(rank, rank + kept)
            else:
                indices.append(item)
                subscripts.append(WHOLE)
                axes.append(rank)
        rank += kept

    if _native.current_trace() is not None and any(map(_is_symbolic, subscripts)):
        # The view of a captured array then follows the numbers of each call.
        x = lift(x)
    view = x._slice(subscripts) if subscripts or not new_axes else x
    if new_axes:
        view = view._expand_dims(new_axes)
    are_adjacent = bool(picks) and picks[-1][0] - picks[0][0] == len(picks) - 1
    return Selection(view, axes, indices, picks[0][1] if are_adjacent else 0)


def items_of(key: Any) -> list[Any]:
    return [normalize(item) for item in (key if isinstance(key, tuple) else (key,))]


def is_element(view: Array, items: Sequence[Any]) -> bool:
    return view.ndim == 0 and not any(item is ... for item in items)


def check_bounds(index: Any, size: int) -> None:
    """Indices on the device are checked there, and reported to whoever reads the result."""
    if isinstance(index, np.ndarray) and index.size:
        for extreme in (int(index.min()), int(index.max())):
            if not -size <= extreme < size:
                raise IndexError(f"index {extreme} is out of bounds for an axis with size {size}")


def masked_view(x: Array, items: Sequence[Any]) -> Array | None:
    """What the other items select, if the first is a mask and is the only array."""
    if not items or not is_mask(items[0]) or any(map(is_array, items[1:])):
        return None
    return select(x, [*[slice(None)] * items[0].ndim, *items[1:]]).view


def on_host(index: Any) -> HostArray:
    if isinstance(index, Array) and _native.current_trace() is not None:
        raise TypeError(UNKNOWN_POSITIONS)
    return np.asarray(index)
