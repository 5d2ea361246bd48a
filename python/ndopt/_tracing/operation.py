"""Makes each of the namespace's functions a program of its own outside `jit`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from .. import _native
from . import conversion, deferral
from .compiled_function import CompiledFunction
from .options import Options
from .program_builder import run_traced

F = TypeVar("F", bound=Callable[..., Any])

UFUNC_METHODS = ("accumulate", "at", "outer", "reduce", "reduceat")


class Operation(CompiledFunction):
    """A function of the namespace, which outside `jit` is checked at once and deferred."""

    def __init__(self, function: Callable[..., Any]) -> None:
        parameters = inspect.signature(function).parameters
        self._roles = {name: conversion.role_of(p.annotation) for name, p in parameters.items()}
        by_position = (name for name, p in parameters.items() if p.kind < p.KEYWORD_ONLY)
        self._positional_roles = "".join(self._roles[name] for name in by_position)
        super().__init__(self._positional_roles, self._roles)
        self._wrap(function, Options())

    @property
    def _name(self) -> str:
        name = super()._name
        return name if name.endswith("__") else name.lstrip("_")

    def __getattr__(self, name: str) -> NoReturn:
        message, own = (
            f"'function' object has no attribute {name!r}",
            vars(self).get("__name__", ""),
        )
        if name in UFUNC_METHODS and getattr(getattr(np, own, None), "nin", 0) == 2:
            message += f"; use numpy.{own}.{name}, which runs on the host"
        raise AttributeError(message)

    def _convert(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        roles = self._positional_roles
        convert = functools.partial(conversion.convert, self._name)
        return (
            [convert(roles[min(k, len(roles) - 1)], item) for k, item in enumerate(args)],
            {key: convert(self._roles.get(key), item) for key, item in kwargs.items()},
        )

    def _trace(
        self, call: _native.Call, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[_native.Program, _native.Call]:
        return deferral.link(run_traced(self, call, args, kwargs), args, kwargs)


# Python's own messages name the class, as in "'function' object has no attribute 'reduce'".
Operation.__name__ = "function"


def operation(function: F) -> F:
    """Makes a function of tracers serve arrays too.

    Its array arguments may still be captured arrays, NumPy arrays or numbers, so it begins by
    lifting them. Its annotations say which parameters take arrays: see `conversion`.
    """
    return cast(F, Operation(function))
