"""What a mask selects while a function is traced, so that `x[mask] += 1` is one `where`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from .._core.array import Array, shadow
from .._tracing.numbers import is_number
from .._tracing.operands import cast, lift
from .._tracing.trace import STAND_IN_SIZE, current
from .._tracing.tracer import Buffer, NeedsMemory, Tracer
from . import masks
from .gathers import pick


class _Selection(Buffer):
    """It holds the unselected elements too, until something needs the others alone."""

    def __init__(self, whole: Tracer, mask: Tracer, layout: Array) -> None:
        super().__init__(-1)
        self.whole, self.mask, self._layout = whole, mask, layout
        self.is_packed = False

    def refresh(self) -> None:
        if self.is_packed:
            return
        if self.scope is not current().scope and not self.scope.is_closed:
            # A loop would count them in every turn, and their number would be lost after it.
            raise NeedsMemory(Tracer(self._layout, current(), self))
        self.is_packed = True
        whole, mask = self.whole, self.mask
        if mask.ndim == 0:
            whole, mask = whole._expand_dims([0]), mask._expand_dims([0])
        if mask.ndim == whole.ndim:
            self.value = masks.packed(whole, mask).read()
        else:
            self.value = lift(pick(whole, range(mask.ndim), masks.nonzero(mask), 0)).read()


def _applying(name: str, function: Callable[..., Array], *, in_place: bool = False) -> Any:
    def method(self: Masked, *others: Any) -> Any:
        aligned = [*map(self._align, others)]
        if self.selection.is_packed or any(other is None for other in aligned):
            return getattr(Array, name)(self, *others)
        result = function(self.selection.whole, *aligned)
        return self if in_place else Masked(lift(result), self.selection.mask)

    return method


def _arithmetic(name: str) -> tuple[Any, Any, Any]:
    plain = getattr(operator, f"__{name}__")
    return (
        _applying(f"__{name}__", plain),
        _applying(f"__r{name}__", lambda a, b: plain(b, a)),
        _applying(f"__i{name}__", getattr(operator, f"__i{name}__"), in_place=True),
    )


class Masked(Tracer):
    """Takes operators, and can be assigned through the same mask, without being counted."""

    def __init__(self, whole: Tracer, mask: Tracer) -> None:
        layout = shadow(whole.dtype, (STAND_IN_SIZE, *whole._shape[mask.ndim :]))
        self.selection = _Selection(whole, mask, layout)
        super().__init__(layout, current(), self.selection)

    @classmethod
    def of(cls, x: Array, mask: Array) -> Masked:
        # Copies, since either may be written before the elements are needed.
        whole = cast(lift(x), x.dtype)
        return cls(whole, cast(masks.fitted_mask(mask, whole), mask.dtype))

    def memory(self, *, is_written: bool, keeps_elements: bool = True) -> int:
        self.selection.refresh()
        return super().memory(is_written=is_written, keeps_elements=keeps_elements)

    def through(self, mask: Array, x: Array) -> Tracer | None:
        """The elements in the places that they came from, if `mask` selects those from `x`."""
        own = self.selection
        is_same = lift(mask).read() == own.mask.read() and x.ndim == own.whole.ndim
        return own.whole if is_same and not own.is_packed else None

    def _align(self, other: Any) -> Any:
        """An operand for all the elements, selected or not; None if there is none."""
        own = self.selection
        if isinstance(other, Masked):
            return other.through(own.mask, own.whole)
        is_row = getattr(other, "ndim", own.whole.ndim + 1) <= own.whole.ndim - own.mask.ndim
        return other if is_number(other) or is_row else None

    __add__, __radd__, __iadd__ = _arithmetic("add")
    __sub__, __rsub__, __isub__ = _arithmetic("sub")
    __mul__, __rmul__, __imul__ = _arithmetic("mul")
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic("truediv")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _arithmetic("floordiv")
    __mod__, __rmod__, __imod__ = _arithmetic("mod")
    __pow__, __rpow__, __ipow__ = _arithmetic("pow")
    __and__, __rand__, __iand__ = _arithmetic("and")
    __or__, __ror__, __ior__ = _arithmetic("or")
    __xor__, __rxor__, __ixor__ = _arithmetic("xor")
    __lshift__, __rlshift__, __ilshift__ = _arithmetic("lshift")
    __rshift__, __rrshift__, __irshift__ = _arithmetic("rshift")
    __neg__ = _applying("__neg__", operator.neg)
    __abs__ = _applying("__abs__", operator.abs)
    __invert__ = _applying("__invert__", operator.invert)


# Python's own messages name the class.
Masked.__name__ = "Array"
