"""The base of functions that are traced on their first call, and run from C++ after that."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .. import _native
from .options import Options


class CompiledFunction(_native.Dispatcher):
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
        # By an object's `id` and an attribute: a hash of its numbers, or None if they have changed.
        self._settings: dict[tuple[int, str], int | None] = {}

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
