"""Python numbers whose values differ from call to call.

Each also holds its value in the traced call. Looking at that value pins the trace: it is then
kept only for calls in which the value is the same.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.dtypes import (
    INT64,
    DType,
    as_dtype,
    fits,
    is_inexact,
    kind_of_number,
    name_of,
    unpacked,
)
from .trace import Dim, Size, Trace


def peek(item: Any) -> Any:
    """The value in the traced call, without pinning: fit only for what the launch checks again."""
    return item.value if isinstance(item, (Size, Number)) else item


def as_dim(integer: SupportsIndex) -> Dim:
    if isinstance(integer, Number):
        return integer.dim
    known: Dim | None = getattr(integer, "host_index", None)
    if known is not None:
        return known
    return integer if isinstance(integer, Size) else operator.index(integer)


class Formula(NamedTuple):
    function: Callable[..., Any]
    operands: tuple[Any, ...]


def _expect(value: object, text: str) -> None:
    if repr(value) != text:
        raise ValueError("the traced call had another value")


NEGATIVE_POWER = "Integers to negative integer powers are not allowed."


def not_negative(exponent: int) -> int:
    if exponent < 0:
        raise ValueError(NEGATIVE_POWER)
    return exponent


def is_number(item: object) -> bool:
    return isinstance(item, (Number, int, float, complex, np.generic))


def record(function: Callable[..., Any], *operands: Any) -> tuple[Any, Formula, int | None]:
    """Gives `function(*operands)`; and, if each call must evaluate it again, its slot."""
    operands = tuple(x.pin() if isinstance(x, Number) and x.slot is None else x for x in operands)
    numbers = [operand for operand in operands if isinstance(operand, Number)]
    for number in numbers:
        number.trace.require_current()
        number.is_used = True
    formula = Formula(function, operands)
    if not numbers:
        return function(*operands), formula, None
    value = numbers[0].trace.attempt(function, [*map(peek, operands)])
    slots = [(x.slot, None) if isinstance(x, Number) else (None, x) for x in operands]
    return value, formula, numbers[0].trace.host_arithmetic.append(function, slots, value)


def derive(function: Callable[..., Any], *operands: Any) -> Any:
    """`function(*operands)`, as a `Number` if an operand is one. A boolean is a real one."""
    value, formula, slot = record(function, *operands)
    if slot is None:
        return value
    number = Number(_native.current_trace(), value, slot, formula)
    return number.pin() if number.is_boolean and not number.trace.standalone else number


def _derived(function: Callable[..., Any], *, reflected: bool = False) -> Any:
    def method(self: Number, *others: Any) -> Any:
        if any(isinstance(other, (tuple, list, str)) for other in others):
            operands = (self.pin(), *others)
        elif all(map(is_number, others)):
            return derive(function, *((*others, self) if reflected else (self, *others)))
        else:
            return NotImplemented
        return function(*(operands[::-1] if reflected else operands))

    return method


def _both_ways(function: Callable[..., Any]) -> tuple[Any, Any]:
    return _derived(function), _derived(function, reflected=True)


def _pin(item: Any) -> Any:
    return item.pin() if isinstance(item, Number) else item


def _pinned(function: Callable[..., Any]) -> Any:
    return lambda self, *args, **kwargs: function(self.pin(), *args, **kwargs)


class Number:
    """A Python or NumPy scalar that is an argument, or is computed from arguments."""

    _is_traced = True

    def __init__(
        self,
        trace: Trace,
        value: Any,
        slot: int | None,
        formula: Formula | None = None,
        *,
        name: str = "a computed number",
    ) -> None:
        self.trace = trace
        self.value = value
        self.slot = slot
        self.formula = formula
        self.name = name
        self.is_boolean = type(value) in (bool, np.bool_)
        self.is_pinned = self.is_used = False
        self._scalars: dict[str, int] = {}
        if self.is_boolean and trace.standalone:
            trace.booleans.append(self)

    @property
    def natural_dtype(self) -> DType:
        return as_dtype(kind_of_number(self.value))

    def pin(self) -> Any:
        trace = self.trace
        trace.require_current()
        if not self.is_pinned:
            self.is_pinned = self.is_used = trace.pins_numbers = True
            trace.is_specific |= not self.is_boolean
            trace.notes.looks.append((self.name, repr(self.value), trace.describe_caller()))
            if self.formula is None:
                assert self.slot is not None
                trace.program.pin_number(self.slot, self.value)
            else:
                record(_expect, self, repr(self.value))
        return self.value

    def scalar(self, dtype: DType) -> int:
        """The value of the IR that holds this number."""
        self.trace.require_current()
        self.is_used = True
        _native.check_scalar(self.value, name_of(dtype))
        if saved := self.trace.saved_numbers:
            return saved.as_scalar(self, dtype)
        return self._argument(name_of(dtype))

    def declare(self) -> int:
        """The one argument that a standalone trace has for this number."""
        return self._argument(name_of(self.natural_dtype))

    def _argument(self, name: str) -> int:
        trace = self.trace
        if name not in self._scalars:
            assert self.slot is not None
            trace.program.bind_slot(self.slot, "int64" if name == "index" else name)
            trace.number_arguments[trace.builder.count_arguments()] = self
            self._scalars[name] = trace.builder.add_scalar(name)
        return self._scalars[name]

    @functools.cached_property
    def dim(self) -> Dim:
        trace = self.trace
        trace.require_current()
        self.is_used = True
        value = operator.index(self.value)
        emit: Callable[[], int] | None = functools.partial(self._argument, "index")
        if saved := trace.saved_numbers:
            emit = saved.as_index(self)
        if emit is None or not fits(value, INT64):
            return operator.index(self.pin())
        trace.has_sizing_numbers = True
        return Size(trace, value, emit, self)

    # So that `isinstance(step, float)` is what it would be outside `jit`.
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.value)

    def __bool__(self) -> bool:
        # Only the branch is pinned, and not every value that takes it.
        return bool(_pin(self if self.is_boolean else derive(bool, self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method == "__call__" and ufunc.nout == 1 and not kwargs and all(map(is_number, inputs)):
            return derive(ufunc, *inputs)
        return Array.__array_ufunc__(self, ufunc, method, *inputs, **kwargs)

    def __array_function__(
        self, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """NumPy's own code needs real numbers."""
        if any(issubclass(cls, Array) for cls in types):
            return NotImplemented
        if not kwargs and all(map(is_number, args)) and is_number(function(*map(peek, args))):
            return derive(function, *args)
        args, kwargs = _native.map_tree((args, kwargs), _pin)
        return function._implementation(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("real", "imag"):
            return derive(operator.attrgetter(name), self)
        attribute = getattr(self.value, name)
        if name in ("item", "conjugate", "astype"):
            return lambda *args: derive(operator.methodcaller(name, *args), self)
        if name not in ("dtype", "ndim", "shape", "size", "itemsize"):
            self.pin()
        return attribute

    def __repr__(self) -> str:
        is_live = _native.current_trace() is self.trace
        return repr(self.pin()) if is_live else f"<traced {type(self.value).__name__}>"

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __xor__, __rxor__ = _both_ways(operator.xor)
    __lshift__, __rlshift__ = _both_ways(operator.lshift)
    __rshift__, __rrshift__ = _both_ways(operator.rshift)
    __lt__, __gt__ = _both_ways(operator.lt)
    __le__, __ge__ = _both_ways(operator.le)
    __eq__ = _derived(operator.eq)
    __ne__ = _derived(operator.ne)
    __neg__ = _derived(operator.neg)
    __pos__ = _derived(operator.pos)
    __abs__ = _derived(operator.abs)
    __invert__ = _derived(operator.invert)
    __round__ = _derived(round)
    __floor__ = _derived(math.floor)
    __ceil__ = _derived(math.ceil)
    __trunc__ = _derived(math.trunc)
    __index__ = _pinned(operator.index)
    __int__ = _pinned(int)
    __float__ = _pinned(float)
    __complex__ = _pinned(complex)
    __hash__ = _pinned(hash)
    __str__ = _pinned(str)
    __format__ = _pinned(format)
    __array__ = _pinned(np.asarray)
    __reduce_ex__ = _pinned(lambda value, protocol: (_pin, (value,)))

    def __copy__(self, memo: object = None) -> Number:
        return self

    __deepcopy__ = __copy__

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self


class Extent(Number):
    """A size in `shape` that depends on a number, which it pins only if its value is needed."""

    def __init__(self, size: Size) -> None:
        super().__init__(size.trace, size.value, None)
        self.dim = size

    def pin(self) -> int:
        return int(self.dim)

    def scalar(self, dtype: DType) -> int:
        trace, index = self.trace, self.trace.index(self.dim)
        if dtype != INT64 and not is_inexact(unpacked(dtype)) and not trace.varies(self.dim):
            return trace.literal(self.pin(), dtype)
        if dtype.kind in "iu" and dtype.itemsize < 8:
            limit = trace.index(np.iinfo(dtype).max)
            complaint = f"OverflowError: Python integer {{}} out of bounds for {dtype}"
            trace.check(trace.emit("arith.cmpi", [index, limit], predicate="sle"), complaint, index)
        size = trace.emit("arith.index_cast", [index], element="int64")
        return trace.emit("nd.cast", [size], element=name_of(dtype))


# Python's own messages name the class.
Number.__name__ = Extent.__name__ = "number"
