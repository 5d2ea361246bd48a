"""Answers a call of one of NumPy's functions with ours of the same name, or else on the host."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.fallback import run_on_host
from .._tracing.numbers import Number

Function = Callable[..., Any]

# Ours run on the host too, and give complex numbers where these give real ones.
_UNLIKE = (np.linalg.eig, np.linalg.eigvals)
# What NumPy passes on for an argument that it was not given.
_NO_VALUE = vars(np)["_NoValue"]


def _member(module: Any, path: list[str]) -> Any:
    return functools.reduce(lambda owner, name: getattr(owner, name, None), path, module)


def _path_of(function: Function) -> list[str]:
    """Its name below `numpy`, such as that of `linalg.solve`, if it has one there."""
    module = "numpy" if isinstance(function, np.ufunc) else function.__module__
    path = [*module.split(".")[1:], function.__name__]
    return path if _member(np, path) is function else []


@functools.lru_cache(maxsize=2048)
def counterpart(function: Function, method: str = "__call__") -> Function | None:
    """Ours of that name, or with a ufunc's `method`, that method of it."""
    path = [] if function in _UNLIKE else _path_of(function)
    ours: Function | None = _member(sys.modules[Array.__module__], path) if path else None
    return ours if method == "__call__" else getattr(ours, method, None)


@functools.lru_cache(maxsize=2048)
def _parameters(function: Function) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:
        # Before NumPy 2.4, what is written in C has no signature.
        return {}


def _without_defaults(theirs: Function, ours: Function, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Libraries pass on NumPy's defaults, also for the few parameters that we lack."""
    known, own = _parameters(theirs), _parameters(ours)
    return {
        name: value
        for name, value in kwargs.items()
        if value is not _NO_VALUE
        if name in own or name not in known or value is not known[name].default
    }


def _describe(function: Function, method: str) -> str:
    name = ".".join(["numpy", *path]) if (path := _path_of(function)) else function.__name__
    return name if method == "__call__" else f"{name}.{method}"


def _while_traced(
    name: str, theirs: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """NumPy's code may still serve, if it needs only numbers, shapes and operators."""
    args, kwargs = _native.map_tree(
        (args, kwargs), lambda x: x.pin() if isinstance(x, Number) else x
    )
    try:
        if hasattr(theirs, "_implementation"):
            return theirs._implementation(*args, **kwargs)
        return run_on_host(name, "", theirs, args, kwargs)
    except TypeError as error:
        error.add_note(f"ndopt lacks {name}, which runs on the host only outside nd.jit")
        raise


def call(
    function: Function,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    method: str = "__call__",
    adopt: Callable[[Any], Any] = lambda result: result,
) -> Any:
    """`function(*args, **kwargs)`. A result from the host passes through `adopt`.

    Where ours refuses the arguments, NumPy decides whether they are wrong.
    """
    theirs = function if method == "__call__" else getattr(function, method)
    ours, reason = counterpart(function, method), "ndopt lacks it"
    if ours is function:
        # NumPy's own needs only a shape or a type, or else is asked to look at the elements.
        if not isinstance(function, np.ufunc):
            return getattr(function, "_implementation", function)(*args, **kwargs)
        ours = None
    is_traced = _native.current_trace() is not None
    if ours is not None:
        try:
            if not kwargs:
                return ours(*args)
            return ours(*args, **_without_defaults(theirs, ours, kwargs))
        except (NotImplementedError, TypeError, ValueError) as refusal:
            if is_traced or isinstance(refusal, np.linalg.LinAlgError):
                raise
            reason = f"ndopt's refused: {refusal}"
    name = _describe(function, method)
    if is_traced:
        return _while_traced(name, theirs, args, kwargs)
    return adopt(
        run_on_host(name, reason, getattr(theirs, "_implementation", theirs), args, kwargs)
    )
