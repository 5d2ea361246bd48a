"""The module that a script knows as `numpy`, which decides where each of its calls runs."""

from __future__ import annotations

import functools
import inspect
import os
import sys
import sysconfig
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.extension import PACKAGE
from .._core.fallback import run_on_host
from .._interop import counterparts
from .._interop.classes import StandIn, ndarray
from .._interop.hosted import nditer, uploaded, vectorize
from .._routines import grids
from .._tracing.operation import UFUNC_METHODS, Operation
from .arrays import is_scalar, names_other_byte_order

_MODULES = (
    "numpy",
    "numpy.fft",
    "numpy.lib",
    "numpy.lib.stride_tricks",
    "numpy.linalg",
    "numpy.random",
)
# These make an array from a few numbers, so they do it on the device.
_MAKERS: set[Any] = {
    *(np.empty, np.full, np.ones, np.zeros, np.eye, np.identity, np.tri),
    *(np.arange, np.geomspace, np.linspace, np.logspace),
    *(np.fromfunction, np.indices, np.tril_indices, np.triu_indices),
}
# These give what shares memory with something else.
_BORROWERS = (np.frombuffer, np.from_dlpack)
# A NumPy array of fewer elements is not worth an upload.
_MANY_ELEMENTS = 1 << 16

script_folders: list[str] = []


@functools.cache
def _is_the_scripts_file(path: str) -> bool:
    path = os.path.realpath(path)
    libraries = (
        os.path.realpath(folder) + os.sep for folder in (PACKAGE, sysconfig.get_path("stdlib"))
    )
    is_installed = path.startswith(tuple(libraries)) or any(
        part in ("site-packages", "dist-packages") for part in path.split(os.sep)
    )
    return not is_installed and any(os.path.commonpath([path, f]) == f for f in script_folders)


def is_the_scripts(globals: dict[str, Any] | None) -> bool:
    """Whether that module is the script, or lies in its folder and is no installed library."""
    if not globals or not isinstance(path := globals.get("__file__"), str):
        return False
    return globals.get("__name__") == "__main__" or _is_the_scripts_file(path)


def _arrays_among(items: Any, found: list[Any]) -> list[Any]:
    """Of any library. A long list that starts with a number is taken to hold only those."""
    for item in items:
        if isinstance(item, (list, tuple)):
            if len(item) < 1000 or not isinstance(item[0], (int, float, complex, str, np.generic)):
                _arrays_among(item, found)
        elif hasattr(type(item), "__array__") and not isinstance(item, np.generic):
            found.append(item)
    return found


def _adopted(result: Any) -> Any:
    """What is read-only may be a broadcast, which an upload would write out. Byte orders stay."""
    if isinstance(result, np.ndarray) and not (result.flags.writeable and result.dtype.isnative):
        return result
    return uploaded(result)


class _Function:
    """One of NumPy's functions, or a method of a ufunc."""

    def __init__(self, function: Any, method: str = "__call__") -> None:
        self._function, self._method = function, method
        self.__wrapped__ = function if method == "__call__" else getattr(function, method)
        self.__doc__ = self.__wrapped__.__doc__
        self._ours = counterparts.counterpart(function, method)
        # Whether it waits for nothing but its arguments, and what it returns is new.
        self._is_operation = isinstance(self._ours, Operation)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function, theirs = self._function, self.__wrapped__
        arrays = _arrays_among(items := (*args, *kwargs.values()), [])
        if any(type(x) is not np.ndarray and not isinstance(x, Array) for x in arrays):
            # Another library's arrays have their say, through NumPy's own dispatch.
            result = theirs(*args, **kwargs)
            return _adopted(result) if function is np.array else result
        if names_other_byte_order(items):
            name = f"numpy.{theirs.__name__}"
            return run_on_host(name, "a device has one byte order", theirs, args, kwargs)
        if not self._suits_device(arrays):
            result = theirs(*args, **kwargs)
            is_new = kwargs.get("copy", True) if function is np.array else not arrays
            return _adopted(result) if is_new and function not in _BORROWERS else result
        result = counterparts.call(function, args, kwargs, self._method, _adopted)
        return np.asarray(result) if function in _MAKERS and is_scalar(result) else result

    def _suits_device(self, arrays: list[Any]) -> bool:
        if self._function in _MAKERS or any(isinstance(x, Array) for x in arrays):
            return True
        return self._is_operation and any(
            x.size >= _MANY_ELEMENTS and x.dtype.name in _native.TYPE_NAMES for x in arrays
        )

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self.__wrapped__, name)
        return _function_for(self._function, name) if name in UFUNC_METHODS else attribute

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._function, self._method)


