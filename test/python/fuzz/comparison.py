"""How a result differs from NumPy's."""

import ml_dtypes
import numpy as np

from .reference import is_inexact, widen


def _differ(actual, expected, ulps, has_signed_zeros):
    if not is_inexact(expected):
        return actual != expected
    if expected.dtype.kind == "c":
        parts = (actual.real, expected.real), (actual.imag, expected.imag)
        return np.logical_or(*(_differ(*pair, ulps, has_signed_zeros) for pair in parts))
    epsilon = float(ml_dtypes.finfo(expected.dtype).eps)
    actual, expected = widen(actual), widen(expected)
    same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    if ulps:
        last_place = np.ldexp(epsilon, np.frexp(expected)[1] - 1)
        same |= (abs(actual - expected) <= ulps * last_place) & (expected != 0)
    if has_signed_zeros:
        same &= (expected != 0) | (np.signbit(actual) == np.signbit(expected))
    return ~same


def difference(name, actual, expected, ulps, has_signed_zeros):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"type: {name} is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    with np.errstate(all="ignore"):
        wrong = np.asarray(_differ(actual, expected, ulps, has_signed_zeros))
    if not wrong.any():
        return None
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"value: {name}{list(at)} is {actual[at]}, not {expected[at]}; {wrong.sum()} are wrong"
