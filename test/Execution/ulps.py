"""The inexact functions: references of higher precision, hard inputs, and errors in ULP."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import ml_dtypes
import numpy as np
from elementwise import (
    Array,
    apply_all,
    assert_none,
    excused,
    grid,
    moderate,
    parts,
    random_bits,
    special,
)
from numpy.typing import DTypeLike

PI = 4 * np.arctan(np.longdouble(1))


def erf(x: Array) -> Array:
    """Taylor's series about the nearest multiple of 1/64."""
    nodes = np.arange(7 * 64 + 1).astype(np.longdouble) / 64
    slopes = 2 / np.sqrt(PI) * np.exp(-(nodes**2))
    term, values = nodes * slopes, np.zeros_like(nodes)
    for n in range(1, 200):
        values, term = values + term, term * 2 * nodes**2 / (2 * n + 1)
    coefficients, before, hermite = [values], np.zeros_like(nodes), np.ones_like(nodes)
    for n in range(10):
        coefficients.append((-1) ** n * hermite * slopes / math.factorial(n + 1))
        before, hermite = hermite, 2 * nodes * hermite - 2 * n * before
    size = np.minimum(np.abs(x), 7)
    nearest = np.rint(np.nan_to_num(size.astype(float)) * 64).astype(int)
    offset, total = size - nearest / 64, np.zeros_like(x)
    for coefficient in reversed(coefficients):
        total = total * offset + coefficient.astype(x.dtype)[nearest]
    return np.copysign(total, x)


def named(names: str) -> dict[str, Callable[..., Array]]:
    return {name: getattr(np, name) for name in names.split()}


ELEMENTARY = named(
    "exp exp2 expm1 log log2 log10 log1p "
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
)
UNARY = ELEMENTARY | {"erf": erf}
BINARY = named("pow atan2 hypot logaddexp")


def complex_log1p(z: Array) -> Array:
    """NumPy's loses the real part near zero."""
    near = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2
    result = np.log1p(z)
    result.real = np.where(np.abs(z) < 0.5, near, result.real)
    return result


def complex_exp2(z: Array) -> Array:
    """The angle is rounded to the operand's type, as in NumPy."""
    angle = z.imag * z.imag.dtype.type(np.log(2))
    return np.exp(z.real * np.log(np.longdouble(2)) + 1j * angle.astype(np.longdouble))


COMPLEX_UNARY = ELEMENTARY | named("sqrt abs angle sign reciprocal") | {"log1p": complex_log1p}
COMPLEX_BINARY = {"div": np.divide}


def quiet(x: Array) -> Array:
    """The C library's pow(NaN, 0) and hypot(NaN, inf) differ for a signalling NaN."""
    return np.where(np.isnan(x), np.nan, x)


def reference(name: str, inputs: list[Array]) -> Array:
    dtype = inputs[0].dtype
    if dtype.kind == "c" and name == "exp2":
        return complex_exp2(*inputs)
    if dtype.kind == "c":
        return (COMPLEX_UNARY | COMPLEX_BINARY)[name](*(x.astype(np.clongdouble) for x in inputs))
    wide = np.longdouble if dtype == np.float64 else np.float64
    return (UNARY | BINARY)[name](*(quiet(x.astype(wide)) for x in inputs))


def errors(name: str, got: Array, want: Array, inputs: list[Array], flushes: bool) -> Array:
    """In last places of the larger part; infinite for a wrong NaN or sign of a real zero."""
    info = ml_dtypes.finfo(got.dtype)
    exact = parts(want)
    overflow = np.ldexp(exact.dtype.type(1), info.maxexp)
    exact = np.clip(exact, -overflow, overflow)
    found = np.clip(parts(got).astype(exact.dtype), -overflow, overflow)
    size = np.abs(exact).max(axis=1, keepdims=True)
    if name == "logaddexp":
        # The larger operand and the logarithm added to it can cancel without limit.
        size = np.fmax(size, np.minimum(np.abs(parts(np.maximum(*inputs).astype(float))), 1))
    exponent = np.frexp(np.clip(size, float(info.tiny), float(info.max)))[1]
    distance = np.abs(found - exact)
    if flushes and info.minexp == -126:
        # A subnormal term may have been dropped on the way.
        distance[distance < 2 * float(info.tiny)] = 0
    error = np.ldexp(distance, info.nmant + 1 - exponent).astype(float)
    error[np.isnan(error)] = np.inf
    error[np.isnan(found) & np.isnan(exact)] = 0
    if got.dtype.kind != "c":
        error[(exact == 0) & (np.signbit(found) != np.signbit(exact))] = np.inf
    return np.where(excused(inputs) & flushes, 0, error.max(axis=1))


