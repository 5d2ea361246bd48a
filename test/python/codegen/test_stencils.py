"""Kernels that read several shifted or strided views, whose lanes may lie apart."""

import pytest
from schedules import check, sample


def second_difference(xp, x):
    return x[..., :-2] - x[..., 1:-1] - x[..., 1:-1] + x[..., 2:]


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(1301,), (3, 1543), (5, 131), (2100, 4), (3, 530, 21)])
def test_rows_of_any_length(shape, dtype):
    check("stream", second_difference, sample(shape, dtype))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_channels_of_records(dtype):
    check("stream", lambda xp, x: x[:, 0] * x[:, 1] + x[:, 2], sample((1541, 3), dtype))


def test_a_stencil_is_written_into_a_view():
    def function(xp, x, y):
        y[1:, :, 1:-1] = second_difference(xp, x)
        return y

    check("stream", function, sample((2, 600, 11), "f4"), sample((3, 600, 11), "f4"))


@pytest.mark.parametrize("dtype", ["i1", "f4"])
@pytest.mark.parametrize(
    ("schedule", "function"),
    [("tile", lambda xp, x: x[..., 1:] - x[..., :-1]), ("stream", second_difference)],
)
def test_only_two_views_of_a_few_channels_are_staged(schedule, function, dtype):
    x = sample((9, 530, 3), dtype)
    check(schedule, lambda xp, x: function(xp, x.transpose(2, 0, 1)), x)
