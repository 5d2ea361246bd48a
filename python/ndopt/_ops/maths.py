"""Elementwise functions that are short formulas of others."""

from __future__ import annotations

import builtins
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import INT64, DType, DTypeLike, as_dtype
from .._tracing.numbers import derive, peek
from .._tracing.operands import Operand, cast, deliver, is_weak, kind_of, lift, operand
from .._tracing.operation import operation
from .._tracing.trace import current
from .._tracing.tracer import Tracer
from . import elementwise as el
from .elementwise import where
from .inspection import finfo
from .ufuncs import Rule, apply, binary, combining, finish, like, two_results, unary
from .views import as_array


def _formula(ufunc: np.ufunc, compute: Callable[..., Array]) -> Rule:
    """On the types that `ufunc` would use. Halves are rounded once, at the end."""

    def rule(*operands: Operand) -> Tracer:
        *loop, result = dtypes.resolve(ufunc, *map(kind_of, operands))
        pairs = zip(operands, loop, strict=True)
        wide = [lift(lift(x, dtype), dtypes.widened(dtype)) for x, dtype in pairs]
        return lift(compute(*wide), result)

    return rule


def _scaled(numerator: float, denominator: float) -> Callable[[Array], Array]:
    return lambda x: x * (x.dtype.type(numerator) / x.dtype.type(denominator))


def _cube_root(x: Array) -> Array:
    size = el.abs(x)
    root = el.pow(size, 1 / 3)
    # A step of Newton's method makes up for the rounding of the exponent.
    better = root - (root - size / (root * root)) / 3
    return el.copysign(where(el.isfinite(better), better, root), x)


def _step(x: Array, at_zero: Array) -> Array:
    return where(x == 0, at_zero, where(el.isnan(x), x, x > 0))


def _log2_of_sum(a: Array, b: Array) -> Array:
    return where(a == b, a + 1, el.maximum(a, b) + el.log1p(el.exp2(-abs(a - b))) / math.log(2))


def _spacing(x: Operand) -> Tracer:
    x = lift(x, dtypes.resolve(np.spacing, kind_of(x))[-1])
    # NumPy measures upwards for halves, and away from zero for the others.
    away = el.nextafter(x, np.inf) if x.itemsize == 2 else el.nextafter(x, _far_end(x))
    return lift(where(el.isinf(x), np.nan, away - x))


def _far_end(x: Array) -> Array:
    return where(x < 0, lift(-np.inf, x.dtype), np.inf)


def _split_exponent(x: Array) -> tuple[Array, Array]:
    """`frexp` of a float32 or a float64."""
    info = np.finfo(x.dtype)
    is_subnormal = abs(x) < info.smallest_normal
    bits = where(is_subnormal, x * 2.0**info.bits, x).view(f"i{x.itemsize}")
    field, of_half = 2 * info.maxexp - 1, info.maxexp - 2
    exponent = ((bits >> info.nmant) & field) - of_half - where(is_subnormal, info.bits, 0)
    fraction = ((bits & ~(field << info.nmant)) | (of_half << info.nmant)).view(x.dtype)
    is_special = (x == 0) | ~el.isfinite(x)
    return where(is_special, x, fraction), where(is_special, 0, exponent)


