"""Rules for primitives that work element by element."""

from __future__ import annotations

import functools
from collections.abc import Callable

import jax
import numpy as np

from .._core import dtypes
from .._core.array import Array
from .._frontends import arrays, special
from .._frontends.arrays import widened, with_sign
from .._ops import copies, elementwise, manipulation, maths, views
from .._ops.elementwise import where
from .._tracing.operands import lift
from .interpreter import RULES, Rule, Step, rule

_SAME_NAMES = (
    "abs acos acosh add asin asinh atan atan2 atanh ceil conj cos cosh erf exp exp2 expm1 floor "
    "log log1p log2 nextafter sin sinh sqrt square tan tanh"
)


def _count_bits(x: Array) -> Array:
    bits = with_sign(x, "u")
    ones = int(np.iinfo(bits.dtype).max)
    pairs = bits - (bits >> 1 & ones // 3)
    nibbles = (pairs & ones // 5) + (pairs >> 2 & ones // 5)
    octets = (nibbles + (nibbles >> 4)) & ones // 17
    return octets * (ones // 255) >> 8 * (x.itemsize - 1)


def _count_leading_zeros(x: Array) -> Array:
    bits: Array = with_sign(x, "u")
    for power in range((8 * x.itemsize - 1).bit_length()):
        bits = bits | bits >> (1 << power)
    return _count_bits(~bits)


def _divide(a: Array, b: Array) -> Array:
    if dtypes.is_inexact(a.dtype):
        return a / b
    return where(b == 0, ~lift(0, a.dtype), arrays.divide_towards_zero(a, b))


def _remainder(a: Array, b: Array) -> Array:
    rest = elementwise.fmod(a, b)
    return rest if dtypes.is_inexact(a.dtype) else where(b == 0, a, rest)


def _high_product(a: Array, b: Array) -> Array:
    if a.itemsize == 8:
        raise NotImplementedError("ndopt cannot compile mulhi of 64-bit integers")
    wide = np.dtype(f"{a.dtype.kind}{2 * a.itemsize}")
    return lift(a, wide) * lift(b, wide) >> 8 * a.itemsize


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{name: getattr(elementwise, name) for name in _SAME_NAMES.split()},
    "add_any": elementwise.add,
    "and": elementwise.bitwise_and,
    "cbrt": maths.cbrt,
    "clamp": lambda low, x, high: elementwise.minimum(elementwise.maximum(x, low), high),
    "clz": _count_leading_zeros,
    "complex": arrays.from_parts,
    "digamma": lambda x: where(x == 0, np.nan, special.digamma(x)),
    "div": _divide,
    "eq": elementwise.equal,
    "erf_inv": special.erfinv,
    "erfc": special.erfc,
    "ge": elementwise.greater_equal,
    "gt": elementwise.greater,
    "imag": views.imag,
    "is_finite": elementwise.isfinite,
    "le": elementwise.less_equal,
    "lgamma": special.lgamma,
    "logistic": special.sigmoid,
    "lt": elementwise.less,
    "max": elementwise.maximum,
    "min": elementwise.minimum,
    "mulhi": _high_product,
    "ne": elementwise.not_equal,
    "neg": elementwise.negative,
    "not": elementwise.bitwise_invert,
    "one_minus_square": lambda x: (1 + widened(x)) * (1 - widened(x)),
    "or": elementwise.bitwise_or,
    "population_count": _count_bits,
    "pow": lambda x, y: elementwise.pow(x, lift(y, x.dtype)),
    "real": views.real,
    "rem": _remainder,
    "rsqrt": lambda x: elementwise.reciprocal(elementwise.sqrt(widened(x))),
    "shift_left": elementwise.bitwise_left_shift,
    "shift_right_arithmetic": lambda x, n: with_sign(x, "i") >> with_sign(n, "i"),
    "shift_right_logical": lambda x, n: with_sign(x, "u") >> with_sign(n, "u"),
    "sign": lambda x: where(x == 0, x, elementwise.sign(x)),
    "sub": elementwise.subtract,
    "xor": elementwise.bitwise_xor,
}


def _without_parameters(function: Callable[..., Array]) -> Rule:
    return lambda step, *operands: function(*operands)


RULES.update({name: _without_parameters(function) for name, function in _FUNCTIONS.items()})


@rule("mul")
def _multiply(step: Step, a: Array, b: Array) -> Array:
    return lift(a, step.dtype) * lift(b, step.dtype)


@rule("eq_to", "le_to", "lt_to")
def _compare_totally(step: Step, *operands: Array) -> Array:
    """Floats in the order of their bits, from -NaN to +NaN."""
    if dtypes.is_inexact(operands[0].dtype):
        signed = np.dtype(f"i{operands[0].itemsize}")
        words = [x.view(signed) for x in operands]
        operands = tuple(where(x < 0, x ^ np.iinfo(signed).max, x) for x in words)
    return _FUNCTIONS[step.name.removesuffix("_to")](*operands)


@rule("integer_pow")
def _integer_power(step: Step, x: Array) -> Array:
    exponent = step.param("y")
    if exponent == 0:
        return lift(1, x.dtype)._broadcast(x._dims)
    factors, square = [], widened(x)
    for bit in reversed(f"{abs(exponent):b}"):
        factors += [square] * int(bit)
        square = lift(square * square)
    product = functools.reduce(elementwise.multiply, factors[1:], views.as_array(factors[0]))
    return product if exponent > 0 else 1 / product


@rule("round")
def _round(step: Step, x: Array) -> Array:
    if step.param("rounding_method") == jax.lax.RoundingMethod.TO_NEAREST_EVEN:
        return elementwise.rint(x)
    whole = elementwise.trunc(x)
    return where(abs(x - whole) >= 0.5, whole + elementwise.sign(x), whole)


@rule("select_n")
def _select(step: Step, which: Array, result: Array, *others: Array) -> Array:
    for number, case in enumerate(others, 1):
        result = where(which if which.dtype == dtypes.BOOL else which >= number, case, result)
    return result


@rule("convert_element_type")
def _convert(step: Step, x: Array) -> Array:
    return x if step.dtype.kind in "bc" else views.real(x)


@rule("bitcast_convert_type")
def _reinterpret(step: Step, x: Array) -> Array:
    """XLA packs elements of less than a byte, the first in the lowest bits."""
    given, wanted = (jax.dtypes.itemsize_bits(dtype) for dtype in (x.dtype, step.dtype))
    if given < min(wanted, 8):
        count = min(wanted, 8) // given
        parts = x.view(np.uint8) & (1 << given) - 1
        fields = (parts[..., k::count] << k * given for k in range(count))
        return copies.copy(functools.reduce(elementwise.bitwise_or, fields)).view(step.dtype)[
            ..., 0
        ]
    if wanted < min(given, 8):
        octets = copies.copy(x)[..., None].view(np.uint8)
        fields = (octets >> k & (1 << wanted) - 1 for k in range(0, min(given, 8), wanted))
        return views.reshape(manipulation.stack([*fields], -1), step.shape).view(step.dtype)
    if step.dtype.itemsize == x.itemsize:
        return x.view(step.dtype)
    if step.dtype.itemsize < x.itemsize:
        return copies.copy(x)[..., None].view(step.dtype)
    return copies.copy(x).view(step.dtype)[..., 0]


@rule("reduce_precision")
def _reduce_precision(step: Step, x: Array) -> Array:
    exponent, fraction = step.param("exponent_bits"), step.param("mantissa_bits")
    own = jax.dtypes.finfo(x.dtype)
    result = x
    if (dropped := own.nmant - fraction) > 0:
        bits = x.view(np.dtype(f"u{x.itemsize}"))
        rounded = bits + (bits >> dropped & 1) + ((1 << dropped - 1) - 1)
        result = where(elementwise.isnan(x), x, (rounded >> dropped << dropped).view(x.dtype))
    if exponent < own.nexp:
        limit = 2.0 ** (2 ** (exponent - 1))
        size = where(abs(result) >= limit, np.inf, where(abs(result) < 4 / limit, 0, result))
        result = elementwise.copysign(size, x)
    return result


@rule("dim_as_value")
def _size(step: Step) -> Array:
    return lift(step.dim(step.param("dim")))


@rule("copy", "device_put", "name", "optimization_barrier", "sharding_constraint")
@rule("pvary", "relayout", "reshard", "stage", "stop_gradient")
def _identity(step: Step, *operands: Array) -> tuple[Array, ...]:
    return operands
