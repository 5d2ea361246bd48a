"""`reduce` and `accumulate` of associative functions that no reduction of the dialect has.

They combine elements in pairs, in as many steps as the length of the axis has bits.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import DTypeLike
from .._ops import creation, reductions, views
from .._ops.manipulation import concat
from .._tracing.operands import deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import reduced, some_axes, unless_scalar


def _terms(function: Any, array: ArrayLike, dtype: DTypeLike | None) -> Array:
    x = views.as_array(array)
    given = x.dtype if dtype is None else dtypes.as_dtype(dtype)
    return x.astype(dtypes.resolve(getattr(np, function.__name__), given, given)[-1], copy=False)


@operation
def _masked(x: Array, where: ArrayLike, neutral: ArrayLike) -> Array:
    return reductions.masked(lift(x), where, neutral)


@operation
def _delivered(result: Array, out: Array | None) -> Array:
    return deliver(result.copy(), out)


def reduce_in_pairs(function: Any) -> Callable[..., Array]:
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

        >>> print(nd.bitwise_xor.reduce([1, 3, 4]))
        6
        """
        x = _terms(function, array, dtype)
        x = x if where is True else _masked(x, where, function.identity)
        axes = sorted(some_axes(unless_scalar(axis, x.ndim), x.ndim))
        count, kept = math.prod(x.shape[k] for k in axes), reduced(x._dims, axes)
        rows = views.reshape(views.moveaxis(x, axes, range(len(axes))), (count, *kept))
        start = function.identity if initial is None else initial
        rows = concat([creation.full((1, *kept), start, x.dtype, device=x.device), rows])
        while half := len(rows) // 2:
            rows = concat([function(rows[:half], rows[half : 2 * half]), rows[2 * half :]])
        total = rows[0, ...]
        return _delivered(total._expand_dims(axes) if keepdims else total, out)

    return reduce


def accumulate_in_pairs(function: Any) -> Callable[..., Array]:
    def accumulate(
        array: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Combines each element of `array` with those before it along `axis`, in the type `dtype`.

        The result may go to `out`.

        >>> print(nd.bitwise_xor.accumulate([1, 3, 1]))
        [1 2 3]
        """
        x = _terms(function, array, dtype)
        if x.ndim == 0:
            raise TypeError("cannot accumulate on a scalar")
        rows, reach = views.moveaxis(x, axis, 0), 1
        while reach < len(rows):
            rows, reach = concat([rows[:reach], function(rows[:-reach], rows[reach:])]), 2 * reach
        return _delivered(views.moveaxis(rows, 0, axis), out)

    return accumulate
