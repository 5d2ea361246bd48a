"""A quick sample of bench/accuracy.py, with the special cases."""

import numpy as np
import pytest
import ulps
from elementwise import COMPLEXES, FLOATS, apply_all, assert_exact, moderate
from ulps import check

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

f32 = np.float32


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_real(ndrun, flushes, dtype):
    check(ndrun, flushes, ulps.UNARY, ulps.real_inputs(dtype, 1, 8000))
    check(ndrun, flushes, ulps.BINARY, ulps.real_inputs(dtype, 2, 8000))


def test_real_on_the_least_device(ndrun, flushes):
    check(ndrun, flushes, ulps.UNARY, ulps.real_inputs(f32, 1, 8000), "--target=portable")


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex(ndrun, flushes, dtype):
    check(ndrun, flushes, ulps.COMPLEX_UNARY, ulps.complex_inputs(dtype, 1, 4000))
    check(ndrun, flushes, ulps.COMPLEX_BINARY, ulps.complex_inputs(dtype, 2, 4000))


@pytest.mark.parametrize("dtype", FLOATS[2:], ids=str)
def test_representable_powers_and_logarithms_are_exact(ndrun, dtype):
    powers = [(a, b) for a in range(-200, 200) for b in range(25) if abs(a**b) < 2**24]
    x = list(np.array(powers, dtype).T.copy())
    assert_exact(ndrun, {"pow": np.array([a**b for a, b in powers], dtype)}, x)
    whole = np.arange(11).astype(dtype)
    assert_exact(ndrun, {"log10": whole}, [(10 ** np.arange(11)).astype(dtype)])
    assert_exact(ndrun, {"log2": whole}, [np.exp2(whole)])


def test_fastmath_approximates(ndrun):
    x = np.linspace(0.1, 1.4, 100, dtype=f32)
    names = ["exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "sqrt", "atan"]
    results = apply_all(ndrun, {f"{name} fastmath": f32 for name in names}, [x])
    for name, got in zip(names, results.values(), strict=True):
        np.testing.assert_allclose(got, getattr(np, name)(x), rtol=1e-2, atol=1e-3, err_msg=name)


def test_fastmath_binary(ndrun):
    rng = np.random.default_rng(0)
    a, b = np.abs(moderate(rng, f32, 100, 2)), moderate(rng, f32, 100, 2)
    results = apply_all(ndrun, {"pow fastmath": f32, "div fastmath": f32}, [a, b])
    np.testing.assert_allclose(list(results.values()), [a**b, a / b], rtol=1e-3)


def test_fastmath_powers_keep_their_signs(ndrun):
    a, b = f32([-2, -2, -2, 0, 0, 3]), f32([3, -2, 0.5, 0, 2, 0])
    (got,) = apply_all(ndrun, {"pow fastmath": f32}, [a, b]).values()
    np.testing.assert_allclose(got, a**b, rtol=1e-3)
