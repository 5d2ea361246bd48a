"""The elementwise functions."""

from __future__ import annotations

import builtins
import operator

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import DType
from .._tracing.numbers import derive, peek
from .._tracing.operands import Operand, cast, deliver, is_weak, kind_of, lift, operand
from .._tracing.operation import operation
from .._tracing.trace import current
from .._tracing.tracer import Tracer
from . import ufuncs
from .ufuncs import apply, binary, combining, compare, like, logical, unary

add = combining("add", "The sum.")
subtract = binary("subtract", "The difference.", "sub")
multiply = combining("multiply", "The product.", "mul")
divide = binary("divide", "The quotient; that of integers is a float.", "div")
floor_divide = binary("floor_divide", "The quotient rounded down; an integer over zero is 0.")
remainder = binary("remainder", "The remainder with the sign of the divisor.")
fmod = binary("fmod", "The remainder with the sign of the dividend.")
pow = binary("pow", "`x1` to the power `x2`.", ufuncs.power)
negative = unary("negative", "The negation.")
positive = unary("positive", "A copy.")
abs = unary("abs", "The magnitude.")
sign = unary("sign", "`x` over its magnitude, or 0.")
square = unary("square", "`x` times itself.")
sqrt = unary("sqrt", "The square root.")
reciprocal = unary("reciprocal", "One over `x`, in the type of `x`.", ufuncs.reciprocal)
hypot = binary("hypot", "The square root of the sum of squares, without overflow.")

floor = unary("floor", "Rounds down.")
ceil = unary("ceil", "Rounds up.")
trunc = unary("trunc", "Rounds towards zero.")
rint = unary("rint", "Rounds to the nearest integer, ties to even, as a float.", "round")
copysign = binary("copysign", "The magnitude of `x1` with the sign of `x2`.")
nextafter = binary("nextafter", "The float next to `x1` in the direction of `x2`.")
signbit = unary("signbit", "Whether the sign bit is set.")
isnan = unary("isnan", "Whether any part is NaN.")
isinf = unary("isinf", "Whether any part is infinite.")
isfinite = unary("isfinite", "Whether every part is finite.")

exp = unary("exp", "e to the power `x`.")
exp2 = unary("exp2", "2 to the power `x`.")
expm1 = unary("expm1", "`exp(x) - 1`, accurate near 0.")
log = unary("log", "The natural logarithm.")
log2 = unary("log2", "The logarithm to base 2.")
log10 = unary("log10", "The logarithm to base 10.")
log1p = unary("log1p", "`log(1 + x)`, accurate near 0.")
logaddexp = binary("logaddexp", "`log(exp(x1) + exp(x2))`, without overflow.")
erf = unary("erf", "The error function.", like(np.tanh, "erf"))

sin = unary("sin", "The sine.")
cos = unary("cos", "The cosine.")
tan = unary("tan", "The tangent.")
asin = unary("asin", "The inverse sine.")
acos = unary("acos", "The inverse cosine.")
atan = unary("atan", "The inverse tangent.")
atan2 = binary("atan2", "The angle of the point with y = `x1` and x = `x2`.")
sinh = unary("sinh", "The hyperbolic sine.")
cosh = unary("cosh", "The hyperbolic cosine.")
tanh = unary("tanh", "The hyperbolic tangent.")
asinh = unary("asinh", "The inverse hyperbolic sine.")
acosh = unary("acosh", "The inverse hyperbolic cosine.")
atanh = unary("atanh", "The inverse hyperbolic tangent.")

equal = compare("equal", "`x1 == x2`.", operator.eq)
not_equal = compare("not_equal", "`x1 != x2`.", operator.ne)
less = compare("less", "`x1 < x2`.", operator.lt)
less_equal = compare("less_equal", "`x1 <= x2`.", operator.le)
greater = compare("greater", "`x1 > x2`.", operator.gt)
greater_equal = compare("greater_equal", "`x1 >= x2`.", operator.ge)
minimum = combining("minimum", "The lesser, or NaN if either is; -0 is below +0.")
maximum = combining("maximum", "The greater, or NaN if either is; -0 is below +0.")

logical_and = binary("logical_and", "Whether both are true.", logical("logical_and"))
logical_or = binary("logical_or", "Whether either is true.", logical("logical_or"))
logical_xor = binary("logical_xor", "Whether exactly one is true.", logical("logical_xor"))
logical_not = unary("logical_not", "Whether `x` is false.", logical("logical_not"))
bitwise_and = binary("bitwise_and", "The bits set in both.")
bitwise_or = binary("bitwise_or", "The bits set in either.")
bitwise_xor = binary("bitwise_xor", "The bits set in exactly one.")
bitwise_invert = unary("bitwise_invert", "Flips every bit.")
bitwise_left_shift = binary("bitwise_left_shift", "Shifts `x1` left by `x2` bits.")
bitwise_right_shift = binary("bitwise_right_shift", "Shifts `x1` right, keeping its sign.")

conj = unary("conj", "The complex conjugate.")


def _angle(x: Operand) -> Tracer:
    dtype = dtypes.resolve(np.sin, kind_of(x))[0]
    return apply("angle", [x], [dtype, dtypes.part_of(dtype)])


angle = unary("angle", "The argument of a complex number, from -pi to pi.", _angle)


@operation
def round(x: ArrayLike, /, decimals: int = 0, out: Array | None = None) -> Array:
    """Rounds to the nearest multiple of `10 ** -decimals`, ties to even."""
    x = lift(x)
    places = operator.index(decimals)
    if dtypes.is_integer(x.dtype) and places >= 0:
        return deliver(cast(x, x.dtype), out)
    if places == 0:
        return deliver(rint(x), out)
    if x.dtype.kind == "c":
        parts = [round(x.real, places), round(x.imag, places)]
        return deliver(apply("complex", parts, [x.real.dtype, x.real.dtype, x.dtype]), out)
    scale = 10.0 ** max(places, -places)
    rounded = rint(x * scale) / scale if places > 0 else rint(x / scale) * scale
    return deliver(lift(rounded, x.dtype), out)


@operation
def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Array | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    """Limits `x` to the range from `min` to `max`, or `a_min` to `a_max`; either may be None."""
    x = lift(x)
    result: Array = cast(x, x.dtype)
    for name, limit, bounds in (("min", maximum, (min, a_min)), ("max", minimum, (max, a_max))):
        given = [operand(bound) for bound in bounds if bound is not None]
        if len(given) > 1:
            raise ValueError(f"{name} and a_{name} cannot both be given")
        for bound in given:
            if kind_of(bound) is int and dtypes.is_integer(x.dtype):
                bound = _within(bound, x.dtype, name)
            result = limit(result, bound)
    return deliver(result, out, broadcasts=True)


def _within(bound: Operand, dtype: DType, side: str) -> Operand:
    """A bound beyond its own end of the type limits nothing."""
    end = getattr(np.iinfo(dtype), side)
    if is_weak(bound):
        return lift(
            (maximum if side == "min" else minimum)(bound, builtins.min(end, 2**63 - 1)), dtype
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
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """`x1` where `condition` holds, and `x2` elsewhere."""
    operands = [operand(item) for item in (condition, x1, x2)]
    dtype = dtypes.promote(*map(kind_of, operands[1:]))
    return apply("where", operands, [dtypes.BOOL, dtype, dtype, dtype])
