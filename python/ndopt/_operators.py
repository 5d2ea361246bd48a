"""Makes the operators of `Array`, each a program of its own so that a call runs no Python code."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import ndopt as nd

from ._operation import operation
from ._symbols import Size, is_number, peek

if TYPE_CHECKING:
    from ._array import Array, ArrayLike

Operator: TypeAlias = Callable[["Array", "ArrayLike"], "Array"]


def _operator(compute: Callable[[Any, Any], Any]) -> Operator:
    def method(self: Array, other: Any, /) -> Any:
        if is_number(other) or isinstance(other, (nd.Array, np.ndarray, Size, tuple, list, range)):
            return compute(self, other)
        return NotImplemented

    return operation(method)


def unary(name: str) -> Callable[[Array], Array]:
    return operation(lambda self: getattr(nd, name)(self))


def binary(name: str) -> Operator:
    return _operator(lambda self, other: getattr(nd, name)(self, other))


def equality(name: str) -> Operator:
    """No element equals None or a string."""
    compare = binary(name)

    def method(self: Array, other: Any, /) -> Array:
        if other is None or isinstance(other, str):
            return nd.full_like(self, name == "not_equal", bool)
        return compare(self, other)

    return operation(method)


def arithmetic(name: str) -> tuple[Operator, Operator, Operator]:
    """The plain, the reflected and the in-place form."""
    return (
        _operator(_raise_to) if name == "pow" else binary(name),
        _operator(lambda self, other: getattr(nd, name)(other, self)),
        _operator(lambda self, other: getattr(nd, name)(self, other, out=self)),
    )


def _raise_to(base: Array, exponent: Any) -> Array:
    """NumPy's `** 2` is `square`, which gives booleans another type than `pow` does."""
    is_square = base.dtype == bool and type(peek(exponent)) is int and exponent == 2
    return nd.square(base) if is_square else nd.pow(base, exponent)


class Method:
    """The function of the namespace that has the attribute's name, once the namespace exists."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner = owner
        self._name = name

    def __get__(self, instance: Array | None, owner: type | None = None) -> Callable[..., Array]:
        function = getattr(nd, self._name)
        setattr(self._owner, self._name, function)
        method: Callable[..., Array] = function.__get__(instance, owner)
        return method
