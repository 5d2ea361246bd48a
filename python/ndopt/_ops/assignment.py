"""Writing through subscripts."""

from __future__ import annotations

from typing import Any

from .._core.array import Array, ArrayLike
from .._tracing.operands import assign, lift, operand, writable
from .._tracing.operation import operation
from . import copies, elementwise, scatters
from .masked import Masked
from .masks import fitted_mask
from .picked import picked_view, picks_by_scalars, take_moving_slices
from .subscripts import is_element, items_of, literal_view, masked_view, select


def put(x: Array, key: Any, value: Any) -> None:
    is_sequence = isinstance(value, (list, tuple, range))
    if is_sequence:
        value = copies.asarray(value, x.dtype, device=x.device)
    elif (view := literal_view(x, key)) is not None:
        _assign_unless_same(view, value)
        return
    x, items = take_moving_slices(x, items_of(key))
    if (whole := masked_view(x, items)) is not None:
        in_place = value.through(items[0], whole) if isinstance(value, Masked) else None
        if in_place is not None or _is_uniform(value, whole, items[0]):
            _assign_where(whole, items[0], value if in_place is None else in_place)
            return
    selection = select(x, items)
    if selection.indices and not picks_by_scalars(selection):
        scatters.assign_to(selection, value)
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
    extra = getattr(value, "ndim", 0) - (whole.ndim - mask.ndim)
    shape = value._shape if isinstance(value, Array) else getattr(value, "shape", ())
    return extra <= 0 or (extra == 1 and shape[0] == 1 and len(value) == 1)


@operation
def _assign_where(destination: Array, mask: ArrayLike, value: ArrayLike) -> None:
    target = writable(destination, "assignment destination")
    mask = fitted_mask(mask, target)
    source = lift(value, target.dtype)
    chosen = mask._expand_dims(range(mask.ndim, target.ndim))
    assign(target, lift(elementwise.where(chosen, source, target)))
