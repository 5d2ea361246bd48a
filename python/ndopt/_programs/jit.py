"""`jit` and its options."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, Literal, ParamSpec, TypeVar, overload

from .. import _native
from .._core import trees
from .._core.devices import count_trace
from .._tracing.compiled_function import CompiledFunction
from .._tracing.options import Options
from .._tracing.program_builder import ProgramBuilder, run_traced
from .modules import Lowered

P = ParamSpec("P")
R = TypeVar("R")


class Jitted(CompiledFunction, Generic[P, R]):
    """What `jit` returns. It is called as the function was, and `lower` shows its program.

    >>> double = nd.jit(lambda x: x * 2)
    >>> isinstance(double, nd.Jitted), double(nd.arange(3)).tolist()
    (True, [0, 2, 4])
    """

    def __init__(self, function: Callable[P, R], options: Options) -> None:
        self._owners = tuple(trees.owners_of(function))
        super().__init__(self._owners)
        self._wrap(function, options)

    if TYPE_CHECKING:

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...

    def lower(self, *args: P.args, **kwargs: P.kwargs) -> Lowered:
        """Traces the function for the arguments `args` and `kwargs`, without running it.

        >>> nd.jit(lambda x: x * 2 + 1).lower(nd.ones(3)).dispatches
        1
        """
        count_trace()
        return Lowered(self, args, kwargs)

    def _trace(
        self, call: _native.Call, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[_native.Program, _native.Call]:
        def run() -> tuple[ProgramBuilder, bytes]:
            builder = run_traced(self, call, args, kwargs)
            earlier = self._programs() if _native.is_profiling() else []
            reason = builder.trace.notes.explain([program.notes for program in earlier])
            return builder, os.fsencode(reason)

        count_trace()
        return _native.profile_trace(os.fsencode(self._name), run).link()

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
        return with_options(vars(self._options)), (self.__wrapped__,)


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
    """Compiles a `function` of arrays into as few kernels as it can; also a decorator.

    Numbers in static arguments are compiled in; `static_argnums` has their positions, or
    `static_argnames` their names. `fastmath` allows contraction and the device's approximate
    instructions, and `complex_range="basic"` the textbook complex product and quotient. `leftover`
    and `target` are those of `ndcompile`.

    >>> norm = nd.jit(lambda x: nd.sqrt((x * x).sum()))
    >>> print(norm(nd.asarray([3.0, 4.0])))
    5.0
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


def with_options(options: dict[str, Any]) -> Callable[..., Any]:
    """`jit` with the fields of an `Options`, which pickles under its public name."""
    return functools.partial(
        jit,
        static_argnums=[key for key in options["static"] if isinstance(key, int)],
        static_argnames=[key for key in options["static"] if isinstance(key, str)],
        fastmath=options["fastmath"],
        complex_range="basic" if options["basic_range"] else "full",
        leftover=options["leftover"],
        target=options["target"],
    )
