"""0-d arrays as indices and as the bounds of slices, inside `jit`."""

import numpy as np
import pytest
from oracle import Judge, counting, ramp
from routes import compare_calls

import ndopt as nd

X = ramp(9, 12)


def scalars(*values):
    return [np.array(value, "i4") for value in values]


def waits(function, *arguments):
    arguments = [nd.asarray(x) if isinstance(x, np.ndarray) else x for x in arguments]
    with counting() as moved:
        nd.jit(lambda *given: function(nd, *given))(*arguments)
    return moved["bytes_to_host"] != 0


def store(xp, x, k):
    k = k[()]  # NumPy gives views for its scalars.
    x[k : k + 2, 1] = -1
    x[..., k - 1 : k + 1] += 100
    row = x[k]
    window = row[k : k + 3]
    window *= 2
    return row + 0


@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x, k: x[k : k + 3],
        lambda xp, x, k: x[None, ::-1, k - 1 : 1 + k].sum(axis=1),
        lambda xp, x, k: x[2 * k : (k + 1) * 2, k : k + 4],
        lambda xp, x, k: x[[0, 2], k[...] : k[...] + 2],
        store,
    ],
)
def test_a_slice_of_known_length_needs_no_wait(function):
    judge = Judge(function, modes=["jit"])
    for k in scalars(1, 3):
        judge(X, k)
    assert not waits(function, X, k)


@pytest.mark.parametrize("route", ["jit", "saved"])
def test_the_length_may_be_a_number_and_the_start_negative(route, tmp_path):
    k = scalars(2, -6, 0)
    calls = (X, k[0], 3), (X, k[1], 5), (X, k[2], 9)
    compare_calls(route, lambda xp, x, k, n: x[k : k + n] * 2, tmp_path, *calls)


@pytest.mark.parametrize("start", [7, -3, -10])
def test_a_slice_that_numpy_would_cut_short_is_an_error(start):
    x, k = nd.asarray(X), nd.asarray(start)
    with pytest.raises(IndexError, match="must lie within its axis"):
        nd.jit(lambda x, k: x[k : k + 3][0])(x, k).tolist()


@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x, k: x[:k],
        lambda xp, x, k: x[k:, 1 : 2 * k].sum(axis=0),
        lambda xp, x, k: x[k::-2] + 1,
        lambda xp, x, k: x[k : k - 1],
    ],
)
def test_any_other_slice_waits_for_its_bounds(function):
    judge = Judge(function, modes=["jit"])
    for k in scalars(3, 0, -4, 50):
        judge(X, k)
    assert waits(function, X, k)


def test_a_bound_must_be_one_integer():
    for bound in (nd.asarray(1.0), nd.asarray([1])):
        with pytest.raises(TypeError, match="only integer scalar arrays"):
            nd.jit(lambda x, k: x[k:])(nd.ones(3), bound)


def test_a_loop_writes_only_the_row_that_it_picks():
    def step(i, state):
        x, k = state
        x[k] = -i
        return x, (k + 4) % 9

    lowered = nd.jit(lambda x, k: nd.fori_loop(0, 3, step, (x, k))[0])
    x, expected = nd.asarray(X), X.copy()
    expected[[7, 2, 6]] = [[0], [-1], [-2]]
    assert lowered(x, nd.asarray(7)).tolist() == expected.tolist()
    assert lowered.lower(x, nd.asarray(7)).ir("kernels").count("nd.alloc [%") == 1
