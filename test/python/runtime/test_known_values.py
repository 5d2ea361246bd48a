"""Arithmetic on values that a driver can work out, which Mesa then rewrites wrongly."""

import itertools

import numpy as np
import pytest
from oracle import assert_same_bits

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
floats = pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])

SPECIAL = np.array([-1, -0.0, 0, 2, np.inf, -np.inf, np.nan] * 3)
COUNTS = np.arange(len(SPECIAL), dtype="int32") - 5
ZEROS = {
    "x < x": lambda xp, x, i: (x < x).astype(x.dtype),
    "i - i": lambda xp, x, i: (i - i).astype(x.dtype),
    "i & 0": lambda xp, x, i: (i & 0).astype(x.dtype),
    "a settled choice": lambda xp, x, i: xp.where(i == i, 0, x),
    "a settled sign": lambda xp, x, i: xp.copysign(0, abs(x)),
    "a power of a broadcast": lambda xp, x, i: x[:1] ** 0 - 1,
    "a sum of constants": lambda xp, x, i: xp.sum(xp.zeros_like(x)),
    "a running sum of constants": lambda xp, x, i: xp.cumsum(xp.zeros_like(x)),
    "an imaginary part": lambda xp, x, i: x[:1].astype("complex128").imag.astype(x.dtype),
}


@floats
@pytest.mark.parametrize("name", ZEROS)
def test_arithmetic_with_a_zero_that_is_no_constant(name, dtype):
    def program(xp, x, i):
        zero = ZEROS[name](xp, x, i)
        return [x * zero, x + zero, zero - x, xp.where(x > 0, zero, -1)]

    assert_same_bits(program, SPECIAL.astype(dtype), COUNTS)


@floats
def test_a_sum_of_products_with_such_a_zero(dtype):
    assert_same_bits(lambda xp, x, i: [xp.sum(x * (i != i))], SPECIAL.astype(dtype), COUNTS)


@floats
def test_products_of_constant_zeros(dtype):
    def program(xp, x):
        return [xp.prod(xp.full_like(x, -0.0)), xp.cumprod(xp.full_like(x, -0.0))]

    assert_same_bits(program, np.ones(3, dtype))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
@pytest.mark.parametrize("size", [1, 4, 100])
def test_a_sum_starts_from_positive_zero_and_a_running_sum_from_its_first_term(size, dtype):
    def program(xp, x):
        return [xp.sum(x), xp.sum(x, 0), xp.sum(x, 1), xp.sum(x[0, 0]), xp.cumsum(x, 1)]

    assert_same_bits(program, -np.zeros((size, size), dtype))


def test_a_convolution_starts_from_positive_zero():
    x = -np.ones(3000, "float32")
    assert_same_bits(lambda xp, x, taps: [xp.convolve(x, taps, "valid")], x, np.zeros(16, x.dtype))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_product_with_such_a_zero(dtype):
    x = np.array([-1, -0.0, 0, 2] * 5, dtype(0).real.dtype)
    assert_same_bits(lambda xp, x, i: [x.astype(dtype) * (i != i).astype(x.dtype)], x, COUNTS[:20])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "uint64"])
def test_a_choice_between_zeros_and_units(dtype):
    arms = np.array([0.0, -0.0, 1, -1], f"f{np.dtype(dtype).itemsize}").view(dtype)

    def program(xp, x):
        return [xp.where(x > 0, a, b) for a, b in itertools.permutations(arms, 2)]

    assert_same_bits(program, SPECIAL)


@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
def test_an_integer_op_that_gives_zero_or_the_bits_of_minus_one(dtype):
    size = np.dtype(dtype).itemsize
    bits = np.array(-1, f"f{size}").view(dtype)[()]

    def program(xp, i):
        count, divisor = i & 8 * size, (i > 0).astype(dtype)
        return [bits >> count, bits << count, bits // divisor]

    assert_same_bits(program, np.array([0, 8 * size] * 5, dtype))


@floats
def test_the_sign_of_a_number_known_to_be_negative(dtype):
    def program(xp, x):
        return [xp.sign(xp.copysign(x, -1)), xp.sign(-abs(x))]

    assert_same_bits(program, SPECIAL.astype(dtype))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_two_conversions_round_twice(dtype):
    # In float64 it lands on a tie between two numbers of float32.
    x = np.full(9, 2**60 + 2**36 + 1, dtype)
    assert_same_bits(lambda xp, x: [x.astype("float64").astype("float32")], x)
