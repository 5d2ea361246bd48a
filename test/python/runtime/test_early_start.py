"""A long call queues its first kernels early, but only if no check can then fail."""

import numpy as np
import pytest

import ndopt as nd

# Enough bytes that a few kernels are submitted at once.
SHAPE = (512, 512)


def steps(x, last):
    for turn in range(12):
        x = x.cumsum(turn % 2, x.dtype)
    return x + last


def counted(name, call):
    nd.synchronize()
    before = nd.stats()[name]
    call()
    nd.synchronize()
    return nd.stats()[name] - before


def test_the_first_kernels_are_submitted_before_the_last():
    x = np.ones(SHAPE, np.int32)
    function, given = nd.jit(steps), nd.asarray(x)
    assert np.array_equal(np.asarray(function(given, given)), steps(x, x))
    assert counted("submissions", lambda: function(given, given)) > 1


def test_a_check_of_the_last_op_fails_before_any_kernel():
    function, x, wrong = nd.jit(steps), nd.ones(SHAPE, nd.int32), nd.ones((3, 3), nd.int32)
    function(x, x)

    def fail():
        with pytest.raises(ValueError, match="broadcast"):
            function(x, wrong)

    assert counted("dispatches", fail) == 0
