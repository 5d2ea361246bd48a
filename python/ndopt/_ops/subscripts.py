"""Takes a key apart into a view and the index arrays that pick from it."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.host import require_plain
from .._tracing.numbers import as_dim, is_number, peek
from .._tracing.operands import lift, stack_traced
from .._tracing.shapes import require_mask_fits
from .._tracing.trace import Dim, Size
from .._tracing.tracer import WHOLE
from . import masks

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
    if (position := getattr(item, "host_index", None)) is not None:
        return position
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
    # Whether they come from one mask, and so are in range and name no element twice.
    is_from_mask: bool = False


class _Parts(NamedTuple):
    """What a key means for any array of some rank."""

    subscripts: tuple[Any, ...]
    new_axes: tuple[int, ...]
    # Each index array or mask, with the first axis of the array that it meets.
    arrays: tuple[tuple[Any, int], ...]
    # As in a `Selection`.
    axes: tuple[int, ...]
    position: int

    def view_of(self, x: Array) -> Array:
        view = x._slice(self.subscripts) if self.subscripts or not self.new_axes else x
        return view._expand_dims(self.new_axes) if self.new_axes else view


def _count_axes(item: Any) -> int:
    if item is None or item is ...:
        return 0
    count: int = item.ndim if type(item) is not slice and is_mask(item) else 1
    return count


def _count_unnamed(items: Sequence[Any], ndim: int) -> int:
    """The axes that an ellipsis stands for."""
    named, ellipses = sum(map(_count_axes, items)), sum(item is ... for item in items)
    if named > ndim:
        raise IndexError(
            f"too many indices for array: array is {ndim}-dimensional, but {named} were indexed"
        )
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    return ndim - named


def first_axes(items: Sequence[Any], ndim: int) -> list[int]:
    """For each item, how many axes of the array those before it meet."""
    unnamed = _count_unnamed(items, ndim)
    counts = [unnamed if item is ... else _count_axes(item) for item in items]
    return [*itertools.accumulate(counts[:-1], initial=0)]


def _parse(items: Sequence[Any], ndim: int) -> _Parts:
    unnamed = _count_unnamed(items, ndim)
    subscripts: list[Any] = []
    new_axes: list[int] = []
    axes: list[int] = []
    arrays: list[tuple[Any, int]] = []
    # For each integer or array: its place among the items, and the view's axes before it.
    picks: list[tuple[int, int]] = []
    rank = 0
    for place, item in enumerate(items):
        kept = 1
        if item is None:
            new_axes.append(rank)
        elif item is ...:
            kept = unnamed
            subscripts += [WHOLE] * kept
        elif type(item) is slice:
            subscripts.append(_triple(item))
        elif is_array(item):
            picks.append((place, rank))
            arrays.append((item, len(subscripts)))
            spanned = item.ndim if is_mask(item) else 1
            subscripts += [WHOLE] * spanned
            new_axes += [] if spanned else [rank]
            kept = max(spanned, 1)
            axes += range(rank, rank + kept)
        else:
            picks.append((place, rank))
            kept = 0
            subscripts.append(as_position(item))
        rank += kept
    are_adjacent = bool(picks) and picks[-1][0] - picks[0][0] == len(picks) - 1
    position = picks[0][1] if are_adjacent else 0
    return _Parts(tuple(subscripts), tuple(new_axes), tuple(arrays), tuple(axes), position)


def _positions(mask: Any, x: Array, axis: int) -> Sequence[Any]:
    """Of what a mask selects from the axes of `x` that begin with `axis`."""
    is_on_device = isinstance(mask, Array)
    if is_on_device and _native.current_trace() is not None:
        mask = masks.fitted_mask(mask, lift(x), axis)
    else:
        require_mask_fits(mask.shape, x._shape, axis)
        for size in x._dims[axis : axis + mask.ndim]:
            operator.index(size)
    line = mask if mask.ndim else mask[None]
    return masks.nonzero(line) if is_on_device else np.nonzero(line)


def select(x: Array, items: Sequence[Any]) -> Selection:
    parts = _parse(items, x.ndim)
    indices: list[Any] = []
    for item, axis in parts.arrays:
        indices += _positions(item, x, axis) if is_mask(item) else [item]
    is_from_mask = len(parts.arrays) == 1 and is_mask(parts.arrays[0][0])
    if _native.current_trace() is not None and any(map(_is_symbolic, parts.subscripts)):
        # The view of a captured array then follows the numbers of each call.
        x = lift(x)
    return Selection(parts.view_of(x), list(parts.axes), indices, parts.position, is_from_mask)


@functools.lru_cache(maxsize=1024)
def _parse_literal(ndim: int, *items: Any) -> _Parts:
    return _parse([slice(*item) if type(item) is tuple else item for item in items], ndim)


def literal_view(x: Array, key: Any) -> Array | None:
    """`x[key]`, if the key holds only Python's own integers and leaves an axis. Most keys do."""
    items = []
    for item in key if type(key) is tuple else (key,):
        # Slices cannot be hashed before Python 3.12.
        parts = (item.start, item.stop, item.step) if type(item) is slice else (item,)
        for part in parts:
            if part is not None and type(part) is not int and part is not ...:
                return None
        items.append(parts if type(item) is slice else item)
    view = _parse_literal(x.ndim, *items).view_of(x)
    return view if view.ndim else None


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
