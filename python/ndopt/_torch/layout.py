"""Rules for ops that rearrange elements, or read and write them by index."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .._core import dtypes
from .._core.array import Array
from .._frontends import arrays
from .._frontends.arrays import counting, greatest_value, least_value, placed
from .._ops import copies, elementwise, manipulation, views
from .._ops.gathers import Indexed, pick
from .._ops.guards import unless
from .._ops.scatters import scatter
from .._ops.subscripts import as_position
from .._ops.unbuffered import multiply_at
from .._ops.views import along
from .._tracing.numbers import as_dim
from .._tracing.operands import assign, lift, spread
from .._tracing.shapes import as_dims, other_axes, some_axes
from .._tracing.tracer import WHOLE
from . import symbols
from .steps import Step, converted, has_axes, rule

Indices = Sequence[Array | None]


@rule("alias", "detach", "lift_fresh")
def _alias(step: Step, x: Array) -> Array:
    return x


@rule("_unsafe_view", "view.default")
def _reshape(step: Step, x: Array, shape: Any) -> Array:
    return views.reshape(x, step.shape)


@rule("view.dtype", when=lambda x, dtype: x.itemsize == dtype.itemsize)
def _reinterpret(step: Step, x: Array, dtype: Any) -> Array:
    return x.view(step.dtype)


@rule("view_as_real")
def _to_pairs(step: Step, x: Array) -> Array:
    return manipulation.stack([x.real, x.imag], -1)


@rule("view_as_complex")
def _from_pairs(step: Step, x: Array) -> Array:
    return arrays.from_parts(x[..., 0], x[..., 1])


@rule("squeeze")
def _squeeze(step: Step, x: Array, axes: Any = None) -> Array:
    named = range(x.ndim) if axes is None or not x.ndim else some_axes(axes, x.ndim)
    shape = step.operand_shape(0)
    return x._slice([0 if k in named and shape[k] == 1 else WHOLE for k in range(x.ndim)])


@rule("unsqueeze")
def _unsqueeze(step: Step, x: Array, axis: int) -> Array:
    return views.expand_dims(x, axis)


@rule("permute")
def _permute(step: Step, x: Array, axes: Sequence[int]) -> Array:
    return views.permute_dims(x, axes)


@rule("expand")
def _expand(step: Step, x: Array, shape: Any, *, implicit: bool = False) -> Array:
    return spread(lift(x), x.dtype, step.shape)


@rule("prims.broadcast_in_dim")
def _broadcast(step: Step, x: Array, shape: Any, axes: Sequence[int]) -> Array:
    return spread(lift(placed(x, axes, len(shape))), x.dtype, step.shape)


@rule("select")
def _select(step: Step, x: Array, axis: int, position: Any) -> Array:
    return along(x, axis % x.ndim, as_position(position))


@rule("slice")
def _slice(
    step: Step, x: Array, axis: int = 0, start: Any = None, stop: Any = None, stride: Any = 1
) -> Array:
    bounds = [None if bound is None else as_position(bound) for bound in (start, stop, stride)]
    is_whole = bounds == [0, as_position(2**63), 1]
    return x if is_whole else along(x, axis % x.ndim, tuple(bounds))


@rule("split_with_sizes")
def _split(step: Step, x: Array, sizes: Any, axis: int = 0) -> list[Array]:
    ends = itertools.accumulate(as_dims(sizes), initial=0)
    return [along(x, axis % x.ndim, (*bounds, 1)) for bounds in itertools.pairwise(ends)]


@rule("diagonal")
def _diagonal(step: Step, x: Array, offset: int = 0, first: int = 0, second: int = 1) -> Array:
    return views.diagonal(x, offset, first, second)


@rule("unfold", when=has_axes)
def _unfold(step: Step, x: Array, axis: int, size: Any, stride: Any) -> Array:
    axis %= x.ndim
    return along(x._window(axis, as_dim(size)), axis, (None, None, as_dim(stride)))


def _is_whole_storage(x: Any, *args: Any) -> bool:
    size = x.numel() * x.itemsize
    return symbols.is_dense(x) and statically_known_true(size == x.untyped_storage().nbytes())


@rule("as_strided", when=_is_whole_storage)
def _as_strided(step: Step, x: Array, shape: Any, strides: Any, offset: Any = None) -> Array:
    storage = views.reshape(x._transpose(symbols.order_of(step.example(0))), -1)
    places: Array = lift(0 if offset is None else offset)
    for axis, (size, stride) in enumerate(zip(step.shape, strides, strict=True)):
        places = places + counting(size, axis, len(shape)) * stride
    return pick(storage, [0], [places], 0)


@rule("flip", "prims.rev", when=has_axes)
def _flip(step: Step, x: Array, axes: Sequence[int]) -> Array:
    return views.flip(x, axes)


@rule("cat")
def _concatenate(step: Step, parts: Sequence[Array], axis: int = 0) -> Array:
    # An empty vector may stand among tensors of any shape.
    rank = len(step.shape)
    kept = [lift(x, step.dtype) for x in parts if x.ndim == rank]
    return manipulation.concat(kept, axis if rank > 1 else 0)


@rule("repeat")
def _repeat(step: Step, x: Array, counts: Any) -> Array:
    return manipulation.tile(x, counts)


@rule("constant_pad_nd")
def _pad(step: Step, x: Array, widths: Any, value: Any = 0) -> Array:
    pairs = [as_dims(widths[k : k + 2]) for k in range(0, len(widths), 2)]
    return arrays.pad(x, value, [*[(0, 0)] * (x.ndim - len(pairs)), *reversed(pairs)])


@rule("select_scatter", "slice_scatter")
def _replace_part(step: Step, x: Array, part: Array, *place: Any) -> Array:
    result = copies.copy(x)
    take: Any = _select if step.name == "select_scatter" else _slice
    assign(lift(take(step, result, *place)), lift(part))
    return result


def _from_start(index: Array) -> Array:
    """For the ops in which an index cannot count from the end."""
    return unless(index < 0, index, "IndexError: an index of this op cannot be negative")


@rule("embedding")
def _embed(step: Step, table: Array, index: Array, *gradient_options: Any) -> Array:
    return pick(table, [0], [_from_start(index)], 0)


@rule("index_select", when=has_axes)
def _index_select(step: Step, x: Array, axis: int, index: Array) -> Array:
    return pick(x, [axis % x.ndim], [_from_start(views.reshape(index, -1))], axis % x.ndim)


def _indexed(x: Array, indices: Indices) -> Indexed:
    axes = [axis for axis, index in enumerate(indices) if index is not None]
    position = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
    return Indexed.of(lift(x), axes, [index for index in indices if index is not None], position)


def _has_no_mask(x: Any, indices: Any, *args: Any) -> bool:
    return all(index is None or index.dtype not in (torch.bool, torch.uint8) for index in indices)


@rule("_unsafe_index", "index", when=_has_no_mask)
def _index(step: Step, x: Array, indices: Indices) -> Array:
    return _indexed(x, indices).gather()


def _can_put(x: Any, indices: Any, values: Any, accumulate: bool = False) -> bool:
    is_filled = len(indices) == 1 and values.ndim == 0 and indices[0].dtype == torch.bool
    return is_filled or _has_no_mask(x, indices)


@rule("_unsafe_index_put", "index_put", when=_can_put)
def _put(step: Step, x: Array, indices: Indices, values: Array, accumulate: bool = False) -> Array:
    if (mask := indices[0]) is not None and mask.dtype == dtypes.BOOL:
        chosen = placed(mask, range(mask.ndim), x.ndim)
        return elementwise.where(chosen, x + values if accumulate else values, x)
    result = copies.copy(x)
    scatter(_indexed(result, indices), lift(values), "add" if accumulate else None)
    return result


def _cut_to(x: Array, index: Array, axes: Sequence[int]) -> Array:
    return x._slice([(None, n, 1) if k in axes else WHOLE for k, n in enumerate(index._dims)])


def _along(x: Array, axis: int, index: Array) -> Indexed:
    """Unlike NumPy's, the index may be the smaller along any other axis."""
    axis %= x.ndim
    part = _cut_to(x, index, other_axes([axis], x.ndim))
    return Indexed(lift(part), [axis], [lift(_from_start(index))], [*index._dims])


