"""Windows over elements that are spaced apart, without the gaps, which are most of their terms.

With a spacing of 2, a window of 3 meets one element at the even results and two at the odd ones.
Each of those *phases* is a plain window, of some of the taps, over the elements as they are.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._core.array import Array
from .._core.dtypes import DType
from .._tracing.operands import assign, lift, spread
from .._tracing.trace import Dim
from .._tracing.tracer import WHOLE
from .arrays import pad, with_fastest
from .windows import Windows

# Each is a dispatch of its own.
_MOST_PHASES = 16


class Phase(NamedTuple):
    """Its ranges of the results, of the padded elements and of the taps, for `part_of`."""

    results: Sequence[Any]
    elements: Sequence[Any]
    taps: Sequence[Any]
    windows: Windows


def part_of(x: Array, ranges: Sequence[Any]) -> Array:
    """Along the last axes."""
    return x._slice([*[WHOLE] * (x.ndim - len(ranges)), *ranges])


def has_phases(windows: Windows) -> bool:
    is_known = all(type(n) is int for n in (*windows.sizes, *(low for low, _ in windows.padding)))
    is_dense = all(stride == 1 for stride in windows.strides)
    return is_known and is_dense and math.prod(windows.spacings) <= _MOST_PHASES


class _Axis:
    """Every phase has as many results, so the last few may be surplus."""

    def __init__(self, windows: Windows, axis: int, extent: Dim) -> None:
        (low, high), span = windows.padding[axis], windows.spans[axis]
        self.size: Any = windows.sizes[axis]
        self.low: Any = low
        self.dilation, self.spacing = windows.dilations[axis], windows.spacings[axis]
        self.count = (extent - 1) * self.spacing + 2 + low + high - span
        self.in_phase = (self.count + self.spacing - 1) // self.spacing
        reach = (self.spacing + span - 2 - low) // self.spacing
        self.padding = low // self.spacing, self.in_phase + reach - extent

    def phases(self) -> list[tuple[Any, ...]]:
        """Those that meet any element, each as three ranges, a size and a dilation."""
        found, common = [], math.gcd(self.spacing, self.dilation)
        for first in range(self.spacing):
            places = (first + tap * self.dilation - self.low for tap in range(self.size))
            met = {
                tap: at // self.spacing for tap, at in enumerate(places) if at % self.spacing == 0
            }
            if met:
                start, last = (met[tap] + self.padding[0] for tap in (min(met), max(met)))
                results, taps = (
                    (first, None, self.spacing),
                    (min(met), None, self.spacing // common),
                )
                elements = start, last + self.in_phase, 1
                found.append((results, elements, taps, len(met), self.dilation // common))
        return found


class Phases:
    """Of `windows` that `has_phases`, over arrays whose last axes have these `extents`."""

    def __init__(self, windows: Windows, extents: Sequence[Dim]) -> None:
        self._axes = [_Axis(windows, axis, extent) for axis, extent in enumerate(extents)]
        self._rank = windows.rank
        # Of the results, with the surplus.
        self.extents = [axis.in_phase * axis.spacing for axis in self._axes]

    def padded(self, x: Array) -> Array:
        """With zeros, and in memory. The axis before the windows' is the fastest."""
        kept = x.ndim - self._rank
        widths = [*[(0, 0)] * kept, *(axis.padding for axis in self._axes)]
        return with_fastest(kept - 1, pad(x, 0, widths))

    def interleave(
        self, compute: Callable[[Phase], Array], dtype: DType, leading: Sequence[Dim]
    ) -> Array:
        """The results of all phases, after axes of these sizes. Where none meets an element, 0."""
        n = self._rank
        result = with_fastest(len(leading) - 1, spread(0, dtype, [*leading, *self.extents]))
        for choice in itertools.product(*(axis.phases() for axis in self._axes)):
            results, elements, taps, sizes, dilations = zip(*choice, strict=True)
            windows = Windows(sizes, [1] * n, [(0, 0)] * n, dilations, [1] * n)
            phase = Phase(results, elements, taps, windows)
            assign(lift(part_of(result, results)), lift(compute(phase)))
        return part_of(result, [(None, axis.count, 1) for axis in self._axes])
