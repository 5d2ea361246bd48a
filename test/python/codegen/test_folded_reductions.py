"""Reductions whose fastest axis is short, so that vectors run on over the next one."""

import numpy as np
import pytest
from schedules import normalize, run, sample, widen

import ndopt as nd


def check(function, *arrays, passes=None):
    result, ran = run(function, *arrays)
    assert set(ran) == {"reduce"}, ran
    assert passes in (None, len(ran)), ran
    expected = function(np, *map(widen, arrays))
    np.testing.assert_array_equal(widen(result), widen(expected.astype(result.dtype)))


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((5, 67, 3), "f4"),
        ((3, 1001, 3), "u1"),
        ((2, 301, 4), "f2"),
        ((70001, 2), "i2"),
        ((400003, 3), "i4"),
    ],
)
def test_channels_are_summed_apart(shape, dtype):
    check(lambda xp, x: x.sum(-2, dtype="f4"), sample(shape, dtype))


@pytest.mark.parametrize(("length", "dtype"), [(500, "f2"), (40001, "i4")])
def test_each_channel_gets_its_own_totals(length, dtype):
    x = sample((2, length, 3), dtype, 20) * np.arange(1, 4).astype(dtype)
    check(lambda xp, x: normalize(x[:, 1:], 1), x, passes=1 if length == 500 else None)


def test_channels_of_several_runs():
    x = sample((7, 2, 103, 3), "i2", 999)
    check(lambda xp, x: x[:, :, 1:-1].max((0, 2)), x)


def test_operands_that_do_not_follow_the_channels():
    x, weights, bias = (sample(shape, "i4") for shape in [(999, 5), (999, 1), (3,)])
    check(lambda xp, x, w, b: (x[:, 3:0:-1] * w).sum(0, dtype="i4") + b, x, weights, bias)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_first_maximum_of_each_channel(dtype):
    check(lambda xp, x: x[:, ::-1].argmax(1), sample((3, 2003, 3), dtype, 200))


@pytest.mark.parametrize(
    ("shape", "dtype"), [((40, 37, 3), "f2"), ((20001, 5, 2), "i4"), ((25, 300, 7), "f8")]
)
def test_columns_that_span_a_short_axis(shape, dtype):
    check(lambda xp, x: x.sum((0, 2), dtype="f8"), sample(shape, dtype))


def test_such_columns_in_several_passes():
    x = sample((2, 300, 41, 3), "i4", 999)
    check(lambda xp, x: normalize(x, (1, 3)), x, passes=3)


def test_such_columns_are_updated_once():
    x, totals = sample((50, 99, 3), "i4"), sample((99,), "i4")

    @nd.jit
    def update(x, totals):
        totals += x.sum((0, 2), dtype="i4")

    on_device = nd.asarray(totals)
    update(nd.asarray(x), on_device)
    np.testing.assert_array_equal(on_device, totals + x.sum((0, 2)))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", ["argmin", "argmax"])
def test_ties_between_zeros_infinities_and_nans(name, dtype):
    bits = np.array([np.inf, -np.inf], dtype).view(f"u{np.dtype(dtype).itemsize}")
    nans = np.concatenate([bits + 1, bits | (bits >> 8) | 0x7FFFFF]).view(dtype)
    values = np.concatenate([np.array([0, -0.0, np.inf, -np.inf, 1, -1], dtype), nans])
    x = np.repeat(values[np.indices((10, 10)).reshape(2, -1).T], 20, axis=1)
    np.testing.assert_array_equal(getattr(nd.asarray(x), name)(1), getattr(x, name)(1))


WEIGHTED = {
    "sum": lambda x: x.sum(-3, dtype="f4"),
    "argmax": lambda x: x.argmax(-3),
    "normalize": lambda x: normalize(x, -3),
}


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((70, 33, 3), "f4"), ((2, 41, 9, 4), "f2"), ((9001, 6, 7), "i4"), ((5, 3, 37), "i2")],
)
@pytest.mark.parametrize("name", WEIGHTED)
def test_columns_of_two_axes_that_weights_keep_apart(name, shape, dtype):
    x, weights, bias = (
        sample(shape, dtype),
        sample(shape[-1:], dtype),
        sample((shape[-2], 1), dtype),
    )
    result, _ = run(lambda xp, x, w, b: WEIGHTED[name](x * w + b), x, weights, bias)
    np.testing.assert_array_equal(result, WEIGHTED[name](x * weights + bias))


@pytest.mark.parametrize(
    "program",
    [
        lambda xp, x, y: x[:, ::2, :3].max(0),
        lambda xp, x, y: xp.cumsum(x[:, ::-1, 1:], axis=0, dtype="i4"),
        lambda xp, x, y: x[:, y[0, :, 0] % 37, :3].min(0),
        lambda xp, x, y: xp.concatenate([x, y], axis=1)[..., :3].min(0),
    ],
)
def test_columns_of_two_axes_in_views(program):
    x, y = sample((90, 37, 4), "i4", 99), sample((90, 37, 4), "i4", 98)
    np.testing.assert_array_equal(run(program, x, y)[0], program(np, x, y))


def test_weights_do_not_hide_that_columns_span_a_short_axis():
    x, weights = sample((300, 41, 4), "i4", 99), sample((4,), "i4")
    check(lambda xp, x, w: normalize(x * w, (0, 2)), x, weights, passes=3)


def test_permuted_pixels_are_written_by_another_kernel():
    x = sample((30, 200, 33, 3), "f4", 99)
    result, ran = run(lambda xp, x: normalize(x.transpose(2, 1, 0, 3), 1), x)
    assert ran[0] == "reduce" != ran[-1]
    np.testing.assert_array_equal(result, normalize(x.transpose(2, 1, 0, 3), 1))
