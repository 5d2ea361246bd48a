"""Kinds of fault that users have met in other array compilers."""

import numpy as np
import pytest
from oracle import Judge, agree, assert_same

import ndopt as nd

f16, f32, c64, inf, nan = np.float16, np.float32, np.complex64, np.inf, np.nan


def write_reversed(xp, a):
    a[::-1][0] = 9
    return a


def write_transposed(xp, a):
    t = a.T
    t += xp.arange(2)
    return a


def add_own_transpose(xp, a):
    a += a.T
    return a


def shift_a_copy(xp, a):
    a[1:] = a[:-1].copy()
    return xp.count_nonzero(xp.diff(a) != 1) + xp.asarray(0)


def write_a_broadcast(xp, a):
    b = xp.broadcast_to(a, (9,))
    b += 1


def reduce_into_part_of_a_row(xp, x, out):
    x.sum(-1, out=out[:, :5])
    return out


WHOLE = {
    "negative step": (lambda xp, a: a[10:1:-4], np.arange(12)),
    "reversal": (lambda xp, a: a[::-1] + 0, np.arange(5)),
    "reversed write": (write_reversed, np.arange(4)),
    "transposed write": (write_transposed, np.zeros((2, 3), int)),
    "own transpose": (add_own_transpose, np.arange(300 * 300).reshape(300, 300)),
    "protective copy": (shift_a_copy, np.arange(1 << 21)),
    "broadcast write": (write_a_broadcast, f32([1])),
    "reduction's tail": (reduce_into_part_of_a_row, np.ones((2, 5, 3), int), np.full((2, 7), -1)),
    "complex matmul": (
        lambda xp, a, b: a @ b,
        np.full((1, 3, 5), 1 + 1j, c64),
        np.full((1, 5, 2), 1j, c64),
    ),
    "boolean splat": (lambda xp, a: a.reshape(1), np.ones((1, 1), bool)),
    "boolean bytes": (lambda xp, a: (a % 4 == 0).view("u1"), np.arange(9)),
    "nibbles": (
        lambda xp, p: xp.stack([p & 15, p >> 4], -1).reshape(2, 3).T,
        np.uint8([0x21, 0x43, 0x65]),
    ),
    "empty sum": (lambda xp, a: a.sum(1), np.zeros((3, 0), f32)),
}

ELEMENTWISE = {
    "large remainder": (lambda xp, a: a % f32(3), f32([2.0**31])),
    "idle divisors": (lambda xp, a, b: a % b, np.int32([10, 11, 12, 13, 14]), np.int32([4])),
    "magnitude": (lambda xp, z: xp.abs(z), c64([complex(nan, -inf), 3e-30 + 4e-30j, 3e30 + 4e30j])),
    "floor division": (lambda xp, a, b: (a // b, xp.floor(a / b)), f32([1, -7]), f32([0.1, 2])),
    "modulo infinity": (lambda xp, a: a % f32(inf), f32([3, -3])),
    "signed remainders": (
        lambda xp, a, b: (a % b, a // b, xp.fmod(a, b)),
        np.int32([-7, 7, -7]),
        np.int32([3, -3, -3]),
    ),
    "rounding": (
        lambda xp, a: (xp.round(a), xp.signbit(xp.round(a))),
        f32([0.5, 1.5, 2.5, -0.5, 0.49999997, 8388609]),
    ),
    "narrowing": (lambda xp, a: a.astype(f16).astype(f32), f32([2049, 1e5])),
    "bytes": (lambda xp, a: a + np.uint8(10), np.uint8([250, 3, 128])),
    "negative base": (lambda xp, a, b: a**b, f32([-2, -3, 0]), f32([3, 2, 0])),
}


def as_constants(function, arrays, folder):
    """A saved module holds them as constants, which the compiler may fold."""
    with np.errstate(all="ignore"):
        expected = function(np, *map(np.array, arrays))
    nd.jit(lambda: function(nd, *map(nd.asarray, arrays))).lower().save(folder / "p.ndm")
    assert_same(nd.load(folder / "p.ndm")(), expected)


WHOLE_ERRORS = {"broadcast write": ValueError}


@pytest.mark.parametrize("name", WHOLE)
def test_whole_programs(name, tmp_path):
    function, *arrays = WHOLE[name]
    agree(function, *arrays, raises=WHOLE_ERRORS.get(name, ()))
    if name not in WHOLE_ERRORS:
        as_constants(function, arrays, tmp_path)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_elements_on_both_sides_of_the_vector_width(name, tmp_path):
    function, *arrays = ELEMENTWISE[name]
    judge = Judge(function)
    for length in (3, 6, 16, 19, 67):
        judge(*(np.resize(array, length) for array in arrays))
    as_constants(function, [np.resize(array, 6) for array in arrays], tmp_path)


def test_more_workgroups_than_one_axis_holds():
    agree(lambda xp, a: (a + 1).sum(), np.ones(65536 * 256 + 1, "i1"))


def test_dynamic_shapes():
    judge = Judge(lambda xp, n: (xp.ones((n, n + 1), f32) * 2).sum())
    for n in (1, 3, 17):
        judge(n)


def bytes_ending_in(size, last):
    try:
        a = nd.empty(size, last.dtype)
    except MemoryError:
        pytest.skip("the device cannot hold the array")
    a[...] = 0
    a[-1] = last
    return a


def test_argmax_past_31_bits():
    assert int(bytes_ending_in(2**31 + 9, np.int8(1)).argmax()) == 2**31 + 8


def test_addresses_past_32_bits():
    assert (bytes_ending_in(2**32 + 8, np.uint8(7))[7 :: 2**32] + 1).tolist() == [1, 8]


def test_sign_beside_a_remainder_compiles():
    def both(xp, x):
        wide = xp.astype(x, xp.int64)
        return xp.sign(wide), wide % 320

    x = np.arange(-80, 80, dtype=np.float32)
    np.testing.assert_array_equal(nd.jit(lambda x: both(nd, x))(nd.asarray(x)), both(np, x))


def scan_into_the_indices(xp, indices, table):
    indices[...] = xp.cumsum(table[indices], axis=1, dtype=np.int32)


def centre_into_the_indices(xp, indices, table):
    values = table[indices]
    indices[...] = values - values.min(1, keepdims=True)


def transform_into_the_indices(xp, z, table):
    z[...] = xp.fft.fft(z) * table[xp.astype(z.real, np.int32)]


@pytest.mark.parametrize(
    ("function", "dtype", "length"),
    [
        (scan_into_the_indices, np.int32, 24),
        (centre_into_the_indices, np.int32, 24),
        (transform_into_the_indices, c64, 101),
    ],
)
def test_rows_that_overwrite_their_indices_report_no_fault(function, dtype, length):
    indices = np.random.default_rng(0).integers(0, 10, (3, length)).astype(dtype)
    table = np.arange(10, dtype=np.int32) * 1000
    found = nd.asarray(indices)
    nd.jit(lambda *arrays: function(nd, *arrays))(found, nd.asarray(table))
    function(np, indices, table)
    np.testing.assert_allclose(np.asarray(found), indices, atol=2e-7 * abs(indices).max())


def test_a_window_of_many_short_rows_keeps_a_nan_in_its_last():
    x, weights = np.ones((1365, 1154), c64), nd.ones((1365, 3), c64)
    x[-1] = nan
    convolve = nd.jit(lambda x, w: (nd.sliding_window_view(x, w.shape) * w).sum((2, 3)))
    assert np.isnan(np.asarray(convolve(nd.asarray(x), weights))).all()
