"""Fits polynomials to samples."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, ArrayLike
from .._ops import copies, elementwise, reductions, views
from .._routines.matrices import vander
from .equations import inv, lstsq


def _check(x: Array, y: Array, w: Array | None, count: int) -> None:
    """NumPy raises these classes too."""
    if count < 1:
        raise ValueError(f"deg must not be negative, but is {count - 1}")
    if x.ndim != 1 or not len(x):
        raise TypeError(f"x must be a vector that is not empty, but has shape {x.shape}")
    if y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(
            f"y must be a vector or a matrix of length {len(x)}, not of shape {y.shape}"
        )
    if w is not None and w.shape != x.shape:
        raise TypeError(f"w must be a vector of length {len(x)}, not of shape {w.shape}")


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | str = False,
) -> Any:
    """The coefficients of the polynomial of degree `deg` that best fits each column of `y` at `x`.

    The errors are multiplied by the weights `w` before they are squared. `rcond` is as for
    `linalg.lstsq`, and this waits as that does. With `full`, it also gives the other results of
    that, and `rcond`. Otherwise `cov` adds the coefficients' covariance, which is scaled by the
    residuals unless `cov` is "unscaled". Under `jit` there is no `RankWarning`.

    >>> print(nd.polyfit([0, 1, 2], [1, 3, 5], 1))
    [2. 1.]
    """
    points, values = (given + 0.0 for given in views.on_one_device(x, y))
    weights = None if w is None else views.as_array(w, points.device)
    count = int(deg) + 1
    _check(points, values, weights, count)
    rcond = len(points) * np.finfo(points.dtype).eps if rcond is None else rcond
    powers = vander(points, count)
    if weights is not None:
        powers, values = (powers.T * weights).T, (values.T * weights).T
    # Columns of one length make a better conditioned system.
    lengths = elementwise.sqrt(reductions.sum(powers * powers, 0))
    powers = powers / lengths
    solution, residuals, rank, singular_values = lstsq(powers, values, rcond)
    coefficients = (solution.T / lengths).T
    if full:
        cutoff = copies.asarray(rcond, device=points.device)
        return coefficients, residuals, rank, singular_values, cutoff
    if _native.current_trace() is None and rank != count:
        warnings.warn("Polyfit may be poorly conditioned", np.exceptions.RankWarning, stacklevel=2)
    if not cov:
        return coefficients
    if cov != "unscaled" and len(points) <= count:
        raise ValueError(f"scaling the covariance needs more than {count} points")
    covariance = inv(powers.T @ powers) / (lengths[:, None] * lengths)
    variance = 1 if cov == "unscaled" else residuals / (len(points) - count)
    return coefficients, (covariance if values.ndim == 1 else covariance[..., None]) * variance
