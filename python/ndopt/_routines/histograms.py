"""Counts the elements that fall in each of many bins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import BOOL, FLOAT64, INT64
from .._ops import copies, creation, cumulative, elementwise, guards, maths, views
from .._ops.gathers import Indexed, pick
from .._ops.reductions import reduce_with
from .._ops.scatters import scatter
from .._ops.sorting import searchsorted
from .._tracing.data_sizes import read_size
from .._tracing.numbers import as_dim, derive, is_number, peek
from .._tracing.operands import assign, iota, kind_of, lift, operand, spread
from .._tracing.operation import operation
from .._tracing.trace import STAND_IN_SIZE, Dim, current, greatest, least
from .._tracing.tracer import Tracer

_UINT64 = np.dtype(np.uint64)
# So many elements are first counted into this many bins, which spares a pass for their maximum.
_MANY_ELEMENTS, _FEW_BINS = 1 << 20, 1024


def _extreme(kind: str, x: Tracer) -> Tracer:
    """That of nothing is the opposite end of the type's range."""
    return reduce_with(kind, x, None, False, allow_empty=True)


def _require(holds: Array, complaint: str) -> None:
    read_size(lift(holds, INT64) - 1, if_negative=complaint)


def _tally(bins: Array, weights: Tracer | None, size: Dim) -> Tracer:
    """Bins from `size` on are left out."""
    totals = spread(False, INT64 if weights is None else weights.dtype, [size])
    if weights is not None:
        complaint = "there are {} weights along an axis, but {} elements"
        current().keep_equal(weights._dims, bins._dims, complaint)
    scatter(
        Indexed.of(totals, [0], [bins], 0), 1 if weights is None else weights, "add", drops=True
    )
    return totals


def _read_length(bins: Tracer, likely: int) -> Dim:
    """How many counts they need."""
    largest = _extreme("max", bins)
    needed = elementwise.where(lift(bins._dims[0]) == 0, 0, lift(largest, INT64) + 1)
    is_wrong = (_extreme("min", bins) < 0) | (largest >= 2**63 - 1)
    complaint = "bincount needs elements from 0 to 2**63 - 2"
    return read_size(elementwise.where(is_wrong, -1, needed), likely, if_negative=complaint)


def _count_in_few_bins(bins: Tracer) -> tuple[Array, Tracer]:
    """The counts and no elements; or if any falls outside, no counts and all the elements."""
    counts, size = _tally(lift(bins, _UINT64), None, _FEW_BINS), bins._dims[0]
    needed = elementwise.where(counts > 0, iota([_FEW_BINS], 0) + 1, 0).max()
    length = read_size(elementwise.where(counts.sum() == lift(size), needed, 0), 2)
    return counts._slice([(None, length, 1)]), bins._slice([(least(length, 1) * size, None, 1)])


@operation
def _bincount(x: Array, weights: ArrayLike | None, minlength: int, is_long: bool) -> Array:
    bins, shortest = lift(x, None if dtypes.is_integer(x.dtype) else INT64), as_dim(minlength)
    likely = peek(shortest) if peek(shortest) > 1 else STAND_IN_SIZE
    if weights is not None:
        terms = lift(weights)
        if terms.ndim != 1:
            raise ValueError(f"weights must have one dimension, not {terms.ndim}")
        if terms.dtype.kind == "c":
            raise TypeError("weights must be real numbers")
        return _tally(bins, lift(terms, FLOAT64), greatest(_read_length(bins, likely), shortest))
    if not is_long:
        return _tally(bins, None, greatest(_read_length(bins, likely), shortest))
    counts, rest = _count_in_few_bins(bins)
    length = greatest(greatest(_read_length(rest, likely), shortest), counts._dims[0])
    totals = _tally(rest, None, length)
    assign(totals._slice([(None, counts._dims[0], 1)]), lift(counts))
    return totals


