"""A small window or pool that is computed inside the reduction or scan that uses it."""

import numpy as np
import pytest
from schedules import BFLOAT16, check, run, sample, widen, windows

FIRST = {
    "window_down": lambda xp, x: windows(xp, x, 5, 0).max(-1),
    "window_along": lambda xp, x: windows(xp, x[::-1] + 1, 3, 1).sum(-1, dtype=x.dtype),
    "pool": lambda xp, x: x.reshape(15, 2, 34, 2).min((1, 3)),
    "stack": lambda xp, x: xp.stack([x, x[::-1]], 1).prod(1, dtype=x.dtype),
}
SECOND = {
    "max": lambda xp, y: y.max(1),
    "argmin": lambda xp, y: y.argmin(0),
    "scan": lambda xp, y: xp.cumsum(y.astype("f4"), 1),
}


@pytest.mark.parametrize("second", SECOND)
@pytest.mark.parametrize(
    ("first", "dtype"),
    [("window_down", "u1"), ("window_along", "f2"), ("pool", BFLOAT16), ("stack", "i8")],
)
def test_one_kernel(first, second, dtype):
    def function(xp, x):
        return SECOND[second](xp, FIRST[first](xp, x))

    check("scan" if second == "scan" else "reduce", function, sample((30, 68), dtype))


@pytest.mark.parametrize("name", ["sum", "prod", "min", "max"])
def test_special_values(name):
    def function(xp, x):
        return getattr(windows(xp, x, 2, 0), name)(-1).max(1)

    x = np.array([-0.0, -0.0, np.nan, 1, np.inf, -np.inf, -1, -1], "f4")[:, None].repeat(20, 1)
    result, ran = run(function, x)
    with np.errstate(invalid="ignore"):
        expected = function(np, x)
    assert len(ran) == 1
    np.testing.assert_array_equal(result, expected)
    assert np.signbit(result[0]) == np.signbit(expected[0])


def test_halves_are_summed_without_rounding():
    x = np.tile(np.array([2048, 1, 1, 0], "f2"), (9, 20))
    result, ran = run(lambda xp, x: x.reshape(9, 20, 4).sum(2).max(1), x)
    assert len(ran) == 1
    np.testing.assert_array_equal(widen(result), np.full(9, 2050))
