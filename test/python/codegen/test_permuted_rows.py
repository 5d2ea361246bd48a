"""Scans, windows and reductions whose results do not lie as their sources do."""

import numpy as np
import pytest
from schedules import sample, windows

import ndopt as nd


def schedules_of(profile):
    """In order, and once for all the dispatches of a kernel."""
    kernels = dict.fromkeys(event.name for event in profile.events if event.kind == "kernel")
    return " ".join(name.rpartition("_")[0] for name in kernels)


def check(schedules, function, *arrays):
    arguments = [nd.asarray(array) for array in arrays]
    with nd.profile() as profile:
        found = nd.jit(lambda *given: function(nd, *given))(*arguments)
    assert schedules_of(profile) == schedules
    np.testing.assert_array_equal(np.asarray(found), function(np, *arrays))


@pytest.mark.parametrize(
    ("schedules", "shape", "order", "axis"),
    [
        ("scan tile", (731, 733), (1, 0), 0),
        ("scan tile", (731, 733), (1, 0), 1),
        ("scan box", (2, 301, 300, 3), (0, 3, 2, 1), 3),
        ("scan stream", (3, 180_001), (1, 0), 0),
        # Too few results, the same fastest axis, a few channels, and a row for each thread.
        ("scan", (700, 701), (1, 0), 1),
        ("scan", (90, 91, 92), (1, 0, 2), 1),
        ("scan", (430, 431, 3), (2, 0, 1), 1),
        ("short", (3, 180_001), (1, 0), 1),
    ],
)
def test_scans(schedules, shape, order, axis):
    check(schedules, lambda xp, x: xp.cumsum(xp.permute_dims(x, order), axis), sample(shape, "f4"))


@pytest.mark.parametrize(("schedules", "dtype"), [("scan tile", "i4"), ("scan", "f4")])
def test_only_an_exact_scan_turns_from_rows_to_columns(schedules, dtype):
    def running(xp, x):
        return xp.cumsum(xp.permute_dims(x, (2, 1, 0)), 1, dtype=x.dtype)

    check(schedules, running, sample((128, 33, 128), dtype))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_second_kernel_keeps_the_rounding(axis):
    x = nd.asarray(np.random.default_rng(0).random((731, 733), np.float32))
    running = nd.jit(lambda x: nd.cumsum(x.T, axis))
    part = np.s_[:, :600] if axis == 0 else np.s_[:600]
    with nd.profile() as whole:
        found = np.asarray(running(x))
    with nd.profile() as fewer:
        expected = np.asarray(running(x.T[part].T))
    assert (schedules_of(whole), schedules_of(fewer)) == ("scan tile", "scan")
    np.testing.assert_array_equal(found[part], expected)


@pytest.mark.parametrize(
    ("schedules", "size", "axis"),
    [("short tile", 3, 0), ("window tile", 3, 1), ("window tile", 32, 0), ("window tile", 40, 1)],
)
def test_windows(schedules, size, axis):
    def filtered(xp, x, taps):
        return xp.sum(taps * windows(xp, x.T, size, axis), axis=-1)

    check(schedules, filtered, sample((761, 763), "f4"), sample((size,), "f4"))


def test_a_padded_and_reversed_source():
    def widened(xp, x):
        return xp.max(windows(xp, xp.pad(x.T[::-1], 1), 3, 1), axis=-1)

    check("window tile", widened, sample((731, 733), "f4"))


def test_a_pool():
    def pooled(xp, x):
        return xp.max(xp.permute_dims(x, (2, 3, 0, 1)), axis=(1, 3))

    check("short tile", pooled, sample((731, 2, 733, 2), "u1"))


@pytest.mark.parametrize(("schedules", "terms"), [("short tile", 3), ("reduce", 17)])
def test_positions_in_short_rows(schedules, terms):
    check(schedules, lambda xp, x: xp.argmax(x, axis=2).T, sample((731, 733, terms), "f4"))


def test_other_operands_meet_the_results_in_the_second_kernel():
    def mixed(xp, x, y):
        return (xp.cumsum(x.T, 1) + 1) * y - x.T

    check("scan tile", mixed, sample((731, 733), "f4"), sample((733, 731), "f4"))


def test_several_results():
    x = sample((731, 733, 3), "f4")
    with nd.profile() as profile:
        least, total = nd.jit(lambda x: (x.min(2).T + 1, x.sum(2).T + 1))(nd.asarray(x))
    assert schedules_of(profile) == "short tile"
    np.testing.assert_array_equal(np.asarray(least), x.min(2).T + 1)
    np.testing.assert_array_equal(np.asarray(total), x.sum(2).T + 1)


def test_a_product_stays_whole():
    check("contraction", lambda xp, x, y: x.T @ y, sample((16, 731), "f4"), sample((16, 733), "f4"))


@pytest.mark.parametrize(
    "update",
    [
        lambda xp, x, y: xp.cumsum(x.T, 1),
        lambda xp, x, y: xp.cumsum(y.T, 1) + x,
        lambda xp, x, y: xp.cumsum(y.T, 0) + x.T,
    ],
)
def test_in_place(update):
    def assign(x, y):
        x[...] = update(nd, x, y)

    x, y = sample((731, 731), "f4"), sample((731, 731), "f4")[::-1].copy()
    found = nd.asarray(x, copy=True)
    with nd.profile() as profile:
        nd.jit(assign)(found, nd.asarray(y))
    assert schedules_of(profile).startswith("scan tile")
    np.testing.assert_array_equal(np.asarray(found), update(np, x, y))


def test_an_index_out_of_range_is_still_reported():
    def weighted(xp, x, table, indices):
        return xp.cumsum(x.T * table[indices], 1)

    x, table, indices = sample((731, 733), "f4"), sample((4,), "f4"), sample((731,), "i4")
    check("scan tile", weighted, x, table, indices)
    indices[500] = 4
    with pytest.raises(IndexError):
        check("scan tile", weighted, x, table, indices)
