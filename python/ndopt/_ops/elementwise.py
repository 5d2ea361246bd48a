"""The elementwise functions that are one op each."""

from __future__ import annotations

import operator

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._tracing.operands import kind_of, operand
from .._tracing.operation import operation
from . import ufuncs
from .ufuncs import apply, binary, combining, compare, like, logical, unary

add = combining(
    "add",
    """The sum.
    >>> print(nd.add([1, 2], 10))
    [11 12]
    """,
)
subtract = binary(
    "subtract",
    """The difference.
    >>> print(nd.subtract([1, 2], 10))
    [-9 -8]
    """,
    "sub",
)
multiply = combining(
    "multiply",
    """The product.
    >>> print(nd.multiply([1, 2], 10))
    [10 20]
    """,
    "mul",
)
divide = binary(
    "divide",
    """The quotient; that of integers is a float.
    >>> print(nd.divide([1, 2], 4))
    [0.25 0.5 ]
    """,
    "div",
)
floor_divide = binary(
    "floor_divide",
    """The quotient rounded down; an integer over zero is 0.
    >>> print(nd.floor_divide([7, -7], 2))
    [ 3 -4]
    """,
)
remainder = binary(
    "remainder",
    """The remainder with the sign of the divisor.
    >>> print(nd.remainder([7, -7], 3))
    [1 2]
    """,
)
fmod = binary(
    "fmod",
    """The remainder with the sign of the dividend.
    >>> print(nd.fmod([7, -7], 3))
    [ 1 -1]
    """,
)
pow = binary(
    "pow",
    """`x1` to the power `x2`.
    >>> print(nd.pow([2, 3], 2))
    [4 9]
    """,
    ufuncs.power,
)
negative = unary(
    "negative",
    """The negation.
    >>> print(nd.negative([1, -2]))
    [-1  2]
    """,
)
positive = unary(
    "positive",
    """A copy.
    >>> print(nd.positive([1, -2]))
    [ 1 -2]
    """,
)
abs = unary(
    "abs",
    """The magnitude.
    >>> print(nd.abs([1, -2]))
    [1 2]
    """,
)
sign = unary(
    "sign",
    """`x` over its magnitude, or 0.
    >>> print(nd.sign([3, 0, -2]))
    [ 1  0 -1]
    """,
)
square = unary(
    "square",
    """`x` times itself.
    >>> print(nd.square([3, -2]))
    [9 4]
    """,
)
sqrt = unary(
    "sqrt",
    """The square root.
    >>> print(nd.sqrt([4.0, 9.0]))
    [2. 3.]
    """,
)
reciprocal = unary(
    "reciprocal",
    """One over `x`, in the type of `x`.
    >>> print(nd.reciprocal([2.0, 4.0]))
    [0.5  0.25]
    """,
    ufuncs.reciprocal,
)
hypot = binary(
    "hypot",
    """The square root of the sum of squares, without overflow.
    >>> print(nd.hypot([3.0], 4.0))
    [5.]
    """,
)

floor = unary(
    "floor",
    """Rounds down.
    >>> print(nd.floor([1.5, -1.5]))
    [ 1. -2.]
    """,
)
ceil = unary(
    "ceil",
    """Rounds up.
    >>> print(nd.ceil([1.5, -1.5]))
    [ 2. -1.]
    """,
)
trunc = unary(
    "trunc",
    """Rounds towards zero.
    >>> print(nd.trunc([1.5, -1.5]))
    [ 1. -1.]
    """,
)
rint = unary(
    "rint",
    """Rounds to the nearest integer, ties to even, as a float.
    >>> print(nd.rint([1.5, 2.5]))
    [2. 2.]
    """,
    "round",
)
copysign = binary(
    "copysign",
    """The magnitude of `x1` with the sign of `x2`.
    >>> print(nd.copysign([1.0, -2.0], -1.0))
    [-1. -2.]
    """,
)
nextafter = binary(
    "nextafter",
    """The float next to `x1` in the direction of `x2`.
    >>> print(nd.nextafter([2.0**52], nd.inf))
    [4.50359963e+15]
    """,
)
signbit = unary(
    "signbit",
    """Whether the sign bit is set.
    >>> print(nd.signbit([0.0, -0.0]))
    [False  True]
    """,
)
isnan = unary(
    "isnan",
    """Whether any part is NaN.
    >>> print(nd.isnan([1.0, nd.nan]))
    [False  True]
    """,
)
isinf = unary(
    "isinf",
    """Whether any part is infinite.
    >>> print(nd.isinf([1.0, -nd.inf]))
    [False  True]
    """,
)
isfinite = unary(
    "isfinite",
    """Whether every part is finite.
    >>> print(nd.isfinite([1.0, nd.nan]))
    [ True False]
    """,
)

