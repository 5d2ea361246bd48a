"""A program traced for one call gives NumPy's answer, or error, in every later one."""

import pytest
from hypothesis import given, strategies as st
from oracle import Judge, examples, ramp


def assign(xp, a, b, n):
    a[n:] = b
    return a


def add_in_place(xp, a, b, n):
    a += b[::-1]
    return a


def assign_flat(xp, a, b, n):
    a[:, :2].reshape(-1)[:1] = n
    return a


def assign_masked(xp, a, b, n):
    a[a > 2] = n
    return a


# Each takes two matrices and an integer, and gives a matrix.
STEPS = [
    assign,
    add_in_place,
    assign_flat,
    assign_masked,
    lambda xp, a, b, n: a + b,
    lambda xp, a, b, n: xp.where(a > n, b, a[:1]),
    lambda xp, a, b, n: a[1:],
    lambda xp, a, b, n: a[:, :n],
    lambda xp, a, b, n: a[n][None],
    lambda xp, a, b, n: a.T,
    lambda xp, a, b, n: a.reshape(n, -1),
    lambda xp, a, b, n: xp.squeeze(a[1:], 0)[:, None],
    lambda xp, a, b, n: xp.broadcast_to(a[1:], (2, n)) + 0,
    lambda xp, a, b, n: a - a.max(1, keepdims=True),
    lambda xp, a, b, n: a.cumsum(0, dtype="i4"),
    lambda xp, a, b, n: a[:, 1:] @ b[1:],
    lambda xp, a, b, n: xp.concat([a, b]),
    lambda xp, a, b, n: xp.stack([a[1:], b]).sum(0, dtype="i4"),
    lambda xp, a, b, n: xp.roll(a, n, 1),
    lambda xp, a, b, n: xp.pad(a, n, "wrap"),
    lambda xp, a, b, n: xp.repeat(a, n + 1, 0),
    lambda xp, a, b, n: xp.take_along_axis(a[1:], b * 0, 1),
    lambda xp, a, b, n: xp.ones_like(b[1:]) * a,
    lambda xp, a, b, n: a * len(b),
]
sides = st.sampled_from([2, 2, 2, 3, 3, 3, 4, 1, 0])
calls = st.tuples(sides, sides, sides, sides, st.integers(-1, 3))


@examples(25)
@given(
    st.lists(st.tuples(st.sampled_from(range(len(STEPS))), st.booleans()), min_size=1, max_size=3),
    st.lists(calls, min_size=12, max_size=12),
)
def test_one_function_over_many_sizes(steps, calls):
    def function(xp, a, b, n):
        for step, swaps in steps:
            a = STEPS[step](xp, a, b, n)
            a, b = (b, a) if swaps else (a, b)
        return a, b

    judge = Judge(function, modes=["jit"])
    for rows, columns, other_rows, other_columns, n in calls:
        judge(
            ramp(rows, columns),
            ramp(other_rows, other_columns),
            n,
            may_raise=(IndexError, ValueError),
        )


def test_negative_widths_are_refused_by_a_cached_program():
    judge = Judge(lambda xp, x, n: xp.pad(x, n, "wrap"))
    for n in (2, -1):
        judge(ramp(5), n, raises=ValueError if n < 0 else ())


def assign_under(xp, x, y):
    x[1:][y[1:] > 0] = 7


def add_under(xp, x, y):
    x[1:][y[1:] > 0] += 7


@pytest.mark.parametrize(
    "function",
    [
        assign_under,
        add_under,
        lambda xp, x, y: xp.sum(y[1:, None], axis=1, out=x[1:]),
        lambda xp, x, y: xp.cumsum(y[1:], out=x[1:]),
        lambda xp, x, y: xp.take(y, y[1:] * 0, out=x[1:]),
        lambda xp, x, y: x[1:] @ y[1:],
    ],
)
@pytest.mark.parametrize("first", [2, 4])
def test_a_sliced_axis_of_size_one_broadcasts_only_where_numpy_lets_it(function, first):
    judge = Judge(function, modes=["jit"])
    for n, m in [(first, first), (4, 2), (2, 4), (3, 3)]:
        judge(ramp(n), ramp(m), may_raise=() if n == m else (IndexError, ValueError))
