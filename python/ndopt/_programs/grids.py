"""Works out the grid of a launch from its arguments' sizes, without tying a trace to them."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._core.array import Array
from .._tracing.numbers import Extent, as_dim, peek
from .._tracing.trace import Dim, Size

Grid: TypeAlias = int | Sequence[int] | Callable[..., int | Sequence[int]]


def _both_ways(name: str, op: str) -> tuple[Any, Any]:
    def method(self: _Count, other: Any, *, is_reflected: bool) -> Any:
        if not isinstance(other, int):
            return getattr(Extent, f"__{'r' * is_reflected}{name}__")(self, other)
        trace, sizes = self.trace, [self.dim, as_dim(other)][:: -1 if is_reflected else 1]
        value = trace.attempt(getattr(operator, name), [*map(peek, sizes)])
        index = trace.emit(op, [*map(trace.index, sizes)])
        return _Count(Size(trace, value, functools.partial(int, index)))

    return (
        functools.partialmethod(method, is_reflected=False),
        functools.partialmethod(method, is_reflected=True),
    )


class _Count(Extent):
    """A size on which each launch repeats the integer arithmetic. Any other use pins it."""

    __add__, __radd__ = _both_ways("add", "arith.addi")
    __sub__, __rsub__ = _both_ways("sub", "arith.subi")
    __mul__, __rmul__ = _both_ways("mul", "arith.muli")
    __floordiv__, __rfloordiv__ = _both_ways("floordiv", "arith.floordivsi")

    def __neg__(self) -> Any:
        return 0 - self


@dataclasses.dataclass(frozen=True)
class _Sizes:
    """What a grid's function sees of an array."""

    shape: tuple[Any, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        return math.prod(self.shape)


def _sizes_of(item: Any) -> Any:
    if not isinstance(item, (Array, np.ndarray)):
        return item
    dims = item._dims if isinstance(item, Array) else item.shape
    return _Sizes(tuple(_Count(size) if isinstance(size, Size) else size for size in dims))


def evaluate(grid: Grid, arguments: Sequence[Any]) -> list[Dim]:
    counts: Any = grid(*map(_sizes_of, arguments)) if callable(grid) else grid
    dims = [*map(as_dim, counts if isinstance(counts, (tuple, list)) else [counts])]
    values = tuple(map(peek, dims))
    if not 1 <= len(dims) <= 3 or not all(0 <= count < 2**31 for count in values):
        raise ValueError(f"a grid is one to three counts from 0 to 2**31 - 1, not {values}")
    return dims
