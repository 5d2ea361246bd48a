"""Functions that are traced on their first call, and run from C++ after that."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _conversion, _native

F = TypeVar("F", bound=Callable[..., Any])


@dataclasses.dataclass(frozen=True)
class Options:
    # Positions and names.
    static: frozenset[int | str] = frozenset()
    fastmath: bool = False
    basic_range: bool = False
    leftover: str | None = None
    target: str | None = None
    # An eager operation serves every line that calls it, so it names none.
    is_jit: bool = False


class Traced(_native.Dispatcher):
    """While another function is being traced, calling this one just runs its Python code."""

    __wrapped__: Callable[..., Any]
    __qualname__: str
    # The objects that the function is bound to.
    _owners: tuple[object, ...] = ()

    def _wrap(self, function: Callable[..., Any], options: Options) -> None:
        functools.update_wrapper(self, function, updated=())
        self._options = options
        # What it has warned about.
        self._warned: set[str] = set()

    @property
    def _name(self) -> str:
        function = self.__wrapped__
        while isinstance(function, functools.partial):
            function = function.func
        return str(getattr(function, "__name__", type(function).__name__))

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<ndopt function {getattr(self, '__qualname__', self.__wrapped__)}>"


class Operation(Traced):
    """A function of the namespace, which is a small program of its own outside `jit`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        parameters = inspect.signature(function).parameters
        self._roles = {name: _conversion.role_of(p.annotation) for name, p in parameters.items()}
        by_position = (name for name, p in parameters.items() if p.kind != p.KEYWORD_ONLY)
        self._positional_roles = "".join(self._roles[name] for name in by_position)
        super().__init__(self._positional_roles, self._roles)
        self._wrap(function, Options())

    @property
    def _name(self) -> str:
        name = super()._name
        return name if name.endswith("__") else name.lstrip("_")

    def _convert(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        roles = self._positional_roles
        convert = functools.partial(_conversion.convert, self._name)
        return (
            [convert(roles[min(k, len(roles) - 1)], item) for k, item in enumerate(args)],
            {key: convert(self._roles.get(key), item) for key, item in kwargs.items()},
        )

    def _trace(
        self, call: _native.Call, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[_native.Program, _native.Call]:
        from ._recording import record  # It needs `Array`, whose operators are operations.

        return record(self, call, args, kwargs).link()


class Operator(Operation):
    def __set_name__(self, owner: type, name: str) -> None:
        self.__wrapped__.__name__ = name
        self.__qualname__ = self.__wrapped__.__qualname__ = f"{owner.__name__}.{name}"


# Python's own messages name the class, as in "'function' object has no attribute 'reduce'".
Operation.__name__ = Operator.__name__ = "function"


def operation(function: F) -> F:
    """Makes a function of tracers serve arrays too.

    Its array arguments may still be captured arrays, NumPy arrays or numbers, so it begins by
    lifting them. Its annotations say which parameters take arrays: see `_conversion`.
    """
    return cast(F, Operation(function))