exp = unary(
    "exp",
    """e to the power `x`.
    >>> print(nd.exp([0.0, 1.0]))
    [1.         2.71828183]
    """,
)
exp2 = unary(
    "exp2",
    """2 to the power `x`.
    >>> print(nd.exp2([0.0, 3.0]))
    [1. 8.]
    """,
)
expm1 = unary(
    "expm1",
    """`exp(x) - 1`, accurate near 0.
    >>> print(nd.expm1([1e-20]))
    [1.e-20]
    """,
)
log = unary(
    "log",
    """The natural logarithm.
    >>> print(nd.log([1.0, 2.0]))
    [0.         0.69314718]
    """,
)
log2 = unary(
    "log2",
    """The logarithm to base 2.
    >>> print(nd.log2([1.0, 8.0]))
    [0. 3.]
    """,
)
log10 = unary(
    "log10",
    """The logarithm to base 10.
    >>> print(nd.log10([1.0, 100.0]))
    [0. 2.]
    """,
)
log1p = unary(
    "log1p",
    """`log(1 + x)`, accurate near 0.
    >>> print(nd.log1p([1e-20]))
    [1.e-20]
    """,
)
logaddexp = binary(
    "logaddexp",
    """`log(exp(x1) + exp(x2))`, without overflow.
    >>> print(nd.logaddexp([1000.0], 1000.0))
    [1000.69314718]
    """,
)
erf = unary(
    "erf",
    """The error function.
    >>> print(nd.erf([0.0, 1.0]))
    [0.         0.84270079]
    """,
    like(np.tanh, "erf"),
)

sin = unary(
    "sin",
    """The sine.
    >>> print(nd.sin([0.0, 1.0]))
    [0.         0.84147098]
    """,
)
cos = unary(
    "cos",
    """The cosine.
    >>> print(nd.cos([0.0, 1.0]))
    [1.         0.54030231]
    """,
)
tan = unary(
    "tan",
    """The tangent.
    >>> print(nd.tan([0.0, 1.0]))
    [0.         1.55740772]
    """,
)
asin = unary(
    "asin",
    """The inverse sine.
    >>> print(nd.asin([0.0, 1.0]))
    [0.         1.57079633]
    """,
)
acos = unary(
    "acos",
    """The inverse cosine.
    >>> print(nd.acos([0.0, 1.0]))
    [1.57079633 0.        ]
    """,
)
atan = unary(
    "atan",
    """The inverse tangent.
    >>> print(nd.atan([0.0, 1.0]))
    [0.         0.78539816]
    """,
)
atan2 = binary(
    "atan2",
    """The angle of the point with y = `x1` and x = `x2`.
    >>> print(nd.atan2([1.0], -1.0))
    [2.35619449]
    """,
)
sinh = unary(
    "sinh",
    """The hyperbolic sine.
    >>> print(nd.sinh([0.0, 1.0]))
    [0.         1.17520119]
    """,
)
cosh = unary(
    "cosh",
    """The hyperbolic cosine.
    >>> print(nd.cosh([0.0, 1.0]))
    [1.         1.54308063]
    """,
)
tanh = unary(
    "tanh",
    """The hyperbolic tangent.
    >>> print(nd.tanh([0.0, 1.0]))
    [0.         0.76159416]
    """,
)
asinh = unary(
    "asinh",
    """The inverse hyperbolic sine.
    >>> print(nd.asinh([0.0, 1.0]))
    [0.         0.88137359]
    """,
)
acosh = unary(
    "acosh",
    """The inverse hyperbolic cosine.
    >>> print(nd.acosh([1.0, 2.0]))
    [0.        1.3169579]
    """,
)
atanh = unary(
    "atanh",
    """The inverse hyperbolic tangent.
    >>> print(nd.atanh([0.0, 0.5]))
    [0.         0.54930614]
    """,
)

