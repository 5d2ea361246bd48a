"""Reductions that are one op each."""

from __future__ import annotations

import builtins
import operator

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import BOOL, INT64, DType, DTypeLike, as_dtype
from .._tracing.operands import accumulating, deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import reduced, some_axes, unless_scalar
from .._tracing.trace import current
from .._tracing.tracer import Tracer, computed


def combiner(kind: str, dtype: DType) -> str:
    return {"add": "or", "mul": "and"}.get(kind, kind) if dtype == BOOL else kind


def reduce_with(kind: str, x: Tracer, axis: Axes, keepdims: bool) -> Tracer:
    axes = sorted(some_axes(unless_scalar(axis, x.ndim), x.ndim))
    if kind.endswith(("min", "max")):
        if x.dtype.kind == "c":
            raise TypeError(f"complex numbers have no order, and so no {kind}")
        if builtins.any(x._shape[k] == 0 for k in axes):
            raise ValueError(
                f"zero-size array to reduction operation {kind}, which has no identity"
            )
    tensor = current().emit("nd.reduce", [x.read()], kind=combiner(kind, x.dtype), axes=axes)
    result = computed(tensor, INT64 if kind.startswith("arg") else x.dtype, reduced(x._shape, axes))
    return result._expand_dims(axes) if keepdims else result


def for_totals(x: ArrayLike, dtype: DTypeLike | None, out: Array | None) -> Tracer:
    x = lift(x)
    if dtype is None and out is not None:
        dtype = accumulating(x.dtype, out)
    elif dtype is None and not dtypes.is_inexact(x.dtype):
        dtype = np.uint64 if x.dtype.kind == "u" else np.int64
    return x if dtype is None else lift(x, as_dtype(dtype))


@operation
def sum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum along axes; by default integers widen to 64 bits."""
    return deliver(reduce_with("add", for_totals(x, dtype, out), axis, keepdims), out)


@operation
def prod(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The product along axes; by default integers widen to 64 bits."""
    return deliver(reduce_with("mul", for_totals(x, dtype, out), axis, keepdims), out)


@operation
def min(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The least element along axes, or NaN if there is one."""
    return deliver(reduce_with("min", lift(x), axis, keepdims), out)


@operation
def max(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The greatest element along axes, or NaN if there is one."""
    return deliver(reduce_with("max", lift(x), axis, keepdims), out)


@operation
def all(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """Whether every element along axes is true."""
    return deliver(reduce_with("and", lift(x, BOOL), axis, keepdims), out)


@operation
def any(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """Whether some element along axes is true."""
    return deliver(reduce_with("or", lift(x, BOOL), axis, keepdims), out)


@operation
def argmin(
    x: ArrayLike, /, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The first position of the least element along an axis, or in the flattened array."""
    axis = None if axis is None else operator.index(axis)
    return deliver(reduce_with("argmin", lift(x), axis, keepdims), out)


@operation
def argmax(
    x: ArrayLike, /, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The first position of the greatest element along an axis, or in the flattened array."""
    axis = None if axis is None else operator.index(axis)
    return deliver(reduce_with("argmax", lift(x), axis, keepdims), out)


@operation
def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements along axes are true."""
    return sum(lift(x, BOOL), axis, keepdims=keepdims)
