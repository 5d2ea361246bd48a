"""Says which operations may be deferred, and traces several that were as one function.

The extension records the calls, and decides which run together; docs/deferral.md has the rules.
"""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .. import _native
from .._native import Kind, Walk
from .compiled_function import CompiledFunction
from .numbers import as_dim
from .operands import cast
from .options import Options
from .program_builder import ProgramBuilder, run_traced
from .tracer import Tracer

# An operation is large if an operand or a result has this many elements.
LARGE = 1 << 18
# A longer operation gains little from its neighbours, and would be compiled again with each.
_MOST_OPS = 48
_MOST_ROOTS = 4
_MOST_NAMES = 4

# These stand for the arguments that differ from call to call.
_ARRAY, _NUMBER = object(), object()


def _leaves(tree: object) -> list[Any]:
    leaves: list[Any] = []
    _native.map_tree(tree, leaves.append)
    return leaves


def _blank(item: object) -> object:
    kind = _native.kind_of(item, Walk.OPERANDS)
    return {Kind.ARRAY: _ARRAY, Kind.HOST_ARRAY: _ARRAY, Kind.NUMBER: _NUMBER}.get(kind, item)


@dataclasses.dataclass(frozen=True)
class Recipe:
    """How to trace a call of an operation again. It holds none of the call's arrays."""

    name: str
    function: Callable[..., Any]
    # Those by position, and those by name.
    arguments: tuple[tuple[Any, ...], dict[str, Any]]
    number_count: int
    result_count: int

    def apply(self, arrays: Sequence[Tracer], numbers: Sequence[Any]) -> list[Tracer]:
        """Gives the new arrays, each with a buffer of its own, as the operation's program does."""
        supplies = {id(_ARRAY): iter(arrays), id(_NUMBER): iter(numbers)}
        args, kwargs = _native.map_tree(
            self.arguments, lambda item: next(supplies[id(item)]) if id(item) in supplies else item
        )
        given = {x.buffer for x in arrays}
        returned = {id(x): x for x in _leaves(self.function(*args, **kwargs))}.values()
        results = [x for x in returned if isinstance(x, Tracer) and x.buffer not in given]
        if len(results) != self.result_count:
            raise TypeError(f"{self.name} gives other results when it is fused")
        return [cast(x, x.dtype) for x in results]


def link(
    builder: ProgramBuilder, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[_native.Program, _native.Call]:
    """`builder.link`, for an operation, whose calls are then deferred if they can be."""
    trace, function, entered = builder.trace, builder.function, builder.arguments
    exact, roots, others = trace.builder.take_census()
    arguments = _native.map_tree((args, kwargs), _blank)
    blanks = sum(item is _ARRAY or item is _NUMBER for item in _leaves(arguments))
    recipe = Recipe(
        function._name,
        function.__wrapped__,
        arguments,
        len(entered.numbers),
        len(builder.results.tensors),
    )
    is_deferrable = (
        (recipe.result_count or trace.stores)
        and not (others or trace.captured)
        and exact <= _MOST_OPS
        and roots <= _MOST_ROOTS
        # A list that is passed twice has its items only once.
        and blanks == len(entered.leaves)
    )
    program, call = builder.link()
    if is_deferrable:
        program.allow_deferral(call.device, recipe, roots > 0)
    return program, call


class Route(NamedTuple):
    """The way from an array to a view of it; see the extension's `Route.h`."""

    part: str
    is_reshape: bool
    ranges: Sequence[tuple[int, int, int]]
    axes: Sequence[int | None]

    def follow(self, x: Tracer, sizes: Iterator[Any]) -> Tracer:
        if self.is_reshape:
            view = x._try_reshape([1 if k is None else as_dim(next(sizes)) for k in self.axes])
            assert view is not None
            return view
        if self.part != "whole":
            x = x._real() if self.part == "real" else x._imag()
        x = x._slice([(a or None, -b or None, 1) if step else a for a, b, step in self.ranges])
        x = x._slice([(None, None, step) for *_, step in self.ranges if step])
        kept = [axis for axis in self.axes if axis is not None]
        if kept != sorted(kept):
            x = x._transpose([sorted(kept).index(axis) for axis in kept])
        added = [position for position, axis in enumerate(self.axes) if axis is None]
        return x._expand_dims(added) if added else x


class Batch(CompiledFunction):
    """Deferred operations as one function, which like a jitted one serves every size.

    Each step has a route or None for each of its arrays. `sources` has, for each array, each size
    of its route and each number in turn, a position among the inputs or else result number
    `~source`. `outputs` has the numbers of the results to return.
    """

    def __init__(
        self,
        steps: Sequence[tuple[Recipe, Sequence[tuple[Any, ...] | None]]],
        sources: Sequence[int],
        outputs: Sequence[int],
    ) -> None:
        def run(*inputs: Any) -> list[Tracer]:
            results: list[Tracer] = []
            values = (inputs[source] if source >= 0 else results[~source] for source in sources)
            for recipe, routes in steps:
                arrays = [
                    next(values) if route is None else Route(*route).follow(next(values), values)
                    for route in routes
                ]
                results += recipe.apply(arrays, [next(values) for _ in range(recipe.number_count)])
            return [results[number] for number in outputs]

        names = [*dict.fromkeys(recipe.name for recipe, _ in steps)]
        run.__name__ = ", ".join(names[:_MOST_NAMES] + ["..."] * (len(names) > _MOST_NAMES))
        super().__init__(())
        self._wrap(run, Options())

    def _trace(
        self, call: _native.Call, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[_native.Program, _native.Call]:
        program, call = run_traced(self, call, args, kwargs).link()
        program.is_batch = True
        return program, call


def configure(is_on: bool | None = None, large: int = LARGE) -> None:
    """Applies to the operations that follow. By default, `NDOPT_DEFER` says whether it is on."""
    if is_on is None:
        setting = os.environ.get("NDOPT_DEFER") or "1"
        if setting not in ("0", "1"):
            raise ValueError(f"NDOPT_DEFER must be 0 or 1, but is {setting!r}")
        is_on = setting == "1"
    _native.configure_deferral(is_on, large, Batch)


configure()