def _ldexp(x: Operand, n: Operand) -> Tracer:
    kinds = [kind_of(x), kind_of(n)]
    if not any(isinstance(kind, np.dtype) for kind in kinds):
        kinds = [*map(dtypes.as_dtype, kinds)]
    dtype = dtypes.resolve(np.ldexp, *kinds)[-1]
    wide = dtypes.widened(dtype)
    info, (result, exponent) = np.finfo(wide), _split_exponent(lift(lift(x, dtype), wide))
    reach = 2 * info.maxexp - 8
    total = clip(exponent + clip(lift(n, INT64), -2 * reach, 2 * reach), -reach, reach)
    # Each half is the exponent of a normal float, and only the second product can round.
    for half in (total // 2, total - total // 2):
        biased = lift(half + (info.maxexp - 1), np.dtype(f"i{wide.itemsize}"))
        result = result * (biased << info.nmant).view(wide)
    return lift(result, dtype)


fabs = unary(
    "fabs",
    """The magnitude of a real number, as a float.
    >>> print(nd.fabs([-2, 3]))
    [2. 3.]
    """,
    like(np.fabs, "abs"),
)
cbrt = unary(
    "cbrt",
    """The real cube root.
    >>> print(nd.cbrt([-8.0, 27.0]))
    [-2.  3.]
    """,
    _formula(np.cbrt, _cube_root),
)
deg2rad = unary(
    "deg2rad",
    """Degrees as radians.
    >>> print(nd.deg2rad([180.0]))
    [3.14159265]
    """,
    _formula(np.deg2rad, _scaled(math.pi, 180)),
)
rad2deg = unary(
    "rad2deg",
    """Radians as degrees.
    >>> print(nd.rad2deg([nd.pi]))
    [180.]
    """,
    _formula(np.rad2deg, _scaled(180, math.pi)),
)
spacing = unary(
    "spacing",
    """The distance to the next float away from zero.
    >>> print(nd.spacing([2.0**52]))
    [1.]
    """,
    _spacing,
)
float_power = binary(
    "float_power",
    """`x1` to the power `x2`, in float64 at least.
    >>> print(nd.float_power([2, 4], -1))
    [0.5  0.25]
    """,
    _formula(np.float_power, el.pow),
)
heaviside = binary(
    "heaviside",
    """0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.
    >>> print(nd.heaviside([-2.0, 0.0, 3.0], 0.5))
    [0.  0.5 1. ]
    """,
    _formula(np.heaviside, _step),
)
logaddexp2 = binary(
    "logaddexp2",
    """`log2(2**x1 + 2**x2)`, without overflow.
    >>> print(nd.logaddexp2([2000.0], 2000.0))
    [2001.]
    """,
    _formula(np.logaddexp2, _log2_of_sum),
)
ldexp = binary(
    "ldexp",
    """`x1 * 2**x2` for integers `x2`, rounded once.
    >>> print(nd.ldexp([3.0], 4))
    [48.]
    """,
    _ldexp,
)
fmin = combining(
    "fmin",
    """The lesser, or the one that is not NaN.
    >>> print(nd.fmin([1.0, nd.nan], 2.0))
    [1. 2.]
    """,
    _formula(np.fmin, lambda a, b: where((a <= b) | el.isnan(b), a, b)),
)
fmax = combining(
    "fmax",
    """The greater, or the one that is not NaN.
    >>> print(nd.fmax([3.0, nd.nan], 2.0))
    [3. 2.]
    """,
    _formula(np.fmax, lambda a, b: where((a >= b) | el.isnan(b), a, b)),
)


def _as_real_float(x: ArrayLike) -> Tracer:
    x = operand(x)
    return lift(x, dtypes.resolve(np.spacing, kind_of(x))[-1])


def _frexp(x: Operand) -> tuple[Array, Array]:
    x = _as_real_float(x)
    fraction, exponent = _split_exponent(lift(x, dtypes.widened(x.dtype)))
    return lift(fraction, x.dtype), lift(exponent, np.dtype(np.int32))


def _modf(x: Operand) -> tuple[Array, Array]:
    x = _as_real_float(x)
    whole = el.trunc(x)
    return el.copysign(where(el.isinf(x), 0, x - whole), x), whole


def _divmod(x1: Operand, x2: Operand) -> tuple[Array, Array]:
    return el.floor_divide(x1, x2), el.remainder(x1, x2)


@operation
def frexp(x: ArrayLike, /, *outputs: Array | None, **options: Any) -> tuple[Array, Array]:
    """A fraction from 0.5 to 1 and an exponent, whose `ldexp` is `x`.

    They go to any `outputs`. The `options` are those of `add`, where `out` is a pair.

    >>> print(*nd.frexp([48.0]))
    [0.75] [6]
    """
    return two_results("frexp", _frexp, [x], *outputs, **options)


@operation
def modf(x: ArrayLike, /, *outputs: Array | None, **options: Any) -> tuple[Array, Array]:
    """The fractional and the whole part of `x`, both with its sign.

    `outputs` and `options` are as for `frexp`.

    >>> print(*nd.modf([-2.5]))
    [-0.5] [-2.]
    """
    return two_results("modf", _modf, [x], *outputs, **options)


@operation
def divmod(
    x1: ArrayLike, x2: ArrayLike, /, *outputs: Array | None, **options: Any
) -> tuple[Array, Array]:
    """The `floor_divide` and the `remainder` of `x1` by `x2`.

    `outputs` and `options` are as for `frexp`.

    >>> print(*nd.divmod([7, -7], 2))
    [ 3 -4] [1 1]
    """
    return two_results("divmod", _divmod, [x1, x2], *outputs, **options)


@operation
def angle(z: ArrayLike, out: Array | None = None, *, deg: bool = False) -> Array:
    """The argument of a complex number `z`, from -pi to pi; with `deg`, from -180 to 180.

    The result may go to `out`, which NumPy's lacks. A boolean in its place is taken for `deg`.

    >>> print(nd.angle([1j, -1], deg=True))
    [ 90. 180.]
    """
    # NumPy's second parameter is `deg`.
    if isinstance(out, bool):
        out, deg = None, out
    z = operand(z)
    dtype = dtypes.resolve(np.sin, kind_of(z))[0]
    radians = apply("angle", [z], [dtype, dtypes.part_of(dtype)])
    return deliver(radians * (180 / np.pi) if deg else radians, out, broadcasts=True)


@operation
def round(a: ArrayLike, decimals: int = 0, out: Array | None = None) -> Array:
    """Rounds `a` to the nearest multiple of `10 ** -decimals`, ties to even.

    The result may go to `out`.

    >>> print(nd.round([1.25, 2.5], 1))
    [1.2 2.5]
    """
    a = lift(a)
    places = operator.index(decimals)
    if dtypes.is_integer(a.dtype) and places >= 0:
        return deliver(cast(a, a.dtype), out)
    if places == 0:
        return deliver(el.rint(a), out)
    if a.dtype.kind == "c":
        parts = [round(a.real, places), round(a.imag, places)]
        return deliver(apply("complex", parts, [a.real.dtype, a.real.dtype, a.dtype]), out)
    scale = 10.0 ** max(places, -places)
    rounded = el.rint(a * scale) / scale if places > 0 else el.rint(a / scale) * scale
    return deliver(lift(rounded, a.dtype), out)


@operation
def clip(
    a: ArrayLike,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Array | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    where: ArrayLike = True,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str = "K",
    subok: bool = True,
) -> Array:
    """Limits `a` to the range from `min` to `max`, or `a_min` to `a_max`; either may be None.

    The other parameters are those of `add`. Complex numbers are refused.

    >>> print(nd.clip([1, 5, 9], 2, 6))
    [2 5 6]
    """
    a = lift(a)
    if dtype is not None and not dtypes.can_cast(a.dtype, as_dtype(dtype), casting):
        raise TypeError(f"cannot cast from {a.dtype} to {as_dtype(dtype)} by the rule {casting!r}")
    a = cast(a, a.dtype if dtype is None else as_dtype(dtype))
    result: Array = a
    for name, limit, bounds in (
        ("min", el.maximum, (min, a_min)),
        ("max", el.minimum, (max, a_max)),
    ):
        given = [operand(bound) for bound in bounds if bound is not None]
        if len(given) > 1:
            raise ValueError(f"{name} and a_{name} cannot both be given")
        for bound in given:
            if kind_of(bound) is int and dtypes.is_integer(a.dtype):
                bound = _within(bound, a.dtype, name)
            result = limit(result, bound, dtype=dtype, casting=casting)
    return finish(result, out, where, casting, order)


def _within(bound: Operand, dtype: DType, side: str) -> Operand:
    """A bound beyond its own end of the type limits nothing."""
    end = getattr(np.iinfo(dtype), side)
    if is_weak(bound):
        return lift(
            (el.maximum if side == "min" else el.minimum)(bound, builtins.min(end, 2**63 - 1)),
            dtype,
        )
    if side == "min":
        return derive(builtins.max, bound, end)
    # A saved module's integers are never that large.
    return (
        bound
        if end >= 2**63 and current().standalone and peek(bound) < 2**63
        else derive(builtins.min, bound, end)
    )


@operation
def fix(x: ArrayLike, out: Array | None = None) -> Array:
    """`x` rounded towards zero, as by `trunc`.

    The result may go to `out`.

    >>> print(nd.fix([-2.7, 2.7]))
    [-2.  2.]
    """
    return el.trunc(x, out)


@operation
def sinc(x: ArrayLike) -> Array:
    """`sin(pi * x) / (pi * x)`, which is 1 at 0.

    >>> print(nd.sinc([0.0, 0.5]))
    [1.         0.63661977]
    """
    angle = lift(x) * math.pi
    return where(angle == 0, 1, el.sin(angle) / angle)


def _is_infinity(x: ArrayLike, infinity: float, out: Array | None) -> Array:
    x = lift(x)
    if x.dtype.kind == "c":
        raise TypeError("the sign of a complex infinity is ambiguous")
    return deliver(x == infinity, out, broadcasts=True)


@operation
def isposinf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each element of `x` is positive infinity.

    The result may go to `out`.

    >>> print(nd.isposinf([nd.inf, -nd.inf]))
    [ True False]
    """
    return _is_infinity(x, np.inf, out)


@operation
def isneginf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each element of `x` is negative infinity.

    The result may go to `out`.

    >>> print(nd.isneginf([nd.inf, -nd.inf]))
    [False  True]
    """
    return _is_infinity(x, -np.inf, out)


@operation
def _make_finite(
    x: Array, nan: ArrayLike, posinf: ArrayLike | None, neginf: ArrayLike | None, in_place: bool
) -> Array:
    result = lift(x) if in_place else cast(lift(x), x.dtype)
    if dtypes.is_inexact(x.dtype):
        greatest = finfo(x.dtype).max
        high, low = greatest if posinf is None else posinf, -greatest if neginf is None else neginf
        for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
            ends = where(part > 0, lift(high, part.dtype), lift(low, part.dtype))
            finite = where(el.isinf(part), ends, part)
            part[...] = where(el.isnan(part), lift(nan, part.dtype), finite)
    return result


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """`x` with `nan` for NaN, and `posinf` and `neginf` for infinities.

    Those are by default the ends of the type. Without `copy`, an array is changed in place.

    >>> print(nd.nan_to_num([nd.nan, nd.inf, 1.0], posinf=9.0))
    [0. 9. 1.]
    """
    array: Any = x if isinstance(x, np.ndarray) and not copy else as_array(x)
    return _make_finite(array, nan, posinf, neginf, not copy)
