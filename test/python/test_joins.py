"""Arithmetic on joined and rolled arrays, which is done piece by piece."""

import numpy as np
import pytest
from schedules import check, sample

import ndopt as nd


def laplacian(xp, x, y):
    return sum(xp.roll(x, by, axis) for axis in (0, 1) for by in (1, -1)) - 4 * x


def in_place(xp, x, y):
    x -= xp.roll(x, 2, 1) * y
    return x


WITHOUT_TEMPORARIES = {
    "roll": lambda xp, x, y: xp.roll(x, 3, 1) - y,
    "laplacian": laplacian,
    "twice": lambda xp, x, y: (z := xp.concatenate([x, y[1:] + 1, x[:0]])) * z - z,
    "alike": lambda xp, x, y: xp.concatenate([x, y], 1) * xp.concatenate([y, x], 1),
    "unlike": lambda xp, x, y: xp.concatenate([x[:1], y]) - xp.concatenate([y, x[:1]]),
    "stack": lambda xp, x, y: xp.stack([x, y], -1) * xp.arange(2),
    "positions": lambda xp, x, y: xp.roll(x, 1, 0) * xp.arange(len(x))[:, None],
}
OTHERS = {
    "nested": lambda xp, x, y: xp.concatenate([xp.roll(x, 1, 1) + y, y]) + 1,
    "in_place": in_place,
    "used_elsewhere": lambda xp, x, y: (z := xp.roll(x, 1, 0)) + z[::-1],
    "too_many": lambda xp, x, y: sum(xp.roll(x, by, 1) for by in range(6)),
    "reduced": lambda xp, x, y: (xp.roll(x, 1, 0) * y).sum(0),
}
PROGRAMS = WITHOUT_TEMPORARIES | OTHERS


@pytest.mark.parametrize("name", PROGRAMS)
def test_results(name):
    function = nd.jit(lambda *xs: PROGRAMS[name](nd, *xs))
    for shape in [(6, 7), (2, 2), (1, 3)]:
        x, y = sample(shape, "i4", 99), sample(shape, "i4", 98)
        found = function(nd.asarray(x), nd.asarray(y))
        np.testing.assert_array_equal(found, PROGRAMS[name](np, x, y))


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
def test_long_interleaved_parts(dtype):
    x, y = sample((4100,), dtype), sample((4100,), dtype, 2)
    check("stream", lambda xp, x, y: xp.stack([x, y, x], -1) + 1, x, y)


@pytest.mark.parametrize("name", WITHOUT_TEMPORARIES)
def test_nothing_is_joined_in_memory(name):
    x = nd.empty((6, 7), nd.int32)
    remarks = nd.jit(lambda *xs: PROGRAMS[name](nd, *xs)).lower(x, x + 1).remarks
    assert [remark for remark in remarks if "temporary" in remark] == []
