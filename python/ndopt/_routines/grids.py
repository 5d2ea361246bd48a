"""Arrays of coordinates and positions, and the objects that make them from slices."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike, Shape
from .._core.dtypes import INT64, DTypeLike, as_dtype
from .._ops import copies, creation, elementwise, gathers, guards, masks, views
from .._ops.manipulation import concat, stack
from .._ops.shaping import with_rank
from .._tracing.numbers import is_number
from .._tracing.operands import iota, kind_of, lift, operand
from .._tracing.operation import operation
from .._tracing.shapes import as_dims


def _spaced(line: Array, axis: int, rank: int) -> Array:
    return line._expand_dims([k for k in range(rank) if k != axis])


def _line(item: slice, dtype: DTypeLike | None = None) -> Array:
    """An imaginary step is a number of points, the last of which is the stop."""
    start = 0 if item.start is None else item.start
    if np.iscomplexobj(item.step):
        return creation.linspace(start, item.stop, int(abs(item.step)), dtype=dtype)  # type: ignore[no-any-return]
    return creation.arange(start, item.stop, item.step, dtype)


class _Grid:
    def __init__(self, is_sparse: bool, doc: str) -> None:
        self._is_sparse, self.__doc__ = is_sparse, doc

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _line(key)
        lines = [_line(item) for item in key]
        dtype = dtypes.promote(*(line.dtype for line in lines))
        axes = [_spaced(x.astype(dtype, copy=False), k, len(lines)) for k, x in enumerate(lines)]
        return tuple(axes) if self._is_sparse else stack(views.broadcast_arrays(*axes))


mgrid = _Grid(
    False,
    """The coordinates of a grid with a slice for each axis, stacked. A step `5j` is 5 points.

    >>> nd.mgrid[:2, 0:1:3j].tolist()
    [[[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]], [[0.0, 0.5, 1.0], [0.0, 0.5, 1.0]]]
    """,
)
ogrid = _Grid(
    True,
    """`mgrid`, but a tuple of arrays that each run along one axis, and broadcast to the grid.

    >>> [x.shape for x in nd.ogrid[:2, :3]]
    [(2, 1), (1, 3)]
    """,
)


class _Joiner:
    def __init__(self, directive: str, doc: str) -> None:
        self._directive, self.__doc__ = directive, doc

    def __getitem__(self, key: Any) -> Array:
        items = [*key] if isinstance(key, tuple) else [key]
        settings = [*map(int, self._directive.split(","))]
        if isinstance(items[0], str):
            given = [*map(int, items.pop(0).split(","))]
            settings[: len(given)] = given
        axis, rank, place = settings
        items = [_line(item) if isinstance(item, slice) else item for item in items]
        items = [item if is_number(item) else views.as_array(item) for item in items]
        dtype = dtypes.promote(*map(kind_of, items))
        parts = []
        for item in items:
            x = copies.asarray(item, dtype)
            spare = max(rank - x.ndim, 0)
            before = place + spare + 1 if place < 0 else place
            new_axes = [*range(before), *range(before + x.ndim, x.ndim + spare)]
            parts.append(x._expand_dims(new_axes) if spare and x.ndim else with_rank(x, rank))
        return concat(parts, axis)


r_ = _Joiner(
    "0,1,-1",
    """Joins arrays, numbers and the ranges of slices along the first axis.

    A first item such as "1,2,0" gives the axis, the least rank, and where a vector's own axis goes.
    There is no "r" or "c".

    >>> print(nd.r_[0, 3:6, [9]])
    [0 3 4 5 9]
    """,
)
c_ = _Joiner(
    "-1,2,0",
    """`r_`, but along the last axis, and with vectors as columns.

    >>> nd.c_[[1, 2], 3:5].tolist()
    [[1, 3], [2, 4]]
    """,
)


@operation
def indices(dimensions: Shape, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """For each axis of the shape `dimensions`, every element's position along it, as `dtype`.

    They are stacked; or if `sparse`, a tuple of arrays that broadcast.

    >>> nd.indices((1, 2)).tolist()
    [[[0, 0]], [[0, 1]]]
    """
    dims, wanted = as_dims(dimensions), as_dtype(dtype)
    if sparse:
        return tuple(_spaced(iota([n], 0, wanted), k, len(dims)) for k, n in enumerate(dims))
    return (
        stack([iota(dims, k, wanted) for k in range(len(dims))]) if dims else iota([0], 0, wanted)
    )


def fromfunction(
    function: Callable[..., Any],
    shape: Shape,
    *,
    dtype: DTypeLike = float,
    like: Array | None = None,
    **kwargs: Any,
) -> Any:
    """Calls `function` once, with the `indices` of `shape` as `dtype`, and with `kwargs`.

    They are on the device of `like`.

    >>> nd.fromfunction(lambda i, j: i + j, (2, 2), dtype=int).tolist()
    [[0, 1], [1, 2]]
    """
    positions = copies.asarray(indices(shape, dtype), like=like)
    return function(*views.unstack(positions), **kwargs)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Index arrays that pick every combination of the positions, or masks, in `args`.

    >>> nd.arange(9).reshape(3, 3)[nd.ix_([0, 2], [1, 2])].tolist()
    [[1, 2], [7, 8]]
    """
    lines = []
    for axis, item in enumerate(args):
        x = views.as_array(item)
        if x.ndim != 1:
            raise ValueError("Cross index must be 1 dimensional")
        if x.dtype == bool:
            x = masks.flatnonzero(x)
        elif not hasattr(item, "dtype") and x._shape == (0,):
            x = x.astype(INT64)
        lines.append(_spaced(x, axis, len(args)))
    return tuple(lines)


