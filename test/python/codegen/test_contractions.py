"""The contraction schedule against NumPy, on small whole numbers, whose sums are exact."""

import numpy as np
import pytest
from schedules import BFLOAT16, UNITS, check, require_units, run, sample, widen, without_units

import ndopt as nd


def matmul(xp, a, b):
    return a @ b


def operands(rows, columns, terms, dtype, batch=()):
    return sample((*batch, rows, terms), dtype), sample((*batch, terms, columns), dtype)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int32", "int64", "f2", BFLOAT16, "f4", "f8", "c8", "c16"]
)
def test_every_type(dtype):
    a, b = operands(67, 75, 61, dtype)
    if a.dtype.kind in "iu":
        a = a * (np.iinfo(a.dtype).max // 5)
    if a.dtype.kind == "b":
        a, b = sample(a.shape, "u1", 15) == 0, sample(b.shape, "u1", 7) == 0
    assert check("contraction", matmul, a, b, target=without_units()).dtype == dtype


@pytest.mark.parametrize(
    ("schedule", "rows", "columns", "terms", "batch"),
    [
        ("contraction", 64, 64, 64, ()),
        ("reduce", 63, 64, 64, ()),
        ("contraction", 2, 8200, 16, ()),
        ("reduce", 2, 8800, 15, ()),
        ("contraction", 8200, 7, 16, ()),
        ("contraction", 8200, 8, 4, ()),
        ("reduce", 8200, 1, 40, ()),
        ("contraction", 6, 8, 17, (331,)),
        ("reduce", 6, 7, 17, (400,)),
        ("contraction", 15, 14, 30, (5, 9)),
        ("contraction", 30, 31, 5, (301,)),
    ],
)
def test_thresholds(schedule, rows, columns, terms, batch):
    check(schedule, matmul, *operands(rows, columns, terms, "f4", batch))


@pytest.mark.parametrize(("rows", "columns", "dtype"), [(1400, 1533, "f4"), (701, 1404, "f8")])
def test_large_tiles(rows, columns, dtype):
    check("contraction", matmul, *operands(rows, columns, 75, dtype))


@pytest.mark.parametrize(
    ("columns", "terms", "dtype", "batch"),
    [(2, 38, BFLOAT16, ()), (3, 1100, "f4", ()), (8, 17, "f2", (2,)), (7, 132, "f8", ())],
)
def test_narrow_products(columns, terms, dtype, batch):
    check("contraction", matmul, *operands(4099, columns, terms, dtype, batch))


@pytest.mark.parametrize("target", ["desktop", "portable"])
def test_work_around_a_narrow_product(target):
    def layer(xp, a, b):
        return xp.maximum((a[:, 1:] * a[0, 1:]).astype("f4") @ (b + 1), b[0])

    check("contraction", layer, sample((4101, 41), "i1"), sample((40, 5), "f4"), target=target)


VIEWS = {
    "transposed": lambda xp, a, b: a[:72, :64].T @ b[:80, :72].T,
    "offset": lambda xp, a, b: a[1:, 3:].T @ b[:-1, :-5],
    "reversed": lambda xp, a, b: a[::-1, ::-1] @ b[::-1].T,
    "stepped": lambda xp, a, b: a[::2, 1::2] @ b[:64, ::2].T,
    "result": lambda xp, a, b: (a @ b.T).T,
}


@pytest.mark.parametrize("view", VIEWS)
def test_views(view):
    check("contraction", VIEWS[view], sample((136, 128), "f4"), sample((136, 128), "f4", 2))


@pytest.mark.parametrize("target", ["portable", "desktop-shaderFloat64"])
@pytest.mark.parametrize("dtype", ["int8", "f8"])
def test_lesser_targets(target, dtype):
    check("contraction", matmul, *operands(65, 66, 67, dtype), target=target)


def test_nothing_beside_a_view_is_used_or_written():
    a, b, out = (nd.full((90, 90), np.nan, nd.float32) for _ in range(3))
    x, y = operands(67, 69, 71, "f4")
    a[4:71, 4:75], b[4:75, 4:73] = nd.asarray(x), nd.asarray(y)

    def store(xp, a, b, out):
        out[4:71, 4:73] = a[4:71, 4:75] @ b[4:75, 4:73]
        return out

    check("contraction", store, *map(np.array, (a, b, out)))


@pytest.mark.parametrize(("rows", "columns", "terms"), [(9, 10, 70_001), (130, 20, 3000)])
def test_a_long_axis_is_sliced(rows, columns, terms):
    a, b = operands(rows, columns, terms, "f4")
    check("contraction contraction", lambda xp, a, b: xp.maximum(a @ b, 0), a, b)


def test_sliced_sums_have_the_same_bits_every_time():
    a, b = np.random.default_rng(0).normal(size=(2, 20, 20_000)).astype("f4")
    first, ran = run(lambda xp, a, b: a @ b.T, a, b)
    assert ran == ["contraction"] * 2
    np.testing.assert_allclose(first, widen(a) @ widen(b).T, atol=1e-3)
    np.testing.assert_array_equal(run(lambda xp, a, b: a @ b.T, a, b)[0], first)


BODIES = {
    "producers": lambda xp, a, b, c: ((a - c[:, :1]) * c[0]) @ xp.abs(b).T,
    "consumers": lambda xp, a, b, c: xp.maximum(a @ b.T * 2 + b[:, 0], c[:, :1]).astype("i2"),
    "distances": lambda xp, a, b, c: xp.square(a[:, None] - b).sum(-1),
    "tropical": lambda xp, a, b, c: (a[:, None] + b).min(-1),
    "argmax": lambda xp, a, b, c: (a[:, None] * b).argmax(-1),
    "siblings": lambda xp, a, b, c: (a[:, None] * b).sum(-1) - (c[:, None] + b).max(-1),
    "nibbles": lambda xp, a, b, c: a @ ((b.astype("u1") >> 1) & 15).astype(a.dtype).T,
    "padded": lambda xp, a, b, c: xp.pad(a, ((1, 2), (0, 0)), constant_values=1) @ b.T,
    "gathered": lambda xp, a, b, c: a[xp.arange(65)] @ b.T,
}


@pytest.mark.parametrize("body", BODIES)
def test_other_bodies(body):
    a, c = sample((2, 70, 59), "f4")
    check("contraction", BODIES[body], a, abs(sample((81, 59), "f4")), c)


def test_an_index_out_of_range_is_reported():
    a, b = operands(70, 71, 73, "f4")
    index = np.arange(73)[::-1].copy()

    def gather(xp, a, b, index):
        return a[:, index] @ b

    check("contraction", gather, a, b, index)
    with pytest.raises(IndexError):
        run(gather, a, b, index + 1)


def convolve(xp, images, filters, channels):
    view = nd.sliding_window_view if xp is nd else np.lib.stride_tricks.sliding_window_view
    windows = view(images, (3, 3), (1, 2) if channels == 3 else (2, 3))
    return xp.tensordot(windows, filters, ([4, 5, channels], [0, 1, 2]))


@pytest.mark.parametrize(("channels", "shape"), [(3, (2, 11, 13, 10)), (1, (2, 10, 11, 13))])
def test_convolutions(channels, shape):
    images, filters = sample(shape, "f4"), sample((3, 3, 10, 21), "f4")
    _, ran = run(lambda xp, *xs: convolve(xp, *xs, channels), images, filters)
    assert set(ran) == {"contraction"}
    check(" ".join(ran), lambda xp, *xs: convolve(xp, *xs, channels), images, filters)


def test_a_few_filters_keep_the_window():
    def filter_bank(xp, signal, taps):
        view = nd.sliding_window_view if xp is nd else np.lib.stride_tricks.sliding_window_view
        return (view(signal, 40) * taps[:, None]).sum(-1)

    signal = sample((3000,), "f4")
    check("window", filter_bank, signal, sample((7, 40), "f4"))
    check("contraction", filter_bank, signal, sample((8, 40), "f4"))


def test_infinities_reach_only_their_own_results():
    a, b = np.ones((65, 67), "f4"), np.ones((67, 66), "f4")
    a[-1, -1], b[0, -1] = np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        check("contraction", lambda xp, a, b: (a[:, None] * b.T).sum(-1), a, b)


def test_annex_g_keeps_infinities():
    a, b = np.ones((70, 67), "c8"), np.ones((67, 66), "c8")
    expected = a @ b
    a[40, 66] = expected[40] = complex(np.inf, np.inf)
    result, ran = run(matmul, a, b)
    assert ran == ["contraction"]
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("dtype", UNITS)
def test_matrix_units(dtype):
    require_units(dtype)
    check("units", matmul, *operands(67, 75, 61, dtype))
    check("units", VIEWS["transposed"], sample((80, 80), dtype), sample((80, 80), dtype, 2))


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_matrix_units_sum_bytes_in_words(dtype):
    require_units(dtype)
    a, b = (x * 41 for x in operands(67, 75, 61, dtype))
    check("units", lambda xp, a, b: a.astype("i4") @ b.astype("i4"), a, b)


@pytest.mark.parametrize(
    ("schedules", "rows", "columns", "terms", "batch"),
    [
        ("units", 5, 1000, 72, ()),
        ("units", 1000, 6, 72, ()),
        ("units", 15, 17, 24, (50,)),
        ("units", 70_001, 15, 13, ()),
        ("units", 16, 70_001, 30, ()),
        ("units", 35_001, 31, 72, ()),
        ("units", 29, 35_001, 72, ()),
        ("units units", 20, 24, 20_000, ()),
        ("units", 505, 505, 35, ()),
        ("units units", 515, 643, 163, (2,)),
        ("contraction", 300, 300, 3, ()),
    ],
)
def test_matrix_units_in_every_shape(schedules, rows, columns, terms, batch):
    require_units("f2")
    a, b = operands(rows, columns, terms, "f2", batch)
    check(schedules, lambda xp, a, b: a.astype("f4") @ b.astype("f4"), a, b)


def test_matrix_units_take_producers_and_consumers():
    require_units("f2")
    x, w, bias = sample((70, 64), "f2"), sample((90, 64), "i1"), sample((90,), "f2")
    check("units", lambda xp, x, w, bias: xp.maximum((x * 2) @ w.T + bias, 0), x, w, bias)


def test_f32_never_takes_matrix_units():
    a, b = operands(64, 64, 64, "f2")
    check("contraction", lambda xp, a, b: a @ b, a.astype("f4") * 4097, b)
