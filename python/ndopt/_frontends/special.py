"""Special functions of real numbers, which NumPy leaves to SciPy. Halves give `float32`."""

from __future__ import annotations

import functools
import math
import statistics
from collections.abc import Callable, Sequence

import numpy as np

from .._core.array import Array
from .._ops import elementwise
from .._ops.elementwise import exp, log, where
from .arrays import widened

# The Bernoulli numbers B2, B4 and so on. The series that use them are exact from `_FAR` on.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
_FAR = 8


def _polynomial(coefficients: Sequence[float], x: Array) -> Array:
    result = x * coefficients[-1] + coefficients[-2]
    for coefficient in coefficients[-3::-1]:
        result = result * x + coefficient
    return result


@functools.cache
def _fit(function: Callable[[float], float], low: float, high: float, degree: int) -> list[float]:
    series = np.polynomial.Chebyshev.interpolate(np.vectorize(function), degree, (low, high))
    return [*map(float, np.polynomial.chebyshev.cheb2poly(series.coef))]


def _fitted(function: Callable[[float], float], x: Array, low: float, high: float) -> Array:
    """A smooth function, by the polynomial that meets it at Chebyshev's nodes."""
    coefficients = _fit(function, low, high, 11 if x.dtype.itemsize == 4 else 27)
    return _polynomial(coefficients, (x - (low + high) / 2) * (2 / (high - low)))


def sigmoid(x: Array) -> Array:
    return 1 / (1 + exp(-widened(x)))


def _scaled_erfc(t: float) -> float:
    x = 4 * (1 + t) / (1 - t)
    head = math.floor(x * 16) / 16
    return math.erfc(x) * math.exp(head * head) * math.exp((x - head) * (x + head)) * (1 + 2 * x)


def erfc(x: Array) -> Array:
    size = elementwise.minimum(abs(widened(x)), 28)
    # The square of `head` is exact, and that of `size` would lose digits of the exponential.
    head = elementwise.floor(size * 16) / 16
    scaled = _fitted(_scaled_erfc, (size - 4) / (size + 4), -1, 0.735) / (1 + 2 * size)
    tail = scaled * exp((head - size) * (size + head)) * exp(-head * head)
    return where(x < 0.5, 1 - elementwise.erf(widened(x)), tail)


def _erfinv_ratio(w: float) -> float:
    x = math.sqrt(-math.expm1(-w))
    tail = math.exp(-w) / (1 + x)
    return -statistics.NormalDist().inv_cdf(tail / 2) / math.sqrt(2) / x


def _erfinv_ratio_of_root(root: float) -> float:
    return _erfinv_ratio(root * root)


def erfinv(x: Array) -> Array:
    """`erfinv(x) / x` is smooth in `w = -log(1 - x * x)`, and nearly linear in its root."""
    x = widened(x)
    w = -log((1 - x) * (1 + x))
    reach = 4.1 if x.dtype.itemsize == 4 else 6.1
    far = _fitted(_erfinv_ratio_of_root, elementwise.sqrt(w), 2, reach)
    return where(abs(x) == 1, math.inf, where(w < 4, _fitted(_erfinv_ratio, w, 0, 4), far)) * x


def _shifted(x: Array) -> tuple[Array, Array, list[Array]]:
    """`x` reflected to be positive; that plus `_FAR` if it is less; and the numbers between."""
    positive = where(x < 0, 1 - x, x)
    far = where(positive < _FAR, positive + _FAR, positive)
    return positive, far, [positive + k for k in range(_FAR)]


def lgamma(x: Array) -> Array:
    """Stirling's series. Near the zeros, the error is small in absolute terms only."""
    x = widened(x)
    positive, far, steps = _shifted(x)
    terms = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(_BERNOULLI, 1)]
    series = _polynomial(terms, 1 / (far * far)) / far + (math.log(2 * math.pi) - 1) / 2
    shift = where(positive < _FAR, log(functools.reduce(elementwise.multiply, steps)), 0)
    result = (far - 0.5) * (log(far) - 1) + series - shift
    sine = elementwise.sin(math.pi * abs(x - elementwise.rint(x)))
    result = where(x < 0, math.log(math.pi) - log(sine) - result, result)
    return where(elementwise.isinf(x), math.inf, where((x == 1) | (x == 2), 0, result))


def digamma(x: Array) -> Array:
    x = widened(x)
    positive, far, steps = _shifted(x)
    terms = [0, *(b / (2 * k) for k, b in enumerate(_BERNOULLI, 1))]
    shift = where(positive < _FAR, functools.reduce(elementwise.add, [1 / y for y in steps]), 0)
    result = log(far) - 0.5 / far - _polynomial(terms, 1 / (far * far)) - shift
    rest = x - elementwise.rint(x)
    reflected = where(rest == 0, math.nan, result - math.pi / elementwise.tan(math.pi * rest))
    return where(x < 0, reflected, result)
