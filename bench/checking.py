"""NumPy's answers for the first, middle and last rows of a workload's result."""

import functools
from dataclasses import dataclass

import numpy as np

from .data import HostArray
from .workloads import WORKLOADS, Workload

BAND_ELEMENTS = 1 << 20


@dataclass(frozen=True)
class Band:
    # None stands for the whole result.
    rows: slice | None
    values: HostArray


def _evaluate(workload: Workload, arrays: list[HostArray]) -> HostArray:
    if workload.tolerance:
        arrays = [x.astype(np.result_type(x, np.float64)) for x in arrays]
    return np.asarray(workload.program(np, *arrays))


@functools.cache
def expected_bands(row: str, side: int) -> list[Band]:
    workload = WORKLOADS[row]
    inputs, leading = workload.inputs(side), workload.axes[0]
    if leading is None or inputs[0].size <= BAND_ELEMENTS:
        return [Band(None, _evaluate(workload, [x.whole() for x in inputs]))]
    length = inputs[0].shape[leading]
    width = max(1, BAND_ELEMENTS * length // inputs[0].size)
    bands = []
    for start in (0, (length - width) // 2, length - width):
        stop = start + width
        start -= start % abs(workload.step)
        values = _evaluate(
            workload,
            [
                x.whole() if axis is None else x.band(axis, start, stop)
                for x, axis in zip(inputs, workload.axes, strict=True)
            ],
        )
        first = (start if workload.step > 0 else length - stop) // abs(workload.step)
        bands.append(Band(slice(first, first + len(values)), values))
    return bands


def relative_error(found: HostArray, expected: HostArray) -> float:
    """The largest difference over the largest expected value, or 1 if that is more or NaN."""
    if found.shape != expected.shape:
        return 1.0
    if found.dtype == expected.dtype and found.tobytes() == expected.tobytes():
        return 0.0
    expected = expected.astype(np.result_type(expected, np.float64))
    return float(np.fmin(np.abs(found - expected).max() / np.abs(expected).max(), 1))
