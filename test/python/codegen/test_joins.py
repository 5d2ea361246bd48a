"""Arithmetic on joined and rolled arrays, whose parts are read where they lie."""

import numpy as np
import pytest
from schedules import check, run, sample, windows

import ndopt as nd


def laplacian(xp, x, y):
    return sum(xp.roll(x, by, axis) for axis in (0, 1) for by in (1, -1)) - 4 * x


def in_place(xp, x, y):
    x -= xp.roll(x, 2, 1) * y
    return x


WITHOUT_TEMPORARIES = {
    "roll": lambda xp, x, y: xp.roll(x, 3, 1) - y,
    "laplacian": laplacian,
    "twice": lambda xp, x, y: (z := xp.concatenate([x, y[1:] + 1, x[:0]])) * z - z,
    "alike": lambda xp, x, y: xp.concatenate([x, y], 1) * xp.concatenate([y, x], 1),
    "unlike": lambda xp, x, y: xp.concatenate([x[:1], y]) - xp.concatenate([y, x[:1]]),
    "stack": lambda xp, x, y: xp.stack([x, y], -1) * xp.arange(2),
    "positions": lambda xp, x, y: xp.roll(x, 1, 0) * xp.arange(len(x))[:, None],
    "nested": lambda xp, x, y: xp.concatenate([xp.roll(x, 1, 1) + y, y]) + 1,
    "used_elsewhere": lambda xp, x, y: (z := xp.roll(x, 1, 0)) + z[::-1],
    "many": lambda xp, x, y: sum(xp.roll(x, by, 1) for by in range(6)),
    "reduced": lambda xp, x, y: (xp.roll(x, 1, 0) * y).sum(0),
    "both_axes": lambda xp, x, y: xp.roll(x * y[:1], (1, -2), (0, 1))[::-1] + y,
    "sliced": lambda xp, x, y: (z := xp.concatenate([x, y[:, :1], x], 1))[:, 2:] - z[:, :-2],
    "gathered": lambda xp, x, y: xp.concatenate([x, y])[xp.arange(3) - 1] + 1,
    "padded": lambda xp, x, y: xp.pad(xp.roll(x, -1, 1), 1),
    "greatest": lambda xp, x, y: xp.stack([x, y, -x]).argmax(0),
    "wrapped": lambda xp, x, y: xp.concatenate([x[:, -1:], x, x[:, :1]], 1).max(1),
}
OTHERS = {
    "in_place": in_place,
    "turned": lambda xp, x, y: xp.concatenate([x, y], 1).T + 1,
    "of_turned": lambda xp, x, y: xp.roll(x.T, 1, 0).sum(0),
    "flattened": lambda xp, x, y: xp.roll(x, 1, 1).reshape(-1)[1:] + 1,
    "of_sums": lambda xp, x, y: xp.concatenate([x.sum(0), y.sum(1)])[::2] + 1,
    "scanned": lambda xp, x, y: xp.roll(x, 1, 1).cumsum(1),
}
PROGRAMS = WITHOUT_TEMPORARIES | OTHERS


@pytest.mark.parametrize("name", PROGRAMS)
def test_results(name):
    function = nd.jit(lambda *xs: PROGRAMS[name](nd, *xs))
    for shape in [(6, 7), (2, 2), (1, 3)]:
        x, y = sample(shape, "i4", 99), sample(shape, "i4", 98)
        found = function(nd.asarray(x), nd.asarray(y))
        np.testing.assert_array_equal(found, PROGRAMS[name](np, x, y))


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
def test_long_interleaved_parts(dtype):
    x, y = sample((4100,), dtype), sample((4100,), dtype, 2)
    check("stream", lambda xp, x, y: xp.stack([x, y, x], -1) + 1, x, y)
    check("stream", lambda xp, x, y: xp.stack([x[1:], y[:-1]], -1), x, y)


FETCHING = {
    "roll": lambda xp, x: xp.roll(x, 37, 1) - x,
    "join": lambda xp, x: xp.concatenate([x[:, 3:], x[::-1, :21], x], 1),
    "pad": lambda xp, x: xp.pad(x[:, :2], ((1, 0), (2083, 40))) + xp.pad(x, ((0, 1), (16, 29))),
    "rows": lambda xp, x: x[xp.arange(5) - 2],
}


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "c16"])
@pytest.mark.parametrize("name", FETCHING)
def test_long_rows_are_fetched_by_vectors(name, dtype):
    check("stream", FETCHING[name], sample((3, 2080), dtype, 50))


