"""Windows that slide down columns or along short rows, against NumPy, on small whole numbers."""

import numpy as np
import pytest
from schedules import check, run, sample, windows


@pytest.mark.parametrize(
    ("shape", "axis", "taps", "dtype"),
    [
        ((150, 70), 0, 3, "f4"),
        ((2, 900, 3), 1, 32, "f4"),
        ((400, 7), 0, 9, "f2"),
        ((40, 5, 9), 0, 5, "f8"),
        ((300, 20), 0, 170, "i4"),
        ((70, 33), 0, 4, "c8"),
        ((3, 101, 64), 1, 5, "f2"),
        ((300, 18), 0, 32, "f4"),
        ((45, 48), 0, 9, "u1"),
    ],
)
def test_filters(shape, axis, taps, dtype):
    def smooth(xp, x, weights):
        return (windows(xp, x + 1, taps, axis) * weights[::-1]).sum(-1, dtype=x.dtype)

    check("window", smooth, sample(shape, dtype), sample((taps,), dtype))


@pytest.mark.parametrize(
    ("columns", "taps", "dtype"), [(8, 33, "f4"), (3, 65, "f4"), (4, 33, "f8"), (64, 40, "u1")]
)
def test_columns_share_the_room_for_taps(columns, taps, dtype):
    """Lavapipe forgives an index past a private array, so PoCL runs this too."""
    x, y = sample((400, columns), dtype), sample((400, columns), dtype, 5)
    check("window", lambda xp, x, y: windows(xp, x * y, taps, 0).sum(-1, dtype=dtype), x, y)


PROGRAMS = {
    "sliced": lambda xp, x, y: windows(xp, x[:, 1:], 5, 0).max(-1),
    "scaled_columns": lambda xp, x, y: windows(xp, x * y[0], 5, 0).sum(-1),
    "added_to": lambda xp, x, y: windows(xp, x, 5, 0).min(-1) + y[4:],
    "flipped": lambda xp, x, y: windows(xp, x[::-1], 5, 0).argmax(-1),
    "padded": lambda xp, x, y: windows(xp, xp.pad(x, ((2, 2), (0, 0))), 5, 0).sum(-1),
}


@pytest.mark.parametrize(("columns", "target"), [(9, "desktop"), (40, "desktop"), (37, "portable")])
@pytest.mark.parametrize("name", PROGRAMS)
def test_operands(name, columns, target):
    x, y = sample((90, columns), "f4"), sample((90, columns), "f4", 5)
    check("window", PROGRAMS[name], x, y, target=target)


@pytest.mark.parametrize(
    ("schedule", "shape"),
    [("window", (34, 15)), ("reduce", (33, 15)), ("window", (5, 16)), ("reduce", (4, 16))],
)
def test_thresholds(schedule, shape):
    check(schedule, lambda xp, x: windows(xp, x, 3, 0).sum(-1), sample(shape, "f4"))


@pytest.mark.parametrize(
    ("shape", "taps", "step", "dtype"),
    [
        ((37, 96), 32, 1, "f8"),
        ((3, 5, 64), 40, 1, "f4"),
        ((19, 155), 35, 1, "f2"),
        ((9, 300), 160, 1, "i4"),
        ((7, 640), 33, 1, "c8"),
        ((21, 150), 40, 3, "f4"),
        ((5, 600), 48, 16, "f4"),
    ],
)
def test_short_rows_share_a_workgroup(shape, taps, step, dtype):
    def smooth(xp, x, weights, scales):
        return (windows(xp, x * scales, taps, -1)[..., ::step, :] * weights).sum(-1, dtype=x.dtype)

    scales = sample((*shape[:-1], 1), dtype)
    check("window", smooth, sample(shape, dtype), sample((taps,), dtype), scales)


def test_short_rows_with_taps_of_their_own():
    x, weights = sample((19, 120), "f4"), sample((19, 1, 40), "f4")
    check("window", lambda xp, x, w: (windows(xp, x, 40, 1) * w).sum(-1), x, weights)


def test_a_window_reads_one_array_in_place_of_a_roll_and_its_source():
    def program(xp, x):
        return windows(xp, xp.roll(x.T, 1, 0) - 2 * x.T, 40, 1).sum(-1)

    x = sample((300, 70), "f4")
    result, ran = run(program, x)
    assert ran[-1] == "window"
    np.testing.assert_array_equal(result, program(np, x))
