"""Functions that copy elements into a new arrangement."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes, Shape
from .._core.dtypes import BOOL, DTypeLike
from .._tracing.numbers import as_dim, peek
from .._tracing.operands import deliver, iota, join, lift, scalar, spread, stack_tracers
from .._tracing.operation import operation
from .._tracing.shapes import as_dims, listed, one_axis, padded, some_axes
from .._tracing.trace import Dim, current, greatest, truncated_remainder
from .._tracing.tracer import WHOLE, Tracer, computed
from . import copies, gathers, views
from .views import along


def _converted(
    parts: list[Tracer], out: Array | None, dtype: DTypeLike | None, casting: str
) -> list[Tracer]:
    """The parts of a join, in the type of its result."""
    if out is not None and dtype is not None:
        raise TypeError("a join takes out or dtype, but not both")
    if out is None and dtype is None and casting == "same_kind":
        return parts
    dtype = getattr(out, "dtype", dtype)
    wanted = dtypes.promote(*(x.dtype for x in parts)) if dtype is None else dtypes.as_dtype(dtype)
    for x in parts:
        if not dtypes.can_cast(x.dtype, wanted, casting):
            raise TypeError(f"cannot cast from {x.dtype} to {wanted} with casting rule {casting!r}")
    return [lift(x, wanted) for x in parts]


@operation
def concat(
    arrays: Sequence[ArrayLike],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """Joins `arrays` along `axis`, or flattened if that is None.

    They are converted to `dtype`, or to the type of `out`, by the rule `casting`.

    >>> print(nd.concat([[1, 2], [3]]))
    [1 2 3]
    """
    parts = [lift(views.reshape(x, -1) if axis is None else x) for x in arrays]
    if not parts:
        raise ValueError("need at least one array to concatenate")
    if parts[0].ndim == 0:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    axis = one_axis(0 if axis is None else axis, parts[0].ndim)
    return deliver(join(_converted(parts, out, dtype, casting), axis), out)


@operation
def stack(
    arrays: Sequence[ArrayLike],
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """Joins `arrays` of one shape along a new axis, which is `axis` of the result.

    `out`, `dtype` and `casting` are as for `concat`.

    >>> nd.stack([[1, 2], [3, 4]], 1).tolist()
    [[1, 3], [2, 4]]
    """
    parts = [lift(x) for x in arrays]
    if not parts:
        raise ValueError("need at least one array to stack")
    axis = one_axis(axis, parts[0].ndim + 1)
    return deliver(stack_tracers(_converted(parts, out, dtype, casting), axis), out)


def _rolled_positions(count: Dim, period: Dim, shift: Array) -> Array:
    if not dtypes.is_integer(shift.dtype):
        raise TypeError(f"a shift must be an integer, not {shift.dtype}")
    wide = np.dtype(np.uint64 if shift.dtype.kind == "u" else np.int64)
    return iota([count], 0) - copies.astype(lift(shift, wide) % lift(period, wide), np.int64)


@operation
def roll(a: ArrayLike, shift: int | Sequence[int], axis: Axes = None) -> Array:
    """Shifts `a` along axes, or as a flattened array; the elements that leave come round.

    `shift` and `axis` are each one number, or several.

    >>> print(nd.roll([1, 2, 3], 1))
    [3 1 2]
    """
    a = lift(a)
    if axis is None:
        return views.reshape(roll(views.reshape(a, -1), shift, 0), a._dims)
    shifts, axes = listed(shift), some_axes(axis, a.ndim, may_repeat=True)
    pairs = np.broadcast(np.arange(len(shifts)), axes)
    result = copies.copy(a)
    for which, k in ((int(which), int(k)) for which, k in pairs):
        size = greatest(a._dims[k], 1)
        if isinstance(shifts[which], Array):
            result = gathers.take(result, _rolled_positions(a._dims[k], size, shifts[which]), k)
            continue
        cut = 0 - truncated_remainder(as_dim(shifts[which]), size)
        result = concat([along(result, k, (cut, None, 1)), along(result, k, (None, cut, 1))], k)
    return result


def repeated(x: Array, counts: Sequence[Dim], *, each: bool) -> Array:
    """Along every axis, repeats each element or else the whole."""
    pairs = [(size, n) if each else (n, size) for size, n in zip(x._dims, counts, strict=True)]
    # Axes that are always of size 1 are left out, or the rank would double.
    squeezed = x._slice([0 if size == 1 else WHOLE for size in x._dims])
    spaced = [(side == each, size) for pair in pairs for side, size in enumerate(pair) if size != 1]
    new_axes = [axis for axis, (is_count, _) in enumerate(spaced) if is_count]
    stretched = squeezed._expand_dims(new_axes)._broadcast([size for _, size in spaced])
    return views.reshape(copies.copy(stretched), [math.prod(pair) for pair in pairs])


@operation
def tile(A: ArrayLike, reps: Shape) -> Array:
    """Repeats the whole array `A` along each axis.

    `reps` has the counts of the last axes.

    >>> print(nd.tile([1, 2], 2))
    [1 2 1 2]
    """
    A, counts = lift(A), as_dims(reps)
    A = A._expand_dims(range(len(counts) - A.ndim))
    return repeated(A, [1] * (A.ndim - len(counts)) + counts, each=False)


def pad_with(x: Tracer, value: Any, widths: Sequence[Sequence[Dim]]) -> Tracer:
    low, high = ([pair[side] for pair in widths] for side in (0, 1))
    shape = padded(x._shape, [[*map(peek, pair)] for pair in widths])
    tensor = current().emit("nd.pad", [x.read(), scalar(value, x.dtype)], [*low, *high])
    return computed(tensor, x.dtype, shape)


def padding_mask(x: Tracer, widths: Sequence[Sequence[Dim]]) -> Tracer:
    """Which elements of the padded array are those of `x`."""
    return pad_with(spread(True, BOOL, x._dims), False, widths)
