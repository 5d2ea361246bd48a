"""Windows that slide down columns, against NumPy, on small whole numbers."""

import pytest
from schedules import check, sample, windows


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
