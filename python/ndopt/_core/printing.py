"""Arrays as text, without fetching the elements that NumPy would leave out."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .array import Array, HostArray


def _corners(array: Array, edge: int) -> HostArray:
    """The ends of each long axis, with one element between them for NumPy to leave out."""
    long_axes = [axis for axis, size in enumerate(array._shape) if size > 2 * edge]
    order, ends = [], array
    for axis, size in enumerate(array._shape):
        order.append(axis)
        if axis in long_axes:
            order.append(ends.ndim)
            subscripts = [(None, None, 1)] * axis + [(None, None, size - edge)]
            ends = ends._window(axis, edge)._slice(subscripts)
    corners = ends._transpose(order)._download().reshape([min(n, 2 * edge) for n in array._shape])
    for axis in long_axes:
        corners = np.insert(corners, edge, corners.take(0, axis), axis)
    return corners


def to_text(array: Array, **options: Any) -> str:
    settings = np.get_printoptions()
    if math.prod(array._shape) <= settings["threshold"] or array.ndim == 0:
        host = array._download()
        return np.array2string(host, **options) if options else str(host)
    return np.array2string(_corners(array, max(settings["edgeitems"], 1)), threshold=0, **options)
