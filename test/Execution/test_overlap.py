"""Stores act as if every load had been copied first, and copy only where they must."""

import math

import numpy as np
import pytest
from tracing import LARGE, Program

SIDE = math.isqrt(LARGE) // 2 * 2
SQUARE = np.arange(SIDE * SIDE, dtype=np.int32).reshape(SIDE, SIDE)
HALF = SIDE // 2


def swap_halves(a):
    left, right = a[:, :HALF].load(), a[:, HALF:].load()
    a[:, :HALF].store(right)
    a[:, HALF:].store(left)


def update_repeatedly(a):
    for step in range(5):
        a.store(a.load() * 3 + step)


def subtract_row_maxima(a):
    x = a.load()
    a.store(x - x.reduce("max", 1).expand_dims(1).broadcast(x.dims()))


IN_PLACE = {
    "increment": lambda a: a.store(a.load() + 1),
    "interleaved": lambda a: a[:, 0::2].store(a[:, 1::2].load()),
    "halves": lambda a: a[:, :HALF].store(a.load()[:, HALF:]),
    "swap": swap_halves,
    "repeated": update_repeatedly,
    "rows": subtract_row_maxima,
}
COPIED = {
    "shift": lambda a: a[1:].store(a[:-1]),
    "reverse": lambda a: a.store(a.load()[::-1, ::-1]),
    "transpose": lambda a: a.store(a.load() + a.load().transpose(1, 0)),
    "first row": lambda a: a.store(a.load() - a[0].load().broadcast(a.dims())),
    "padded": lambda a: a.store(a[:-1].load().pad(0, [1, 0], [0, 0])),
    "row sums": lambda a: a[0].store(a.load().reduce("add", 1)),
    "roll": lambda a: a.store(a.program.concat([a[3:].load(), a[:3].load()], 0)),
}


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("name", IN_PLACE)
def test_safe_updates_take_no_temporary(ndrun, name, static):
    p = Program(static)
    IN_PLACE[name](p.view(SQUARE))
    assert p.check(ndrun) == (1, 0)


@pytest.mark.parametrize("name", COPIED)
def test_overlapping_updates_see_old_contents(ndrun, name):
    p = Program()
    COPIED[name](p.view(SQUARE))
    assert p.check(ndrun)[1] > 0


@pytest.mark.parametrize(("start", "copies"), [(0, False), (1, True), (HALF, False)])
def test_one_program_decides_at_launch(ndrun, start, copies):
    p = Program()
    a = p.view(SQUARE)
    a[p.index(start) : p.index(start + HALF)].store(a[:HALF].load() + 1)
    dispatches, temporary = p.check(ndrun)
    assert (dispatches, temporary > 0) == (1 + copies, copies)


@pytest.mark.parametrize(("row", "copies"), [(1, True), (HALF, False)])
def test_load_outlives_a_store(ndrun, row, copies):
    p = Program()
    a = p.view(SQUARE)
    old = a[:HALF].load()
    a[p.index(row)].store(p.fill(-1, [SIDE], np.int32))
    picked = old.gather({0: p.iota([HALF, SIDE], 0, np.int32)[::-1]})
    assert (p.check(ndrun, picked + a[:HALF].load())[1] > 0) == copies


def test_stores_to_distinct_arguments_share_a_kernel(ndrun):
    p = Program()
    x, y = p.tensor(SQUARE), p.view(SQUARE.T.copy(), "read").load()
    p.view(SQUARE, "discard_write").store(x + y)
    p.view(SQUARE, "write").store(x - y)
    assert p.check(ndrun, x * y) == (1, 0)


def test_stores_keep_their_order(ndrun):
    p = Program()
    a = p.view(SQUARE, "write")
    for value, part in enumerate([a[1:], a[:-1], a[::2], a[:, 1:]]):
        part.store(p.fill(value, part.dims(), np.int32))
    p.check(ndrun)


def test_discarded_contents_can_be_read_once_written(ndrun):
    p = Program()
    a = p.view(SQUARE, "discard_read_write")
    a.store(p.iota(a.dims(), 1, np.int32))
    assert p.check(ndrun, a.load().transpose(1, 0))[1] == 0


def test_an_allocation_becomes_the_result(ndrun):
    p = Program()
    a = p.alloc(p.tensor(SQUARE) + 1)
    a[0].store(a[1].load() * 2)
    assert p.check(ndrun, a.load()) == (2, 0)


def test_a_destination_that_overlaps_itself_is_refused(ndrun):
    p = Program()
    windows = p.view(SQUARE).window(1, p.index(2))
    windows.store(windows.load() + 1)
    assert "overlaps itself" in ndrun.error(p.text(), *p.inputs)


@pytest.mark.parametrize(
    ("kind", "dtype"), [("add", "i4"), ("min", "i4"), ("max", "u4"), ("add", "i8"), ("add", "f4")]
)
def test_atomic_updates_all_arrive(ndrun, kind, dtype):
    p = Program()
    data = np.random.default_rng(0).integers(0, 999, (61, 40)).astype(dtype)
    totals = p.view(np.full(100, 500, dtype), "atomic")
    totals.window(0, 40).atomic(kind, p.tensor(data) + 1)
    assert p.check(ndrun) == (1, 0)
