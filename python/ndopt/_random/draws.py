"""The programs behind a generator's methods. Each takes the state first, and advances it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .._core import dtypes
from .._core.array import Array, ArrayLike, Shape
from .._core.dtypes import FLOAT32, FLOAT64, INT64, DType
from .._ops import elementwise, sorting, views
from .._ops.cumulative import cumsum
from .._ops.ufuncs import apply
from .._tracing.operands import deliver, iota, lift, operand, spread
from .._tracing.operation import operation
from .._tracing.shapes import as_dims, common_dims
from .._tracing.trace import Dim
from . import inversion
from .pcg import UINT64, Source


def _positions(dims: Sequence[Dim]) -> tuple[Array, Dim]:
    """The number of each element in row-major order, and how many there are."""
    # For NumPy's words on a bad shape.
    spread(0, UINT64, dims)
    sizes: list[Any] = [*dims]
    count = math.prod(sizes)
    return views.reshape(iota([count], 0, UINT64), sizes), count


def _dims_of(size: Shape | None, *parameters: Any) -> list[Dim]:
    return common_dims([*map(operand, parameters)]) if size is None else as_dims(size)


def _fitted(parameter: Any, dtype: DType, dims: Sequence[Dim]) -> Array:
    """Broadcast to the draw's shape, which it must not enlarge."""
    return lift(parameter, dtype)._broadcast(dims)


def _doubles(source: Source, dims: Sequence[Dim]) -> Array:
    positions, count = _positions(dims)
    words = source.words(positions, count)
    source.advance(count)
    return lift(lift(words >> 11, INT64), FLOAT64) * 2.0**-53


def _singles(source: Source, dims: Sequence[Dim]) -> Array:
    """Two to a word, the low half first, after any half that an earlier draw left over."""
    positions, count = _positions(dims)
    has_spare, spare = source.spare

    def word_of(halves: Array) -> Array:
        """The spare half is number 1, and the first new one number 2."""
        return source.words(elementwise.maximum(halves >> 1, 1) - 1, count // 2 + 1)

    halves = positions + 2 - has_spare
    words = elementwise.where(halves < 2, spare, word_of(halves) >> ((halves & 1) * 32))
    end = lift(count, UINT64) + 1 - has_spare
    source.spare = ~end & 1, elementwise.where(end < 2, spare, word_of(end) >> 32)
    source.advance(end >> 1)
    return lift(lift(words, dtypes.named("uint32")) >> 8, FLOAT32) * 2.0**-24


def _words(source: Source, dims: Sequence[Dim]) -> Array:
    """Random words for one step of the state, and far less work than PCG64's own.

    They are SplitMix64's from half of the state. The other half enters midway, so that two draws
    are unrelated even where their counters meet.
    """
    positions, _ = _positions(dims)
    low, high = source.now[0], source.now[1]
    source.advance(1)
    words = positions * 0x9E3779B97F4A7C15 + high
    words = (words ^ (words >> 30)) * 0xBF58476D1CE4E5B9
    words = (words ^ (words >> 27) ^ low) * 0x94D049BB133111EB
    return words ^ (words >> 31)


def _high_product(a: Array, b: Array) -> Array:
    return apply("mul_high", [a, b], [UINT64] * 3)


def _dims_to_fill(size: Shape | None, dtype: DType, out: Array | None) -> list[Dim]:
    if dtype not in (FLOAT32, FLOAT64):
        raise TypeError(f"dtype must be float32 or float64, not {dtype}")
    if out is not None and out.dtype != dtype:
        raise TypeError(f"the output must be of {dtype}, not {out.dtype}")
    return _dims_of(size, *([] if out is None else [out]))


@operation
def random(state: Array, size: Shape | None, dtype: DType, out: Array | None) -> Array:
    draw = _singles if dtype == FLOAT32 else _doubles
    with Source(state) as source:
        return deliver(draw(source, _dims_to_fill(size, dtype, out)), out)


@operation
def uniform(state: Array, low: ArrayLike, width: ArrayLike, size: Shape | None) -> Array:
    dims = _dims_of(size, low, width)
    with Source(state) as source:
        return _fitted(low, FLOAT64, dims) + _fitted(width, FLOAT64, dims) * _doubles(source, dims)


@operation
def standard_normal(state: Array, size: Shape | None, dtype: DType, out: Array | None) -> Array:
    with Source(state) as source:
        words = _words(source, _dims_to_fill(size, dtype, out))
        return deliver(inversion.normal(words, dtype), out)


@operation
def normal(state: Array, loc: ArrayLike, scale: ArrayLike, size: Shape | None) -> Array:
    dims = _dims_of(size, loc, scale)
    with Source(state) as source:
        deviates = inversion.normal(_words(source, dims), FLOAT64)
        return _fitted(loc, FLOAT64, dims) + _fitted(scale, FLOAT64, dims) * deviates


@operation
def standard_exponential(
    state: Array, size: Shape | None, dtype: DType, out: Array | None
) -> Array:
    with Source(state) as source:
        words = _words(source, _dims_to_fill(size, dtype, out))
        return deliver(inversion.exponential(words, dtype), out)


@operation
def exponential(state: Array, scale: ArrayLike, size: Shape | None) -> Array:
    dims = _dims_of(size, scale)
    with Source(state) as source:
        return _fitted(scale, FLOAT64, dims) * inversion.exponential(_words(source, dims), FLOAT64)


@operation
def integers(
    state: Array, least: ArrayLike, greatest: ArrayLike, size: Shape | None, dtype: DType
) -> Array:
    """Scales a random fraction with 32 or more bits beyond the type's, so no bias can be seen."""
    dims = _dims_of(size, least, greatest)
    first, last = (lift(_fitted(end, dtype, dims), UINT64) for end in (least, greatest))
    with Source(state) as source:
        count, words = last - first + 1, _words(source, dims)
        offset = _high_product(words, count)
        if dtype.itemsize == 8:
            fraction = words * count
            carry = fraction + _high_product(_words(source, dims), count) < fraction
            offset = elementwise.where(count == 0, words, offset + carry)
        return lift(first + offset, dtype)


@operation
def permutation(state: Array, count: Dim) -> Array:
    with Source(state) as source:
        return sorting.argsort(_words(source, as_dims(count)))


@operation
def weighted_positions(state: Array, p: ArrayLike, size: Shape) -> Array:
    totals = cumsum(p, dtype=FLOAT64)
    with Source(state) as source:
        return sorting.searchsorted(totals / totals[-1], _doubles(source, as_dims(size)), "right")


@operation
def weighted_permutation(state: Array, p: ArrayLike) -> Array:
    """The order in which clocks ring that each wait an exponential time at the rate `p`."""
    rates = lift(p, FLOAT64)
    with Source(state) as source:
        waits = inversion.exponential(_words(source, rates._dims), FLOAT64)
        return sorting.argsort(waits / abs(rates))
