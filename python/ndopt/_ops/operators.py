"""The operators of `Array`, each a program of its own so that a call runs no Python code."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .. import _native
from .._core.array import Array, ArrayLike
from .._tracing.numbers import is_number, peek
from .._tracing.operation import operation
from .._tracing.trace import Size
from . import creation, elementwise, products, ufuncs

_power = ufuncs.binary("__pow__", "`x1 ** x2`.", functools.partial(ufuncs.power, is_operator=True))


def _add_operator(name: str, method: Callable[..., Any]) -> None:
    method.__name__, method.__qualname__ = f"__{name}__", f"Array.__{name}__"
    method.__module__ = Array.__module__
    setattr(Array, method.__name__, _native.as_method(operation(method)))


def _add_unary(name: str, function: Callable[[Array], Array]) -> None:
    def method(self: Array, /) -> Array:
        return function(self)

    _add_operator(name, method)


def _add_binary(name: str, compute: Callable[[Any, Any], Array]) -> None:
    def method(self: Array, other: ArrayLike, /) -> Any:
        if isinstance(other, (Array, Size, tuple, list, range)) or is_number(other):
            return compute(self, other)
        if hasattr(type(other), "__array__") and type(other).__hash__ is None:
            return compute(self, other)
        # No element equals None or a string.
        if name in ("eq", "ne") and (other is None or isinstance(other, str)):
            return creation.full_like(self, name == "ne", bool)
        return NotImplemented

    _add_operator(name, method)


def _raise_to(base: Array, exponent: Any) -> Array:
    """NumPy's `** 2` is `square`, which gives booleans another type than `pow` does."""
    is_square = base.dtype == bool and type(peek(exponent)) is int and exponent == 2
    return elementwise.square(base) if is_square else _power(base, exponent)


def _add_arithmetic(name: str, function: Callable[..., Array]) -> None:
    """The plain, the reflected and the in-place form."""
    _add_binary(name, _raise_to if name == "pow" else function)
    _add_binary(f"r{name}", lambda self, other: function(other, self))
    _add_binary(f"i{name}", lambda self, other: function(self, other, out=self))


_UNARY = {
    "neg": elementwise.negative,
    "pos": elementwise.positive,
    "abs": elementwise.abs,
    "invert": elementwise.bitwise_invert,
}
_COMPARISONS = {
    "eq": elementwise.equal,
    "ne": elementwise.not_equal,
    "lt": elementwise.less,
    "le": elementwise.less_equal,
    "gt": elementwise.greater,
    "ge": elementwise.greater_equal,
}
_ARITHMETIC: dict[str, Callable[..., Array]] = {
    "add": elementwise.add,
    "sub": elementwise.subtract,
    "mul": elementwise.multiply,
    "truediv": elementwise.divide,
    "floordiv": elementwise.floor_divide,
    "mod": elementwise.remainder,
    "pow": _power,
    "matmul": products.matmul,
    "and": elementwise.bitwise_and,
    "or": elementwise.bitwise_or,
    "xor": elementwise.bitwise_xor,
    "lshift": elementwise.bitwise_left_shift,
    "rshift": elementwise.bitwise_right_shift,
}

for name, unary in _UNARY.items():
    _add_unary(name, unary)
for name, comparison in _COMPARISONS.items():
    _add_binary(name, comparison)
for name, arithmetic in _ARITHMETIC.items():
    _add_arithmetic(name, arithmetic)
