"""Reductions that are one op each."""

from __future__ import annotations

import builtins
import operator
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import BOOL, INT64, DType, DTypeLike, as_dtype
from .._tracing.operands import Operand, accumulating, deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import reduced, some_axes, unless_scalar
from .._tracing.trace import current
from .._tracing.tracer import Tracer, computed
from . import elementwise
from .ufuncs import Binary, apply, as_mask

_COMBINE: dict[str, Binary] = {
    "add": elementwise.add,
    "mul": elementwise.multiply,
    "min": elementwise.minimum,
    "max": elementwise.maximum,
    "and": elementwise.bitwise_and,
    "or": elementwise.bitwise_or,
}


def combiner(kind: str, dtype: DType) -> str:
    return {"add": "or", "mul": "and"}.get(kind, kind) if dtype == BOOL else kind


def reduce_with(
    kind: str, x: Tracer, axis: Axes, keepdims: bool, *, allow_empty: bool = False
) -> Tracer:
    """With `allow_empty`, the `min` or `max` of nothing is the opposite end of the type."""
    axes = sorted(some_axes(unless_scalar(axis, x.ndim), x.ndim))
    if kind.endswith(("min", "max")):
        if x.dtype.kind == "c":
            raise TypeError(f"complex numbers have no order, and so no {kind}")
        if not allow_empty and builtins.any(x._shape[k] == 0 for k in axes):
            raise ValueError(
                f"zero-size array to reduction operation {kind}, which has no identity"
            )
    flags: dict[str, Any] = {"allow_empty": True} if allow_empty else {}
    tensor = current().emit(
        "nd.reduce", [x.read()], kind=combiner(kind, x.dtype), axes=axes, **flags
    )
    result = computed(tensor, INT64 if kind.startswith("arg") else x.dtype, reduced(x._shape, axes))
    return result._expand_dims(axes) if keepdims else result


def masked(x: Tracer, where: ArrayLike, neutral: Operand) -> Tracer:
    """`x`, with `neutral` for the elements that a reduction leaves out."""
    if where is True:
        return x
    mask = as_mask(where)._broadcast(x._dims)
    return apply("where", [mask, x, neutral], [BOOL, *[x.dtype] * 3])


def fold(
    kind: str, x: Tracer, axis: Axes, keepdims: bool, initial: ArrayLike | None, where: ArrayLike
) -> Tracer:
    """`reduce_with`, for NumPy's `initial` and `where`."""
    if initial is None and where is True:
        return reduce_with(kind, x, axis, keepdims)
    start = None if initial is None else lift(initial, x.dtype)
    if start is not None and start.ndim:
        raise ValueError(f"initial must be one number, not an array of shape {start._shape}")
    is_extreme = kind in ("min", "max")
    if is_extreme and start is None:
        raise ValueError(f"{kind} has no identity, so where needs initial too")
    neutral = start if is_extreme else ~lift(False, x.dtype) if kind == "and" else kind == "mul"
    total = reduce_with(kind, masked(x, where, neutral), axis, keepdims, allow_empty=is_extreme)
    return total if start is None else lift(_COMBINE[kind](total, start))


def for_totals(x: ArrayLike, dtype: DTypeLike | None, out: Array | None) -> Tracer:
    x = lift(x)
    if dtype is None and out is not None:
        dtype = accumulating(x.dtype, out)
    elif dtype is None and not dtypes.is_inexact(x.dtype):
        dtype = np.uint64 if x.dtype.kind == "u" else np.int64
    return x if dtype is None else lift(x, as_dtype(dtype))


@operation
def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum of `a` along axes; by default integers widen to 64 bits.

    `axis` names one, several or by default all, and `keepdims` leaves them with size 1. It starts
    from `initial`, takes the elements `where` a mask holds, adds in `dtype`, and may go to `out`.
    The order of the terms is not NumPy's.

    >>> print(nd.sum([1, 2, 3]))
    6
    """
    return deliver(fold("add", for_totals(a, dtype, out), axis, keepdims, initial, where), out)


@operation
def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product along axes; by default integers widen to 64 bits.

    The parameters are those of `sum`.

    >>> print(nd.prod([2, 3, 4]))
    24
    """
    return deliver(fold("mul", for_totals(a, dtype, out), axis, keepdims, initial, where), out)


@operation
def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The least element along axes, or NaN if there is one.

    The parameters are those of `sum`; `where` needs `initial`. Complex numbers are refused.

    >>> print(nd.min([2, 1, 3]))
    1
    """
    return deliver(fold("min", lift(a), axis, keepdims, initial, where), out)


@operation
def max(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element along axes, or NaN if there is one.

    The parameters are those of `sum`; `where` needs `initial`. Complex numbers are refused.

    >>> print(nd.max([2, 1, 3]))
    3
    """
    return deliver(fold("max", lift(a), axis, keepdims, initial, where), out)


@operation
def all(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether every element along axes is true.

    The parameters are those of `sum`.

    >>> print(nd.all([True, False]))
    False
    """
    return deliver(fold("and", lift(a, BOOL), axis, keepdims, None, where), out)


@operation
def any(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether some element along axes is true.

    The parameters are those of `sum`.

    >>> print(nd.any([True, False]))
    True
    """
    return deliver(fold("or", lift(a, BOOL), axis, keepdims, None, where), out)


@operation
def argmin(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The first position of the least element of `a` along `axis`, or in the flattened array.

    `out` and `keepdims` are as for `sum`. Complex numbers are refused.

    >>> print(nd.argmin([2, 1, 3]))
    1
    """
    axis = None if axis is None else operator.index(axis)
    return deliver(reduce_with("argmin", lift(a), axis, keepdims), out)


@operation
def argmax(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The first position of the greatest element of `a` along `axis`, or in the flattened array.

    `out` and `keepdims` are as for `sum`. Complex numbers are refused.

    >>> print(nd.argmax([2, 1, 3]))
    2
    """
    axis = None if axis is None else operator.index(axis)
    return deliver(reduce_with("argmax", lift(a), axis, keepdims), out)


@operation
def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements of `a` along axes are true.

    `axis` names one, several or by default all, and `keepdims` leaves them with size 1.

    >>> print(nd.count_nonzero([2, 0, 3]))
    2
    """
    return sum(lift(a, BOOL), axis, keepdims=keepdims)
