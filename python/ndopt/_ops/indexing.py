"""Reading through subscripts."""

from __future__ import annotations

from typing import Any

from .. import _native
from .._core.array import Array
from . import copies, masks
from .gathers import pick
from .masked import Masked
from .picked import picked_view, picks_by_scalars, take_moving_slices
from .subscripts import check_bounds, is_element, items_of, literal_view, masked_view, select


def get(x: Array, key: Any) -> Array:
    if (view := literal_view(x, key)) is not None:
        return view
    x, items = take_moving_slices(x, items_of(key))
    is_on_device = items and isinstance(items[0], Array)
    if is_on_device and (whole := masked_view(x, items)) is not None:
        if _native.current_trace() is not None:
            return Masked.of(whole, items[0])
        if whole.ndim == items[0].ndim:
            return masks.selected(whole, items[0])
    selection = select(x, items)
    view = selection.view
    # One element is a copy anyway, so there is no need to wait for its position.
    is_whole_pick = view.ndim == len(selection.axes) and not any(item is ... for item in items)
    if selection.indices and picks_by_scalars(selection) and not is_whole_pick:
        return picked_view(selection)
    if selection.indices:
        for axis, index in zip(selection.axes, selection.indices, strict=True):
            check_bounds(index, view._shape[axis])
        return pick(view, selection.axes, selection.indices, selection.position)
    # One element is a snapshot, as NumPy's scalars are.
    return copies.copy(view) if is_element(view, items) else view
