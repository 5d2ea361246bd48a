"""Finds the distinct elements of an array, and which elements another array has."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import INT64
from .._ops import cumulative, elementwise, masks, views
from .._ops.gathers import Indexed, pick
from .._ops.manipulation import concat, pad_with
from .._ops.scatters import find_extremes, scatter
from .._ops.sorting import lexsort, searchsorted, sort, sort_with_positions
from .._tracing.memory import uninitialized
from .._tracing.numbers import as_dim
from .._tracing.operands import iota, lift, spread
from .._tracing.operation import operation
from .._tracing.shapes import one_axis
from .._tracing.tracer import Tracer

# So many integers are ticked off in a table, if their range is no wider than their number.
_MANY_ELEMENTS = 1 << 16


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _starts_of_runs(ordered: Array, equal_nan: bool) -> Tracer:
    """Which positions along the first axis differ from the one before."""
    count = ordered._dims[0]
    later, earlier = ordered[1:], ordered[:-1]
    differs = later != earlier
    if equal_nan:
        differs = differs & ~(elementwise.isnan(later) & elementwise.isnan(earlier))
    if ordered.ndim > 1:
        differs = differs.any(tuple(range(1, ordered.ndim)))
    return pad_with(lift(differs), True, [(1, 0)])._slice([(None, count, 1)])


@operation
def _unique_by_sorting(
    data: Array, axis: int | None, equal_nan: bool, index: bool, inverse: bool, counts: bool
) -> tuple[Array, ...]:
    x = lift(data)
    if axis is None:
        ordered, order = sort_with_positions(lift(views.reshape(x, -1)), 0)
        starts = _starts_of_runs(ordered, bool(equal_nan))
        results: list[Array] = [masks.packed(ordered, starts)]
    else:
        axis = one_axis(axis, x.ndim)
        rows = views.moveaxis(x, axis, 0)
        keys = [rows[(slice(None), *place)] for place in _places(rows._dims[1:])]
        order = lift(lexsort(keys[::-1])) if keys else iota(rows._dims[:1], 0)
        starts = _starts_of_runs(pick(rows, [0], [order], 0), bool(equal_nan) and x.ndim == 1)
        results = [pick(x, [axis], [masks.packed(order, starts)], axis)]
    if index:
        results.append(masks.packed(order, starts))
    if inverse:
        numbers = uninitialized(INT64, order._dims)
        runs = cumulative.cumsum(starts) - 1
        scatter(Indexed.of(numbers, [0], [order], 0), runs, is_unordered=True)
        results.append(views.reshape(numbers, x._dims) if axis is None else numbers)
    if counts:
        (firsts,) = masks.nonzero(starts)
        results.append(cumulative.diff(firsts, append=lift(order._dims[0])))
    return tuple(results)


def _places(dims: tuple[Any, ...]) -> list[tuple[int, ...]]:
    return [*itertools.product(*(range(size) for size in dims))]


@operation
def _unique_by_table(data: Array, ends: Array, span: int, counts: bool) -> tuple[Array, ...]:
    x, least = lift(data), lift(ends)[0]
    # The difference wraps in a narrow type, but is right once it has no sign.
    places = (x - least).view(f"u{x.itemsize}")
    table = spread(False, INT64 if counts else dtypes.BOOL, [as_dim(span)])
    kind = "add" if counts else None
    scatter(Indexed.of(table, [0], [places], 0), True, kind, is_unordered=not counts, drops=True)
    occurs = lift(table, dtypes.BOOL)
    values = masks.packed(lift(lift(iota(table._dims, 0), x.dtype) + least), occurs)
    return (values, masks.packed(table, occurs)) if counts else (values,)


def _unique(
    x: Array, axis: int | None, equal_nan: bool, index: bool, inverse: bool, counts: bool
) -> tuple[Array, ...]:
    is_simple = axis is None and not index and not inverse and dtypes.is_integer(x.dtype)
    if is_simple and _native.current_trace() is None and x.size >= _MANY_ELEMENTS:
        ends = find_extremes(x)
        least, greatest = ends.tolist()
        if greatest - least < x.size:
            return _unique_by_table(x, ends, greatest - least + 1, counts)
    return _unique_by_sorting(x, axis, equal_nan, index, inverse, counts)


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements of `ar` in ascending order, or the distinct subarrays along `axis`.

    It waits for their number. `return_index` adds where each first occurs, `return_inverse` which
    of them each element is, and `return_counts` how often each occurs. With `equal_nan`, elements
    that are NaN count as one. They are always sorted, whatever `sorted` says.

    >>> print(*nd.unique([3, 1, 3], return_inverse=True, return_counts=True))
    [1 3] [1 0 1] [1 2]
    """
    flags = map(bool, (equal_nan, return_index, return_inverse, return_counts))
    results = _unique(views.as_array(ar), axis, *flags)
    return results if len(results) > 1 else results[0]