def _are_alike(x: Any, axis: int, index: Any, *args: Any, **options: Any) -> bool:
    return bool(0 < x.ndim == index.ndim)


@rule("gather", when=_are_alike)
def _gather(step: Step, x: Array, axis: int, index: Array, *, sparse_grad: bool = False) -> Array:
    return _along(x, axis, index).gather()


@rule("scatter.src", "scatter.value", "scatter_add", when=_are_alike)
def _scatter(step: Step, x: Array, axis: int, index: Array, source: Any) -> Array:
    is_array = isinstance(source, Array)
    values = _cut_to(source, index, range(x.ndim)) if is_array else converted(source, x.dtype)
    result, kind = copies.copy(x), "add" if step.name == "scatter_add" else None
    scatter(_along(result, axis, index), lift(values), kind)
    return result


@rule("scatter_reduce", when=_are_alike)
def _scatter_reduce(
    step: Step,
    x: Array,
    axis: int,
    index: Array,
    source: Array,
    kind: str,
    *,
    include_self: bool = True,
) -> Array:
    result = copies.copy(x)
    target, values = _along(result, axis, index), lift(_cut_to(source, index, range(x.ndim)))
    if not include_self:
        extreme = {"amax": least_value, "amin": greatest_value}.get(kind)
        scatter(target, extreme(x.dtype) if extreme else kind == "prod", is_unordered=True)
    if kind == "prod":
        multiply_at(target, values)
    else:
        scatter(target, values, {"amax": "max", "amin": "min"}.get(kind, "add"))
    if kind != "mean":
        return result
    counts = spread(include_self, dtypes.INT64, x._dims)
    scatter(_along(counts, axis, index), 1, "add")
    divisors = step.promoted(elementwise.maximum(counts, 1))
    return result / divisors if dtypes.is_inexact(x.dtype) else result // divisors
