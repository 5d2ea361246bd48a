"""`jit`, and programs that are inspected, saved and loaded."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, ParamSpec, TypeVar, overload

import numpy as np

import ndopt as nd

from . import _native
from ._array import Array
from ._devices import choose_device
from ._host import wrap_host
from ._native import Device
from ._operation import Options, Traced
from ._recording import Recording

P = ParamSpec("P")
R = TypeVar("R")


class Lowered:
    """The program that a jitted function becomes for some arguments."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._compilation = recording.compilation()

    @property
    def mlir(self) -> str:
        """The traced function, in the `nd` dialect."""
        return self.ir("nd")

    def ir(self, stage: Literal["nd", "kernels", "plan", "gpu", "spirv"]) -> str:
        """The IR after a stage of the compiler."""
        return self._compilation.print(stage)

    @functools.cached_property
    def spirv(self) -> dict[str, bytes]:
        """The binary of every kernel that the program may run, by name."""
        return self._compilation.spirv()

    @functools.cached_property
    def dispatches(self) -> int:
        """How many kernels run for these arguments."""
        return self._compilation.load().count_dispatches(self._recording.arguments)

    @functools.cached_property
    def remarks(self) -> list[str]:
        """Why each temporary or further dispatch is needed, with its file and line."""
        return self._compilation.remarks()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a module that `load` and `ndrun` run."""
        trace = self._recording.trace
        if trace.pins_numbers:
            raise TypeError(
                "cannot save a function whose Python code looks at the value of a number "
                "argument; declare it static"
            )
        if trace.writes_captured:
            raise TypeError("cannot save a function that writes a captured array; pass it instead")
        self._compilation.save(os.fsencode(path))


class Jitted(Traced, Generic[P, R]):
    """What `jit` returns."""

    if TYPE_CHECKING:

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...

    def lower(self, *args: P.args, **kwargs: P.kwargs) -> Lowered:
        """Traces the function for these arguments, without running it."""
        call = _native.Call(args, kwargs)
        return Lowered(
            Recording(self.__wrapped__, self._options, call, args, kwargs, standalone=True)
        )

    def __reduce__(self) -> str | tuple[Any, ...]:
        name = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is self:
            if self.__module__ != "__main__":
                return name
            # Workers may lack this script, so the function goes too; its old name is now ours.
            self.__wrapped__.__qualname__ = f"{name}.__wrapped__"
        return _restore, (self.__wrapped__, self._options)


def _restore(function: Callable[P, R], options: Options) -> Jitted[P, R]:
    return Jitted(function, options)


def _static_keys(
    function: Callable[..., Any], positions: int | Iterable[int], names: str | Iterable[str]
) -> frozenset[int | str]:
    """An argument stays static whether it is passed by position or by name."""
    keys: set[int | str] = {positions} if isinstance(positions, int) else set(positions)
    keys |= {names} if isinstance(names, str) else set(names)
    if not keys:
        return frozenset()
    unknown = set(keys)
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind == parameter.VAR_POSITIONAL:
            unknown -= {key for key in unknown if isinstance(key, int) and key >= position}
        elif parameter.kind == parameter.VAR_KEYWORD:
            unknown -= {key for key in unknown if isinstance(key, str)}
        else:
            aliases: set[int | str] = {parameter.name}
            if parameter.kind != parameter.KEYWORD_ONLY:
                aliases.add(position)
            unknown -= aliases
            if aliases & keys:
                keys |= aliases
    if unknown:
        raise ValueError(f"the function has no argument {unknown.pop()!r} to declare static")
    return frozenset(keys)


@overload
def jit(
    function: Callable[P, R],
    /,
    *,
    static_argnums: int | Iterable[int] = ...,
    static_argnames: str | Iterable[str] = ...,
    fastmath: bool = ...,
    complex_range: Literal["full", "basic"] = ...,
    leftover: Literal["peel", "shift"] | None = ...,
    target: str | None = ...,
) -> Jitted[P, R]: ...
@overload
def jit(
    *,
    static_argnums: int | Iterable[int] = ...,
    static_argnames: str | Iterable[str] = ...,
    fastmath: bool = ...,
    complex_range: Literal["full", "basic"] = ...,
    leftover: Literal["peel", "shift"] | None = ...,
    target: str | None = ...,
) -> Callable[[Callable[P, R]], Jitted[P, R]]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    fastmath: bool = False,
    complex_range: Literal["full", "basic"] = "full",
    leftover: Literal["peel", "shift"] | None = None,
    target: str | None = None,
) -> Any:
    """Compiles a function of arrays into as few kernels as it can; also a decorator.

    Numbers in static arguments are compiled in. `fastmath` allows contraction and the device's
    approximate instructions, and `complex_range="basic"` the textbook complex product and
    quotient. `leftover` and `target` are those of `ndcompile`.
    """
    if complex_range not in ("full", "basic"):
        raise ValueError(f"complex_range must be 'full' or 'basic', not {complex_range!r}")

    def decorate(function: Callable[P, R]) -> Jitted[P, R]:
        if not callable(function):
            raise TypeError(f"jit takes a function, not {type(function).__name__}")
        static = _static_keys(function, static_argnums, static_argnames)
        basic = complex_range == "basic"
        return Jitted(function, Options(static, fastmath, basic, leftover, target, True))

    return decorate if function is None else decorate(function)


def load(
    path: str | os.PathLike[str], *, entry: str = "", device: Device | None = None
) -> Callable[..., Any]:
    """A function of a `.ndm` module: `entry`, or else `main`, or else the only one.

    It takes arrays and numbers by position, and returns None, an array or a tuple of arrays.
    """
    chosen = choose_device(device)
    function = _native.load(Path(path).read_bytes(), chosen, entry)
    parameters = function.parameters

    def convert(argument: Any, type: str, is_scalar: bool, takes_copy: bool) -> Any:
        if is_scalar:
            return argument.item() if isinstance(argument, Array) else argument
        if not isinstance(argument, Array):
            return wrap_host(np.asarray(argument))
        return nd.copy(argument) if takes_copy and not argument._row_major else argument

    def call(*args: Any) -> Array | tuple[Array, ...] | None:
        if _native.current_trace() is not None:
            raise TypeError("a loaded module is compiled already, so call it outside nd.jit")
        if len(args) != len(parameters):
            raise TypeError(f"{path} takes {len(parameters)} arguments, not {len(args)}")
        results = function.call([convert(a, *p) for a, p in zip(args, parameters, strict=True)])
        return results[0] if len(results) == 1 else tuple(results) or None

    return call
