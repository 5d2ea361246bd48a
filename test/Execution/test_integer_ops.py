"""Elementwise ops on integers and booleans."""

import numpy as np
import pytest
from elementwise import INTEGERS, Program, assert_exact, numpy_results, operands, random_bits

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SHARED = "add mul minimum maximum equal not_equal less less_equal greater greater_equal"
SHARED += " bitwise_and bitwise_or bitwise_xor"


def power(base, exponent):
    """NumPy refuses negative exponents; ours truncate the true power."""
    result = base ** np.where(exponent < 0, exponent & 1, exponent)
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, result)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_binary(ndrun, dtype):
    x = operands(dtype, 2)
    names = f"{SHARED} sub floor_divide remainder fmod bitwise_left_shift bitwise_right_shift"
    assert_exact(ndrun, numpy_results(names, x) | {"pow": power(*x)}, x)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_high_products(ndrun, dtype):
    x = operands(dtype, 2)
    exact = x[0].astype(object) * x[1].astype(object)
    assert_exact(ndrun, {"mul_high": (exact >> 8 * x[0].itemsize).astype(dtype)}, x)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "u8"])
def test_unary(ndrun, dtype):
    x = operands(dtype, 1)
    names = "negative positive abs sign square bitwise_invert conj isnan isinf isfinite signbit"
    unchanged = dict.fromkeys(["floor", "ceil", "trunc", "round"], x[0])
    assert_exact(ndrun, numpy_results(names, x) | unchanged, x)


def test_narrow_integers_without_device_support(ndrun):
    x = operands("i1", 2)
    assert_exact(ndrun, numpy_results("add mul less floor_divide", x), x, "--target=portable")


def test_booleans(ndrun):
    x = operands(bool, 2, count=20)
    assert_exact(ndrun, numpy_results(f"{SHARED} logical_and logical_or logical_xor", x), x)
    assert_exact(ndrun, numpy_results("logical_not bitwise_invert abs", x[:1]), x[:1])


def test_any_byte_but_zero_is_true(ndrun):
    a, b = np.uint8([0, 2, 255, 4]), np.uint8([1, 1, 0, 128])
    expected = {"equal": (a != 0) == (b != 0), "logical_and": (a != 0) & (b != 0)}
    assert_exact(ndrun, expected, [a.view(bool), b.view(bool)])


def test_clip(ndrun):
    x = operands("i2", 3)
    assert_exact(ndrun, numpy_results("clip", x), x)


def test_remainders_of_negative_operands(ndrun):
    x = [np.int32([-7, 7, -7, 13, 14]), np.int32([3, -3, -3, 4, 4])]
    expected = {
        "remainder": np.int32([2, -2, -1, 1, 2]),
        "floor_divide": np.int32([-3, -3, 2, 3, 3]),
        "fmod": np.int32([-1, 1, -1, 1, 2]),
    }
    assert_exact(ndrun, expected, x)


@pytest.mark.parametrize("target", [[], ["--target=portable"]], ids=["device", "portable"])
@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_long_division_at_every_size_and_beside_multiples(ndrun, dtype, target):
    rng, count = np.random.default_rng(0), 100_000
    a, b = (random_bits(rng, dtype, count) >> rng.integers(0, 64, count, dtype) for _ in range(2))
    multiple = a - np.fmod(a, b)
    x = [np.concatenate([a, multiple, multiple - 1, multiple + 1]), np.tile(b, 4)]
    assert_exact(ndrun, numpy_results("floor_divide remainder", x), x, *target)


def test_bytes_wrap(ndrun):
    x = [np.uint8([250, 3, 128]), np.uint8([10, 10, 10])]
    assert_exact(ndrun, {"add": np.uint8([4, 13, 138])}, x)


@pytest.mark.parametrize(
    ("source", "wide"), [("i4", "i8"), ("u4", "i8"), ("u4", "u8"), ("i1", "i8"), ("i4", "u8")]
)
def test_widened_values_compare_with_constants(ndrun, source, wide):
    (x,) = operands(source, 1, count=20)
    program = Program(source)
    widened = program.op("cast", [0], wide)
    results, expected = [], []
    for number in np.array([0, -1, 5, 2**31, -(2**31), 2**32]).astype(wide):
        constant = program.constant(number)
        for name, want in numpy_results("less greater equal", [x.astype(wide), number]).items():
            results.append(program.op(name, [widened, constant], bool))
            expected.append(want)
    assert np.array_equal(ndrun(program.text(results), x, outputs=len(results)), expected)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_division_by_a_constant_power_of_two(ndrun, dtype):
    (x,) = operands(dtype, 1, count=20)
    program = Program(dtype)
    results, expected = [], []
    for number in np.array([1, 8, 1 << 8 * dtype.itemsize - 1], "u8").astype(dtype):
        for name, want in numpy_results("floor_divide remainder", [x, number]).items():
            results.append(program.op(name, [0, program.constant(number)], dtype))
            expected.append(want)
    assert np.array_equal(ndrun(program.text(results), x, outputs=len(results)), expected)