@operation
def argwhere(a: ArrayLike) -> Array:
    """A row of positions for each element of `a` that is not zero. It waits for their number.

    >>> nd.argwhere([[0, 7], [8, 0]]).tolist()
    [[0, 1], [1, 0]]
    """
    x = lift(a)
    return stack(masks.nonzero(with_rank(x, 1)), 1)[:, : x.ndim]


def _integers(item: ArrayLike) -> Array:
    x = lift(item)
    if dtypes.is_inexact(x.dtype):
        raise TypeError(f"only int indices permitted, not {x.dtype}")
    return lift(x, INT64)


@operation
def unravel_index(indices: ArrayLike, shape: Shape, order: str = "C") -> tuple[Array, ...]:
    """For each axis of `shape`, the positions of the elements numbered `indices` in `order`.

    If one is out of range, reading the result raises.

    >>> print(*nd.unravel_index([1, 5], (2, 3)))
    [0 1] [1 2]
    """
    flat, step = _integers(indices), 1 if copies.wants_columns(order) else -1
    dims: list[Any] = as_dims(shape)
    is_outside = (flat < 0) | (flat >= lift(math.prod(dims)))
    rest: Array = guards.unless(
        is_outside, flat, "ValueError: an index is out of bounds for the shape"
    )
    positions = []
    for size in dims[::step]:
        positions.append(rest % lift(size))
        rest = rest // lift(size)
    return tuple(positions[::step])


@operation
def ravel_multi_index(
    multi_index: Sequence[ArrayLike], dims: Shape, mode: Any = "raise", order: str = "C"
) -> Array:
    """The inverse of `unravel_index`, for the positions `multi_index` in the shape `dims`.

    `order` is "C" to count row by row, or "F" column by column. `mode` is as for `take`, or one for
    each axis. With "raise", it is reading the result that does.

    >>> print(nd.ravel_multi_index(([0, 1], [1, 2]), (2, 3)))
    [1 5]
    """
    sizes: list[Any] = as_dims(dims)
    if len(multi_index) != len(sizes):
        raise ValueError(f"parameter multi_index must be a sequence of length {len(sizes)}")
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    axes = [*zip(map(_integers, multi_index), sizes, modes, strict=True)]
    flat: Array = lift(0)
    for position, size, rule in axes[::-1] if copies.wants_columns(order) else axes:
        if rule == "raise":
            is_outside = (position < 0) | (position >= lift(size))
            position = guards.unless(
                is_outside, position, "ValueError: invalid entry in coordinates array"
            )
        else:
            position = gathers.into_range(position, size, rule)
        flat = flat * lift(size) + position
    return flat


@operation
def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`base` to the power of a `linspace`, which the other parameters are for.

    The powers are converted to `dtype`.

    >>> print(nd.logspace(0, 2, 3))
    [  1.  10. 100.]
    """
    ends = [operand(start), operand(stop)]
    if not is_number(base):
        rank = max(lift(x).ndim for x in (*ends, base))
        ends = [with_rank(lift(x), rank) for x in ends]
    powers = elementwise.pow(base, creation.linspace(ends[0], ends[1], num, endpoint))
    return views.moveaxis(lift(powers, None if dtype is None else as_dtype(dtype)), 0, axis)


@operation
def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`linspace`, with its parameters, but with equal ratios between neighbours.

    If `start` or `stop` is zero, reading the result raises.

    >>> print(nd.geomspace(1, 100, 3))
    [  1.  10. 100.]
    """
    natural = dtypes.promote(lift(start).dtype, lift(stop).dtype, dtypes.FLOAT64)
    natural = natural if dtype is None else dtypes.promote(natural, as_dtype(dtype))
    first, last = lift(start, natural), lift(stop, natural)
    complaint = "ValueError: Geometric sequence cannot include zero"
    sign = guards.unless((first == 0) | (last == 0), elementwise.sign(first), complaint)
    ends = [elementwise.log10(end / sign) for end in (first, last)]
    result = logspace(ends[0], ends[1], num, endpoint) * sign
    position = iota([result._dims[0]] + [1] * (result.ndim - 1), 0)
    if endpoint:
        result = elementwise.where(position == lift(result._dims[0] - 1), last, result)
    result = elementwise.where(position == 0, first, result)
    return views.moveaxis(lift(result, None if dtype is None else as_dtype(dtype)), 0, axis)