def _not_negative(minlength: int) -> int:
    if minlength < 0:
        raise ValueError("minlength must not be negative")
    return minlength


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each integer from 0 to the greatest occurs in `x`, or the sum of its `weights`.

    There are at least `minlength` bins. It waits for the greatest. `add.at` does not, where the
    number of bins is known.

    >>> print(nd.bincount([1, 3, 1], minlength=5))
    [0 2 0 1 0]
    """
    x, minlength = views.as_array(x), derive(_not_negative, minlength)
    if x.ndim != 1:
        raise ValueError(f"bincount needs an array of one dimension, not {x.ndim}")
    if dtypes.is_inexact(x.dtype) and x._shape != (0,):
        raise TypeError(f"bincount needs integers, not {x.dtype}")
    return _bincount(x, weights, minlength, x._shape[0] >= _MANY_ELEMENTS)


def _checked_range(first: Any, last: Any) -> Any:
    if first > last:
        raise ValueError("max must be larger than min in range parameter")
    if not (math.isfinite(first) and math.isfinite(last)):
        raise ValueError(f"supplied range of [{first}, {last}] is not finite")
    return first


def _even_edges(x: Tracer, given: Sequence[Any] | None, count: Any) -> Array:
    """It waits to check them, unless the range is `given` as numbers."""
    is_sound = None
    if given is not None and all(map(is_number, given)):
        ends = [derive(_checked_range, *given), given[1]]
    else:
        ends = [_extreme("min", x), _extreme("max", x)] if given is None else [*map(lift, given)]
        if given is None:
            is_empty = lift(math.prod(x._dims)) == 0
            ends = [elementwise.where(is_empty, bool(k), end) for k, end in enumerate(ends)]
        is_finite = elementwise.isfinite(ends[0]) & elementwise.isfinite(ends[1])
        is_sound = is_finite & (ends[0] <= ends[1])
    # NumPy spaces them in the type of the ends, and then converts them.
    dtype = dtypes.promote(*map(kind_of, ends), float)
    first, last = (lift(end, dtype) for end in ends)
    margin = lift(first == last, dtype) * 0.5
    kinds = [x.dtype, *(kind_of(operand(end)) for end in given or ())]
    points: Any = as_dim(derive(_positive, count)) + 1
    edges: Array = creation.linspace(
        first - margin, last + margin, points, dtype=dtypes.promote(*kinds, float)
    )
    if is_sound is not None:
        complaint = "the range of a histogram must be finite, and have room for its bins"
        _require(is_sound & (edges[:-1] < edges[1:]).all(), complaint)
    return edges


def _even_bins(x: Tracer, edges: Array) -> Array:
    """The arithmetic may miss by one, so the edges decide."""
    count = edges._dims[0] - 1
    wide = dtypes.widened(edges.dtype)
    x, edges = lift(lift(x, edges.dtype), wide), lift(edges, wide)
    share = (x - edges[0]) / (edges[-1] - edges[0])
    final = lift(count - 1)
    bins = maths.clip(lift(share * lift(count, wide), INT64), 0, final)
    bins = elementwise.maximum(bins - (x < pick(edges, [0], [bins], 0)), 0)
    bins = elementwise.minimum(bins + (x >= pick(edges, [0], [bins + 1], 0)), final)
    return elementwise.where((x >= edges[0]) & (x <= edges[-1]), bins, final + 1)


def _positive(count: int) -> int:
    if count < 1:
        raise ValueError("the number of bins must be positive")
    return count


@operation
def _histogram(
    data: ArrayLike,
    count: int | None,
    given: ArrayLike | None,
    ends: Sequence[ArrayLike] | None,
    density: bool,
    weights: ArrayLike | None,
) -> tuple[Array, Array]:
    x, terms = lift(data), None if weights is None else lift(weights)
    x = lift(x, np.dtype(np.uint8)) if x.dtype == BOOL else x
    if x.dtype.kind == "c":
        raise TypeError("complex numbers have no order, and so no histogram")
    if terms is not None and terms.ndim != x.ndim:
        raise ValueError("weights should have the same shape as the data")
    if given is None:
        edges = _even_edges(x, ends, count)
        bins = _even_bins(x, edges)
    else:
        edges = copies.copy(given)
        if edges.ndim != 1:
            raise ValueError("bins must have one dimension")
        _require(~(edges[:-1] > edges[1:]).any(), "bins must increase monotonically")
        bins = searchsorted(edges, x, side="right") - 1 - (x == edges[-1])
    totals: Array = _tally(lift(bins, _UINT64), terms, edges._dims[0] - 1)
    if density:
        totals = totals / lift(cumulative.diff(edges), FLOAT64) / totals.sum()
    return totals, edges


def histogram(
    a: ArrayLike,
    bins: int | ArrayLike = 10,
    range: Sequence[float] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """How many elements fall in each bin, or the sum of their `weights`; and the bins' edges.

    `bins` are the edges, or a number of equal bins that cover `range`, by default that of `a`. A
    bin includes its lower edge, and the last also its upper. With `density`, each count is divided
    by the width of its bin and by the total. There are no rules such as "auto". It waits to check
    the edges, unless they come from a `range` of numbers.

    >>> print(*nd.histogram([0.0, 1.0, 1.5, 2.0], 2))
    [1 3] [0. 1. 2.]
    """
    if isinstance(bins, str):
        raise ValueError(f"bins must be a number or edges, and not a rule such as {bins!r}")
    if range is not None and len(range) != 2:
        raise ValueError("range must be a pair")
    is_count = is_number(bins) or getattr(bins, "ndim", None) == 0
    count, edges = (bins, None) if is_count else (None, bins)
    ends = None if range is None else [*range]
    return _histogram(a, count, edges, ends, bool(density), weights)  # type: ignore[arg-type]


@operation
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of the bin that each of `x` is in, between the rising or falling edges `bins`.

    A bin includes its lower edge, or if `right` its upper. If the edges do not keep to one
    direction, reading the result raises.

    >>> print(nd.digitize([0.5, 1.0, 7.0], [0.0, 1.0, 2.0]))
    [1 2 3]
    """
    x, edges = lift(x), lift(bins)
    if x.dtype.kind == "c":
        raise TypeError("x may not be complex")
    if edges.ndim != 1:
        raise ValueError("bins must have one dimension")
    rises, falls = (edges[1:] > edges[:-1]).any(), (edges[1:] < edges[:-1]).any()
    ascending = elementwise.where(falls, edges[::-1], edges)
    found = searchsorted(ascending, x, "left" if right else "right")
    numbers = elementwise.where(falls, lift(edges._dims[0]) - found, found)
    complaint = "ValueError: bins must be monotonically increasing or decreasing"
    return guards.unless(rises & falls, numbers, complaint)
