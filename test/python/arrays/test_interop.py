"""Arrays on their way to and from NumPy, Python, DLPack and pickle."""

import copy
import pickle

import numpy as np
import pytest
from oracle import DTYPES, assert_same, ramp, sample

import ndopt as nd


@nd.jit(fastmath=True)
def double(x):
    return x * 2


def triple(x, n):
    return x * n


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_type_makes_the_round_trip(dtype):
    x = sample((3, 4), dtype)
    assert_same(nd.asarray(x), x)
    assert_same(pickle.loads(pickle.dumps(nd.asarray(x).T)), x.T)
    assert getattr(nd, dtype.name) == dtype


def unusual_arrays():
    x = ramp(4, 6)
    records = np.zeros(5, "u1,i4")
    records["f1"] = range(5)
    return [
        x.T,
        x[::-2, 1::3],
        x.astype(">i4"),
        np.broadcast_to(x[0], (3, 6)),
        records["f1"],
        x[:0],
    ]


@pytest.mark.parametrize("x", unusual_arrays())
def test_any_numpy_array_is_taken(x):
    assert_same(nd.asarray(x), x.astype("i4"))
    assert_same(double(x), x * 2)


def test_writes_to_numpy_arguments_come_back():
    @nd.jit
    def bump(x):
        x += nd.arange(2, dtype=x.dtype)

    x = np.zeros((2, 3), int)
    bump(x.T)
    x += nd.ones(3, int)
    assert isinstance(x, np.ndarray)
    assert x.tolist() == [[1, 1, 1], [2, 2, 2]]
    with pytest.raises(ValueError, match="read-only"):
        bump(np.zeros(2, ">i4"))


@pytest.mark.parametrize("bad", [["a"], [object()], np.zeros(2, "u1,i4"), np.zeros(2, "M8[s]")])
def test_other_element_types_are_refused(bad):
    with pytest.raises(TypeError, match="arrays cannot hold"):
        nd.asarray(bad)


def test_copy_is_honoured():
    x = nd.asarray(ramp(3))
    assert nd.asarray(x, copy=False) is x.astype("i4", copy=False) is x.to_device(x.device) is x
    for other in (nd.asarray(x, copy=True), x.copy(), copy.deepcopy(x), x.astype("i4"), +x):
        other[0] = 9
    assert_same(x, ramp(3))
    for impossible in (lambda: nd.asarray(x, "f4", copy=False), lambda: np.asarray(x, copy=False)):
        with pytest.raises(ValueError, match="copy"):
            impossible()


def test_python_values_and_text():
    x = nd.asarray([[1.5, 2], [3, 4]], nd.float32)
    assert (float(x[0, 0]), int(x[0, 0]), complex(x[0, 1]), x.item(3)) == (1.5, 1, 2, 4)
    assert x.tolist() == [[1.5, 2], [3, 4]]
    assert "abc"[nd.asarray(1)] == "b"
    assert (x.size, x.ndim, x.nbytes, x.T.strides) == (4, 2, 16, (4, 8))
    assert repr(x) == "Array([[1.5, 2. ],\n       [3. , 4. ]], dtype=float32)"
    assert repr(x[:0]) == "Array([], shape=(0, 2), dtype=float32)"
    assert f"{x[0, 0]:.2f} {x[1]}" == "1.50 [3. 4.]"
    with pytest.raises(ValueError, match="ambiguous"):
        bool(x)


def test_numpy_functions_take_arrays():
    x = nd.asarray(ramp(4, dtype="f4"))
    assert_same(np.negative(x), -ramp(4, dtype="f4"))
    assert np.cbrt(x * 8)[1] == 2
    assert np.add.reduce(x) == 6
    assert np.allclose(x, ramp(4))


def test_dlpack_goes_both_ways():
    x = nd.from_dlpack(ramp(3, 4).T)
    assert np.array_equal(np.from_dlpack(x[::-1]), ramp(3, 4).T[::-1])
    with pytest.raises(BufferError):
        np.from_dlpack(x, copy=False)


def test_functions_and_devices_pickle():
    def again(item):
        return pickle.loads(pickle.dumps(item))

    assert again(double) is double
    assert again(nd.sin) is nd.sin
    assert again(nd.sum) is nd.sum
    assert again(nd.devices()) == nd.devices()
    restored = again(nd.jit(triple, static_argnums=1))
    assert_same(restored(ramp(3), 3), ramp(3) * 3)
    assert "%arg1" not in restored.lower(ramp(3), 3).mlir


def test_the_namespace():
    assert nd.zeros(1).__array_namespace__(api_version="2025.12") is nd
    with pytest.raises(ValueError, match="device"):
        nd.zeros(1, device="cpu")
