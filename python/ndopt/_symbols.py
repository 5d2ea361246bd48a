"""Sizes and Python numbers whose values differ from call to call.

Each also holds its value in the traced call. Looking at that value pins the trace: it is then
kept only for calls in which the value is the same.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np

import ndopt as nd

from . import _native
from ._dtypes import INT64, DType, as_dtype, fits, kind_of_number, name_of

if TYPE_CHECKING:
    from ._trace import Trace


class Size:
    """An `index` value. Only the package sees these; users get integers."""

    def __init__(
        self, trace: Trace, value: int, emit: Callable[[], int], number: Number | None = None
    ) -> None:
        self.trace = trace
        self.value = value
        # The number that it is, if it is one.
        self.number = number
        self._emit = emit

    @functools.cached_property
    def index(self) -> int:
        return self._emit()

    def __index__(self) -> int:
        self.trace.require_current()
        if self.number is None:
            self.trace.pin_sizes()
        for number in self.trace.numbers_behind(self) if self.number is None else [self.number]:
            number.pin()
        return self.value

    def __add__(self, other: Dim) -> Dim:
        return _combine("addi", operator.add, self, other)

    def __sub__(self, other: Dim) -> Dim:
        return _combine("subi", operator.sub, self, other)

    def __rsub__(self, other: Dim) -> Dim:
        return _combine("subi", operator.sub, other, self)

    def __mul__(self, other: Dim) -> Dim:
        return self if other == 1 else _combine("muli", operator.mul, self, other)

    def __floordiv__(self, other: Dim) -> Dim:
        """For operands that are not negative."""
        return _combine("divsi", operator.floordiv, self, other)

    __radd__ = __add__
    __rmul__ = __mul__


Dim: TypeAlias = int | Size


def _combine(name: str, function: Callable[[int, int], int], a: Dim, b: Dim) -> Dim:
    value = function(peek(a), peek(b))
    for size in (a, b):
        if isinstance(size, Size):
            trace = size.trace
            index = trace.emit(f"arith.{name}", [trace.index(a), trace.index(b)])
            return Size(trace, value, functools.partial(int, index))
    return value


def least(a: Dim, b: Dim) -> Dim:
    return _combine("minsi", min, a, b)


def greatest(a: Dim, b: Dim) -> Dim:
    return _combine("maxsi", max, a, b)


def truncated_remainder(a: Dim, b: Dim) -> Dim:
    return _combine("remsi", lambda a, b: a % b if a >= 0 else -(-a % b), a, b)


def broadcast(a: Dim, b: Dim) -> Dim:
    """`a`, unless it is 1."""
    if not isinstance(a, Size) or a is b:
        return b if a == 1 else a
    if not isinstance(b, Size):
        return a if b == 1 else b
    trace = a.trace
    is_one = trace.emit("arith.cmpi", [a.index, trace.index(1)], predicate="eq")
    index = trace.emit("arith.select", [is_one, b.index, a.index])
    return Size(trace, b.value if a.value == 1 else a.value, functools.partial(int, index))


def peek(item: Any) -> Any:
    """The value in the traced call, without pinning: fit only for what the launch checks again."""
    return item.value if isinstance(item, (Size, Number)) else item


def as_dim(integer: SupportsIndex) -> Dim:
    if isinstance(integer, Number):
        return integer.dim
    return integer if isinstance(integer, Size) else operator.index(integer)


def as_dims(shape: Any) -> list[Dim]:
    is_sequence = isinstance(shape, (tuple, list, range)) or getattr(shape, "ndim", 0) > 0
    dims = [as_dim(size) for size in (shape if is_sequence else [shape])]
    if any(abs(peek(size)) >= 2**63 for size in dims):
        raise ValueError("maximum allowed dimension exceeded")
    return dims


class Formula(NamedTuple):
    function: Callable[..., Any]
    operands: tuple[Any, ...]


class Tape:
    """The arithmetic that the function does on its numbers, which the host repeats at each call.

    A slot is a position among the call's leaves or, if negative, the result of step `~slot`.
    """

    def __init__(self) -> None:
        # A function, its operands (a slot or else a constant), and the type of its result.
        self.steps: list[tuple[Callable[..., Any], list[tuple[int | None, Any]], type]] = []

    def append(self, formula: Formula, value: object) -> int:
        operands: list[tuple[int | None, Any]] = [
            (x.slot, None) if isinstance(x, Number) else (None, x) for x in formula.operands
        ]
        self.steps.append((formula.function, operands, type(value)))
        return -len(self.steps)

    def __call__(self, leaves: list[Any]) -> list[Any] | None:
        # Negative slots count from the end.
        values = leaves + [None] * len(self.steps)
        for step, (function, operands, expected) in enumerate(self.steps):
            try:
                value = function(*(x if slot is None else values[slot] for slot, x in operands))
            except (ArithmeticError, TypeError, ValueError):
                # Tracing again raises it from the user's own line.
                return None
            if type(value) is not expected:
                return None
            values[~step] = value
        return values[: -len(self.steps) - 1 : -1]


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
    value, formula = function(*map(peek, operands)), Formula(function, operands)
    return value, formula, numbers[0].trace.tape.append(formula, value) if numbers else None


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
        elif any(isinstance(other, np.ndarray) for other in others):
            operands = (self, *map(nd.asarray, others))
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
        if self.trace.standalone:
            return nd._saved_numbers.as_scalar(self, dtype)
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
        if trace.standalone:
            emit = nd._saved_numbers.as_index(self)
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
        return nd.Array.__array_ufunc__(nd.asarray(self), ufunc, method, *inputs, **kwargs)

    def __array_function__(
        self, function: Any, types: object, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """NumPy's own code needs real numbers."""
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
        return f"<traced {type(self.value).__name__}>"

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
        return self.trace.literal(self.pin(), dtype)

    def __repr__(self) -> str:
        return repr(self.pin())


# Python's own messages name the class.
Number.__name__ = Extent.__name__ = "number"
