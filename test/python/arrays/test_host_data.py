"""What comes from the host keeps its meaning, and crosses in one piece."""

import array
import ctypes

import numpy as np
import pytest
from oracle import agree, assert_same, counting, ramp, sample

import ndopt as nd

MASKED = np.ma.masked_equal([2.0, -9999.0, 4.0], -9999.0)


@pytest.mark.parametrize(
    "use",
    [
        nd.mean,
        nd.asarray,
        nd.flip,
        nd.jit(lambda x: x.sum()),
        lambda m: nd.jit(lambda x: nd.add(x, m))(nd.ones(3)),
        lambda m: nd.ones(3) + m,
        lambda m: nd.sum([m, m]),
        lambda m: nd.stack([m, m]),
        lambda m: nd.ones(3).__setitem__(..., m),
    ],
)
def test_a_mask_is_never_dropped(use):
    with pytest.raises(TypeError, match="fill it first"):
        use(MASKED)


def test_other_subclasses():
    assert nd.mean(np.ma.masked_equal([2.0, 4.0], 0)).item() == 3
    assert nd.sum(ramp(3).view(np.memmap)).item() == 3
    matrix = ramp(2, 2).view(np.matrix)
    with pytest.raises(TypeError, match="arithmetic of its own"):
        nd.jit(lambda x: x * x)(matrix)
    assert_same(nd.asarray(matrix), ramp(2, 2))


class Column:
    """What matters of a pandas series."""

    __hash__ = None

    def __init__(self, values):
        self.values = np.array(values)

    def __array__(self, dtype=None, copy=None):
        return self.values

    def isna(self):
        return np.isnan(self.values)


def test_anything_that_numpy_takes_is_an_operand():
    assert nd.sum(Column([1.0, 2.0])).item() == 3
    assert (nd.ones(2) + Column([1.0, np.nan]))[0].item() == 2
    assert nd.max(array.array("h", [1, 5])).item() == 5
    assert nd.concat([range(2), Column([7])]).tolist() == [0, 1, 7]
    with pytest.raises(TypeError, match="skips missing values"):
        nd.mean(Column([1.0, np.nan]))


def test_a_hashable_array_like_that_is_changed_in_place_is_seen():
    class Tensor(Column):
        __hash__ = object.__hash__

    tensor, total = Tensor([1, 2]), nd.jit(nd.sum)
    assert (nd.sum(tensor).item(), total(tensor).item()) == (3, 3)
    tensor.values[0] = 10
    assert (nd.sum(tensor).item(), total(tensor).item()) == (12, 12)


@pytest.mark.parametrize("add", [nd.add, nd.jit(lambda x, y: x + y)])
def test_a_list_of_numbers_is_one_upload(add):
    x = nd.asarray(sample(100))
    for numbers in (sample(100, seed=seed).tolist() for seed in (1, 2)):
        with nd.profile() as profile:
            result = add(x, numbers)
        kinds = [event.kind for event in profile.events]
        assert (kinds.count("transfer"), kinds.count("kernel")) == (1, 1)
        assert_same(result, sample(100) + numbers)


@pytest.mark.parametrize(("axis", "most"), [(0, 1), (-1, 2)])
def test_many_stacked_arrays_share_a_small_kernel(axis, most):
    parts = [sample(8, seed=seed) for seed in range(100)]
    with nd.profile() as profile:
        assert_same(nd.stack([*map(nd.asarray, parts)], axis), np.stack(parts, axis))
    assert 1 <= len({event.name for event in profile.events if event.kind == "kernel"}) <= most


@pytest.mark.parametrize("shape", [(2000,), (40, 3, 50), (7, 200), (6, 200)])
def test_printing_is_numpys(shape):
    x = ramp(*shape, dtype="f4") / 8
    assert str(nd.asarray(x)) == str(x)
    with np.printoptions(edgeitems=1, precision=1):
        assert np.array2string(x, separator=", ", prefix="Array(") in repr(nd.asarray(x))


def test_printing_and_converting_fetch_only_what_they_need():
    huge = nd.broadcast_to(nd.ones(1), (10**6, 10**6))
    with counting() as moved:
        assert str(huge) == str(np.broadcast_to(1.0, huge.shape))
        assert huge.item(-1) == huge.item(5, 5) == 1
        with pytest.raises(ValueError, match="ambiguous"):
            bool(huge)
    assert moved["bytes_to_host"] <= 8 * 38


def test_an_export_says_that_it_copied():
    capsule = nd.ones(3).__dlpack__(max_version=(1, 0))
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    assert ctypes.c_uint64.from_address(get_pointer(capsule, b"dltensor_versioned") + 24).value == 2


HALVES, COMPLEX = np.float16([60000, 60000]), np.complex64([1 + 3j, 2 - 3j, 3])
ACCUMULATIONS = {
    "sum": (lambda xp, x: xp.sum(x, out=xp.zeros((), "f4")), HALVES),
    "prod": (lambda xp, x: xp.prod(x, out=xp.zeros((), "f8")), HALVES),
    "cumsum": (lambda xp, x: xp.cumsum(x, out=xp.zeros(2, "f4")), HALVES),
    "mean": (lambda xp, x: xp.mean(x, out=xp.zeros((), "f4")), np.float16([2048, 1])),
    "wide sum": (lambda xp, x: xp.sum(x, out=xp.zeros((), "f8")), np.float32([2**24, 1])),
    "integer sum": (lambda xp, x: xp.sum(x, out=xp.zeros((), "f8")), np.int64([2**62] * 4)),
    "boolean sum": (lambda xp, x: xp.sum(x, out=xp.zeros((), bool)), np.array([True, True])),
    "var": (lambda xp, x: (xp.var(x, dtype="f4"), xp.std(x, dtype="f8")), COMPLEX),
    "complex var": (lambda xp, x: xp.var(x, dtype="c16"), COMPLEX),
    "integer var": (lambda xp, x: xp.var(x, dtype="i8"), np.float64([0.5, 3.5, 9.75])),
    "narrow var": (lambda xp, x: xp.var(x, dtype="f4"), 2.0**30 + np.float64([-1, 1])),
    "clip": (lambda xp, x: (xp.clip(x, a_min=0, a_max=1), xp.clip(x, 0, a_max=None)), sample(5)),
}


@pytest.mark.parametrize("name", ACCUMULATIONS)
def test_out_and_dtype_are_those_of_the_accumulation(name):
    agree(*ACCUMULATIONS[name], rtol=1e-6)
