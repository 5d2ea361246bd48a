"""Calls a Python function on each line of an array."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.array import Array, ArrayLike
from .._ops import copies, creation, views
from .._tracing.shapes import one_axis


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """`func1d(line, *args, **kwargs)` for each line of `arr` along `axis`, whose place it takes.

    It is a Python loop, so a function's own `axis=` is far quicker.

    >>> print(nd.apply_along_axis(nd.sum, 0, [[1, 2], [3, 4]]))
    [4 6]
    """
    x = views.as_array(arr)
    axis = one_axis(axis, x.ndim)
    lines = views.moveaxis(x, axis, -1)
    batch, results = lines.shape[:-1], None
    for place in np.ndindex(batch):
        result = copies.asarray(func1d(lines[(*place, ...)], *args, **kwargs), device=x.device)
        if results is None:
            results = creation.empty((*batch, *result.shape), result.dtype, device=x.device)
        results[place] = result
    if results is None:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    own_axes = range(len(batch), results.ndim)
    return views.moveaxis(results, own_axes, range(axis, axis + len(own_axes)))
