"""A long call queues its first kernels early, but only if no check can then fail."""

import numpy as np
import pytest

import ndopt as nd

X = np.arange(64, dtype=np.int32).reshape(8, 8)


def steps(x, last, copies=2):
    for turn in range(12):
        x = x.cumsum(turn % 2, x.dtype)
    return (x + last).repeat(copies, 0).cumsum(0, x.dtype)


def dispatches_of_failure(function, error, last, copies):
    x = nd.asarray(X)
    assert np.array_equal(np.asarray(function(x, x, 2)), steps(X, X))
    last, before = nd.asarray(last), nd.stats()["dispatches"]
    with pytest.raises(error):
        function(x, last, copies)
    count = nd.stats()["dispatches"] - before
    assert np.array_equal(np.asarray(function(x, x, 2)), steps(X, X))
    return count


def test_the_first_kernels_are_queued_before_the_last_has_its_memory():
    assert dispatches_of_failure(nd.jit(steps), MemoryError, X, 2**36) > 0


def test_a_check_of_the_last_op_fails_before_any_kernel():
    assert dispatches_of_failure(nd.jit(steps), ValueError, X[:3, :3], 2) == 0


def test_a_function_that_writes_an_argument_starts_only_when_all_is_ready():
    def writing(x, last, copies):
        x[0, 0] = 0
        return steps(x, last, copies)

    assert dispatches_of_failure(nd.jit(writing), MemoryError, X, 2**36) == 0
