"""Convolution as a product of windows and filters, in the layouts that the product reads best."""

from __future__ import annotations

import math

from .._core import dtypes
from .._core.array import Array
from .._ops import views
from .._ops.products import sum_of_products
from .._tracing.operands import lift
from .arrays import dilate, pad, placed, with_fastest
from .phases import Phase, Phases, has_phases, part_of
from .windows import Windows

# From here on, a product that reads runs of channels repays copying both of its factors.
MANY_CHANNELS = 16


def _multiply(x: Array, filters: Array, windows: Windows) -> Array:
    # The product's axes are batch, group, out, the windows, a window's elements, and in.
    n = windows.rank
    rank, wide = 2 * n + 4, dtypes.widened(x.dtype)
    patches = placed(windows.of(lift(x, wide), 0), [0, 1, rank - 1, *range(3, rank - 1)], rank)
    taps = placed(lift(filters, wide), [1, 2, rank - 1, *range(n + 3, rank - 1)], rank)
    return sum_of_products([patches, taps], n + 1)


def _stored_filters(filters: Array) -> Array:
    """Few inputs follow the taps, as they do in a window, so that the two make one run."""
    _, outputs, inputs, *_ = filters._shape
    if outputs < MANY_CHANNELS:
        return with_fastest(2, filters)
    if inputs >= MANY_CHANNELS:
        return with_fastest(1, filters)
    return views.moveaxis(with_fastest(1, views.moveaxis(filters, 2, -1)), -1, 2)


def _correlate_by_phases(x: Array, filters: Array, windows: Windows) -> Array:
    phases = Phases(windows, x._dims[3:])
    padded, filters = phases.padded(x), _stored_filters(filters)

    def compute(phase: Phase) -> Array:
        factors = part_of(padded, phase.elements), part_of(filters, phase.taps)
        return _multiply(*factors, phase.windows)

    return phases.interleave(compute, dtypes.widened(x.dtype), [*x._dims[:2], filters._dims[1]])


def correlate(x: Array, filters: Array, windows: Windows, *, fastest: int = 2) -> Array:
    """`[batch, group, in, ...]` and `[group, out, in, ...]` give `[batch, group, out, ...]`.

    If `x` is copied, `fastest` is its axis that goes last in memory.
    """
    n, is_wide = windows.rank, max(filters._shape[1:3]) >= MANY_CHANNELS
    if is_wide and math.prod(windows.spacings) > 1 and has_phases(windows):
        return _correlate_by_phases(x, filters, windows)
    if is_wide and any(size != 1 for size in windows.sizes):
        x = pad(dilate(x, 0, [1, 1, 1, *windows.spacings]), 0, [*[(0, 0)] * 3, *windows.padding])
        x, filters = with_fastest(fastest, x), _stored_filters(filters)
        windows = windows._replace(padding=[(0, 0)] * n, spacings=[1] * n)
    result = _multiply(x, filters, windows)
    return with_fastest(2, result) if filters._shape[1] >= MANY_CHANNELS else result
