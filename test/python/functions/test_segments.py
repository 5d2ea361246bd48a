"""`reduceat`, beyond the calls in `drop_in/numpy_calls.py`."""

import numpy as np
import pytest

import ndopt as nd


@pytest.mark.parametrize("length", [1, 2, 8, 37, 1000])
def test_segments_may_overlap_and_have_any_length(length):
    random = np.random.default_rng(length)
    x, starts = random.integers(-99, 99, (2, length), np.int8), random.integers(0, length, 50)
    result = np.add.reduceat(nd.asarray(x), nd.asarray(starts), 1)
    assert isinstance(result, nd.Array)
    np.testing.assert_array_equal(np.asarray(result), np.add.reduceat(x, starts, 1), strict=True)


def test_a_jitted_function_serves_other_lengths():
    totals = nd.jit(lambda x, starts: nd.add.reduceat(x, starts))
    for length, starts in ((9, [0, 4, 2]), (9, [8, 1]), (19, [0, 4, 2])):
        expected = np.add.reduceat(np.arange(length), starts)
        assert totals(nd.arange(length), nd.asarray(starts)).tolist() == expected.tolist()


@pytest.mark.parametrize("place", [list, nd.asarray])
@pytest.mark.parametrize("start", [-1, 3])
def test_an_index_out_of_range_is_refused(place, start):
    with pytest.raises(IndexError, match="out of bounds"):
        nd.add.reduceat(nd.arange(3), place([0, start])).tolist()