def unique_values(x: ArrayLike) -> Array:
    """The distinct elements of `x` in ascending order. Each NaN is distinct.

    >>> print(nd.unique_values([1, 1, 3]))
    [1 3]
    """
    return _unique(views.as_array(x), None, False, False, False, False)[0]


def unique_counts(x: ArrayLike) -> UniqueCountsResult:
    """`unique_values` of `x`, and how often each occurs.

    >>> nd.unique_counts([3, 1, 3]).counts.tolist()
    [1, 2]
    """
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: ArrayLike) -> UniqueInverseResult:
    """`unique_values`, and in the shape of `x`, which of them each element is.

    >>> nd.unique_inverse([3, 1, 3]).inverse_indices.tolist()
    [1, 0, 1]
    """
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_all(x: ArrayLike) -> UniqueAllResult:
    """`unique_values` of `x`, where each first occurs, their inverse, and their counts.

    >>> nd.unique_all([3, 1, 3]).indices.tolist()
    [1, 0]
    """
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


@operation
def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """Whether each `element` equals some of `test_elements`, or with `invert`, none.

    It sorts those and searches them, whatever `assume_unique` and `kind` say, and does not wait.

    >>> print(nd.isin([1, 2, 3], [3, 1]))
    [ True False  True]
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f"kind must be None, 'sort' or 'table', not {kind!r}")
    x, known = lift(element), lift(views.reshape(lift(test_elements), -1))
    # No type holds all of two kinds of integers, but an element that `known` cannot hold is absent.
    are_integers = dtypes.is_integer(x.dtype) and dtypes.is_integer(known.dtype)
    dtype = known.dtype if are_integers else dtypes.promote(x.dtype, known.dtype)
    ordered, sought = sort_with_positions(lift(known, dtype), 0)[0], lift(x, dtype)
    places = searchsorted(ordered, sought)
    nearest = pick(pad_with(ordered, False, [(0, 1)]), [0], [places], 0)
    found = (places < lift(ordered._dims[0])) & (nearest == x)
    return ~found if invert else found


def _distinct(x: ArrayLike, is_distinct: bool) -> Array:
    distinct: Array = views.reshape(x, -1) if is_distinct else unique(x)
    return distinct


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The distinct elements of `ar1` and `ar2` together, ascending. It waits for their number.

    >>> print(nd.union1d([3, 1], [2, 3]))
    [1 2 3]
    """
    return _distinct(concat([ar1, ar2], None), False)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct elements that `ar1` and `ar2` both have, ascending. It waits for their number.

    With `return_indices`, also where each first occurs in either. `assume_unique` is ignored.

    >>> print(nd.intersect1d([3, 1, 2], [2, 3, 5]))
    [2 3]
    """
    (first, in_first), (second, in_second) = (unique(x, True) for x in (ar1, ar2))
    is_shared = isin(first, second)
    shared = first[is_shared].astype(dtypes.promote(first.dtype, second.dtype))
    if not return_indices:
        return shared
    return shared, in_first[is_shared], in_second[searchsorted(second, shared)]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements of `ar1` that `ar2` lacks. It waits for their number.

    They ascend, or with `assume_unique` keep their order.

    >>> print(nd.setdiff1d([3, 1, 2], [2, 5]))
    [1 3]
    """
    first = _distinct(ar1, assume_unique)
    return masks.selected(first, isin(first, ar2, invert=True))


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements that only one of `ar1` and `ar2` has, ascending. It waits for them.

    `assume_unique` spares a sort of each.

    >>> print(nd.setxor1d([3, 1, 2], [2, 5]))
    [1 3 5]
    """
    return sort(concat([setdiff1d(ar1, ar2, assume_unique), setdiff1d(ar2, ar1, assume_unique)]))
