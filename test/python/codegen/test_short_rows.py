"""The schedule for short rows against NumPy, on small whole numbers."""

import numpy as np
import pytest
from schedules import BFLOAT16, check, run, sample, windows

import ndopt as nd


def pool(xp, x, size=2):
    height, width = x.shape[0] // size, x.shape[1] // size
    blocks = x[: size * height, : size * width].reshape(height, size, width, size, *x.shape[2:])
    return blocks.max((1, 3))


def store_sums(xp, x):
    x[...] = xp.cumsum(x, -1)
    return x


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "f2", BFLOAT16, "f4", "i8", "c8"])
def test_every_type(dtype):
    x, weights = sample((131, 3), dtype), sample((3,), dtype, 2)
    check(
        "short", lambda xp, x, w: x * w + (x * w).sum(-1, keepdims=True, dtype=x.dtype), x, weights
    )


ROWS = {
    "weighted": lambda xp, x: (x * xp.arange(3, dtype="f4")).sum(-1),
    "argmax": lambda xp, x: x.argmax(-1),
    "two_passes": lambda xp, x: (x == x.max(-1, keepdims=True)).sum(-1),
    "scan": lambda xp, x: xp.cumsum(x, -1),
    "in_place": store_sums,
    "row_operand": lambda xp, x: x.min(-1) * x[..., 0],
    "unaligned": lambda xp, x: x[:, 1:].max(-1),
    "sliced": lambda xp, x: x[..., :2].max(-1),
    "shuffled": lambda xp, x: x[..., xp.arange(3) // 2].max(-1),
    "turned_result": lambda xp, x: x.max(-1).T + 1,
    "gathered": lambda xp, x: xp.arange(9, dtype="f4")[x.astype("i4")].sum(-1),
}


@pytest.mark.parametrize("dtype", ["i1", "f4"])
@pytest.mark.parametrize("name", ROWS)
def test_rows(name, dtype):
    check("short", ROWS[name], sample((5, 67, 3), dtype))


@pytest.mark.parametrize("target", ["desktop", "portable"])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((7, 135), "f4"), ((6, 130), "f2"), ((5, 133, 3), "u1")]
)
def test_pooling(shape, dtype, target):
    check("short", pool, sample(shape, dtype), target=target)


@pytest.mark.parametrize(
    ("shape", "dtype", "size"),
    [
        ((21, 96), "f2", 3),
        ((12, 64), "f4", 2),
        ((33, 44), "f8", 4),
        ((9, 270, 3), "u1", 4),
        ((7, 99, 7), "f4", 3),
    ],
)
def test_pooling_of_any_blocks(shape, dtype, size):
    def scale_and_pool(xp, x, scales):
        return pool(xp, x * scales, size)

    check("short", scale_and_pool, sample(shape, dtype), sample(shape[1:], dtype, 2))


FETCHING = {
    "padded": lambda xp, x: pool(xp, xp.pad(x, ((0, 0), (3, 3), (0, 0)))),
    "padded_rows": lambda xp, x: pool(xp, xp.pad(x, ((1, 3), (0, 0), (0, 0)))),
    "joined_scan": lambda xp, x: xp.cumsum(xp.concatenate([x + 1, x * x], -1), -1, dtype=x.dtype),
    "gathered_passes": lambda xp, x: (y := x[xp.arange(6) // 2]) - y.max(-1, keepdims=True),
}


@pytest.mark.parametrize(("width", "dtype"), [(135, "f4"), (134, "f4"), (136, "u1")])
@pytest.mark.parametrize("name", FETCHING)
def test_fetches(name, width, dtype):
    check("short", FETCHING[name], sample((6, width, 3), dtype))


def test_a_gathered_run_reports_its_index():
    def shuffle(xp, x, rows):
        return pool(xp, x[rows])

    x = sample((6, 128), "f2")
    check("short", shuffle, x, np.array([5, -1, 0, 2], "i4"))
    with pytest.raises(IndexError):
        run(shuffle, x, np.array([5, -1, 6, 2], "i4"))


@pytest.mark.parametrize(("terms", "columns", "dtype"), [(2, 2, "f4"), (7, 3, "f4"), (3, 3, "f2")])
def test_products(terms, columns, dtype):
    x, weights = sample((3, 301, terms), dtype), sample((terms, columns), dtype)
    check("short", lambda xp, x, w: x @ w, x, weights)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((1031, 7), "f4"), ((300, 7), "f8"), ((3, 403, 3), "f2"), ((999, 5), "u1")]
)
@pytest.mark.parametrize("turns", [False, True])
def test_relayed_rows(shape, dtype, turns):
    def centre(xp, x):
        y = x[..., 1:, :] - x[..., 1:, :].min(-1, keepdims=True)
        return y.swapaxes(-1, -2) + 1 if turns else y

    check("short", centre, sample(shape, dtype))


@pytest.mark.parametrize(
    ("schedule", "shape"),
    [
        ("short", (64, 3)),
        ("reduce", (63, 3)),
        ("reduce", (64, 4)),
        ("short", (64, 7)),
        ("reduce", (64, 10)),
    ],
)
def test_thresholds(schedule, shape):
    check(schedule, lambda xp, x: x.sum(-1), sample(shape, "f4"))


@pytest.mark.parametrize(
    ("shape", "dtype", "taps"),
    [((3, 88), "f4", 5), ((3, 81), "i2", 2), ((2, 96), "u1", 10), ((2, 70, 3), "f4", 3)],
)
def test_windows(shape, dtype, taps):
    def smooth(xp, x, weights):
        return (windows(xp, x + 1, taps, 1) * weights).sum(-1, dtype=x.dtype)

    check("short", smooth, sample(shape, dtype), sample((taps,), dtype))


def test_a_long_window_is_staged():
    check("window", lambda xp, x: windows(xp, x, 33, 0).max(-1), sample((200,), "f4"))


def test_only_real_rows_report_an_index():
    def look_up(xp, table, indices):
        return table[indices - 100].sum(-1)

    table, indices = sample((9,), "f4"), abs(sample((67, 3), "i4")) + 100
    check("short", look_up, table, indices)
    indices[-1, -1] = 109
    with pytest.raises(IndexError):
        run(look_up, table, indices)


def test_nothing_beside_the_result_is_written():
    x, out = sample((67, 3), "u1"), nd.full(80, 9, nd.uint8)
    nd.jit(lambda x, out: x.max(-1, out=out[4:71]))(nd.asarray(x), out)
    np.testing.assert_array_equal(out, np.pad(x.max(-1), (4, 9), constant_values=9))


def test_a_pool_of_two_images_takes_fewer_lanes():
    x, y = sample((2, 30, 300, 3), "u1"), sample((2, 30, 300, 3), "u1", 5)
    check(
        "short",
        lambda xp, x, y: (x + y).astype("f4").reshape(2, 10, 3, 100, 3, 3).sum((2, 4)),
        x,
        y,
    )
