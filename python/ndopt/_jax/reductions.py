"""Rules for reductions, products, windows and sorts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax

from .._core import dtypes
from .._core.array import Array
from .._frontends import arrays, windows
from .._frontends.arrays import greatest_value, least_value, placed
from .._frontends.correlation import correlate
from .._frontends.windows import Windows, merge_axes, split_axis
from .._ops import manipulation, maths, sorting, views
from .._ops.gathers import Indexed, take_along_axis
from .._ops.products import sum_of_products
from .._ops.reductions import reduce_with
from .._ops.scatters import scatter
from .._ops.views import along
from .._tracing.operands import lift, spread
from .._tracing.shapes import other_axes
from .._tracing.trace import Dim
from .interpreter import Step, rule

_COMBINERS = {"sum": "add", "prod": "mul"}
Combine = Callable[[Sequence[Array]], Sequence[Array]]


def _combiner(step: Step) -> str:
    name = step.name.rpartition("_")[2].removeprefix("cum")
    return _COMBINERS.get(name, name)


def _identity(kind: str, x: Array) -> Any:
    return 0 if kind == "add" else (least_value if kind == "max" else greatest_value)(x.dtype)


@rule("reduce_sum", "reduce_prod", "reduce_max", "reduce_min", "reduce_and", "reduce_or")
@rule("argmax", "argmin")
def _reduce(step: Step, x: Array) -> Array:
    axes = step.param("axes")
    return reduce_with(_combiner(step), lift(x), axes, False) if axes else x


def _reduce_in_pairs(
    step: Step, combine: Combine, parts: Sequence[Array], starts: Sequence[Array], sizes: list[Dim]
) -> Sequence[Array]:
    """Along the last axes, which have these sizes. Neighbours meet, so the order is kept."""
    count = math.prod(sizes)
    if not isinstance(count, int):
        raise step.refusal("along an axis of symbolic size")
    shape, axis = step.shape, len(step.shape)
    results: Sequence[Array] = [spread(lift(x), x.dtype, shape) for x in starts]
    parts = [views.reshape(x, [*shape, count]) for x in parts]
    while count > 1:
        paired = count - count % 2
        merged = combine([along(x, axis, (k, paired, 2)) for k in (0, 1) for x in parts])
        parts = [
            manipulation.concat([pairs, x[..., paired:]], axis) if count % 2 else pairs
            for pairs, x in zip(merged, parts, strict=True)
        ]
        count -= count // 2
    return combine([*results, *(x[..., 0] for x in parts)]) if count else results


def _reduce_axes(
    step: Step, combine: Combine, axes: Sequence[int], *operands: Array
) -> Sequence[Array]:
    half, shape = len(operands) // 2, step.operand_shape(0)
    parts = [x._transpose([*other_axes(axes, x.ndim), *sorted(axes)]) for x in operands[:half]]
    return _reduce_in_pairs(step, combine, parts, operands[half:], [shape[k] for k in axes])


@rule("reduce")
def _reduce_by_function(step: Step, *operands: Array) -> Sequence[Array]:
    def combine(pairs: Sequence[Array]) -> list[Array]:
        return step.call(step.param("jaxpr"), pairs)

    return _reduce_axes(step, combine, step.param("dimensions"), *operands)


@rule("reduce_xor")
def _reduce_xor(step: Step, x: Array) -> Sequence[Array]:
    zero = lift(False, x.dtype)
    return _reduce_axes(step, lambda pair: [pair[0] ^ pair[1]], step.param("axes"), x, zero)


@rule("cumsum", "cumprod", "cummax", "cummin")
def _accumulate(step: Step, x: Array) -> Array:
    axis = step.param("axis")
    flipped = [axis] if step.param("reverse") else []
    return views.flip(arrays.running(_combiner(step), views.flip(x, flipped), axis), flipped)


@rule("cumlogsumexp")
def _accumulate_logarithms(step: Step, x: Array) -> list[Array]:
    options = step.param("reverse"), step.param("axis")
    return step.expand(lambda x: jax.lax.associative_scan(jax.numpy.logaddexp, x, *options), x)


@rule("sort")
def _sort(step: Step, *operands: Array) -> Sequence[Array]:
    axis, keys = step.param("dimension"), operands[: step.param("num_keys")]
    if len(keys) > 1:
        positions = sorting.lexsort(keys[::-1], axis)
        return [take_along_axis(x, positions, axis) for x in operands]
    values, positions = sorting.sort_with_positions(lift(keys[0]), axis)
    return [values, *(take_along_axis(x, positions, axis) for x in operands[1:])]


@rule("top_k")
def _greatest(step: Step, x: Array) -> list[Array]:
    axis, count = step.param("axis", -1) % x.ndim, step.dim(step.param("k"))
    return [arrays.first(part, axis, count) for part in arrays.sort_downwards(x, axis)]


@rule("dot_general")
def _dot(step: Step, a: Array, b: Array) -> Array:
    summed, batched = step.param("dimension_numbers")
    count, rank = len(summed[0]), len(step.shape) + len(summed[0])
    wide = dtypes.widened(step.dtype)
    if dtypes.is_inexact(a.dtype):
        wide = dtypes.promote(wide, a.dtype, b.dtype)
    factors, start = [], len(batched[0])
    for x, inner, batch in zip((a, b), summed, batched, strict=True):
        free = other_axes([*inner, *batch], x.ndim)
        places = [*range(len(batch)), *range(start, start + len(free)), *range(rank - count, rank)]
        ordered = lift(x, wide)._transpose([*map(int, (*batch, *free, *inner))])
        factors.append(placed(ordered, places, rank))
        start += len(free)
    return sum_of_products(factors, count)


def _is_empty(shape: Sequence[Dim]) -> bool:
    """JAX lets a window be larger than its array, and there are then no results."""
    return any(type(size) is int and size == 0 for size in shape)


@rule("conv_general_dilated")
def _convolve(step: Step, x: Array, filters: Array) -> Array:
    if any(map(_is_empty, (step.shape, step.operand_shape(0), step.operand_shape(1)))):
        return spread(0, step.dtype, step.shape)
    inputs, kernel, outputs = step.param("dimension_numbers")
    sizes = [step.operand_shape(1)[axis] for axis in kernel[2:]]
    padding = [step.dims(pair) for pair in step.param("padding")]
    steps = (step.param(name) for name in ("window_strides", "rhs_dilation", "lhs_dilation"))
    strides, dilations, spacings = ([*map(int, values)] for values in steps)
    wide = dtypes.promote(x.dtype, step.dtype)
    x, filters = lift(x, wide)._transpose(inputs), filters._transpose(kernel)
    features, batches = step.param("feature_group_count"), step.param("batch_group_count")
    x = (
        views.swapaxes(split_axis(x, 0, batches), 0, 1)
        if batches > 1
        else split_axis(x, 1, features)
    )
    result = correlate(
        x,
        split_axis(filters, 0, features * batches),
        Windows(sizes, strides, padding, dilations, spacings),
    )
    return placed(merge_axes(result, 1), outputs, len(outputs))


def _windows(step: Step) -> Windows:
    sizes = step.dims(step.param("window_dimensions"))
    names = ("window_strides", "window_dilation", "base_dilation")
    strides, dilations, spacings = ([*map(int, step.param(n, [1] * len(sizes)))] for n in names)
    padding = [step.dims(pair) for pair in step.param("padding")]
    return Windows(sizes, strides, padding, dilations, spacings)


@rule("reduce_window_sum", "reduce_window_max", "reduce_window_min")
def _pool(step: Step, x: Array) -> Array:
    if _is_empty(step.shape):
        return spread(0, step.dtype, step.shape)
    kind = _combiner(step)
    return windows.pool(kind, x, _windows(step), _identity(kind, x))


@rule("reduce_window")
def _pool_by_function(step: Step, *operands: Array) -> Sequence[Array]:
    def combine(pairs: Sequence[Array]) -> list[Array]:
        return step.call(step.param("jaxpr"), pairs)

    half, sliding = len(operands) // 2, _windows(step)
    if _is_empty(step.shape):
        return [spread(lift(start), start.dtype, step.shape) for start in operands[half:]]
    parts = [*map(sliding.of, operands[:half], operands[half:])]
    return _reduce_in_pairs(step, combine, parts, operands[half:], [*sliding.sizes])


def _selected(step: Step, x: Array, other: Array) -> Indexed:
    """The elements of `other` that lie where `x` has the extreme of each window."""
    kind = "max" if step.param("select_prim").name == "ge" else "min"
    sliding = _windows(step)
    offsets = windows.pool(f"arg{kind}", x, sliding, _identity(kind, x))
    places = [
        lift(maths.clip(place // spacing, 0, lift(size - 1)))
        for place, spacing, size in zip(
            windows.locate(offsets, sliding), sliding.spacings, x._dims, strict=True
        )
    ]
    return Indexed(lift(other), [*range(x.ndim)], places, [*offsets._dims])


@rule("select_and_scatter_add")
def _pool_backwards(step: Step, cotangents: Array, x: Array) -> Array:
    result = spread(0, step.dtype, x._dims)
    if not _is_empty(step.operand_shape(0)):
        scatter(_selected(step, x, result), lift(cotangents), "add")
    return result


@rule("select_and_gather_add")
def _pool_tangents(step: Step, tangents: Array, x: Array) -> Array:
    if _is_empty(step.shape):
        return spread(0, step.dtype, step.shape)
    return _selected(step, x, tangents).gather()