def bound(dtype: np.dtype[Any]) -> int:
    """What the contract allows."""
    return 8 if dtype.kind == "c" else 1 if dtype.itemsize == 2 else 4


def check(
    ndrun: Callable[..., Any], flushes: bool, names: Iterable[str], inputs: list[Array], *flags: str
) -> None:
    """Each named function is within the contract's bound."""
    dtype = inputs[0].dtype
    dtypes = {name: inputs[0].real.dtype if name in ("abs", "angle") else dtype for name in names}
    for name, got in apply_all(ndrun, dtypes, inputs, *flags).items():
        want = reference(name, inputs)
        wrong = errors(name, got, want, inputs, flushes) > bound(dtype)
        assert_none(wrong, name, inputs, got, want)


def hard(rng: np.random.Generator, dtype: DTypeLike, count: int) -> Array:
    """Neighbours of zeros, poles, thresholds of overflow and seams between formulas."""
    info = ml_dtypes.finfo(dtype)
    logs = np.log([float(info.max), float(info.tiny), float(info.smallest_subnormal)])
    seams = [0.5, 0.625, 1, 2, 2**0.5, 0.5**0.5, np.log(2) / 2, 2.0**20, 2.0**40, info.maxexp]
    # The f32 and the f64 that are nearest to multiples of pi / 2.
    worst = [math.ldexp(16367173, 72), math.ldexp(6381956970095103, 797)]
    centres = np.array([*seams, *worst, *logs, logs[0] + np.log(2)])
    scattered = rng.choice(centres, count) * (1 + moderate(rng, float, count, 26) * 2.0**-28)
    right_angles = np.rint(np.exp2(rng.uniform(0, 45, count))) * PI / 2
    values = np.concatenate([centres, scattered, right_angles.astype(float)])
    return (values * rng.choice([-1, 1], len(values))).astype(dtype)


def real_inputs(dtype: DTypeLike, arity: int, count: int, seed: int = 0) -> list[Array]:
    """`count` random bit patterns or, of a half, all of them; and half as many harder cases."""
    dtype = np.dtype(dtype)
    if dtype.itemsize == 2 and arity == 1:
        return [np.arange(1 << 16, dtype=np.uint16).view(dtype)]
    rng = np.random.default_rng(seed)
    columns = [
        [
            x,
            random_bits(rng, dtype, count),
            moderate(rng, dtype, count // 4),
            hard(rng, dtype, count // 8),
        ]
        for x in grid(special(dtype), arity)
    ]
    if arity == 2:
        # Powers that neither overflow nor vanish, however near to 1 the base is.
        base = np.abs(np.concatenate(columns[0][1:])[::4])
        limit = np.log(float(ml_dtypes.finfo(dtype).max))
        exponent = rng.uniform(-limit, limit, len(base)) / np.log(base.astype(float))
        columns = [[*columns[0], base], [*columns[1], exponent.astype(dtype)]]
    return [np.concatenate(column) for column in columns]


def complex_inputs(dtype: DTypeLike, arity: int, count: int, seed: int = 0) -> list[Array]:
    """Finite numbers: of any size, of moderate size, and near the unit circle."""
    rng = np.random.default_rng(seed)
    info = np.finfo(dtype)
    # The exponential overflows twice over, but its imaginary part does not.
    steep = np.array([complex(2 * np.log(info.max) + 4, 256 * info.smallest_subnormal)], dtype)

    def column() -> Array:
        circle = np.exp(1j * moderate(rng, float, count // 4, 20)) * 1j ** rng.integers(
            0, 4, count // 4
        )
        z = np.concatenate(
            [
                random_bits(rng, dtype, count),
                moderate(rng, dtype, count),
                circle.astype(dtype),
                steep,
            ]
        )
        return np.where(np.isfinite(z), z, 0.5)

    return [column() for _ in range(arity)]
