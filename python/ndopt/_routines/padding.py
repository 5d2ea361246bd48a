"""`pad`, in each of its modes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._ops import copies, creation, elementwise, maths, reductions, statistics, views
from .._ops.manipulation import concat, pad_with, padding_mask
from .._ops.views import along, as_array
from .._tracing.numbers import as_dim, is_number, peek
from .._tracing.operands import iota, lift
from .._tracing.operation import operation
from .._tracing.shapes import as_dims, is_listed, one_axis, padded, resized
from .._tracing.trace import Dim
from . import quantiles

# Takes an array, an axis, its end (0 or 1) and a width. Gives what broadcasts to that margin.
_Margin = Callable[[Array, int, int, Any], ArrayLike]

_REPEATING = ("edge", "reflect", "symmetric", "wrap")
_STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": reductions.max,
    "mean": statistics.mean,
    "median": quantiles.median,
    "minimum": reductions.min,
}
_MODES = ("constant", "empty", "linear_ramp", *_REPEATING, *_STATISTICS)


def _pairs(widths: Any, rank: int) -> list[list[Dim]]:
    """Broadcasts to a low and a high width for each axis."""
    if isinstance(widths, dict):
        by_axis = {one_axis(axis, rank): _pairs(pair, 1)[0] for axis, pair in widths.items()}
        return [by_axis.get(axis, [0, 0]) for axis in range(rank)]
    given: list[Dim] = []

    def number(item: Any) -> Any:
        if is_listed(item):
            return [number(part) for part in item]
        given.append(as_dim(item))
        return len(given) - 1

    positions = np.broadcast_to(number(widths), (rank, 2))
    if any(peek(width) < 0 for width in given):
        raise ValueError("pad_width cannot contain negative values")
    return [[given[position] for position in pair] for pair in positions]


def _source_positions(mode: str, positions: Array, size: Array) -> Array:
    if mode == "edge":
        return maths.clip(positions, 0, size - 1)
    if mode == "wrap":
        return positions % size
    # A mirror stands on the end element, or just beyond it.
    beyond = int(mode == "symmetric")
    period = elementwise.maximum(2 * (size - 1 + beyond), 1)
    folded = positions % period
    return elementwise.minimum(folded, period - beyond - folded)


def _require_elements(x: Array, widths: Sequence[Sequence[Dim]], mode: str) -> None:
    if any(size == 0 and any(map(peek, pair)) for size, pair in zip(x._shape, widths, strict=True)):
        raise ValueError(f"cannot extend an empty axis with mode {mode!r}")


@operation
def _pad(x: Array, pairs: Sequence[Sequence[Any]], mode: str, value: ArrayLike) -> Array:
    x, widths = lift(x), [as_dims(pair) for pair in pairs]
    if mode == "constant" and is_number(value):
        return pad_with(x, value, widths)
    if mode == "constant":
        return elementwise.where(
            padding_mask(x, widths), pad_with(x, 0, widths), lift(value, x.dtype)
        )
    _require_elements(x, widths, mode)
    indices = []
    for axis, size in enumerate(padded(x._dims, widths)):
        # So that a later call with a negative width fails too.
        iota(widths[axis], 0)
        positions = iota([size] + [1] * (x.ndim - 1 - axis), 0) - lift(widths[axis][0])
        indices.append(_source_positions(mode, positions, lift(x._dims[axis])))
    return x[tuple(indices)]


def _for_end(values: Any, x: Array, axis: int, end: int, width: Any = None) -> Any:
    """Of one value, a pair for the two ends, or a pair for each axis."""
    return np.broadcast_to(np.asarray(values), (x.ndim, 2))[axis, end]


def _ramp(end_values: Any, x: Array, axis: int, end: int, width: Any) -> Array:
    outermost, edge = _for_end(end_values, x, axis, end), along(x, axis, -end)
    ramp: Array = creation.linspace(outermost, edge, width, False, dtype=x.dtype, axis=axis)
    return views.flip(ramp, axis) if end else ramp


def _statistic(mode: str, lengths: Any, x: Array, axis: int, end: int, width: Any) -> Array:
    length = _for_end(lengths, x, axis, end)
    if length is not None and length < 1:
        raise ValueError(f"stat_length must be positive, not {length}")
    inwards = views.flip(x, axis) if end else x
    near = inwards if length is None else along(inwards, axis, (None, int(length), 1))
    value = _STATISTICS[mode](near, axis, keepdims=True)
    return maths.round(value) if dtypes.is_integer(x.dtype) else value


def _pad_each_end(x: Array, widths: Sequence[Sequence[Dim]], margin: _Margin) -> Array:
    """Later axes have the corners, as in NumPy."""
    for axis, pair in enumerate(widths):
        parts = [x]
        for end, width in enumerate(pair):
            if width != 0:
                shape, values = resized(x._dims, axis, width), margin(x, axis, end, width)
                parts.insert(2 * end, creation.full(shape, values, x.dtype, device=x.device))
        x = concat(parts, axis)
    return x if x.ndim else copies.copy(x)


def pad(
    array: ArrayLike,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: ArrayLike = 0,
    end_values: ArrayLike = 0,
    stat_length: Any = None,
    reflect_type: str = "even",
) -> Array:
    """Widens each axis of `array` at both ends.

    `mode` says with what: "constant" takes `constant_values`; "edge", "reflect", "symmetric" and
    "wrap" repeat elements; "linear_ramp" runs out to `end_values`; and "maximum", "mean", "median"
    and "minimum" are those of the nearest `stat_length` elements, or of all. Those parameters and
    `pad_width` are one number, a pair for the two ends, or a pair for each axis.

    Unlike NumPy's, `mode` cannot be a function, nor `reflect_type` "odd".

    >>> print(nd.pad([1, 2], (1, 2), "edge"))
    [1 1 2 2 2]
    """
    if mode not in _MODES:
        raise ValueError(f"mode {mode!r} is not supported")
    if reflect_type != "even":
        raise ValueError(f"reflect_type {reflect_type!r} is not supported")
    x = as_array(array)
    widths = _pairs(pad_width, x.ndim)
    if mode in _REPEATING or mode == "empty":
        return _pad(x, widths, "constant" if mode == "empty" else mode, 0)
    if mode == "constant":
        if is_number(constant_values) or getattr(constant_values, "ndim", None) == 0:
            return _pad(x, widths, mode, constant_values)
        return _pad_each_end(x, widths, functools.partial(_for_end, constant_values))
    _require_elements(x, widths, mode)
    if mode == "linear_ramp":
        return _pad_each_end(x, widths, functools.partial(_ramp, end_values))
    return _pad_each_end(x, widths, functools.partial(_statistic, mode, stat_length))