_function_for = functools.cache(_Function)


class _Slicer:
    """`r_` and the like, which make text and matrices on the host."""

    def __init__(self, name: str) -> None:
        self._ours, self._theirs = getattr(grids, name), getattr(np, name)

    def __getitem__(self, key: Any) -> Any:
        try:
            return self._ours[key]
        except (TypeError, ValueError) as refusal:
            reason = f"ndopt's refused: {refusal}"
        return run_on_host(
            "indexing for a join or a grid", reason, self._theirs.__getitem__, (key,), {}
        )


def _drawing(name: str, draw: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy draws, so that a seed gives the script the numbers that it always has."""

    @functools.wraps(draw)
    def function(*args: Any, **kwargs: Any) -> Any:
        if not is_the_scripts(sys._getframe(1).f_globals):
            return draw(*args, **kwargs)
        if not any(isinstance(x, Array) for x in _arrays_among((*args, *kwargs.values()), [])):
            result = draw(*args, **kwargs)
        else:
            reason = "only NumPy draws its own random numbers"
            result = run_on_host(f"numpy.random.{name}", reason, draw, args, kwargs)
        is_given = any(result is x for x in (*args, *kwargs.values()))
        return result if is_given or not isinstance(result, np.ndarray) else uploaded(result)

    return function


@functools.cache
def _generator_class(theirs: type) -> type:
    names = [name for name, x in vars(theirs).items() if callable(x) and not name.startswith("_")]
    methods = {name: _drawing(name, getattr(theirs, name)) for name in names}
    return StandIn(theirs.__name__, (theirs,), {"_stands_for": (theirs,), **methods})


def _default_rng(seed: Any = None) -> Any:
    if isinstance(seed, np.random.Generator):
        return seed
    seed = np.asarray(seed)[()] if isinstance(seed, Array) else seed
    return _generator_class(np.random.Generator)(np.random.default_rng(seed).bit_generator)


_OWN: dict[str, Any] = {
    "numpy.isscalar": lambda element: is_scalar(element) or np.isscalar(element),
    "numpy.ndarray": ndarray,
    "numpy.nditer": nditer,
    "numpy.random.default_rng": _default_rng,
    "numpy.vectorize": vectorize,
    **{f"numpy.{name}": _Slicer(name) for name in ("c_", "mgrid", "ogrid", "r_")},
}


def _adapted(module: ModuleType, name: str) -> Any:
    member = getattr(module, name)
    if (own := _OWN.get(f"{module.__name__}.{name}")) is not None:
        return own
    if isinstance(member, ModuleType):
        return standing_for(member)
    is_random = module.__name__ == "numpy.random"
    if is_random and name in ("Generator", "RandomState"):
        return _generator_class(member)
    if name.startswith("_") or not (inspect.isroutine(member) or isinstance(member, np.ufunc)):
        return member
    return _drawing(name, member) if is_random else _function_for(member)


@functools.cache
def standing_for(module: ModuleType) -> ModuleType:
    """Modules such as `numpy.ma` and `numpy.testing` stand for themselves."""
    if module.__name__ not in _MODULES:
        return module
    stand_in = ModuleType(module.__name__, module.__doc__)

    def find(name: str) -> Any:
        return vars(stand_in).setdefault(name, _adapted(module, name))

    vars(stand_in).update(__getattr__=find, __dir__=lambda: dir(module))
    return stand_in
