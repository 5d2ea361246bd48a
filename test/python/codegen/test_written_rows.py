"""Rows that are reduced and then written: by one kernel or two, as the launch finds them."""

import numpy as np
import pytest
from schedules import run, sample

import ndopt as nd


def normalize(xp, x, axis):
    shifted = x - x.min(axis, keepdims=True)
    return shifted * shifted.max(axis, keepdims=True)


def check(last, function, *arrays):
    result, ran = run(function, *arrays)
    assert ran[-1] == last, ran
    np.testing.assert_array_equal(result, function(np, *arrays))


@pytest.mark.parametrize(
    ("shape", "axis", "last"),
    [
        ((2, 70001), 1, "reduce"),
        ((300, 260), 0, "reduce"),
        ((1000, 70), 0, "reduce"),
        ((5000, 70), 0, "reduce"),
        ((10001, 7), 0, "stream"),
    ],
)
def test_only_a_few_long_columns_are_written_apart(shape, axis, last):
    check(last, lambda xp, x: normalize(xp, x, axis), sample(shape, "i4", 9999))


@pytest.mark.parametrize(
    ("dtype", "channels", "last"), [("u1", 3, "reduce"), ("f2", 4, "reduce"), ("i2", 5, "stream")]
)
def test_channels_last(dtype, channels, last):
    x = sample((2, 130, 131, channels), dtype, 20) * np.arange(1, channels + 1).astype(dtype)
    check(last, lambda xp, x: normalize(xp, x, (1, 2)), x)


def test_turned_rows_go_through_tiles():
    check("tile", lambda xp, x: normalize(xp, x, 1).T + 1, sample((256, 512), "i4", 9999))


def test_totals_may_overwrite_what_the_rows_need():
    def update(xp, x, peaks):
        rows = x - peaks + x.max(0) * xp.arange(2, dtype="i4")
        peaks[...] = x.max(0)
        x[...] = rows

    arrays = [sample((70000, 2), "i4", 9999), sample((2,), "i4", 99)]
    on_device = [nd.asarray(x) for x in arrays]
    nd.jit(lambda *xs: update(nd, *xs))(*on_device)
    update(np, *arrays)
    for found, expected in zip(on_device, arrays, strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x, indices: x - x[indices].max(0),
        lambda xp, x, indices: x[indices] - x.max(0),
    ],
)
def test_either_kernel_reports_a_bad_index(function):
    x, indices = sample((70000, 2), "i4", 9999), sample((70000,), "i4", 69999)
    check("stream", function, x, indices)
    indices[40001] = 70000
    with pytest.raises(IndexError, match="70000 for an axis"):
        run(function, x, indices)
