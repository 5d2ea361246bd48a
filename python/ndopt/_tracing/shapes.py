"""NumPy's rules for axes and shapes, for arrays and tracers alike.

Those of views, such as slices and the -1 of `reshape`, are the runtime's `Support/Layout.h`, which
a tracer consults through its shadow. `Sizes` is a shape in the call at hand; a list of `Dim` holds
for every call.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Container, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _native
from .._core.array import Array, Axes
from .numbers import as_dim, peek
from .trace import STAND_IN_SIZE, Dim, Size, unless_one

Sizes: TypeAlias = tuple[int, ...]


def is_listed(item: Any) -> bool:
    """Whether it gives several sizes or counts, where a single one may stand too."""
    return isinstance(item, (tuple, list, range)) or getattr(item, "ndim", 0) > 0


def listed(item: Any) -> list[Any]:
    return [*item] if is_listed(item) else [item]


def as_dims(shape: Any) -> list[Dim]:
    dims = [*map(as_dim, listed(shape))]
    if any(abs(peek(size)) >= 2**63 for size in dims):
        raise ValueError("maximum allowed dimension exceeded")
    return dims


# Axes.


def one_axis(axis: int, rank: int) -> int:
    return normalize_axis_index(operator.index(axis), rank)


def some_axes(axes: Axes, rank: int, *, may_repeat: bool = False) -> tuple[int, ...]:
    """None is all of them."""
    if axes is None:
        return tuple(range(rank))
    found = tuple([one_axis(axis, rank) for axis in (axes if np.iterable(axes) else [axes])])
    if not may_repeat and len(set(found)) < len(found):
        raise ValueError("repeated axis")
    return found


def unless_scalar(axis: Any, rank: int) -> Any:
    """NumPy's reductions, and a few other functions, let a 0-d array have an axis 0 or -1."""
    return None if rank == 0 and not np.iterable(axis) and axis in (0, -1) else axis


def other_axes(axes: Container[int], rank: int) -> list[int]:
    return [axis for axis in range(rank) if axis not in axes]


# Sizes that only the running call knows.


def _varies(size: Dim) -> bool:
    return isinstance(size, Size) and size.trace.varies(size)


def loosened_dims(dims: Sequence[Dim]) -> Sizes:
    """With the stand-in for each size that changes within a call, unless it is 1 now."""
    return tuple(STAND_IN_SIZE if peek(n) != 1 and _varies(n) else peek(n) for n in dims)


def loosened(x: Array) -> Sizes:
    trace = _native.current_trace()
    return loosened_dims(x._dims) if trace and trace.has_varying_sizes else x._shape


def may_equal(first: Sizes, second: Sizes) -> bool:
    """For `loosened` shapes, which each call must then compare."""
    if len(first) != len(second) or _native.current_trace() is None:
        return first == second
    return all(a == b or STAND_IN_SIZE in (a, b) for a, b in zip(first, second, strict=True))


# Broadcasting.


def _by_axis(shapes: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """The sizes that meet along each axis, when shapes are aligned at their ends."""
    rank = max(map(len, shapes), default=0)
    return [[shape[axis] for shape in shapes if len(shape) >= -axis] for axis in range(-rank, 0)]


@functools.lru_cache(maxsize=1024)
def _try_broadcast(*shapes: Sizes) -> Sizes | None:
    stretched = [set(sizes) - {1} or {1} for sizes in _by_axis(shapes)]
    return None if any(len(sizes) > 1 for sizes in stretched) else tuple(map(max, stretched))


def _may_broadcast(*shapes: Sizes) -> Sizes | None:
    """A size that depends on data may turn out to be any other."""
    common, trace = _try_broadcast(*shapes), _native.current_trace()
    if common is not None or trace is None:
        return common
    return _try_broadcast(*(tuple(1 if n == STAND_IN_SIZE else n for n in s) for s in shapes))


def broadcast(*shapes: Sizes, are_indices: bool = False) -> Sizes:
    if (common := _may_broadcast(*shapes)) is not None:
        return common
    given = " ".join(str(shape).replace(" ", "") for shape in shapes)
    complaint = f"could not be broadcast together with shapes {given}"
    if are_indices:
        raise IndexError(f"shape mismatch: indexing arrays {complaint}")
    raise ValueError(f"operands {complaint}")


def common_dims(items: Sequence[Any], *, are_indices: bool = False) -> list[Dim]:
    """The shape that the arrays among `items` broadcast to."""
    arrays = [item for item in items if isinstance(item, Array)]
    broadcast(*map(loosened, arrays), are_indices=are_indices)
    return [*map(_prevailing, _by_axis([x._dims for x in arrays]))]


def _surest(sizes: Sequence[Dim]) -> Dim:
    """Of sizes that each call finds equal. The traced value of one that varies is only a guess."""
    are_alike = len({*map(peek, sizes)}) == 1
    return sizes[0] if are_alike else min(sizes, key=_varies)


def _prevailing(sizes: Sequence[Dim]) -> Dim:
    symbols = [size for size in sizes if isinstance(size, Size)]
    if symbols and symbols[0].trace.is_general:
        return functools.reduce(unless_one, sizes)
    if longer := [size for size in (*symbols, *sizes) if peek(size) != 1]:
        return _surest(longer)
    # A size that is 1 only in this call is the better guess at what other calls have.
    return symbols[0] if symbols else 1


def require_assignable(given: Sizes, wanted: Sizes) -> None:
    """Unlike an operand, an assigned value may have further leading axes of size 1."""
    padded = (1,) * (len(given) - len(wanted)) + wanted
    pairs = zip(reversed(given), reversed(padded), strict=False)
    if any(a not in (1, b) and STAND_IN_SIZE not in (a, b) for a, b in pairs):
        raise ValueError(f"could not broadcast input array from shape {given} into shape {wanted}")


def require_mask_fits(mask: Sizes, shape: Sizes, axis: int) -> None:
    if not may_equal(mask, shape[axis : axis + len(mask)]):
        raise IndexError(
            f"a boolean index of shape {mask} does not match shape {shape} from axis {axis}"
        )


# The shapes of results.


def reduced(shape: Sequence[Dim], axes: Container[int]) -> list[Dim]:
    return [shape[axis] for axis in other_axes(axes, len(shape))]


def resized(shape: Sequence[Dim], axis: int, size: Dim) -> list[Dim]:
    return [*shape[:axis], size, *shape[axis + 1 :]]


def concatenated(parts: Sequence[Array], axis: int) -> list[Dim]:
    shapes = [x._shape for x in parts]
    common: Sequence[Dim] = shapes[0]
    if len({(len(shape), *reduced(shape, [axis])) for shape in shapes}) > 1:
        first, *others = (tuple(n for k, n in enumerate(loosened(x)) if k != axis) for x in parts)
        if len({*map(len, shapes)}) > 1 or not all(may_equal(first, other) for other in others):
            given = ", ".join(map(str, shapes))
            raise ValueError(f"shapes must match except along axis {axis}, but are {given}")
        common = [*map(_surest, _by_axis([x._dims for x in parts]))]
    return resized(common, axis, sum(shape[axis] for shape in shapes))


def padded(shape: Sequence[Dim], widths: Sequence[Sequence[Dim]]) -> list[Dim]:
    return [size + low + high for size, (low, high) in zip(shape, widths, strict=True)]


def indexed(
    shape: Sequence[Dim], axes: Container[int], indices: Sequence[Dim], position: int
) -> list[Dim]:
    """Index arrays of the shape `indices` pick along `axes`, and stand at `position` instead."""
    kept = reduced(shape, axes)
    return [*kept[:position], *indices, *kept[position:]]
