"""Chooses among arrays element by element, and writes where a mask holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import BOOL, INT64
from .._ops import cumulative, elementwise, gathers, guards, masks, views
from .._ops.scatters import numbered, put_along_axis
from .._ops.ufuncs import as_mask
from .._tracing.operands import assign, deliver, fitted, kind_of, lift, operand, writable
from .._tracing.operation import operation
from .._tracing.trace import current
from .._tracing.tracer import Tracer
from .joins import cycled


@operation
def where(condition: ArrayLike, x1: ArrayLike | None = None, x2: ArrayLike | None = None, /) -> Any:
    """`x1` where `condition` holds, and `x2` elsewhere. With neither, it is `nonzero`.

    >>> print(nd.where([True, False], [1, 2], -1))
    [ 1 -1]
    """
    if x1 is None and x2 is None:
        return masks.nonzero(condition)
    if x1 is None or x2 is None:
        raise ValueError("either both or neither of x and y should be given")
    return elementwise.where(condition, x1, x2)


@operation
def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> Array:
    """The array of `choicelist` whose mask in `condlist` is the first to hold, or `default`.

    >>> print(nd.select([[True, False, False], [True, True, False]], [1, 2], 9))
    [1 2 9]
    """
    conditions, options = [lift(x) for x in condlist], [operand(x) for x in choicelist]
    if len(conditions) != len(options) or not conditions:
        raise ValueError("select needs one or more conditions, and as many choices")
    if any(mask.dtype != BOOL for mask in conditions):
        raise TypeError("the conditions of select must hold booleans")
    dtype = dtypes.promote(*map(kind_of, (*options, operand(default))))
    result: Array = lift(default, dtype)
    for mask, option in zip(conditions[::-1], options[::-1], strict=True):
        result = elementwise.where(mask, lift(option, dtype), result)
    return result


@operation
def choose(
    a: ArrayLike, choices: Sequence[ArrayLike], out: Array | None = None, mode: str = "raise"
) -> Array:
    """For each element of `a`, that of the array which it numbers among `choices`.

    `mode` is as for `take`. With "raise", it is reading the result that does. The result may go to
    `out`.

    >>> print(nd.choose([1, 0], [[1, 2], [3, 4]]))
    [3 2]
    """
    index: Array = lift(a)
    if dtypes.is_inexact(index.dtype):
        raise TypeError(f"choose needs integers, not {index.dtype}")
    options = [operand(x) for x in choices]
    if not options:
        raise ValueError("choose needs at least one choice")
    if mode == "raise":
        is_outside = (index < 0) | (index >= len(options))
        index = guards.unless(is_outside, index, "ValueError: invalid entry in choice array")
    else:
        index = gathers.into_range(index, len(options), mode)
    return deliver(select([index == k for k in range(len(options))], options, False), out)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements of `arr` where `condition` holds, both flattened. It waits for their number.

    >>> print(nd.extract([True, False, True], [1, 2, 3]))
    [1 3]
    """
    return gathers.compress(views.reshape(condition, -1), views.reshape(arr, -1))


@operation
def copyto(dst: Array, src: ArrayLike, casting: str = "same_kind", where: ArrayLike = True) -> None:
    """Writes `src` to `dst`, `where` a mask holds. `casting` is the rule for converting it.

    >>> x = nd.zeros(3)
    >>> nd.copyto(x, 7.0, where=[True, False, True])
    >>> print(x)
    [7. 0. 7.]
    """
    target, source = writable(dst, "assignment destination"), operand(src)
    kind = kind_of(source)
    given = dtypes.promote(target.dtype, kind) if isinstance(kind, type) else kind
    if not dtypes.can_cast(given, target.dtype, casting):
        raise TypeError(f"cannot cast from {given} to {target.dtype} by the rule {casting!r}")
    if where is not True:
        mask = as_mask(where)._broadcast(target._dims)
        source = elementwise.where(mask, fitted(source, target.dtype, target._dims), target)
    assign(target, source)


def _flat_mask(mask: ArrayLike, target: Tracer) -> Array:
    flat = views.reshape(lift(mask, BOOL), -1)
    whole = views.reshape(target, -1)
    current().keep_equal(flat._dims, whole._dims, "the mask has {} elements, but the array {}")
    return flat


@operation
def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Writes to `a` where `mask` holds, from the same places of `values`, which repeat to fill it.

    >>> x = nd.zeros(4, int)
    >>> nd.putmask(x, [True, False, False, True], [1, 2])
    >>> print(x)
    [1 0 0 2]
    """
    target = writable(a, "assignment destination")
    chosen, source = (
        views.reshape(_flat_mask(mask, target), target._dims),
        lift(values, target.dtype),
    )
    if 0 not in source._shape:
        copyto(target, cycled(source, numbered(target._dims)), where=chosen)


@operation
def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes `vals` in turn, over and over, to the elements of `arr` where `mask` holds.

    >>> x = nd.zeros(4, int)
    >>> nd.place(x, [True, False, True, True], [1, 2])
    >>> print(x)
    [1 0 2 1]
    """
    target = writable(arr, "assignment destination")
    flat, source = _flat_mask(mask, target), lift(vals, target.dtype)
    lacks = flat & (lift(views.reshape(source, -1)._dims[0]) == 0)
    turns = guards.unless(
        lacks, cumulative.cumsum(flat) - 1, "ValueError: Cannot insert from an empty array!"
    )
    values = cycled(source, views.reshape(turns, target._dims))
    copyto(target, values, where=views.reshape(flat, target._dims))


@operation
def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Writes `v`, over and over, at the positions `ind` of the flattened `a`.

    `mode` is as for `take`. With "raise", it is reading `a` that does.

    >>> x = nd.zeros(3, int)
    >>> nd.put(x, [0, -1], [7, 8])
    >>> print(x)
    [7 0 8]
    """
    target = writable(a, "assignment destination")
    positions, source = views.reshape(lift(ind, INT64), -1), lift(v, target.dtype)
    if mode != "raise":
        positions = gathers.into_range(positions, views.reshape(target, -1)._dims[0], mode)
    if 0 not in source._shape:
        put_along_axis(target, positions, cycled(source, numbered(positions._dims)), None)
