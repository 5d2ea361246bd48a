"""The small types of `ml_dtypes`, which arrays hold, move and convert."""

import pickle

import ml_dtypes
import numpy as np
import pytest
from routes import every_route, prepare

import ndopt as nd

DTYPES = [np.dtype(getattr(ml_dtypes, name)) for name in nd._native.STORAGE_NAMES]
INTEGERS = [dtype for dtype in DTYPES if "int" in dtype.name]
FLOATS = [dtype for dtype in DTYPES if "float" in dtype.name]
INT4, FLOAT8 = np.dtype(ml_dtypes.int4), np.dtype(ml_dtypes.float8_e4m3fn)
BYTES = np.arange(256, dtype=np.uint8)

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in cast")


def assert_same_bits(ours, theirs, label=""):
    ours = np.asarray(ours)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), label
    bits = f"u{min(ours.itemsize, 8)}"
    np.testing.assert_array_equal(ours.copy().view(bits), theirs.copy().view(bits), str(label))


def test_every_byte_is_read_as_ml_dtypes_reads_it():
    widen = nd.jit(lambda x: [x.view(dtype).astype(np.float32) for dtype in DTYPES])
    for dtype, ours in zip(DTYPES, widen(nd.asarray(BYTES)), strict=True):
        assert_same_bits(ours, BYTES.view(dtype).astype(np.float32), dtype)


@pytest.mark.parametrize("source", [np.float32, np.float64])
def test_floats_round_as_in_ml_dtypes(source):
    """At every value, between neighbours, and just to either side of both."""
    values = [np.unique(BYTES.view(dtype).astype(np.float64)) for dtype in FLOATS]
    middles = [(x[1:] + x[:-1]) / 2 for x in values]
    beyond = [x[np.isfinite(x)][-1] * (1 + 0.5 ** np.arange(7)) for x in values]
    x = np.concatenate([*values, *middles, *beyond, [1e300, 1e-300, 2.0**-140]]).astype(source)
    x = np.concatenate([x, np.nextafter(x, source(0)), np.nextafter(x, source(np.inf))])
    x = np.concatenate([x, -x])
    narrow = nd.jit(lambda x: [x.astype(dtype) for dtype in FLOATS])
    for dtype, ours in zip(FLOATS, narrow(nd.asarray(x)), strict=True):
        assert_same_bits(ours, x.astype(dtype), dtype)


def test_integers_wrap_and_floats_saturate():
    whole = np.arange(-300, 300, dtype=np.int16)
    real = np.float32([*np.arange(-20, 20, 0.25), np.inf, -np.inf, 1e20, np.nan])
    narrow = nd.jit(lambda *arrays: [[x.astype(dtype) for x in arrays] for dtype in INTEGERS])
    results = narrow(nd.asarray(whole), nd.asarray(real))
    for dtype, (wrapped, saturated) in zip(INTEGERS, results, strict=True):
        limits = ml_dtypes.iinfo(dtype)
        assert_same_bits(wrapped, whole.astype(dtype), dtype)
        clipped = np.nan_to_num(real).clip(limits.min, limits.max)
        assert_same_bits(saturated, clipped.astype(np.int8).astype(dtype), dtype)


@pytest.mark.parametrize("dtype", [INT4, FLOAT8], ids=str)
def test_casts_to_and_from_other_types(dtype):
    others = [bool, np.int64, np.float16, ml_dtypes.bfloat16, np.complex64, ml_dtypes.float8_e5m2]
    x = np.float32([0, 1, -1, 2.5, -6, 7]).astype(dtype)

    @nd.jit
    def there_and_back(x):
        return [(y := x.astype(other), y.astype(dtype)) for other in others]

    for other, (there, back) in zip(others, there_and_back(nd.asarray(x)), strict=True):
        expected = x.astype(np.float32).astype(other)
        assert_same_bits(there, expected, other)
        assert_same_bits(back, expected.astype(np.complex64).real.astype(dtype), other)


@every_route
@pytest.mark.parametrize("dtype", [INT4, FLOAT8], ids=str)
def test_moving_elements_keeps_their_bits(route, dtype, tmp_path):
    table = np.float32([-3, 1, 2]).astype(dtype)

    def move(xp, x, rows):
        y = xp.concatenate([x.T[::-1], x[:1]])
        y[0] = -2
        y[1, :3] = table
        y[rows, 5] = x[0, :3]
        return xp.where(y.view(np.uint8) > 200, dtype.type(3), y), xp.take(x, rows, axis=0)

    x, rows = BYTES.reshape(16, 16).view(dtype), np.array([15, 2, 7])
    arguments = nd.asarray(x), nd.asarray(rows)
    subject = prepare(route, lambda *arrays: move(nd, *arrays), tmp_path, *arguments)
    for ours, theirs in zip(subject(*arguments), move(np, x, rows), strict=True):
        assert_same_bits(ours, theirs)


def test_a_loop_carries_them_through_a_saved_module(tmp_path):
    x = np.float32([1, -3, 0.5]).astype(FLOAT8)
    double = prepare(
        "saved", lambda x: (x.astype("f4") * 2).astype(FLOAT8), tmp_path, nd.asarray(x)
    )
    repeat = nd.jit(lambda x: nd.fori_loop(0, 3, lambda _, x: double(x), x))
    assert_same_bits(repeat(nd.asarray(x)), (x.astype("f4") * 8).astype(FLOAT8))
    with pytest.raises(TypeError, match="float8_e4m3fn"):
        double(nd.asarray(x.view(np.uint8)))


def test_arrays_are_made_printed_and_pickled():
    x = nd.asarray([[1, -2], [3, 7]], "int4")
    assert repr(x[0]) == "Array([1, -2], dtype=int4)"
    assert x.tolist() == [[1, -2], [3, 7]]
    assert_same_bits(pickle.loads(pickle.dumps(x)), np.asarray(x))
    assert_same_bits(nd.full(2, 1.5, FLOAT8), np.full(2, 1.5, FLOAT8))
    assert_same_bits(nd.zeros_like(x), np.zeros((2, 2), INT4))


@pytest.mark.parametrize("dtype", [INT4, FLOAT8, np.dtype(ml_dtypes.float8_e5m2)], ids=str)
@pytest.mark.parametrize(
    "text",
    ["x + x", "x * 2", "-x", "x < 1", "x @ x", "x.sum()", "x.max()", "x.mean()", "nd.sort(x)"],
)
def test_arithmetic_asks_for_a_cast(dtype, text):
    with pytest.raises(TypeError, match=f"{dtype} can only be stored.*astype"):
        eval(text, {"x": nd.asarray(np.ones((2, 2), dtype)), "nd": nd})
