"""NumPy's ways to join arrays, and to put elements in or take them out. Each is a `concat`."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.array import Array, ArrayLike, Axes, Shape
from .._core.dtypes import DTypeLike
from .._ops import copies, creation, gathers, masks, reductions, views
from .._ops.manipulation import concat, pad_with
from .._ops.scatters import numbered
from .._ops.shaping import with_depth, with_rank
from .._ops.views import along, as_array, flattened_unless
from .._tracing.operands import iota, lift
from .._tracing.operation import operation
from .._tracing.shapes import as_dims, other_axes, resized, some_axes
from .._tracing.trace import greatest


@operation
def hstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> Array:
    """`concat` of the arrays in `tup` along their second axis, or their only one.

    `dtype` and `casting` are as for `concat`.

    >>> print(nd.hstack([[1, 2], 3]))
    [1 2 3]
    """
    parts = [with_rank(lift(x), 1) for x in tup]
    return concat(parts, int(bool(parts) and parts[0].ndim > 1), dtype=dtype, casting=casting)


@operation
def vstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> Array:
    """`concat` of the arrays in `tup` along their first axis; a vector is a row.

    `dtype` and `casting` are as for `concat`.

    >>> nd.vstack([[1, 2], [3, 4]]).tolist()
    [[1, 2], [3, 4]]
    """
    return concat([with_rank(lift(x), 2) for x in tup], dtype=dtype, casting=casting)


@operation
def dstack(tup: Sequence[ArrayLike]) -> Array:
    """`concat` of the `atleast_3d` of the arrays in `tup`, along the third axis.

    >>> nd.dstack([[1, 2], [3, 4]]).tolist()
    [[[1, 3], [2, 4]]]
    """
    return concat([with_depth(lift(x)) for x in tup], 2)


@operation
def column_stack(tup: Sequence[ArrayLike]) -> Array:
    """`concat` of the arrays in `tup` along their second axis; a vector is a column.

    >>> nd.column_stack([[1, 2], [3, 4]]).tolist()
    [[1, 3], [2, 4]]
    """
    parts = [lift(x) for x in tup]
    return concat([x if x.ndim > 1 else with_rank(x, 2).T for x in parts], 1)


def _nesting(blocks: Any) -> tuple[int, int]:
    """How deep the lists go, and the most axes of an array in them."""
    if isinstance(blocks, tuple):
        raise TypeError("only lists can arrange blocks, not tuples")
    if not isinstance(blocks, list):
        return 0, np.ndim(blocks)
    if not blocks:
        raise ValueError("a list of blocks cannot be empty")
    depths, ranks = zip(*map(_nesting, blocks), strict=True)
    if len(set(depths)) > 1:
        raise ValueError("the lists of blocks have different depths")
    return depths[0] + 1, max(ranks)


def block(arrays: Any) -> Array:
    """One array from nested lists of `arrays`; the innermost lists run along the last axis.

    >>> nd.block([[nd.eye(2), nd.ones((2, 1))], [nd.zeros(2), 5]]).tolist()
    [[1.0, 0.0, 1.0], [0.0, 1.0, 1.0], [0.0, 0.0, 5.0]]
    """
    depth, rank = _nesting(arrays)

    def assemble(blocks: Any, axis: int) -> Array:
        if axis == 0:
            return with_rank(blocks, max(depth, rank))
        return concat([assemble(part, axis + 1) for part in blocks], axis)

    return assemble(arrays, -depth) if depth else copies.array(arrays)


@operation
def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy of `arr` with `values` after it along `axis`, or both flattened.

    >>> print(nd.append([[1, 2]], 3))
    [1 2 3]
    """
    return concat([arr, values], axis)


def _within(position: Any, size: int, *, may_be_end: bool = False) -> int:
    position = operator.index(position)
    if not -size <= position < size + may_be_end:
        raise IndexError(f"index {position} is out of bounds for an axis with size {size}")
    return int(position + size if position < 0 else position)


