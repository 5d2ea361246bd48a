"""Rules for reductions, products, sorts and FFTs."""

from __future__ import annotations

import math
from typing import Any

from .._core import dtypes
from .._core.array import Array
from .._frontends import arrays
from .._frontends.arrays import widened
from .._ops import elementwise, fourier_axes, products, sorting
from .._ops.elementwise import where
from .._ops.reductions import reduce_with
from .._tracing.numbers import as_dim
from .._tracing.operands import lift
from .._tracing.shapes import some_axes
from .steps import Step, are_real, has_axes, rule

_COMBINERS = {"amax": "max", "amin": "min", "sum": "add", "prod": "mul", "all": "and", "any": "or"}


def _axes(x: Array, dim: Any) -> tuple[int, ...]:
    """An empty list is all of them."""
    return some_axes(None if dim == [] or not x.ndim else dim, x.ndim)


def _reduced(kind: str, x: Array, dim: Any, keepdim: bool) -> Array:
    return reduce_with(kind, lift(x), _axes(x, dim), keepdim)


def _count(x: Array, dim: Any) -> Array:
    return lift(math.prod(x._dims[axis] for axis in _axes(x, dim)), dtypes.part_of(x.dtype))


@rule("amax", "amin", "max.default", "min.default", "prod", "sum", "prims.sum")
def _reduce(step: Step, x: Array, dim: Any = None, keepdim: bool = False) -> Array:
    return _reduced(_COMBINERS.get(step.name, step.name), lift(x, step.dtype), dim, keepdim)


@rule("all", "any")
def _reduce_truths(step: Step, x: Array, dim: Any = None, keepdim: bool = False) -> Array:
    truths = lift(x, dtypes.BOOL)
    return truths if dim == [] else _reduced(_COMBINERS[step.name], truths, dim, keepdim)


@rule("argmax", "argmin")
def _find_extreme(step: Step, x: Array, dim: Any = None, keepdim: bool = False) -> Array:
    return _reduced(step.name, x, dim, keepdim)


@rule("max.dim", "min.dim")
def _extreme_and_place(step: Step, x: Array, dim: int, keepdim: bool = False) -> list[Array]:
    return [_reduced(kind, x, dim, keepdim) for kind in (step.name, f"arg{step.name}")]


def _mean_of(x: Array, dim: Any, keepdim: bool) -> Array:
    return _reduced("add", x, dim, keepdim) / _count(x, dim)


@rule("mean")
def _mean(step: Step, x: Array, dim: Any = None, keepdim: bool = False) -> Array:
    return _mean_of(step.promoted(x), dim, keepdim)


@rule("var.correction", "var_mean.correction", when=are_real)
def _variance(
    step: Step, x: Array, dim: Any = None, *, correction: Any = None, keepdim: bool = False
) -> Array | list[Array]:
    x = widened(x)
    squares = _reduced("add", elementwise.square(x - _mean_of(x, dim, True)), dim, keepdim)
    degrees = _count(x, dim) - (1 if correction is None else correction)
    variance = squares / elementwise.maximum(degrees, 0)
    return variance if step.name == "var" else [variance, _mean_of(x, dim, keepdim)]


@rule("_safe_softmax", when=has_axes)
def _softmax_or_zeros(step: Step, x: Array, dim: int, dtype: Any = None) -> Array:
    """Attention's: a row that is masked entirely gives zeros."""
    x = step.promoted(x)
    greatest = _reduced("max", x, dim, True)
    weights = elementwise.exp(x - where(greatest == -math.inf, 0, greatest))
    total = _reduced("add", weights, dim, True)
    return weights / where(total == 0, 1, total)


@rule("cumprod", "cumsum", when=has_axes)
def _accumulate(step: Step, x: Array, dim: int) -> Array:
    kind = _COMBINERS[step.name.removeprefix("cum")]
    return arrays.running(kind, lift(x, step.dtype), dim % x.ndim)


@rule("cummax", "cummin", when=has_axes)
def _running_extreme(step: Step, x: Array, dim: int) -> tuple[Array, Array]:
    """Of equal elements, the position is the last one's."""
    axis = dim % x.ndim
    values = arrays.running(step.name.removeprefix("cum"), x, axis)
    is_record = (x == values) | (x != x)
    places = where(is_record, arrays.counting(x._dims[axis], axis, x.ndim), 0)
    return values, arrays.running("max", places, axis)


@rule("sort.default", "sort.stable", when=has_axes)
def _sort(
    step: Step, x: Array, dim: int = -1, descending: bool = False, *, stable: Any = None
) -> tuple[Array, Array]:
    if descending:
        return arrays.sort_downwards(x, dim % x.ndim)
    return sorting.sort_with_positions(lift(x), dim % x.ndim)


@rule("topk", when=has_axes)
def _top(
    step: Step, x: Array, k: Any, dim: int = -1, largest: bool = True, sorted: bool = True
) -> list[Array]:
    return [arrays.first(part, dim % x.ndim, as_dim(k)) for part in _sort(step, x, dim, largest)]


@rule("bmm.default", "mm.default")
def _multiply(step: Step, a: Array, b: Array) -> Array:
    return products.matmul(a, b)


@rule("addmm.default")
def _multiply_and_add(
    step: Step, bias: Array, a: Array, b: Array, *, beta: Any = 1, alpha: Any = 1
) -> Array:
    product = step.scaled(products.matmul(widened(a), widened(b)), alpha)
    return product if beta == 0 else product + step.scaled(bias, beta)


def _norm(normalization: int, is_forward: bool) -> Any:
    """NumPy's name for dividing by 1, by the root of the length, or by the length."""
    return ("backward", "ortho", "forward")[normalization if is_forward else 2 - normalization]


@rule("_fft_c2c")
def _transform(step: Step, x: Array, dim: Any, normalization: int, is_forward: bool) -> Array:
    function = fourier_axes.fftn if is_forward else fourier_axes.ifftn
    return function(x, None, dim, _norm(normalization, is_forward))


@rule("_fft_r2c")
def _transform_reals(step: Step, x: Array, dim: Any, normalization: int, is_half: bool) -> Array:
    function = fourier_axes.rfftn if is_half else fourier_axes.fftn
    return function(x, None, dim, _norm(normalization, True))


@rule("_fft_c2r")
def _transform_to_reals(step: Step, x: Array, dim: Any, normalization: int, last: Any) -> Array:
    lengths: list[Any] = [step.shape[axis] for axis in dim]
    return fourier_axes.irfftn(x, lengths, dim, _norm(normalization, False))
