"""Which values are computed again for each use, and which once."""

import numpy as np
import pytest
from schedules import run, sample

import ndopt as nd


def temporaries(function, dtype):
    remarks = nd.jit(function).lower(nd.empty((40, 50), dtype)).remarks
    return sum("needs a temporary" in remark for remark in remarks)


@pytest.mark.parametrize("axis", [0, 1])
def test_windows_are_staged(axis):
    assert temporaries(lambda x: nd.sliding_window_view(nd.exp(x), 9, axis).sum(-1), "f4") == 0


@pytest.mark.parametrize(("divisor", "expected"), [(4, 0), (7, 1)])
def test_a_power_of_two_divides_cheaply(divisor, expected):
    def smooth(x):
        y = x // divisor + 1
        return y[2:] + y[1:-1] + y[:-2]

    assert temporaries(smooth, "i4") == expected


@pytest.mark.parametrize(("times", "expected"), [(1, 0), (3, 1)])
def test_a_gather_computes_what_it_takes_unless_that_is_long(times, expected):
    def take(x):
        for _ in range(times):
            x = nd.tanh(x)
        return x[nd.arange(5)]

    assert temporaries(take, "f4") == expected


@pytest.mark.parametrize(("axis", "expected"), [(0, 0), (1, 1)])
def test_scattered_reads_cost_more_than_rows(axis, expected):
    def take(x):
        return nd.take(nd.exp(x - x[::-1]) / x[:, ::-1], nd.arange(5), axis=axis)

    assert temporaries(take, "f4") == expected


@pytest.mark.parametrize(
    ("function", "expected"), [(lambda x, y, z: x * y, 0), (lambda x, y, z: x * y + z, 1)]
)
def test_three_arrays_are_combined_before_their_elements_are_gathered(function, expected):
    take = nd.jit(lambda *arrays: function(*arrays)[nd.arange(5)])
    remarks = take.lower(*(nd.empty(50, "f4") for _ in range(3))).remarks
    assert sum("needs a temporary" in remark for remark in remarks) == expected


@pytest.mark.parametrize(("columns", "expected"), [(1, 0), (50, 1)])
def test_a_gather_does_not_scatter_what_is_constant_along_rows(columns, expected):
    take = nd.jit(lambda x, a, b, c, d: ((x * a + b) * c + d)[:, nd.arange(5)])
    factors = [nd.empty((40, columns), "f4") for _ in range(4)]
    remarks = take.lower(nd.empty((40, 50), "f4"), *factors).remarks
    assert sum("needs a temporary" in remark for remark in remarks) == expected


@pytest.mark.parametrize(("dtype", "expected"), [("float16", 0), ("bfloat16", 1)])
def test_bfloat16_costs_more_to_recompute(dtype, expected):
    def smooth(x):
        y = x * x[:1] + x[-1:]
        return y[:, 2:] + y[:, 1:-1] + y[:, :-2]

    assert temporaries(smooth, dtype) == expected


@pytest.mark.parametrize(("axis", "expected"), [(0, 2), (1, 1)])
def test_passes_down_columns_do_not_repeat_a_gather(axis, expected):
    def scale(x, indices):
        y = nd.exp(x[:, indices])
        y = y - y.min(axis, keepdims=True)
        return y / y.max(axis, keepdims=True)

    program = nd.jit(scale).lower(nd.empty((40, 50), "f4"), nd.arange(50))
    assert program.ir("kernels").count("nd.kernel") == expected


@pytest.mark.parametrize(("axis", "expected"), [(0, 0), (1, 1)])
def test_a_gather_of_rows_computes_more_than_one_of_elements(axis, expected):
    def take(x):
        return nd.take(nd.sin(x) * nd.exp(-x * x), nd.arange(5), axis=axis)

    assert temporaries(take, "f4") == expected


ACROSS_GATHERED_ROWS = {
    "argmax": lambda xp, x, at: x[:, at].argmax(0),
    "squares": lambda xp, x, at: ((y := x[:, at]) * y).sum(0) + 1,
    "computed": lambda xp, x, at: (x + 1)[:, at].min(0),
}


@pytest.mark.parametrize("name", ACROSS_GATHERED_ROWS)
def test_only_long_rows_are_gathered_before_a_reduction_across_them(name):
    function, counts = ACROSS_GATHERED_ROWS[name], []
    for length in (8191, 8192):
        arrays = sample((20, 50), "i4", 99), sample((length,), "i4", 49)
        result, ran = run(function, *arrays)
        np.testing.assert_array_equal(result, function(np, *arrays))
        counts.append(len(ran))
    assert counts[1] == counts[0] + 1


@pytest.mark.parametrize(
    "function",
    [lambda x, at: x[:, at].sum(1), lambda x, at: x[at].sum(0), lambda x, at: x.T[:, at].sum(0)],
)
def test_other_gathers_stay_in_their_reduction(function):
    program = nd.jit(function).lower(nd.empty((40, 50), "f4"), nd.arange(30))
    assert program.ir("kernels").count("nd.kernel") == 1


def test_a_value_that_one_pass_computes_and_another_is_given():
    def function(xp, x):
        c = x // 7 // 3 // 5
        both = xp.stack([c, c + x])
        return both - both.max(-1, keepdims=True)

    x = sample((5, 70), "i4", 999)
    np.testing.assert_array_equal(run(function, x)[0], function(np, x))


@pytest.mark.parametrize("length", [8191, 8192])
def test_a_reshaped_gather_is_written_before_a_reduction_copies_it(length):
    def function(xp, x, at):
        rows = x[..., at].reshape(-1, at.size)
        return rows - rows.max(0)

    arrays = sample((2, 3, 9), "i4", length), sample((length,), "i4", 8)
    np.testing.assert_array_equal(run(function, *arrays)[0], function(np, *arrays))


@pytest.mark.parametrize(("shifts", "expected"), [((1,), 0), ((1, -1, 2, -2), 1)])
def test_a_stencil_is_stored_if_many_rolls_read_it(shifts, expected):
    def smooth(x):
        y = x[2:] - x[1:-1] + x[:-2]
        return sum(nd.roll(y, shift, 1) for shift in shifts) - y

    assert temporaries(smooth, "f4") == expected
