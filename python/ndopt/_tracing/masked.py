"""What a mask selects while a function is traced, so that `x[mask] += 1` is one `where`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn

from .._core.array import Array
from .numbers import is_number
from .operands import cast, lift
from .shapes import require_mask_fits
from .trace import current
from .tracer import Tracer

UNKNOWN_POSITIONS = (
    "inside nd.jit, the positions that a mask selects or an index array assigns to are not known; "
    "use nd.where, capture a NumPy array as the index, or index outside nd.jit"
)


def fitted_mask(mask: Any, x: Tracer) -> Tracer:
    """The mask as a tracer, which in every call has the leading sizes of `x`."""
    lifted = lift(mask)
    require_mask_fits(lifted._shape, x._shape, 0)
    complaint = "a boolean index has an axis of size {}, but the array {}"
    current().keep_equal(lifted._dims, x._dims[: lifted.ndim], complaint)
    return lifted


def _applying(function: Callable[..., Array]) -> Any:
    def method(self: Masked, *others: Any) -> Masked:
        return Masked(lift(function(self.whole, *map(self._align, others))), self.mask)

    return method


def _arithmetic(name: str) -> tuple[Any, Any, Any]:
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")

    def update(self: Masked, other: Any) -> Masked:
        in_place(self.whole, self._align(other))
        return self

    return _applying(plain), _applying(lambda a, b: plain(b, a)), update


class Masked:
    """How many elements it has depends on data, so it holds the unselected ones too.

    It takes operators, and can be assigned through the same mask; any other use is refused.
    """

    __array_ufunc__ = None

    def __init__(self, whole: Tracer, mask: tuple[int, int]) -> None:
        self.whole = whole
        # The mask's tensor, which stands for its elements at the time, and its rank.
        self.mask = mask

    @classmethod
    def of(cls, x: Array, mask: Array) -> Masked:
        whole = cast(lift(x), x.dtype)
        return cls(whole, (fitted_mask(mask, whole).read(), mask.ndim))

    def through(self, mask: Tracer, x: Tracer) -> Tracer:
        """The elements, to be assigned to those that `mask` selects from `x`."""
        if mask.read() != self.mask[0] or x.ndim != self.whole.ndim:
            self.refuse()
        return self.whole

    def _align(self, other: Any) -> Any:
        if isinstance(other, Masked):
            is_aligned = (other.mask, other.whole.ndim) == (self.mask, self.whole.ndim)
            return other.whole if is_aligned else self.refuse()
        if not is_number(other) and lift(other).ndim > self.whole.ndim - self.mask[1]:
            self.refuse()
        return other

    def refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(UNKNOWN_POSITIONS)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self.refuse()

    __array__ = __bool__ = __len__ = __getitem__ = __setitem__ = refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse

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
    __neg__ = _applying(operator.neg)
    __abs__ = _applying(operator.abs)
    __invert__ = _applying(operator.invert)
