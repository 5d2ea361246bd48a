"""The methods `reduce`, `accumulate`, `reduceat` and `outer` of elementwise functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import BOOL, DTypeLike, as_dtype
from .._ops import elementwise, maths, reductions
from .._ops.cumulative import scan
from .._ops.ufuncs import BY_UFUNC
from .._ops.views import on_one_device
from .._tracing.operands import deliver, lift
from .._tracing.operation import operation
from .._tracing.tracer import Tracer
from . import nan_reductions
from .pairwise import accumulate_in_pairs, reduce_in_pairs
from .segments import reduce_segments

_KINDS = {
    "add": "add",
    "multiply": "mul",
    "minimum": "min",
    "maximum": "max",
    "logical_and": "and",
    "logical_or": "or",
    "logical_xor": "add",
    "bitwise_and": "and",
    "bitwise_or": "or",
}


def _terms(name: str, array: ArrayLike, dtype: DTypeLike | None, out: Array | None) -> Tracer:
    if name in ("add", "multiply"):
        return reductions.for_totals(array, dtype, out)
    if name == "logical_xor":
        return lift(lift(array, BOOL), np.dtype(np.uint32))
    if name.startswith("logical"):
        return lift(array, BOOL)
    return lift(array, None if dtype is None else as_dtype(dtype))


def _total(name: str, combined: Array) -> Array:
    """Whether a count is odd tells the exclusive or."""
    return (combined & 1) == 1 if name == "logical_xor" else combined


def _attach(function: Any, method: Callable[..., Array]) -> None:
    method.__module__, method.__qualname__ = "ndopt", f"{function.__name__}.{method.__name__}"
    setattr(function, method.__name__, method)


def _add_reduce(function: Any) -> None:
    name = function.__name__

    def reduce(
        array: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> Array:
        """Combines the elements of `array` along `axis`, by default the first.

        The other parameters are those of `sum`.

        >>> print(nd.maximum.reduce([[1, 5], [4, 2]]))
        [4 5]
        """
        x = _terms(name, array, dtype, out)
        if name in ("fmin", "fmax"):
            extreme = nan_reductions.nanmin if name == "fmin" else nan_reductions.nanmax
            return extreme(x, axis, out, keepdims, initial, where)
        start = None if initial is None else _terms(name, initial, x.dtype, None)
        combined = reductions.fold(_KINDS[name], x, axis, keepdims, start, where)
        return deliver(_total(name, combined), out)

    _attach(function, operation(reduce))


def _add_accumulate(function: Any) -> None:
    name = function.__name__

    def accumulate(
        array: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Combines each element of `array` with those before it along `axis`, in the type `dtype`.

        The result may go to `out`.

        >>> print(nd.maximum.accumulate([1, 5, 2, 7]))
        [1 5 5 7]
        """
        x = _terms(name, array, dtype, out)
        if x.ndim == 0:
            raise TypeError("cannot accumulate on a scalar")
        return deliver(_total(name, scan(_KINDS[name], x, axis, False)), out)

    _attach(function, operation(accumulate))


def _add_outer(function: Any) -> None:
    def outer(a: ArrayLike, b: ArrayLike, /, **options: Any) -> Array:
        """Applies the function to each element of `a` with each of `b`, whose axes come last.

        The `options` are the function's own.

        >>> nd.add.outer([10, 20], [1, 2]).tolist()
        [[11, 12], [21, 22]]
        """
        first, second = on_one_device(a, b)
        spaced = first._expand_dims(range(first.ndim, first.ndim + second.ndim))
        result: Array = function(spaced, second, **options)
        return result

    _attach(function, outer)


for _name in _KINDS:
    _add_reduce(getattr(elementwise, _name))
    _add_accumulate(getattr(elementwise, _name))
for _other in (maths.fmin, maths.fmax):
    _add_reduce(_other)
    _attach(_other, accumulate_in_pairs(_other))
for _binary in (
    elementwise.bitwise_xor,
    elementwise.hypot,
    elementwise.logaddexp,
    maths.logaddexp2,
):
    _attach(_binary, reduce_in_pairs(_binary))
    _attach(_binary, accumulate_in_pairs(_binary))
for _ufunc, _function in BY_UFUNC.items():
    if hasattr(_function, "reduce"):
        _attach(_function, reduce_segments(_function))
    if _ufunc.nin == 2:
        _add_outer(_function)
