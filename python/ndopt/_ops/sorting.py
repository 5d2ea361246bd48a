"""Sorts, and searches in what is sorted."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import INT64
from .._tracing.numbers import as_dim, peek
from .._tracing.operands import lift
from .._tracing.operation import operation
from .._tracing.shapes import listed, one_axis
from .._tracing.trace import current, greatest, least
from .._tracing.tracer import Tracer, computed_like
from . import gathers, views

_KINDS = ("quicksort", "mergesort", "heapsort", "stable")
_KTH_OUT_OF_BOUNDS = "kth(={}) out of bounds ({})"


def sort_with_positions(x: Tracer, axis: int, descending: bool = False) -> tuple[Tracer, Tracer]:
    """The sorted elements, and where each was. One that is not used costs nothing."""
    flags = {"descending": True} if descending else {}
    values = current().emit("nd.sort", [x.read()], None, element=None, axis=axis, **flags)
    return computed_like(values, x.dtype, x), computed_like(values + 1, INT64, x)


def _check_options(kind: str | None, kinds: Sequence[str], order: None) -> None:
    # NumPy looks no further than the first letter.
    if kind is not None and str(kind)[:1].lower() not in [name[0] for name in kinds]:
        raise ValueError(f"kind must be one of {', '.join(map(repr, kinds))}, not {kind!r}")
    if order is not None:
        raise ValueError("order must be None, since arrays have no fields")


def _rows(x: ArrayLike, axis: int | None) -> tuple[Tracer, int]:
    rows = lift(views.reshape(lift(x), -1) if axis is None else x)
    return rows, one_axis(0 if axis is None else axis, rows.ndim)


def _at_least_1d(x: ArrayLike) -> Tracer:
    x = lift(x)
    return x._expand_dims([0]) if x.ndim == 0 else x


@operation
def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A copy of `a` sorted along an axis, or flattened and sorted if `axis` is None.

    It is always stable, whatever `kind` and `stable` say. NaNs go last, also if `descending`.
    `order` must be None, since arrays have no fields.

    >>> print(nd.sort([2.0, nd.nan, -1.0, 5.0], descending=True))
    [ 5.  2. -1. nan]
    """
    _check_options(kind, _KINDS, order)
    return sort_with_positions(*_rows(a, axis), bool(descending))[0]


@operation
def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The positions from which `sort` takes its elements; those of equal ones ascend.

    The parameters are those of `sort`.

    >>> print(nd.argsort([3, 1, 3, 2], descending=True))
    [0 2 3 1]
    """
    _check_options(kind, _KINDS, order)
    return sort_with_positions(*_rows(_at_least_1d(a), axis), bool(descending))[1]


@operation
def lexsort(keys: Sequence[ArrayLike], axis: int = -1) -> Array:
    """The positions that sort by the last key, then where that ties by the one before, and so on.

    Each of `keys` is sorted along `axis`.

    >>> print(nd.lexsort([[4, 3, 2], [1, 0, 1]]))
    [1 2 0]
    """
    columns = [lift(key) for key in keys]
    if not columns:
        raise TypeError("lexsort needs at least one key")
    first, *others = columns
    complaint = "all keys need to be the same shape"
    for key in others:
        if key.ndim != first.ndim:
            raise ValueError(complaint)
        current().keep_equal(first._dims, key._dims, complaint)
    if first.ndim == 0:
        return argsort(first, axis)[0]
    positions = argsort(first, one_axis(axis, first.ndim))
    for key in others:
        moves = argsort(gathers.take_along_axis(key, positions, axis), axis)
        positions = gathers.take_along_axis(positions, moves, axis)
    return positions


def _partition(
    x: ArrayLike, kth: int | Sequence[int], axis: int | None, descending: bool
) -> tuple[Tracer, Tracer]:
    rows, axis = _rows(x, axis)
    length = rows._shape[axis]
    # As in NumPy, an empty array takes any position.
    is_filled = least(functools.reduce(least, rows._dims), 1)
    for position in listed(kth):
        if isinstance(position, bool):
            raise ValueError("booleans are not allowed as a partition index")
        kth_dim, trace = as_dim(position), current()
        if not -length <= peek(kth_dim) < length and all(rows._shape):
            raise ValueError(_KTH_OUT_OF_BOUNDS.format(peek(kth_dim), length))
        size = rows._dims[axis]
        reach = greatest(kth_dim + 1, 0 - kth_dim) * is_filled
        fits = trace.emit("arith.cmpi", [trace.index(reach), trace.index(size)], predicate="sle")
        trace.check(fits, _KTH_OUT_OF_BOUNDS, trace.index(kth_dim), trace.index(size))
    return sort_with_positions(rows, axis, bool(descending))


@operation
def partition(
    a: ArrayLike,
    kth: int | Sequence[int],
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
    descending: bool = False,
) -> Array:
    """A copy with element `kth` in its sorted place, none greater before and none lesser after.

    NumPy leaves the order of the two sides open. Here they are sorted, at the cost of `sort`.
    `kind` must be "introselect", and `a`, `axis`, `order` and `descending` are as for `sort`.

    >>> print(nd.partition([3, 1, 2], 1))
    [1 2 3]
    """
    _check_options(kind, ["introselect"], order)
    return _partition(a, kth, axis, descending)[0]


@operation
def argpartition(
    a: ArrayLike,
    kth: int | Sequence[int],
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
    descending: bool = False,
) -> Array:
    """The positions from which `partition` takes its elements.

    The parameters are those of `partition`.

    >>> print(nd.argpartition([3, 1, 2], 1))
    [1 2 0]
    """
    _check_options(kind, ["introselect"], order)
    return _partition(_at_least_1d(a), kth, axis, descending)[1]


@operation
def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Where each of `v` would go in the ascending vector `a`, on that `side` of equal elements.

    If `a` is not sorted, `sorter` has the positions that sort it.

    >>> print(nd.searchsorted([10, 20, 20, 30], [20, 25], side="right"))
    [3 3]
    """
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    line, values = lift(a), lift(v)
    if line.ndim != 1:
        raise ValueError(f"the array to search must have one dimension, not {line.ndim}")
    if sorter is not None:
        positions = lift(sorter)
        if positions.ndim != 1 or not dtypes.is_integer(positions.dtype):
            raise TypeError("sorter must be a vector of integers")
        current().keep_equal(positions._dims, line._dims, "sorter has {} elements, the array {}")
        line = lift(gathers.take(line, positions))
    dtype = dtypes.promote(line.dtype, values.dtype)
    operands = [lift(values, dtype).read(), lift(line, dtype).read()]
    flags = {"right": True} if side == "right" else {}
    return computed_like(
        current().emit("nd.search", operands, None, element=None, **flags), INT64, values
    )
