"""Windows for signals. NumPy computes them, and they are uploaded: under `jit`, as constants."""

from __future__ import annotations

import operator

import numpy as np

from .._core.array import Array
from .._ops.copies import asarray


def bartlett(M: int) -> Array:
    """The triangular window of `M` points.

    >>> print(nd.bartlett(3))
    [0. 1. 0.]
    """
    return asarray(np.bartlett(operator.index(M)))


def blackman(M: int) -> Array:
    """Blackman's window of `M` points.

    >>> print(nd.blackman(5)[1:3])
    [0.34 1.  ]
    """
    return asarray(np.blackman(operator.index(M)))


def hamming(M: int) -> Array:
    """Hamming's window of `M` points.

    >>> print(nd.hamming(3))
    [0.08 1.   0.08]
    """
    return asarray(np.hamming(operator.index(M)))


def hanning(M: int) -> Array:
    """Hann's window of `M` points.

    >>> print(nd.hanning(3))
    [0. 1. 0.]
    """
    return asarray(np.hanning(operator.index(M)))


def kaiser(M: int, beta: float) -> Array:
    """Kaiser's window of `M` points, which narrows as `beta` grows.

    >>> print(nd.kaiser(3, 0))
    [1. 1. 1.]
    """
    return asarray(np.kaiser(operator.index(M), float(beta)))
