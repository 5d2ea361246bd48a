"""Convolution as a product of windows and filters, in the layouts that the product reads best."""

from __future__ import annotations

import math

from .._core import dtypes
from .._core.array import Array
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


def _multiply_copies(x: Array, filters: Array, windows: Windows, fastest: tuple[int, int]) -> Array:
    """Each factor is first stored, padding included, with one of its axes as the fastest."""
    n = windows.rank
    x = pad(dilate(x, 0, [1, 1, 1, *windows.spacings]), 0, [*[(0, 0)] * 3, *windows.padding])
    plain = windows._replace(padding=[(0, 0)] * n, spacings=[1] * n)
    return _multiply(with_fastest(fastest[0], x), with_fastest(fastest[1], filters), plain)


def _fastest_of(filters: Array) -> int:
    """Few inputs follow the taps, as they do in a window, so that the two make one run."""
    return 1 if min(filters._shape[1:3]) >= MANY_CHANNELS else 2


def _correlate_by_phases(x: Array, filters: Array, windows: Windows) -> Array:
    phases = Phases(windows, x._dims[3:])
    padded, filters = phases.padded(x), with_fastest(_fastest_of(filters), filters)

    def compute(phase: Phase) -> Array:
        factors = part_of(padded, phase.elements), part_of(filters, phase.taps)
        return _multiply(*factors, phase.windows)

    return phases.interleave(compute, dtypes.widened(x.dtype), [*x._dims[:2], filters._dims[1]])


def correlate(x: Array, filters: Array, windows: Windows) -> Array:
    """`[batch, group, in, ...]` and `[group, out, in, ...]` give `[batch, group, out, ...]`."""
    groups, outputs, inputs = filters._shape[:3]
    is_wide, slides = max(outputs, inputs) >= MANY_CHANNELS, any(n != 1 for n in windows.sizes)
    if is_wide and math.prod(windows.spacings) > 1 and has_phases(windows):
        return _correlate_by_phases(x, filters, windows)
    if is_wide and slides:
        result = _multiply_copies(x, filters, windows, (2, _fastest_of(filters)))
    elif not is_wide and groups >= MANY_CHANNELS:
        return with_fastest(1, _multiply_copies(x, filters, windows, (1, 0)))
    else:
        result = _multiply(x, filters, windows)
    return with_fastest(2, result) if outputs >= MANY_CHANNELS else result


def correlate_samples(x: Array, y: Array, windows: Windows) -> Array:
    """As `correlate`, for filters' gradient: channels are its batch, and samples its inputs."""
    channels, samples = min(x._shape[0], y._shape[1]), x._shape[2]
    if max(channels, samples) < MANY_CHANNELS:
        return _multiply(x, y, windows)
    return _multiply_copies(x, y, windows, (0, 1) if channels >= MANY_CHANNELS else (2, 2))
