"""Complex arithmetic, and the special values and branch cuts of C's Annex G."""

import subprocess

import numpy as np
import pytest
import ulps
from checkout import TOOLS
from elementwise import (
    COMPLEXES,
    Program,
    apply_all,
    assert_exact,
    assert_none,
    differs,
    grid,
    moderate,
    numpy_results,
    operands,
    parts,
    special,
)

pytestmark = [
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
    pytest.mark.parametrize("dtype", COMPLEXES, ids=str),
]


def annex_g_grid(dtype):
    info = np.finfo(dtype)
    sizes = np.array([0, 1, info.max / 8, np.inf, np.nan], info.dtype)
    values = np.stack(grid(np.concatenate([sizes, -sizes]), 2), -1).view(dtype).ravel()
    return grid(values, 2)


def standard_product(a, b):
    command = [TOOLS / "complex-product", str(a.dtype)]
    done = subprocess.run(
        command, input=np.stack([a, b], -1).tobytes(), capture_output=True, check=True
    )
    return np.frombuffer(done.stdout, a.dtype)


def from_parts(re, im, dtype):
    return np.stack([re, im], -1).view(dtype).ravel()


def far(got, want, flushes=False):
    """Part by part: infinities, NaN and zeros exactly, and other values closely."""
    info = np.finfo(want.dtype)
    close = np.isclose(
        parts(got), parts(want), 16 * info.eps, 2 * info.tiny * flushes, equal_nan=True
    )
    return ~close.all(axis=1)


@pytest.mark.parametrize("flags", [[], ["--target=portable"], ["--target=baseline"]], ids=str)
def test_multiply_matches_std_complex(ndrun, dtype, flags):
    rng = np.random.default_rng(0)
    a, b = (np.concatenate([x, moderate(rng, dtype, 1000)]) for x in annex_g_grid(dtype))
    textbook = from_parts(
        a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real, dtype
    )
    expected = {"mul": standard_product(a, b), "mul range(basic)": textbook}
    assert differs(*expected.values()).any()
    assert_exact(ndrun, expected, [a, b], *flags)


def test_multiply_by_constants_with_zero_parts(ndrun, dtype):
    x = np.concatenate([special(dtype), annex_g_grid(dtype)[0][:100]])
    factors = [dtype.type(number) for number in (0, 2, 1j, complex(np.inf, 0))]
    program = Program(dtype)
    results = [program.op("mul", [0, program.constant(factor)], dtype) for factor in factors]
    for factor, got in zip(factors, ndrun(program.text(results), x, outputs=4), strict=True):
        want = standard_product(x, np.full_like(x, factor))
        assert_none(differs(got, want), f"mul by {factor}", [x], got, want)


def test_divide_keeps_infinities_and_zeros(ndrun, dtype):
    a, b = x = annex_g_grid(dtype)
    got = apply_all(ndrun, {"div": dtype}, x)["div"]
    infinite = (np.isinf(a) & np.isfinite(b)) | (
        (np.isinf(a) | np.isfinite(a)) & (a != 0) & (b == 0)
    )
    undefined = (np.isinf(a) & np.isinf(b)) | ((a == 0) & (b == 0))
    assert np.isinf(got[infinite]).all()
    assert (got[np.isfinite(a) & np.isinf(b)] == 0).all()
    assert np.isnan(parts(got[undefined])).all()
    assert (got[(a == b) & np.isfinite(a) & (a != 0)] == 1).all()


def test_basic_range_and_contraction(ndrun, dtype):
    rng = np.random.default_rng(0)
    a, b, c = (moderate(rng, dtype, 100, 1) for _ in range(3))
    program = Program(dtype, dtype, dtype)
    product = program.op("mul range(basic) fastmath", [0, 1], dtype)
    results = [
        program.op("add fastmath", [2, product], dtype),
        program.op("div range(basic)", [0, 1], dtype),
    ]
    got = ndrun(program.text(results), a, b, c, outputs=2)
    np.testing.assert_allclose(got, [c + a * b, a / b], rtol=0, atol=32 * np.finfo(dtype).eps)


def test_exact_ops(ndrun, dtype, flushes):
    x = operands(dtype, 2, count=500)
    assert_exact(ndrun, numpy_results("add sub equal not_equal", x), x, flushes=flushes)
    x = operands(dtype, 1, count=500)
    assert_exact(
        ndrun, numpy_results("negative conj round real_part imag_part isnan isinf isfinite", x), x
    )
    assert_exact(ndrun, {"complex": x[0]}, [x[0].real.copy(), x[0].imag.copy()])


def test_special_values_and_branch_cuts(ndrun, dtype, flushes):
    x = special(dtype)
    names = "sqrt exp log sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"
    for name, got in apply_all(ndrun, dict.fromkeys(names.split(), dtype), [x]).items():
        want = ulps.reference(name, [x]).astype(dtype)
        # Annex G leaves open the signs that depend on NaN or on an infinite angle.
        periodic = name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")
        settled = np.isfinite(x) if periodic else ~np.isnan(x)
        signs = (np.signbit(parts(got)) != np.signbit(parts(want))).any(axis=1)
        got, want = (
            np.where(settled, z, np.abs(parts(z)).view(dtype).ravel()) for z in (got, want)
        )
        if name in ("tan", "tanh"):
            # Older C libraries give NaN for the zero part of tanh(0 + NaN j).
            zero = parts(x) == 0
            want = np.where(zero, parts(x), parts(want)).view(dtype).ravel()
        assert_none(far(got, want, flushes) | (signs & settled), name, [x], got, want)


def test_magnitude_neither_overflows_nor_underflows(ndrun, dtype):
    x = np.array([complex(np.nan, -np.inf), 3e-30 + 4e-30j, 3e30 + 4e30j], dtype)
    got = apply_all(ndrun, {"abs": x.real.dtype}, [x])["abs"]
    np.testing.assert_allclose(got, [np.inf, 5e-30, 5e30], rtol=2 * np.finfo(dtype).eps)


def test_power(ndrun, dtype):
    rng = np.random.default_rng(0)
    exact = [(1j, 2, -1), (1 + 1j, 8, 16), (2j, -2, -0.25), (0, 0, 1), (np.nan, 0, 1), (0, 2.5, 0)]
    base, exponent, power = np.array(exact, dtype).T
    a, b = (np.concatenate([x, moderate(rng, dtype, 1000, 2)]) for x in (base, exponent))
    got = apply_all(ndrun, {"pow": dtype}, [a, b])["pow"]
    assert np.array_equal(got[: len(exact)], power)
    want = a.astype(np.clongdouble) ** b
    np.testing.assert_allclose(got, want.astype(dtype), rtol=40 * np.finfo(dtype).eps)
