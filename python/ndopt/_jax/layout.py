"""Rules for primitives that rearrange elements, or read and write them by index."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from .._core import dtypes
from .._core.array import Array
from .._frontends import arrays
from .._frontends.arrays import counting, placed
from .._ops import copies, elementwise, manipulation, views
from .._ops.gathers import Indexed
from .._ops.scatters import scatter
from .._ops.unbuffered import multiply_at
from .._ops.views import along
from .._tracing.operands import iota, lift, spread
from .._tracing.shapes import other_axes
from .._tracing.trace import Dim
from .._tracing.tracer import WHOLE
from .interpreter import Step, rule

_MODES = jax.lax.GatherScatterMode


@rule("broadcast_in_dim")
def _broadcast(step: Step, x: Array) -> Array:
    shape = step.shape
    return spread(placed(x, step.param("broadcast_dimensions"), len(shape)), x.dtype, shape)


@rule("reshape")
def _reshape(step: Step, x: Array) -> Array:
    order = step.param("dimensions")
    return views.reshape(x if order is None else x._transpose(order), step.shape)


@rule("squeeze")
def _squeeze(step: Step, x: Array) -> Array:
    return x._slice([0 if axis in step.param("dimensions") else WHOLE for axis in range(x.ndim)])


@rule("transpose")
def _transpose(step: Step, x: Array) -> Array:
    return x._transpose([*map(int, step.param("permutation"))])


@rule("rev")
def _reverse(step: Step, x: Array) -> Array:
    return views.flip(x, step.param("dimensions"))


@rule("slice")
def _slice(step: Step, x: Array) -> Array:
    parts = step.param("start_indices"), step.param("limit_indices"), step.param("strides")
    starts, stops, strides = (step.dims(part or [1] * x.ndim) for part in parts)
    return x._slice(
        [
            WHOLE if bounds == (0, size, 1) else bounds
            for size, bounds in zip(
                step.operand_shape(0), zip(starts, stops, strides, strict=True), strict=True
            )
        ]
    )


@rule("split")
def _split(step: Step, x: Array) -> list[Array]:
    ends = itertools.accumulate(step.dims(step.param("sizes")), initial=0)
    return [along(x, step.param("axis"), (*bounds, 1)) for bounds in itertools.pairwise(ends)]


@rule("unstack")
def _unstack(step: Step, x: Array) -> list[Array]:
    return [along(x, step.param("axis"), k) for k in range(len(step.equation.outvars))]


@rule("concatenate")
def _concatenate(step: Step, *parts: Array) -> Array:
    return manipulation.concat(parts, step.param("dimension"))


@rule("stack")
def _stack(step: Step, *parts: Array) -> Array:
    return manipulation.stack(parts, step.param("axis"))


@rule("tile")
def _tile(step: Step, x: Array) -> Array:
    return manipulation.tile(x, step.dims(step.param("reps")))


@rule("pad")
def _pad(step: Step, x: Array, value: Array) -> Array:
    config, filling = step.param("padding_config"), step.literal(1, value)
    x = arrays.dilate(x, filling, [int(between) + 1 for _, _, between in config])
    return arrays.pad(x, filling, [step.dims(widths[:2]) for widths in config])


@rule("iota")
def _iota(step: Step) -> Array:
    return iota(step.shape, step.param("dimension"), step.dtype)


@rule("empty", "empty2")
def _empty(step: Step) -> Array:
    return spread(False, step.dtype, step.shape)


class _Slices(NamedTuple):
    """Slices of an array that start at given positions, as XLA's gather and scatter have them."""

    # Of the array that holds all the slices.
    dims: list[Dim]
    # By an axis of the sliced array: where the slices start, which broadcasts to `dims`.
    starts: dict[int, Array]
    # Likewise: which of `dims` runs along it. Along any other axis, a slice has one element.
    runs_along: dict[int, int]

    def _last_start(self, x: Array, axis: int) -> Dim:
        return x._dims[axis] - (self.dims[self.runs_along[axis]] if axis in self.runs_along else 1)

    def fit(self, x: Array) -> Array:
        """Whether each slice lies within `x`."""
        tests = [
            (start >= 0) & (start <= lift(self._last_start(x, axis)))
            for axis, start in self.starts.items()
        ]
        return functools.reduce(elementwise.logical_and, tests, views.as_array(lift(True)))

    def within(self, x: Array) -> Indexed:
        """Their elements, once each slice is moved so as to fit."""
        rank, indices = len(self.dims), []
        axes = [k for k in range(x.ndim) if k in self.starts or k not in self.runs_along]
        for axis in axes:
            start = self.starts.get(axis, lift(np.int32(0)))
            if start.dtype != np.int32 or max(x._shape) >= 2**31:
                start = lift(start, dtypes.INT64)
            last = lift(self._last_start(x, axis), start.dtype)
            start = elementwise.maximum(elementwise.minimum(start, last), 0)
            if (place := self.runs_along.get(axis)) is not None and self.dims[place] != 1:
                start = start + counting(self.dims[place], place, rank, start.dtype)
            indices.append(lift(start))
        others = other_axes(axes, x.ndim)
        for axis in others:
            x = arrays.first(x, axis, self.dims[self.runs_along[axis]])
        indices = indices or [lift(0)]
        places = {axis: k for k, axis in enumerate(axes)}
        places |= {axis: len(indices) + self.runs_along[axis] for axis in others}
        view = placed(x, [places[axis] for axis in range(x.ndim)], len(indices) + rank)
        return Indexed(lift(view), [*range(len(indices))], indices, self.dims)