equal = compare(
    "equal",
    """`x1 == x2`.
    >>> print(nd.equal([1, 2, 3], 2))
    [False  True False]
    """,
    operator.eq,
)
not_equal = compare(
    "not_equal",
    """`x1 != x2`.
    >>> print(nd.not_equal([1, 2, 3], 2))
    [ True False  True]
    """,
    operator.ne,
)
less = compare(
    "less",
    """`x1 < x2`.
    >>> print(nd.less([1, 2, 3], 2))
    [ True False False]
    """,
    operator.lt,
)
less_equal = compare(
    "less_equal",
    """`x1 <= x2`.
    >>> print(nd.less_equal([1, 2, 3], 2))
    [ True  True False]
    """,
    operator.le,
)
greater = compare(
    "greater",
    """`x1 > x2`.
    >>> print(nd.greater([1, 2, 3], 2))
    [False False  True]
    """,
    operator.gt,
)
greater_equal = compare(
    "greater_equal",
    """`x1 >= x2`.
    >>> print(nd.greater_equal([1, 2, 3], 2))
    [False  True  True]
    """,
    operator.ge,
)
minimum = combining(
    "minimum",
    """The lesser, or NaN if either is; -0 is below +0.
    >>> print(nd.minimum([1, 2, 3], 2))
    [1 2 2]
    """,
)
maximum = combining(
    "maximum",
    """The greater, or NaN if either is; -0 is below +0.
    >>> print(nd.maximum([1, 2, 3], 2))
    [2 2 3]
    """,
)

logical_and = combining(
    "logical_and",
    """Whether both are true.
    >>> print(nd.logical_and([True, False], True))
    [ True False]
    """,
    logical("logical_and"),
)
logical_or = combining(
    "logical_or",
    """Whether either is true.
    >>> print(nd.logical_or([True, False], True))
    [ True  True]
    """,
    logical("logical_or"),
)
logical_xor = combining(
    "logical_xor",
    """Whether exactly one is true.
    >>> print(nd.logical_xor([True, False], True))
    [False  True]
    """,
    logical("logical_xor"),
)
logical_not = unary(
    "logical_not",
    """Whether `x` is false.
    >>> print(nd.logical_not([True, False]))
    [False  True]
    """,
    logical("logical_not"),
)
bitwise_and = combining(
    "bitwise_and",
    """The bits set in both.
    >>> print(nd.bitwise_and([3, 4], 6))
    [2 4]
    """,
)
bitwise_or = combining(
    "bitwise_or",
    """The bits set in either.
    >>> print(nd.bitwise_or([3, 4], 6))
    [7 6]
    """,
)
bitwise_xor = binary(
    "bitwise_xor",
    """The bits set in exactly one.
    >>> print(nd.bitwise_xor([3, 4], 6))
    [5 2]
    """,
)
bitwise_invert = unary(
    "bitwise_invert",
    """Flips every bit.
    >>> print(nd.bitwise_invert([0, 5]))
    [-1 -6]
    """,
)
bitwise_left_shift = binary(
    "bitwise_left_shift",
    """Shifts `x1` left by `x2` bits.
    >>> print(nd.bitwise_left_shift([1, 3], 2))
    [ 4 12]
    """,
)
bitwise_right_shift = binary(
    "bitwise_right_shift",
    """Shifts `x1` right, keeping its sign.
    >>> print(nd.bitwise_right_shift([8, -8], 2))
    [ 2 -2]
    """,
)

conj = unary(
    "conj",
    """The complex conjugate.
    >>> print(nd.conj([1 + 2j]))
    [1.-2.j]
    """,
)


@operation
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """`x1` where `condition` holds, and `x2` elsewhere."""
    operands = [operand(item) for item in (condition, x1, x2)]
    dtype = dtypes.promote(*map(kind_of, operands[1:]))
    return apply("where", operands, [dtypes.BOOL, dtype, dtype, dtype])
