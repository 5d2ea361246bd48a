"""Python's arithmetic on numbers, for a saved module, which has no Python beside it.

The plan computes integers exactly, or fails the launch. Kernels compute floats. A check's message
begins with the name of the exception that Python would raise, which `_core.errors` turns it into.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.dtypes import BOOL, FLOAT64, INT64, DType, name_of
from .._ops import copies, elementwise, guards
from .._ops.ufuncs import BY_UFUNC
from .._tracing.numbers import NEGATIVE_POWER, Number, not_negative, peek
from .._tracing.trace import current
from .._tracing.tracer import Tracer, computed
from .plan_integers import (
    INTEGER_RULES,
    PREDICATES,
    arith,
    as_bit,
    cast_index,
    compare,
    constant,
    require_fits,
)

_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
# What gives a float if an operand is one, and otherwise an integer.
_CLOSED = (
    *(operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod),
    *(operator.pow, operator.neg, operator.pos, operator.abs),
)
_ZERO_TO_NEGATIVE = "ZeroDivisionError: 0 cannot be raised to a negative power"


class Integer:
    """A number that comes from Python integers alone. A negative power makes it a float."""

    def __init__(self, number: Any, operands: list[Integer]) -> None:
        self.number = number
        self.operands = operands
        self.function = number.formula.function if operands else None
        exponent = operands[1].number if self.function is operator.pow else 0
        self.may_invert = isinstance(exponent, Number) or exponent < 0
        self.may_be_float: bool = self.function in _CLOSED and (
            self.may_invert or any(x.may_be_float for x in operands)
        )

    @functools.cached_property
    def index(self) -> int:
        """Its value, unless it `is_float`."""
        if not isinstance(self.number, Number):
            return constant(self.number)
        if self.function is None:
            argument = self.number.declare()
            if type(self.number.value) is bool:
                return as_bit(argument)
            return current().emit("arith.index_cast", [argument], element="index")
        indices = (x.index if self.function in _CLOSED else x.exact() for x in self.operands)
        return INTEGER_RULES[self.function](*indices)

    @functools.cached_property
    def is_float(self) -> int:
        """For one that `may_be_float`: 1 or 0."""
        reasons = [x.is_float for x in self.operands if x.may_be_float]
        if self.may_invert:
            reasons.append(as_bit(compare("slt", self.operands[1].index, 0)))
        return functools.reduce(functools.partial(arith, "maxsi"), reasons)

    def require_float(self, is_float: bool) -> None:
        if self.may_be_float:
            kinds = ("an integer", "a float")
            current().check(
                compare("eq", self.is_float, is_float),
                f"TypeError: the sign of an exponent makes this number {kinds[not is_float]}, but "
                f"the module was saved for {kinds[is_float]}; write the base as a float",
            )

    def exact(self) -> int:
        self.require_float(False)
        return self.index

    def scalar(self, dtype: DType) -> int:
        index = self.exact()
        require_fits(index, dtype)
        return cast_index(index, dtype)

    def real(self) -> Tracer:
        """As a float64."""
        if not self.may_be_float:
            return _filled(cast_index(self.index, FLOAT64), FLOAT64)
        operands = [x.real() for x in self.operands]
        if self.function is operator.pow and not any(x.may_be_float for x in self.operands):
            base, exponent = (x.index for x in self.operands)
            is_defined = arith("ori", compare("ne", base, 0), compare("sge", exponent, 0))
            current().check(is_defined, _ZERO_TO_NEGATIVE)
            return _integer_power(*operands)
        is_float = _filled(cast_index(self.is_float, BOOL), BOOL)
        as_integer = _filled(cast_index(self.index, FLOAT64), FLOAT64)
        return _tracer(
            elementwise.where(is_float, _apply_to_floats(self.function, operands), as_integer)
        )


def as_integer(item: Any) -> Integer | None:
    """None unless the plan can compute it."""
    if not isinstance(item, Number):
        is_small = type(item) in (int, bool) and dtypes.fits(item, INT64)
        return Integer(int(item), []) if is_small else None
    known = item.trace.integers
    if id(item) not in known:
        integer = None
        if item.formula is None:
            is_argument = type(item.value) in (int, bool) and item.slot is not None
            integer = Integer(item, []) if is_argument else None
        elif item.formula.function in INTEGER_RULES:
            operands = [as_integer(x) for x in item.formula.operands]
            found = [x for x in operands if x is not None]
            is_ordering = item.formula.function in PREDICATES
            if found == operands and not (is_ordering and any(x.may_be_float for x in found)):
                integer = Integer(item, found)
        known[id(item)] = (item, integer)
    result: Integer | None = known[id(item)][1]
    return result


# Values of kernels: 0-d tracers.


def _tracer(array: Any) -> Tracer:
    assert isinstance(array, Tracer)
    return array


def _filled(scalar: int, dtype: DType) -> Tracer:
    return computed(current().emit("nd.fill", [scalar], ()), dtype, ())


def _integer_power(base: Any, exponent: Any) -> Tracer:
    # `pow` is a few units in the last place off, which rounding undoes for a small integer.
    size = elementwise.pow(base, abs(exponent))
    exact = elementwise.where(exponent < 0, 1 / elementwise.rint(size), elementwise.rint(size))
    return _tracer(elementwise.where(abs(size) < 2.0**49, exact, elementwise.pow(base, exponent)))


def _apply_to_floats(function: Any, operands: list[Any]) -> Tracer:
    """Where NumPy gives an infinity or a NaN, Python may raise."""
    result, last = function(*operands), operands[-1]
    if function in _DIVISIONS and isinstance(last, Tracer):
        return guards.unless(last == 0, result, "ZeroDivisionError: float division by zero")
    if function is not operator.pow or (not isinstance(last, Tracer) and last in (0, 1)):
        return _tracer(result)
    base = operands[0]
    fails = elementwise.isfinite(base) & elementwise.isfinite(last) & ~elementwise.isfinite(result)
    result = guards.unless(fails & (base == 0), result, _ZERO_TO_NEGATIVE)
    result = guards.unless(
        fails & elementwise.isinf(result), result, "OverflowError: the power is too large"
    )
    message = "TypeError: the power is complex, but the module was saved for a real one"
    return guards.unless(fails & elementwise.isnan(result), result, message)


def _evaluate(number: Number) -> Tracer | None:
    """A formula that is not all Python integers."""
    assert number.formula is not None
    function, operands = number.formula
    is_operator = getattr(function, "__module__", "") == "_operator"
    is_typed = [isinstance(peek(x), np.generic) for x in operands]
    if function is not_negative:
        exponent = copies.asarray(operands[0])
        return guards.unless(exponent < 0, exponent, f"ValueError: {NEGATIVE_POWER}")
    if function in BY_UFUNC or (is_operator and any(is_typed)):
        # NumPy's scalars follow the rules of arrays.
        lifted = is_typed if any(is_typed) else [True] * len(operands)
        arrays = [
            copies.asarray(x) if flag else x for x, flag in zip(operands, lifted, strict=True)
        ]
        return _tracer(function(*arrays))
    is_complex = any(type(peek(x)) is complex for x in (number, *operands))
    if not is_operator or not (function in PREDICATES or isinstance(number, (float, complex))):
        return None
    wide = np.dtype(complex) if is_complex else FLOAT64
    arrays = [copies.asarray(x, wide) if isinstance(x, Number) else x for x in operands]
    return _apply_to_floats(function, arrays)


# What the rest of the package asks.


def as_array(number: Number, dtype: DType) -> Tracer | None:
    """A 0-d array to cast to `dtype`, unless `as_scalar` serves as well."""
    number.is_used, dtype = True, dtypes.unpacked(dtype)
    if (integer := as_integer(number)) is not None:
        return integer.real() if integer.may_be_float and dtypes.is_inexact(dtype) else None
    is_truncated = isinstance(number, float) and not isinstance(number, np.generic)
    if number.formula is None or (is_truncated and dtypes.is_integer(dtype)):
        return None
    array = _evaluate(number)
    return (
        None if array is None else _tracer(copies.astype(array, number.natural_dtype, copy=False))
    )


def as_scalar(number: Number, dtype: DType) -> int:
    trace = number.trace
    if (integer := as_integer(number)) is not None:
        return integer.scalar(dtype)
    if number.formula is not None:
        return trace.literal(number.pin(), dtype)
    if dtype == number.natural_dtype:
        return number.declare()
    return trace.emit("nd.cast", [number.declare()], element=name_of(dtype))


def as_index(number: Number) -> Callable[[], int] | None:
    """What emits the number as an `index`, if the plan can have it."""
    if (integer := as_integer(number)) is not None:
        return integer.exact
    if number.formula is None and number.natural_dtype.kind == "i":
        return lambda: number.trace.emit("arith.index_cast", [number.declare()], element="index")
    return None


def require_kind(item: Any) -> None:
    """For a use whose type depends on whether the number is an integer or a float."""
    if isinstance(item, Number) and (integer := as_integer(item)) is not None:
        integer.require_float(isinstance(item, float))


def require_boolean(number: Number) -> None:
    """Makes the function refuse the other value."""
    number.is_used = True
    message = f"the function was traced for {number.name}={number.value}"
    current().check(compare("eq", as_bit(number.declare()), number.value), message)
