"""Reductions that leave NaNs out. None warns of a slice that holds nothing else."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike, Axes
from .._core.dtypes import DTypeLike
from .._ops import cumulative, elementwise, guards, reductions, statistics
from .._ops.elementwise import isnan
from .._ops.ufuncs import as_mask
from .._tracing.operands import deliver, lift
from .._tracing.operation import operation


def _filled(a: ArrayLike, value: float) -> Array:
    x = lift(a)
    return elementwise.where(isnan(x), value, x) if dtypes.is_inexact(x.dtype) else x


def _present(x: Array, where: ArrayLike) -> Array:
    return ~isnan(x) if where is True else ~isnan(x) & as_mask(where)


@operation
def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """`sum`, with its parameters, taking NaN as 0.

    >>> print(nd.nansum([1.0, nd.nan, 2.0]))
    3.0
    """
    return reductions.sum(_filled(a, 0), axis, dtype, out, keepdims, initial, where)


@operation
def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """`prod`, with its parameters, taking NaN as 1.

    >>> print(nd.nanprod([3.0, nd.nan, 2.0]))
    6.0
    """
    return reductions.prod(_filled(a, 1), axis, dtype, out, keepdims, initial, where)


@operation
def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumsum`, with its parameters, taking NaN as 0.

    >>> print(nd.nancumsum([1.0, nd.nan, 2.0]))
    [1. 1. 3.]
    """
    return cumulative.cumsum(_filled(a, 0), axis, dtype, out)


@operation
def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumprod`, with its parameters, taking NaN as 1.

    >>> print(nd.nancumprod([3.0, nd.nan, 2.0]))
    [3. 3. 6.]
    """
    return cumulative.cumprod(_filled(a, 1), axis, dtype, out)


def _extreme(
    reduce: Callable[..., Array],
    loser: float,
    a: ArrayLike,
    axis: Axes,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike,
) -> Array:
    x = lift(a)
    result = reduce(_filled(x, loser), axis, None, keepdims, initial, where)
    if initial is not None or not dtypes.is_inexact(x.dtype):
        return result
    return elementwise.where(reductions.all(isnan(x), axis, None, keepdims), np.nan, result)


@operation
def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """`min`, with its parameters, of what is not NaN. Of only NaNs it is NaN, with no warning.

    >>> print(nd.nanmin([3.0, nd.nan, 2.0]))
    2.0
    """
    return deliver(_extreme(reductions.min, np.inf, a, axis, keepdims, initial, where), out)


@operation
def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """`max`, with its parameters, of what is not NaN. Of only NaNs it is NaN, with no warning.

    >>> print(nd.nanmax([3.0, nd.nan, 2.0]))
    3.0
    """
    return deliver(_extreme(reductions.max, -np.inf, a, axis, keepdims, initial, where), out)


def _position(
    find: Callable[..., Array], loser: float, a: ArrayLike, axis: int | None, keepdims: bool
) -> Array:
    x = lift(a)
    found = find(_filled(x, loser), axis, keepdims=keepdims)
    is_empty = reductions.all(isnan(x), axis, None, keepdims)
    return guards.unless(is_empty, found, "ValueError: All-NaN slice encountered")


@operation
def nanargmin(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmin`, with its parameters, of what is not NaN. If nothing is, reading the result raises.

    >>> print(nd.nanargmin([3.0, nd.nan, 2.0]))
    2
    """
    return deliver(_position(reductions.argmin, np.inf, a, axis, keepdims), out)


@operation
def nanargmax(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmax`, with its parameters, of what is not NaN. If nothing is, reading the result raises.

    >>> print(nd.nanargmax([3.0, nd.nan, 2.0]))
    0
    """
    return deliver(_position(reductions.argmax, -np.inf, a, axis, keepdims), out)


@operation
def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """`mean`, with its parameters, of what is not NaN. Of only NaNs it is NaN, with no warning.

    >>> print(nd.nanmean([3.0, nd.nan, 2.0]))
    2.5
    """
    x = lift(a)
    return statistics.mean(x, axis, dtype, out, keepdims, where=_present(x, where))


def _spread(
    measure: Callable[..., Array], a: ArrayLike, axis: Axes, where: ArrayLike, **options: Any
) -> Array:
    x = lift(a)
    if not dtypes.is_inexact(x.dtype):
        return measure(x, axis, where=where, **options)
    present = _present(x, where)
    count = reductions.count_nonzero(present, axis, keepdims=options["keepdims"])
    given = [options[name] for name in ("ddof", "correction") if options[name] is not None]
    result = measure(x, axis, where=present, **options)
    return elementwise.where(count > (given[0] if given else 0), result, np.nan)


@operation
def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """`var`, with its parameters, of what is not NaN. Of too few it is NaN, with no warning.

    >>> print(nd.nanvar([3.0, nd.nan, 2.0]))
    0.25
    """
    options = {"dtype": dtype, "ddof": ddof, "keepdims": keepdims, "correction": correction}
    return deliver(_spread(statistics.var, a, axis, where, mean=mean, **options), out)


@operation
def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """The square root of `nanvar`, with its parameters.

    >>> print(nd.nanstd([3.0, nd.nan, 2.0]))
    0.5
    """
    options = {"dtype": dtype, "ddof": ddof, "keepdims": keepdims, "correction": correction}
    return deliver(_spread(statistics.std, a, axis, where, mean=mean, **options), out)
