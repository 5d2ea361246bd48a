"""A large slice that is split by literal sizes is read where it lies."""

import numpy as np
import pytest

import ndopt as nd


def pool(x):
    return x[:2048, :2060].reshape(1024, 2, 1030, 2).max((1, 3))


@pytest.mark.parametrize(
    "function", [pool, lambda x: x[1:-1, 1:-1].reshape(-1, 2, 1030, 2).sum((1, 3))]
)
def test_it_takes_no_temporary(function):
    assert nd.jit(function).lower(nd.empty((2050, 2062), nd.uint8)).remarks == []


def test_other_shapes_still_run(tmp_path):
    jitted = nd.jit(pool)
    jitted.lower(nd.empty((2050, 2062), nd.uint8)).save(tmp_path / "pool.ndm")
    x = np.random.default_rng(0).integers(0, 256, (2049, 2070), np.uint8)
    for function in (jitted, nd.load(tmp_path / "pool.ndm")):
        np.testing.assert_array_equal(function(nd.asarray(x)), pool(x))