def test_a_bad_index_is_reported_from_any_lane():
    take = nd.jit(lambda x, indices: nd.pad(nd.concatenate([x, x + 1])[indices], 1))
    x, indices = nd.arange(5, dtype=nd.int32), np.zeros(1000, "i4")
    for place in (0, 501, 502, 999):
        with pytest.raises(IndexError, match="10 for an axis with size 10"):
            np.asarray(take(x, nd.asarray(indices + 10 * (np.arange(1000) == place))))


def test_a_pooled_stack_is_read_in_place():
    def pool(xp, x):
        return xp.stack([x, -x], -1).reshape(x.shape[0] // 2, 2, 100, 2, 2).max((1, 3))

    check("short", pool, sample((8, 200), "i4", 99))


UNROLLED = {
    "centred": ("stream", lambda xp, z: z - z.max(-1, keepdims=True) + z.sum(-1, keepdims=True)),
    "scanned": ("stream", lambda xp, z: z.cumsum(-1, dtype=z.dtype)),
    "gathered": ("stream", lambda xp, z: z[xp.arange(5) - 2]),
    "total": ("reduce", lambda xp, z: z.sum((1, 2))),
    "channels": ("reduce", lambda xp, z: z - z.min(1, keepdims=True)),
}


@pytest.mark.parametrize("dtype", ["i2", "f2", "f4"])
@pytest.mark.parametrize("name", UNROLLED)
def test_a_thread_takes_every_part_of_a_stack(name, dtype):
    schedule, use = UNROLLED[name]

    def function(xp, x, y):
        return use(xp, xp.stack([x, y + 1, x * y], -1))

    x, y = (sample((3, 131), "i4", most).astype(dtype) for most in (2, 3))
    check(schedule, function, x, y)
    kernels = nd.jit(lambda *xs: function(nd, *xs)).lower(*map(nd.asarray, (x, y))).ir("kernels")
    assert "greater_equal" not in kernels


def test_an_unrolled_sum_starts_from_positive_zero():
    total = nd.jit(lambda x: nd.stack([x, x], -1).sum(-1))(nd.full(3, -0.0, dtype=nd.float32))
    assert not np.signbit(np.asarray(total)).any()


@pytest.mark.parametrize("name", WITHOUT_TEMPORARIES)
def test_nothing_is_joined_in_memory(name):
    x = nd.empty((6, 7), nd.int32)
    remarks = nd.jit(lambda *xs: PROGRAMS[name](nd, *xs)).lower(x, x + 1).remarks
    assert [remark for remark in remarks if "temporary" in remark] == []


PADDED_AND_TRANSPOSED = {
    "pad_first": lambda xp, x: xp.pad(x + 1, ((1, 2), (0, 0))).T * 2,
    "pad_last": lambda xp, x: xp.pad(x.T, 3, constant_values=7) + xp.arange(len(x) + 6),
    "cropped": lambda xp, x: xp.pad(x, ((2, 0), (4, 4))).T[5:, 1:] + 1,
}


@pytest.mark.parametrize("name", PADDED_AND_TRANSPOSED)
def test_the_inside_of_a_padded_transpose_is_tiled(name):
    function = PADDED_AND_TRANSPOSED[name]
    for shape in [(2, 3), (64, 96)]:
        x = sample(shape, "i4", 99)
        result, ran = run(function, x)
        np.testing.assert_array_equal(result, function(np, x))
    assert "tile" in ran


DOWN_COLUMNS = {
    "gather": lambda xp, x: x[:, xp.arange(5) - 2] + 1,
    "roll": lambda xp, x: xp.roll(x, 1, 1) + xp.roll(x, -40, 0),
    "pad": lambda xp, x: xp.pad(x, ((3, 0), (1, 2))),
}


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
@pytest.mark.parametrize("name", DOWN_COLUMNS)
def test_many_short_rows_are_fetched_down_their_columns(name, dtype):
    check("stream", DOWN_COLUMNS[name], sample((2101, 3), dtype, 50))


UNLIKE_PARTS = {
    "turned": (2, lambda xp, x, turned: xp.concatenate([turned.T, x], 1)),
    "arithmetic": (2, lambda xp, x, turned: xp.concatenate([x, turned.T + 1], 1) * 2),
    "gathered": (2, lambda xp, x, turned: xp.concatenate([x[:, xp.arange(2) - 1], x], 1)),
    "five": (3, lambda xp, x, turned: xp.concatenate([x[:, 1:], x, x[:, :1], x, x[:, 1:]], 1)),
}


@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize("name", UNLIKE_PARTS)
def test_only_tiny_rows_are_written_whole(name, dtype):
    pieces, function = UNLIKE_PARTS[name]
    for length, dispatches in [(2, 1), (3, 1), (40, pieces)]:
        arrays = sample((301, length), dtype, 50), sample((length, 301), dtype, 49)
        result, ran = run(function, *arrays)
        np.testing.assert_array_equal(result, function(np, *arrays))
        assert len(ran) == dispatches


@pytest.mark.parametrize("length", [4, 16, 17, 40])
def test_a_join_may_overwrite_its_parts(length):
    def shuffle(xp, x, y):
        x[...] = xp.concatenate([y[:3].T, x[:, :-3]], 1)
        return x

    x = sample((length, length), "i4", 99)
    shared = nd.asarray(x)
    nd.jit(lambda *xs: shuffle(nd, *xs))(shared, shared)
    np.testing.assert_array_equal(shared, shuffle(np, x, x))


STACKED_ROOTS = {
    "scan": ("short", lambda xp, x, w: x.cumsum(1)),
    "sort": ("bitonic", lambda xp, x, w: xp.sort(x, 1)),
    "product": ("short", lambda xp, x, w: x @ w),
    "window": ("short", lambda xp, x, w: windows(xp, x, 3, 0).sum(-1)),
    "sum": ("short", lambda xp, x, w: x.sum(1)),
}


@pytest.mark.parametrize("name", STACKED_ROOTS)
def test_interleaved_parts_are_written_together(name):
    schedule, compute = STACKED_ROOTS[name]

    def function(xp, x, w, y):
        return xp.stack([compute(xp, x, w), y], -1)

    x, w = sample((3000, 3), "f4"), sample((3, 3), "f4")
    arrays = x, w, sample(compute(np, x, w).shape, "f4", 9)
    check(f"{schedule} stream", function, *arrays)
    remarks = nd.jit(lambda *xs: function(nd, *xs)).lower(*map(nd.asarray, arrays)).remarks
    assert any("needs a temporary" in remark for remark in remarks)


def test_parts_that_all_join_a_reduction_stay_there():
    check("short", lambda xp, x: xp.stack([x.sum(1), x.max(1)], -1), sample((3000, 3), "f4"))


@pytest.mark.parametrize(("length", "schedules"), [(100, "stream"), (8192, "stream stream")])
def test_long_rows_of_a_stack_are_gathered_apart(length, schedules):
    x, y = sample((3, length), "f4", 50), sample((3, length), "f4", 49)
    at = sample((length,), "i4", length - 1)
    check(schedules, lambda xp, x, y, at: xp.stack([x, y + 1])[:, :, at], x, y, at)


JOINS_OF_ROWS = {
    "plain": lambda xp, x, y: xp.stack([x, y, x]),
    "first": lambda xp, x, y: xp.concatenate([x // 7 // 3, y]),
    "middle": lambda xp, x, y: xp.concatenate([y[:, 1:], x // 7 // 3, y], 1),
    "stack": lambda xp, x, y: xp.stack([y, x // 7 // 3]),
}


@pytest.mark.parametrize("name", JOINS_OF_ROWS)
def test_each_part_reduces_its_own_rows(name):
    def centre(xp, x, y):
        z = JOINS_OF_ROWS[name](xp, x, y)
        return z - z.max(-1, keepdims=True)

    arrays = sample((3, 5, 70), "i4", 999), sample((3, 5, 70), "i4", 99)
    np.testing.assert_array_equal(run(centre, *arrays)[0], centre(np, *arrays))
    program = nd.jit(lambda *xs: centre(nd, *xs)).lower(*map(nd.asarray, arrays))
    assert not any("temporary" in remark for remark in program.remarks)


@pytest.mark.parametrize(("axis", "schedules"), [(1, "reduce reduce"), (2, "reduce")])
def test_slabs_of_a_join_are_normalized_apart(axis, schedules):
    def centre(xp, x, y):
        z = xp.concatenate([x, y], axis)
        return z - z.max(0)

    check(schedules, centre, sample((40, 30, 9), "i4", 999), sample((40, 30, 9), "i4", 99))


@pytest.mark.parametrize("shape", [(300, 3), (130, 50), (9, 70, 21)])
def test_a_transposed_gather(shape):
    x, at = sample(shape, "f4", 99), sample((211,), "i4", shape[0] - 1)
    check("stream", lambda xp, x, at: x.T[..., at] + 1, x, at)


def test_a_join_that_one_kernel_reads_many_times_is_stored():
    x, y = sample((9, 70), "i4", 99), sample((9, 70), "i4", 98)
    check("stream stream", lambda xp, x, y: laplacian(xp, xp.stack([x, y], -1), 0), x, y)
