"""Casts between all the element types."""

import ml_dtypes
import numpy as np
import pytest
from elementwise import (
    ALL_TYPES,
    EMULATED,
    FLOATS,
    Program,
    assert_none,
    differs,
    moderate,
    operands,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def exact(x):
    return (x.astype(float) if x.dtype in FLOATS else x).astype(np.longdouble)


def rounded_once(x, dtype):
    info = ml_dtypes.finfo(dtype)
    place = np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant
    return np.ldexp(np.rint(np.ldexp(x, -place)), place).astype(float).astype(dtype)


def reference(x, dtype):
    if dtype.kind == "b":
        return x != 0
    if dtype.kind == "c":
        pair = (x.real, x.imag) if x.dtype.kind == "c" else (x, np.zeros_like(x))
        return np.stack([reference(p, np.finfo(dtype).dtype) for p in pair], -1).view(dtype).ravel()
    if x.dtype.kind == "c":
        return reference(x.real, dtype)
    if dtype in FLOATS:
        return rounded_once(exact(x), dtype)
    if x.dtype not in FLOATS:
        return x.astype(dtype)
    limits = np.iinfo(dtype)
    return np.clip(np.nan_to_num(exact(x)), limits.min, limits.max).astype(dtype)


def sources(dtype):
    """With the ties of narrower floats, their neighbours, and the limits of the integers."""
    (x,) = operands(dtype, 1)
    if dtype.kind == "b":
        return x
    if dtype.itemsize == 2:
        return np.arange(1 << 16, dtype=np.uint16).view(dtype)
    factors = [1, *(1 + odd * 2.0**-bits for bits in (8, 11, 24) for odd in (1, 3))]
    if dtype.kind in "iu":
        ties = np.outer(np.exp2(np.arange(64)), factors).astype("u8").ravel()
        near = np.concatenate([ties - 1, ties, ties + 1])
        return np.concatenate([x, near.astype(dtype), (-near).astype(dtype)])
    ties = np.outer(np.exp2(np.arange(-152, 129)), [1.5, *factors]).astype(x.real.dtype).ravel()
    near = np.concatenate([np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf)])
    wide = moderate(np.random.default_rng(0), dtype, 2000, octaves=66)
    return np.concatenate([x, near, -near, wide])


def check(ndrun, source, targets, *flags):
    x = sources(source)
    program = Program(source)
    results = [program.op("cast", [0], target) for target in targets]
    arrays = ndrun(program.text(results), x, outputs=len(results), flags=flags)
    for target, got in zip(targets, arrays, strict=True):
        want = reference(x, target)
        assert_none(differs(got, want), f"the cast to {target}", [x], got, want)


@pytest.mark.parametrize("source", ALL_TYPES, ids=str)
def test_to_every_type(ndrun, source):
    check(ndrun, source, [dtype for dtype in ALL_TYPES if dtype != source])


@pytest.mark.parametrize("source", [*FLOATS, np.dtype("i4")], ids=str)
def test_halves_without_device_support(ndrun, source):
    check(ndrun, source, [dtype for dtype in FLOATS if dtype != source], "--target=portable")


@pytest.mark.parametrize("source", ALL_TYPES, ids=str)
@pytest.mark.parametrize(("dtype", "target"), EMULATED.items(), ids=map(str, EMULATED))
def test_to_and_from_an_emulated_type(ndrun, source, dtype, target):
    emulated = [dtype, np.result_type(dtype, 1j)]
    others = ALL_TYPES if source in emulated else emulated
    check(ndrun, source, [other for other in others if other != source], target)


@pytest.mark.parametrize(
    ("wide", "narrow"), [("f4", "f2"), ("f8", "f4"), ("f4", "i4"), ("i4", "f4")]
)
def test_a_round_trip_is_not_removed(ndrun, wide, narrow):
    x = np.array([2049, 1e5, 2.5, 2**24 + 1], wide)
    program = Program(wide)
    result = program.op("cast", [program.op("cast", [0], narrow)], wide)
    assert np.array_equal(ndrun(program.text([result]), x), x.astype(narrow).astype(wide))


def test_a_sum_sees_the_rounding_of_its_terms(ndrun):
    program = """
    func.func @main(%x: tensor<?xf32>) -> tensor<f16> {
      %halves = nd.cast %x : tensor<?xf32> to tensor<?xf16>
      %sum = nd.reduce add %halves [0] : tensor<?xf16>
      return %sum : tensor<f16>
    }"""
    assert ndrun(program, np.float32([2049, -2048])) == 0