def _positions(obj: Any, size: int) -> Any:
    """On the host."""
    if isinstance(obj, slice):
        return np.arange(*obj.indices(size))
    positions = np.asarray(obj)
    return positions if positions.size else positions.astype(np.int64)


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy of `arr` with `values` before the positions `obj` along `axis`, or flattened.

    Positions that are on the device are waited for.

    >>> print(nd.insert([1, 2, 3], [0, 2], [8, 9]))
    [8 1 2 9 3]
    """
    x, axis = flattened_unless(arr, axis)
    size, new = int(x._dims[axis]), copies.asarray(values, x.dtype, device=x.device)
    positions = _positions(obj, size)
    if positions.ndim > 1:
        raise ValueError("the positions to insert at must have at most one dimension")
    positions = np.flatnonzero(positions) if positions.dtype == bool else positions
    if positions.size == 1:
        at, new = _within(positions.item(), size, may_be_end=True), with_rank(new, x.ndim)
        new = new if positions.ndim else views.moveaxis(new, 0, axis)
        new = new._broadcast(resized(x._dims, axis, new._dims[axis]))
        return concat([along(x, axis, (None, at, 1)), new, along(x, axis, (at, None, 1))], axis)
    # Where each element of the result is, among the old ones followed by the new.
    sources = np.insert(np.arange(size), positions, size + np.arange(positions.size))
    new = new._broadcast(resized(x._dims, axis, positions.size))
    return gathers.take(concat([x, new], axis), sources, axis)


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    """A copy of `arr` without the positions `obj` along `axis`, or flattened.

    `obj` may be a slice or a mask. If it is on the device, this waits for the number that stay.

    >>> print(nd.delete([1, 2, 3, 4], [0, 2]))
    [2 4]
    """
    x, axis = flattened_unless(arr, axis)
    if isinstance(obj, Array):
        stays = creation.ones(x._dims[axis], bool, device=x.device)
        stays[obj] = False
        return gathers.take(x, masks.flatnonzero(stays), axis)
    size = int(x._dims[axis])
    if isinstance(obj, (int, np.integer)) and not isinstance(obj, bool):
        at = _within(obj, size)
        return concat([along(x, axis, (None, at, 1)), along(x, axis, (at + 1, None, 1))], axis)
    return gathers.take(x, np.delete(np.arange(size), obj), axis)


def cycled(values: ArrayLike, positions: Array) -> Array:
    """The flattened values, over and over, at those positions. No values give zeros."""
    line = lift(views.reshape(lift(values), -1))
    period = greatest(line._dims[0], 1)
    padded = pad_with(line, False, [(0, period - line._dims[0])])
    return gathers.pick(padded, [0], [positions % lift(period)], 0)


@operation
def resize(a: ArrayLike, new_shape: Shape) -> Array:
    """A new array of `new_shape`, filled with the elements of `a` over and over.

    >>> print(nd.resize([1, 2], 5))
    [1 2 1 2 1]
    """
    return cycled(a, numbered(as_dims(new_shape)))


@operation
def first_nonzero(line: Array) -> Array:
    """Its position, or the length if there is none."""
    x = lift(line)
    return reductions.min(iota(x._dims, 0), initial=lift(x._dims[0]), where=x != 0)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Array:
    """A view of `filt` without the zeros at the front or back, as `trim` says, of each `axis`.

    It waits for their number.

    >>> print(nd.trim_zeros([0, 1, 0, 2, 0]))
    [1 0 2]
    """
    x, ends = as_array(filt), trim.lower()
    if ends not in ("f", "b", "fb", "bf"):
        raise ValueError(f"unexpected character(s) in `trim`: {trim!r}")
    kept = [slice(None)] * x.ndim
    for k in some_axes(axis, x.ndim):
        line = reductions.any(x, other_axes([k], x.ndim))
        start = first_nonzero(line) if "f" in ends else None
        kept[k] = slice(start, len(line) - first_nonzero(line[::-1]) if "b" in ends else None)
    return x[(*kept, ...)]
