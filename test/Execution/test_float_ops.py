"""The ops on real floats that give NumPy's bits."""

import numpy as np
import pytest
import ulps
from elementwise import (
    EMULATED,
    FLOATS,
    Program,
    assert_exact,
    assert_none,
    differs,
    excused,
    moderate,
    numpy_results,
    operands,
    random_bits,
    special,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

f32, inf = np.float32, np.inf
CASES = [pytest.param(dtype, [], id=str(dtype)) for dtype in FLOATS] + [
    pytest.param(np.dtype(name), ["--target=portable"], id=f"{name}-portable")
    for name in ("float16", "float32")
]
CASES += [
    pytest.param(dtype, [target], id=f"{dtype}-emulated")
    for dtype, target in [*EMULATED.items(), (FLOATS[0], "--target=baseline")]
]


def extremes(a, b):
    """NumPy does not order the zeros."""
    nan = np.isnan(a) | np.isnan(b)
    less = (a < b) | ((a == b) & np.signbit(a))
    return {
        "minimum": np.where(nan, a + b, np.where(less, a, b)),
        "maximum": np.where(nan, a + b, np.where(less, b, a)),
    }


@pytest.mark.parametrize(("dtype", "flags"), CASES)
def test_arithmetic(ndrun, flushes, dtype, flags):
    x = ulps.real_inputs(dtype, 2, 8000)
    expected = numpy_results("add sub mul div fmod remainder floor_divide", x)
    assert_exact(ndrun, expected, x, *flags, flushes=flushes)
    assert_exact(ndrun, numpy_results("reciprocal", x[:1]), x[:1], *flags, flushes=flushes)


def test_bfloat16_arithmetic_near_a_tie(ndrun):
    """With a fused multiply-add it rounds another way, which needs a gap around each tie."""
    dtype = FLOATS[1]
    significands = np.arange(128, 256, dtype=f32)
    others = np.ldexp(significands, np.arange(-11, 1)[:, None]).ravel()
    x = [side.ravel().astype(dtype) for side in np.meshgrid(significands, others)]
    assert_exact(ndrun, numpy_results("add sub mul div", x), x)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_extremes_with_a_constant(ndrun, dtype):
    x = special(dtype)
    program = Program(dtype)
    results, expected = [], []
    for bound in map(dtype.type, (0.0, -0.0, 1.0, -1.5, inf)):
        for name, want in extremes(x, np.full_like(x, bound)).items():
            results.append(program.op(name, (0, program.constant(bound)), dtype))
            expected.append(want)
    found = ndrun(program.text(results), x, outputs=len(results))
    for got, want in zip(found, expected, strict=True):
        assert_none(differs(got, want), "extreme", [x], got, want)


@pytest.mark.parametrize(("dtype", "flags"), CASES)
def test_order_and_signs_keep_subnormals(ndrun, dtype, flags):
    a, b = x = operands(dtype, 2)
    expected = numpy_results("equal not_equal less less_equal greater greater_equal copysign", x)
    expected["nextafter"] = np.where(a == b, b, np.nextafter(a, b))
    assert_exact(ndrun, expected | extremes(a, b), x, *flags)


@pytest.mark.parametrize(("dtype", "flags"), CASES)
def test_unary_ops_keep_subnormals(ndrun, dtype, flags):
    x = ulps.real_inputs(dtype, 1, 8000)
    names = "floor ceil trunc round negative abs signbit isnan isinf isfinite  sqrt"
    expected = numpy_results(names, x)
    expected["sign"] = np.where(x[0] == 0, np.zeros_like(x[0]), np.sign(x[0]))
    assert_exact(ndrun, expected, x, *flags)


@pytest.mark.parametrize("dtype", FLOATS[2:], ids=str)
def test_quotients_and_roots_near_a_rounding_boundary(ndrun, dtype):
    info = np.finfo(dtype)
    steps = np.arange(1, 65)
    near = np.concatenate([1 + (steps - 1) * info.eps, 2 - steps * info.eps]).astype(dtype)
    a, b = (axis.ravel() for axis in np.meshgrid(near, near))
    whole = np.arange(1, 4000).astype(dtype)
    x = [np.concatenate([a, whole]), np.concatenate([b, whole])]
    assert_exact(ndrun, numpy_results("div", x), x)
    roots = np.abs(moderate(np.random.default_rng(0), dtype, 4000))
    x = [np.concatenate([near, 2 * near, roots * np.nextafter(roots, inf)])]
    assert_exact(ndrun, numpy_results("sqrt", x), x)


def test_a_computed_divisor_gives_the_same_bits(ndrun):
    steps = np.arange(1, 65, dtype=f32) * np.finfo(f32).eps
    near = np.concatenate([1 + steps, 2 - steps])
    pairs = zip(operands(np.dtype(f32), 2), np.meshgrid(near, near), strict=True)
    a, b = (np.concatenate([usual, hard.ravel()]) for usual, hard in pairs)
    program = Program(f32, f32, f32)
    divisors = [1, program.op("copysign", [2, 1], f32)]
    quotients = [program.op("div", (0, divisor), f32) for divisor in divisors]
    given, computed = ndrun(program.text(quotients), a, b, -b, outputs=2)
    assert_none(differs(computed, given), "div", [a, b], computed, given)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_moves_keep_every_bit(ndrun, dtype):
    rng = np.random.default_rng(0)
    condition, a, b = (random_bits(rng, t, 20000) for t in (bool, dtype, dtype))
    bits = f"u{dtype.itemsize}"
    program = Program(bool, dtype, dtype)
    chosen = program.op("where", [0, 1, 2], dtype)
    results = [program.op("positive", [chosen], dtype), program.op("reinterpret", [chosen], bits)]
    for got in ndrun(program.text(results), condition, a, b, outputs=2):
        assert np.array_equal(got.view(bits), np.where(condition, a.view(bits), b.view(bits)))


def test_clip_propagates_nan(ndrun):
    x = operands(f32, 3)
    expected = extremes(extremes(x[0], x[1])["maximum"], x[2])["minimum"]
    assert_exact(ndrun, {"clip": expected}, x)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ["add", "sub", "mul", "div"])
def test_drivers_do_not_simplify_identities(ndrun, flushes, dtype, name):
    x = special(dtype)
    program = Program(dtype)
    values = {0: x}
    for number in (0.0, -0.0, 1.0, -1.0, inf):
        values[program.constant(dtype.type(number))] = np.full_like(x, number)
    pairs = [(0, i) for i in values] + [(i, 0) for i in values if i]
    results = [program.op(name, pair, dtype) for pair in pairs]
    for pair, got in zip(pairs, ndrun(program.text(results), x, outputs=len(pairs)), strict=True):
        inputs = [values[i] for i in pair]
        want = numpy_results(name, inputs)[name]
        assert_none(differs(got, want) & ~(excused([x, want]) & flushes), name, inputs, got, want)


def test_floor_division_is_not_the_floor_of_a_quotient(ndrun):
    x = [f32([1, -7, 3, -3, *[2.0**31] * 19]), f32([0.1, 2, inf, inf, *[3] * 19])]
    expected = numpy_results("floor_divide remainder", x)
    assert expected["floor_divide"][:2].tolist() == [9, -4]
    assert expected["remainder"][2:].tolist() == [3, inf, *[2] * 19]
    assert_exact(ndrun, expected, x)


def test_rounding_ties_to_even(ndrun):
    x = f32([0.5, 1.5, 2.5, -0.5, 0.49999997, 8388609])
    assert_exact(ndrun, {"round": f32([0, 2, 2, -0.0, 0, 8388609])}, [x])
