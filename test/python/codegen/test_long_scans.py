"""Scans of long rows, in which each slice looks back for the total before it."""

import functools

import numpy as np
import pytest
from oracle import assert_same

import ndopt as nd


def whole_numbers(shape, dtype):
    parts = np.random.default_rng(0).integers(-3, 4, (2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def running_sum(xp, x):
    return xp.cumsum(x[..., 1:] + x[..., :-1], -1, dtype=x.dtype)


@pytest.mark.parametrize(
    ("dtype", "shape", "target"),
    [
        ("float32", (8192 * 135 + 5,), None),
        ("uint8", (3, 2, 70_001), None),
        ("int64", (2, 300_000), "portable"),
        # With the fewest elements in a slice, these reach the third level of totals.
        ("complex128", (1024 * 1100,), "portable"),
    ],
)
def test_running_sums(dtype, shape, target):
    x = whole_numbers(shape, dtype)
    jitted = nd.jit(functools.partial(running_sum, nd), target=target)
    assert_same(jitted(nd.asarray(x)), running_sum(np, x))


def test_floats_are_accurate_and_the_same_on_every_run():
    x = np.random.default_rng(0).random(2**21, np.float32)
    first, *later = (np.asarray(nd.cumsum(nd.asarray(x))) for _ in range(4))
    np.testing.assert_allclose(first, np.cumsum(x, dtype=np.float64), rtol=1e-6)
    assert all(np.array_equal(first, again) for again in later)


def test_a_scan_that_overwrites_its_input_does_not_look_back():
    def name_kernels(program, x):
        with nd.profile() as profile:
            nd.jit(program)(x)
        return {event.name for event in profile.events if event.kind == "kernel"}

    x = whole_numbers((2**19,), "float32")
    y = nd.asarray(x)
    assert name_kernels(nd.cumsum, y).isdisjoint(name_kernels(lambda y: nd.cumsum(y, out=y), y))
    assert_same(y, np.cumsum(x))


def test_special_values_pass_from_slice_to_slice():
    x = np.full((3, 100_000), -0.0, np.float32)
    x[1, 9000], x[2, 9000], x[2, 50_000] = np.inf, np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        assert_same(nd.cumsum(nd.asarray(x), 1), np.cumsum(x, 1))
