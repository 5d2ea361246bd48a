"""Makes the operators of `Array`, each a program of its own so that a call runs no Python code."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import ndopt as nd

from ._operation import Operator
from ._symbols import Size, is_number, peek

if TYPE_CHECKING:
    from ._array import Array, ArrayLike

Binary: TypeAlias = Callable[["Array", "ArrayLike"], "Array"]


def _binary(compute: Callable[[Any, Any], Any], unequal: bool | None = None) -> Binary:
    """`unequal` is the answer beside None or a string, which no element equals."""

    def method(self: Array, other: ArrayLike, /) -> Any:
        is_data = hasattr(type(other), "__array__") and type(other).__hash__ is None
        if is_data or is_number(other) or isinstance(other, (Size, tuple, list, range)):
            return compute(self, other)
        if unequal is not None and (other is None or isinstance(other, str)):
            return nd.full_like(self, unequal, bool)
        return NotImplemented

    return Operator(method)


def unary(name: str) -> Callable[[Array], Array]:
    def method(self: Array, /) -> Any:
        return getattr(nd, name)(self)

    return Operator(method)


def binary(name: str) -> Binary:
    unequal = {"equal": False, "not_equal": True}.get(name)
    return _binary(lambda self, other: getattr(nd, name)(self, other), unequal)


def arithmetic(name: str) -> tuple[Binary, Binary, Binary]:
    """The plain, the reflected and the in-place form."""
    return (
        _binary(_raise_to) if name == "pow" else binary(name),
        _binary(lambda self, other: getattr(nd, name)(other, self)),
        _binary(lambda self, other: getattr(nd, name)(self, other, out=self)),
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
