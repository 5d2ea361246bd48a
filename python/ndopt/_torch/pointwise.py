"""Rules for ops that work element by element, or make elements from nothing."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch

from .._core import dtypes
from .._core.array import Array
from .._frontends import arrays, special, threefry
from .._frontends.arrays import widened
from .._ops import elementwise, maths, views
from .._ops.elementwise import where
from .._tracing.operands import iota, lift, spread
from .steps import Step, are_real, converted, rule
from .symbols import SYMBOLIC
from .tensors import element_type

_SAME_NAMES = (
    "acos acosh asin asinh atan atan2 atanh bitwise_and bitwise_left_shift bitwise_or "
    "bitwise_right_shift bitwise_xor ceil copysign cos cosh exp exp2 expm1 floor floor_divide fmod "
    "hypot log log10 log1p log2 logaddexp maximum minimum reciprocal remainder sin sinh sqrt tan "
    "tanh trunc"
)
# Of operands that are converted to the result's type.
_ARITHMETIC: dict[str, Callable[..., Array]] = {
    **{name: getattr(elementwise, name) for name in _SAME_NAMES.split()},
    "bitwise_not": elementwise.bitwise_invert,
    "conj_physical": elementwise.conj,
    "fmax": maths.fmax,
    "fmin": maths.fmin,
    "mul": elementwise.multiply,
    "neg": elementwise.negative,
    "rsqrt": lambda x: elementwise.reciprocal(elementwise.sqrt(x)),
    "sigmoid": special.sigmoid,
}
_REAL_ARITHMETIC: dict[str, Callable[..., Array]] = {
    "digamma": special.digamma,
    "erf": elementwise.erf,
    "erfc": special.erfc,
    "erfinv": special.erfinv,
    "lgamma": special.lgamma,
    "relu": lambda x: where(x < 0, False, x),
    "sign": lambda x: where(x > 0, True, where(x < 0, converted(-1, x.dtype), False)),
}
# Of operands as they are.
_DIRECT: dict[str, Callable[..., Array]] = {
    "abs": elementwise.abs,
    "complex": arrays.from_parts,
    "isinf": elementwise.isinf,
    "isnan": elementwise.isnan,
    "logical_and": elementwise.logical_and,
    "logical_not": elementwise.logical_not,
    "logical_or": elementwise.logical_or,
    "logical_xor": elementwise.logical_xor,
    "polar": lambda r, t: arrays.from_parts(r * elementwise.cos(t), r * elementwise.sin(t)),
    "signbit": elementwise.signbit,
}
_COMPARISONS = {
    "eq": elementwise.equal,
    "ge": elementwise.greater_equal,
    "gt": elementwise.greater,
    "le": elementwise.less_equal,
    "lt": elementwise.less,
    "ne": elementwise.not_equal,
}


@rule(*_ARITHMETIC)
@rule(*_REAL_ARITHMETIC, when=are_real)
def _compute(step: Step, *operands: Any) -> Array:
    function = _ARITHMETIC.get(step.name) or _REAL_ARITHMETIC[step.name]
    return function(*map(step.promoted, operands))


@rule(*_DIRECT)
def _apply(step: Step, *operands: Array) -> Array:
    return _DIRECT[step.name](*operands)


@rule(*_COMPARISONS)
def _compare(step: Step, a: Any, b: Any) -> Array:
    examples = (
        x.node.pytype() if isinstance(x, SYMBOLIC) else x for x in map(step.example, (0, 1))
    )
    dtype = element_type(torch.result_type(*examples))
    return _COMPARISONS[step.name](converted(a, dtype), converted(b, dtype))


@rule("add", "sub")
def _add(step: Step, a: Any, b: Any, alpha: Any = 1) -> Array:
    function = elementwise.add if step.name == "add" else elementwise.subtract
    return function(step.promoted(a), step.scaled(b, alpha))


@rule("div", "true_divide")
def _divide(step: Step, a: Any, b: Any, *, rounding_mode: str | None = None) -> Array:
    x, y = step.promoted(a), step.promoted(b)
    if rounding_mode != "trunc":
        return x // y if rounding_mode else x / y
    is_float = dtypes.is_inexact(x.dtype)
    return elementwise.trunc(x / y) if is_float else arrays.divide_towards_zero(x, y)


@rule("pow")
def _power(step: Step, base: Any, exponent: Any) -> Array:
    if type(exponent) not in (int, float):
        exponent = step.promoted(exponent)
    return elementwise.pow(step.promoted(base), exponent)


@rule("round")
def _round(step: Step, x: Array, *, decimals: int = 0) -> Array:
    return maths.round(widened(x), decimals)


@rule("clamp")
def _clamp(step: Step, x: Array, min: Any = None, max: Any = None) -> Array:
    low, high = (None if bound is None else step.promoted(bound) for bound in (min, max))
    return maths.clip(step.promoted(x), low, high)


@rule("where.self")
def _where(step: Step, condition: Array, a: Array, b: Array) -> Array:
    return where(condition, lift(a, step.dtype), lift(b, step.dtype))


@rule("_to_copy", "clone", "lift_fresh_copy", "prims.convert_element_type")
def _convert(step: Step, x: Array, dtype: Any = None) -> Array:
    x = lift(x, dtypes.unpacked(x.dtype))
    x = x if step.dtype.kind in "bc" else views.real(x)
    # On its way to a narrow integer, a float wraps.
    is_narrowed = dtypes.is_inexact(x.dtype) and step.dtype.kind in "iu" and step.dtype.itemsize < 4
    return lift(x, dtypes.INT64) if is_narrowed else x


@rule("copy")
def _copy(step: Step, destination: Array, source: Array, non_blocking: bool = False) -> Array:
    return spread(lift(_convert(step, source)), step.dtype, step.shape)


@rule("fill", "full", "full_like")
def _full(step: Step, model: Any, value: Any) -> Array:
    return spread(converted(value, step.dtype), step.dtype, step.shape)


@rule("scalar_tensor")
def _scalar(step: Step, value: Any) -> Array:
    return converted(value, step.dtype)


@rule("empty", "empty_permuted", "empty_strided", "new_empty_strided")
def _empty(step: Step, *layout: Any) -> Array:
    return spread(False, step.dtype, step.shape)


@rule("arange")
def _arange(step: Step, start: Any, end: Any = None, stride: Any = 1) -> Array:
    counts = iota(step.shape, 0)
    return counts if end is None else counts * lift(stride) + lift(start)


@rule("prims.iota")
def _iota(at: Step, length: Any, *, start: Any, step: Any, requires_grad: bool) -> Array:
    return iota(at.shape, 0) * lift(step) + lift(start)


@rule("rand.default", "rand_like.default", when=are_real)
def _uniform(step: Step, model: Any) -> Array:
    """From 0 up to 1, with as many bits as the result's type has."""
    digits = round(-math.log2(torch.finfo(getattr(torch, step.dtype.name)).eps)) + 1
    words = threefry.joined(*threefry.draw(step.key(), step.shape))
    return lift(words >> (64 - digits), dtypes.widened(step.dtype)) * math.ldexp(1, -digits)


def _chosen(step: Step, chance: float) -> Array:
    return threefry.draw(step.key(), step.shape)[0] >> 1 < round(chance * 2**31)


@rule("bernoulli.p", when=lambda x, p, generator=None: type(p) is float and generator is None)
def _bernoulli(step: Step, model: Array, p: float, *, generator: None = None) -> Array:
    return _chosen(step, p)


@rule("native_dropout", when=lambda x, p, train: type(p) in (int, float))
def _dropout(step: Step, x: Array, p: float, train: bool | None) -> tuple[Array, Array]:
    if train is False:
        return x, spread(True, dtypes.BOOL, x._dims)
    is_kept = _chosen(step, 1 - p)
    return widened(x) * is_kept * (1 / (1 - p) if p < 1 else 0), is_kept
