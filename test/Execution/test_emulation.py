"""Floats computed in integers: IEEE's bits for the exact ops, and subnormals kept throughout."""

import ctypes
import ctypes.util

import numpy as np
import pytest
import ulps
from elementwise import (
    EMULATED,
    Program,
    assert_exact,
    assert_none,
    differs,
    element,
    grid,
    numpy_results,
    special,
)

pytestmark = [
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
    pytest.mark.parametrize(("dtype", "target"), EMULATED.items(), ids=map(str, EMULATED)),
]


def awkward(rng, dtype, exponents):
    """Significands with runs of ones or zeros, which lead to ties, carries and cancellation."""
    info, count = np.finfo(dtype), len(exponents)

    def run():
        return (1 << rng.integers(0, info.nmant + 1, count)) - 1

    noise = rng.integers(0, 1 << info.nmant, count)
    fraction = np.choose(rng.integers(0, 4, count), [noise, noise & ~run(), noise | run(), run()])
    fraction ^= run() * (rng.random(count) < 0.3)
    size = np.ldexp((fraction + (1 << info.nmant)).astype(dtype), exponents - info.nmant)
    return np.where(rng.random(count) < 0.5, size, -size)


def exponents(rng, dtype, count):
    """Most are near 0 or an end of the range."""
    info = np.finfo(dtype)
    anywhere = rng.integers(info.minexp - info.nmant, info.maxexp, count)
    centres = np.choose(rng.integers(0, 4, count), [0, info.minexp, info.maxexp, anywhere])
    return centres + rng.integers(-info.nmant - 3, 3, count)


def test_sums_products_quotients_and_roots(ndrun, dtype, target):
    rng, count = np.random.default_rng(0), 100_000
    first, second = exponents(rng, dtype, count), exponents(rng, dtype, count)
    near = first + rng.integers(-2, 3, count)
    # Terms that overlap, and then products and quotients whose exponent is `second`.
    a = awkward(rng, dtype, np.tile(first, 4))
    b = awkward(rng, dtype, np.concatenate([near, second, second - first, first - second]))
    x = [np.concatenate([a, a * b]), np.concatenate([b, b])]
    assert_exact(ndrun, numpy_results("add sub mul div", x), x, target)
    x = [np.concatenate([np.abs(a), a * a, a * np.nextafter(a, 0)])]
    assert_exact(ndrun, numpy_results("sqrt floor ceil round", x), x, target)


def test_multiply_add_rounds_once(ndrun, dtype, target):
    rng, count = np.random.default_rng(0), 40_000
    total, first = exponents(rng, dtype, count), exponents(rng, dtype, count) // 2
    a, b = awkward(rng, dtype, first), awkward(rng, dtype, total - first)
    reach = 3 * np.finfo(dtype).nmant
    addends = [awkward(rng, dtype, total + rng.integers(-gap, gap, count)) for gap in (3, reach)]
    addends += [-(a * b), np.nextafter(-(a * b), 0)]
    x = [np.tile(a, 4), np.tile(b, 4), np.concatenate(addends)]
    x = [np.concatenate(pair) for pair in zip(x, grid(special(dtype), 3), strict=True)]

    fma = getattr(ctypes.CDLL(ctypes.util.find_library("m")), "fmaf" if dtype == "f4" else "fma")
    fma.restype = np.ctypeslib.as_ctypes_type(dtype)
    fma.argtypes = [fma.restype] * 3
    want = np.array([*map(fma, *(column.tolist() for column in x))], dtype)
    assert differs(want, x[0] * x[1] + x[2]).any()

    # A contracted complex product and sum is the dialect's way to a multiply-add.
    pair = np.result_type(dtype, 1j)
    program = Program(pair, pair, pair)
    product = program.op("mul range(basic) fastmath", [0, 1], pair)
    text = program.text([program.op("add fastmath", [2, product], pair)])
    got = ndrun(text, *(column.astype(pair) for column in x), flags=[target]).real
    assert_none(differs(got, want), "fma", x, got, want)


@pytest.mark.parametrize("names", np.array_split(list(ulps.UNARY), 5), ids="-".join)
def test_unary_functions(ndrun, dtype, target, names):
    ulps.check(ndrun, False, names, ulps.real_inputs(dtype, 1, 8000), target)


def test_binary_functions(ndrun, dtype, target):
    ulps.check(ndrun, False, ulps.BINARY, ulps.real_inputs(dtype, 2, 8000), target)


def test_complex_functions(ndrun, dtype, target):
    pair = np.result_type(dtype, 1j)
    ulps.check(ndrun, False, ["div"], ulps.complex_inputs(pair, 2, 4000), target)
    for names in (["sqrt", "abs", "exp", "log"], ["tanh", "acos"]):
        ulps.check(ndrun, False, names, ulps.complex_inputs(pair, 1, 4000), target)


def test_fastmath_has_no_instruction_to_select(ndrun, dtype, target):
    x = ulps.real_inputs(dtype, 1, 500)
    ulps.check(ndrun, False, ["exp", "log2", "tanh"], x, target, "--fastmath")


@pytest.mark.parametrize("shape", [(5, 37), (2, 70001)])
def test_reductions_and_scans_of_subnormals(ndrun, dtype, target, shape):
    rows, row = (f"tensor<{axes}{element(dtype)}>" for axes in ("?x?x", "?x"))
    program = f"""
    func.func @main(%x: {rows}) -> ({row}, {row}, tensor<?xi64>, {rows}) {{
      %sum = nd.reduce add %x [1] : {rows}
      %least = nd.reduce min %x [1] : {rows}
      %place = nd.reduce argmax %x [1] : {rows}
      %running = nd.scan add %x axis 1 : {rows}
      return %sum, %least, %place, %running : {row}, {row}, tensor<?xi64>, {rows}
    }}"""
    counts = np.random.default_rng(0).integers(-99, 100, shape)
    x = counts.astype(dtype) * np.finfo(dtype).smallest_subnormal
    expected = [x.sum(1), x.min(1), counts.argmax(1), x.cumsum(1)]
    for got, want in zip(ndrun(program, x, outputs=4, flags=[target]), expected, strict=True):
        assert np.array_equal(got, want)
