"""NumPy's answers for the first, middle and last rows of a workload's result."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .catalogue import ROWS
from .data import HostArray, Input
from .workloads import Workload

BAND_ELEMENTS = 1 << 20


@dataclass(frozen=True)
class Band:
    # None stands for the whole result.
    rows: slice | None
    values: HostArray
    # Whether the result has the position of the least value in each row, and not the values.
    are_scores: bool = False
    is_random: bool = False

    def error(self, found: HostArray) -> float:
        if self.is_random:
            return distance_of_samples(found, self.values)
        if not self.are_scores:
            return relative_error(found, self.values)
        count = self.values.shape[-1]
        if found.shape != self.values.shape[:-1] or found.min() < 0 or found.max() >= count:
            return 1.0
        chosen = np.take_along_axis(self.values, found[..., None], -1)[..., 0]
        return relative_error(chosen, self.values.min(-1))


def _reference_type(workload: Workload, x: Input) -> Any:
    """A wider one, unless the answer must be exact."""
    if not workload.tolerance or x.block.dtype.kind in "iu":
        return x.block.dtype
    return np.result_type(x.block, np.float32 if x.block.itemsize == 2 else np.float64)


def _cut(whole: HostArray, elements: int) -> list[tuple[slice | None, HostArray]]:
    """The last band is open, so that it shows a result which is too long."""
    if whole.ndim != 1 or whole.size <= 3 * elements:
        return [(None, whole)]
    middle = (whole.size - elements) // 2
    cuts = [slice(elements), slice(middle, middle + elements), slice(whole.size - elements, None)]
    return [(rows, whole[rows].copy()) for rows in cuts]


@functools.cache
def expected_bands(row: str, side: int) -> list[Band]:
    workload = ROWS[row]
    program, are_scores = workload.scores or workload.program, workload.scores is not None
    inputs = workload.inputs(side)
    axes = [*workload.axes, *[None] * (len(inputs) - len(workload.axes))]
    types = [_reference_type(workload, x) for x in inputs]
    elements = int(BAND_ELEMENTS * workload.band_share)
    if axes[0] is None or inputs[0].size <= elements:
        whole = np.asarray(program(np, *map(Input.whole, inputs, types)))
        parts = _cut(whole, elements)
        return [Band(rows, values, are_scores, workload.is_random) for rows, values in parts]
    wholes = {k: x.whole(types[k]) for k, x in enumerate(inputs) if axes[k] is None}
    length = inputs[0].shape[axes[0]]
    width = max(1, elements * length // inputs[0].size)
    bands = []
    for start in (0, (length - width) // 2, length - width):
        stop = start + width
        start -= start % abs(workload.step)
        arrays = [
            wholes[k] if axis is None else x.band(axis, start, stop).astype(types[k])
            for k, (x, axis) in enumerate(zip(inputs, axes, strict=True))
        ]
        values = np.asarray(program(np, *arrays))
        first = (start if workload.step > 0 else length - stop) // abs(workload.step)
        bands.append(Band(slice(first, first + len(values)), values, are_scores))
    return bands


def relative_error(found: HostArray, expected: HostArray) -> float:
    """The largest difference over the largest expected value, or 1 if that is more or NaN."""
    if found.shape != expected.shape:
        return 1.0
    if found.dtype == expected.dtype and found.tobytes() == expected.tobytes():
        return 0.0
    expected = expected.astype(np.result_type(expected, np.float64))
    return float(np.fmin(np.abs(found - expected).max() / np.abs(expected).max(), 1))


def distance_of_samples(found: HostArray, expected: HostArray) -> float:
    """Kolmogorov and Smirnov's. Two samples of one distribution exceed 4 once in millions."""
    if found.shape != expected.shape:
        return math.inf
    ranks = np.searchsorted(np.sort(expected), np.sort(found))
    return float(abs(ranks - np.arange(len(found))).max() / math.sqrt(len(found)))
