"""Functions that are traced on their first call, and run from C++ after that."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _native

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
    has_locations: bool = False


class Traced(_native.Dispatcher):
    """While another function is being traced, calling this one just runs its Python code."""

    __wrapped__: Callable[..., Any]
    __qualname__: str

    def __init__(self, function: Callable[..., Any], options: Options) -> None:
        super().__init__()
        functools.update_wrapper(self, function, updated=())
        self._options = options

    def _trace(
        self, call: _native.Call, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> _native.Program:
        from ._recording import Recording  # It needs `Array`, whose operators are `Traced`.

        return Recording(self.__wrapped__, self._options, call, args, kwargs).link()

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<ndopt function {getattr(self, '__qualname__', self.__wrapped__)}>"


_EAGER = Options()


def operation(function: F) -> F:
    """Makes a function of tracers serve arrays too, as a small program of its own.

    Its array arguments may still be captured arrays, NumPy arrays or numbers, so it begins by
    lifting them.
    """
    return cast(F, Traced(function, _EAGER))