def _one_slice(step: Step, dims: list[Dim], starts: Sequence[Array]) -> _Slices:
    """An axis that is taken whole can only start at 0."""
    whole = step.equation.invars[0].aval.shape
    is_cut = [step.dim(a) != b for a, b in zip(whole, dims, strict=True)]
    moving = {axis: start for axis, start in enumerate(starts) if is_cut[axis]}
    return _Slices(dims, moving, {axis: axis for axis in range(len(dims))})


@rule("dynamic_slice")
def _dynamic_slice(step: Step, x: Array, *starts: Array) -> Array:
    return _one_slice(step, step.shape, starts).within(x).gather()


@rule("dynamic_update_slice")
def _dynamic_update_slice(step: Step, x: Array, update: Array, *starts: Array) -> Array:
    result = copies.copy(x)
    target = _one_slice(step, step.operand_shape(1), starts).within(result)
    scatter(target, lift(update), is_unordered=True)
    return result


def _many_slices(rank: int, indices: Array, dims: list[Dim], numbers: Any) -> _Slices:
    """Gathers and scatters have the same dimension numbers, under different names."""
    window_axes, collapsed, started, batched, batched_in_indices = numbers
    batch_axes = other_axes(window_axes, len(dims))
    starts = {
        axis: placed(indices[..., k], batch_axes, len(dims)) for k, axis in enumerate(started)
    }
    for axis, k in zip(batched, batched_in_indices, strict=True):
        starts[axis] = counting(dims[batch_axes[k]], batch_axes[k], len(dims))
    runs_along = zip(other_axes([*collapsed, *batched], rank), window_axes, strict=True)
    return _Slices(dims, starts, dict(runs_along))


@rule("gather")
def _gather(step: Step, x: Array, indices: Array) -> Array:
    slices = _many_slices(x.ndim, indices, step.shape, step.param("dimension_numbers"))
    result = slices.within(x).gather()
    if step.param("mode") != _MODES.FILL_OR_DROP:
        return result
    filling = step.param("fill_value")
    filling = np.asarray(filling if np.isscalar(filling) else 0).astype(x.dtype)[()]
    return elementwise.where(slices.fit(x), result, filling)


@rule("scatter", "scatter-add", "scatter-max", "scatter-min", "scatter-mul", "scatter-sub")
def _scatter(step: Step, x: Array, indices: Array, updates: Array) -> Array:
    kind = step.name.partition("-")[2]
    if not kind and step.param("update_jaxpr") is not None:
        raise step.refusal("with a function of its own")
    slices = _many_slices(x.ndim, indices, step.operand_shape(2), step.param("dimension_numbers"))
    result = copies.copy(x)
    target = slices.within(result)
    fits = lift(True) if step.param("mode") == _MODES.CLIP else slices.fit(x)
    if kind == "mul":
        multiply_at(target, lift(elementwise.where(fits, updates, True)))
        return result
    first, *others = target.indices
    first = lift(elementwise.where(fits, first, lift(target.array._dims[0], first.dtype)))
    scatter(
        target._replace(indices=[first, *others]),
        lift(-updates if kind == "sub" else updates),
        "add" if kind == "sub" else kind or None,
        is_unordered=not kind and step.param("unique_indices"),
        drops=True,
    )
    return result
