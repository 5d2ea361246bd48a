"""Sizes that follow from the elements of arrays, which each call reads back from the device."""

from __future__ import annotations

from .._core.array import Array
from .operands import lift
from .trace import STAND_IN_SIZE, Size, current


def read_size(count: Array, likely: int = STAND_IN_SIZE, *, if_negative: str = "") -> Size:
    """Waits for a 0-d array of integers. The trace works out shapes as if it held `likely`.

    With a complaint, each call raises that as a `ValueError` if the integer is negative.
    """
    trace = current()
    size = trace.read_back(lift(count).read(), likely)
    if if_negative:
        zero = trace.index(0)
        trace.check(trace.emit("arith.cmpi", [size.index, zero], predicate="sge"), if_negative)
    return size
