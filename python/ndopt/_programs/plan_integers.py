"""Python's arithmetic on integers, for the plan: on `index` values, and `i1` for conditions."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.dtypes import FLOAT64, INT64, DType, name_of
from .._tracing.numbers import NEGATIVE_POWER, not_negative
from .._tracing.trace import current

PREDICATES = {
    operator.eq: "eq",
    operator.ne: "ne",
    operator.lt: "slt",
    operator.le: "sle",
    operator.gt: "sgt",
    operator.ge: "sge",
}


def constant(value: int) -> int:
    return current().builder.create_index(value)


def arith(name: str, *operands: int) -> int:
    return current().emit(f"arith.{name}", operands)


def compare(predicate: str, a: int, value: int) -> int:
    return current().emit("arith.cmpi", [a, constant(value)], predicate=predicate)


def as_bit(condition: int) -> int:
    return arith("select", condition, constant(1), constant(0))


def _divided(name: str, a: int, b: int) -> int:
    current().check(compare("ne", b, 0), "ZeroDivisionError: integer division or modulo by zero")
    return arith(name, a, b)


def _modulo(a: int, b: int) -> int:
    # Any number is a multiple of -1, but the least one cannot be divided by it.
    rest = _divided("remsi", a, arith("select", compare("eq", b, -1), constant(1), b))
    differs = arith("andi", compare("ne", rest, 0), compare("slt", arith("xori", rest, b), 0))
    return arith("addi", rest, arith("select", differs, b, constant(0)))


def _shift_count(count: int, most: int) -> int:
    current().check(compare("sge", count, 0), "negative shift count")
    return arith("minsi", count, constant(most))


def _power(base: int, exponent: int) -> int:
    """By squaring; a negative exponent counts as 0. Past 63, only its parity matters."""
    parity = arith("addi", constant(64), arith("andi", exponent, constant(1)))
    bits = arith("maxsi", arith("minsi", exponent, parity), constant(0))
    result = one = constant(1)
    for bit in range(7):
        is_set = compare("ne", arith("andi", bits, constant(1 << bit)), 0)
        result = arith("muli", result, arith("select", is_set, base, one))
        # A square that is not needed must not overflow.
        base = arith("select", compare("sge", bits, 2 << bit), base, one)
        base = arith("muli", base, base)
    return result


def _shift_left(a: int, count: int) -> int:
    """As a product, so that it fails where bits would be lost."""
    count = _shift_count(count, 64)
    half = arith("shrsi", count, constant(1))
    for part in (half, arith("subi", count, half)):
        a = arith("muli", a, arith("shli", constant(1), part))
    return a


def _not_negative(exponent: int) -> int:
    current().check(compare("sge", exponent, 0), NEGATIVE_POWER)
    return exponent


def _comparison(predicate: str, a: int, b: int) -> int:
    return as_bit(current().emit("arith.cmpi", [a, b], predicate=predicate))


INTEGER_RULES: dict[Any, Callable[..., int]] = {
    operator.add: functools.partial(arith, "addi"),
    operator.sub: functools.partial(arith, "subi"),
    operator.mul: functools.partial(arith, "muli"),
    operator.floordiv: functools.partial(_divided, "floordivsi"),
    operator.mod: _modulo,
    operator.pow: _power,
    operator.and_: functools.partial(arith, "andi"),
    operator.or_: functools.partial(arith, "ori"),
    operator.xor: functools.partial(arith, "xori"),
    operator.lshift: _shift_left,
    operator.rshift: lambda a, count: arith("shrsi", a, _shift_count(count, 63)),
    operator.neg: lambda a: arith("subi", constant(0), a),
    operator.abs: lambda a: arith("maxsi", a, arith("subi", constant(0), a)),
    operator.invert: lambda a: arith("subi", constant(-1), a),
    min: functools.partial(arith, "minsi"),
    max: functools.partial(arith, "maxsi"),
    not_negative: _not_negative,
    **dict.fromkeys((operator.pos, math.floor, math.ceil, math.trunc), int),
    **{test: functools.partial(_comparison, name) for test, name in PREDICATES.items()},
}


def require_fits(index: int, dtype: DType) -> None:
    if dtypes.is_integer(dtype) and dtype != INT64:
        limits = np.iinfo(dtype)
        bounds = (("sge", limits.min), ("sle", min(limits.max, 2**63 - 1)))
        current().check(
            arith("andi", *(compare(test, index, bound) for test, bound in bounds)),
            f"OverflowError: Python integer {{}} out of bounds for {dtype}",
            index,
        )


def cast_index(index: int, dtype: DType) -> int:
    trace = current()
    value = trace.emit("arith.index_cast", [index], element="int64")
    # NumPy takes a Python integer to any float by way of float64.
    steps = dict.fromkeys([INT64, FLOAT64 if dtypes.is_inexact(dtype) else INT64, dtype])
    for step in list(steps)[1:]:
        value = trace.emit("nd.cast", [value], element=name_of(step))
    return value
