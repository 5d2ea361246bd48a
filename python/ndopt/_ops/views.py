"""Functions that give views. They compute nothing, so they are no programs of their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, ArrayLike, Axes, Shape
from .._core.host import wrap_operand
from .._tracing.numbers import as_dim, peek
from .._tracing.shapes import (
    as_dims,
    broadcast,
    common_dims,
    listed,
    one_axis,
    other_axes,
    some_axes,
    unless_scalar,
)
from .._tracing.tracer import WHOLE, Tracer
from . import copies


def as_array(x: ArrayLike, device: _native.Device | None = None) -> Array:
    if isinstance(x, np.ndarray):
        wrap_operand(x)
    return x if isinstance(x, Array) else copies.asarray(x, device=device)


def on_one_device(*items: ArrayLike) -> list[Array]:
    """What is not on a device yet goes to that of the first array."""
    device = next((x.device for x in items if isinstance(x, Array)), None)
    return [as_array(x, device) for x in items]


def flattened_unless(x: ArrayLike, axis: int | None) -> tuple[Array, int]:
    """The array and the axis to work along, which is the only one if none is given."""
    x = as_array(x)
    if unless_scalar(axis, x.ndim) is None or axis is None:
        return reshape(x, -1), 0
    return x, one_axis(axis, x.ndim)


def along(x: Array, axis: int, subscript: Any) -> Array:
    """`subscript` is a position, or a start, a stop and a step."""
    return x._slice([WHOLE] * axis + [subscript])


def permute_dims(a: ArrayLike, axes: Axes = None) -> Array:
    """A view whose axis `k` is axis `axes[k]` of `a`; by default they are reversed.

    >>> nd.permute_dims(nd.empty((2, 3, 4)), (2, 0, 1)).shape
    (4, 2, 3)
    """
    a = as_array(a)
    order = some_axes(axes, a.ndim)
    return a._transpose(order[::-1] if axes is None else order)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view of `x` with the last two axes swapped.

    >>> nd.matrix_transpose(nd.empty((2, 3, 4))).shape
    (2, 4, 3)
    """
    return swapaxes(x, -1, -2)


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view of `a` with `axis1` and `axis2` swapped.

    >>> nd.swapaxes(nd.empty((2, 3, 4)), 0, 2).shape
    (4, 3, 2)
    """
    a = as_array(a)
    order = list(range(a.ndim))
    first, second = one_axis(axis1, a.ndim), one_axis(axis2, a.ndim)
    order[first], order[second] = second, first
    return a._transpose(order)


def moveaxis(a: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """A view of `a` with the axes `source` at `destination`, and the others in their order.

    >>> nd.moveaxis(nd.empty((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    a = as_array(a)
    sources, destinations = some_axes(source, a.ndim), some_axes(destination, a.ndim)
    if len(sources) != len(destinations):
        raise ValueError("source and destination must name the same number of axes")
    order = other_axes(sources, a.ndim)
    for position, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(position, axis)
    return a._transpose(order)


def expand_dims(a: ArrayLike, axis: int | Sequence[int] = 0) -> Array:
    """A view of `a` with axes of size 1 at the positions `axis` of the result.

    >>> print(nd.expand_dims([1, 2], 0))
    [[1 2]]
    """
    a = as_array(a)
    return a._expand_dims(sorted(some_axes(axis, a.ndim + len(listed(axis)))))


def squeeze(a: ArrayLike, axis: Axes = None) -> Array:
    """A view of `a` without the axes `axis`, of size 1; by default, without all such axes.

    >>> print(nd.squeeze([[1, 2]]))
    [1 2]
    """
    a = as_array(a)
    axis = unless_scalar(axis, a.ndim)
    axes = [k for k in some_axes(axis, a.ndim) if axis is not None or int(a._dims[k]) == 1]
    complaint = "cannot select an axis to squeeze out which has size not equal to one"
    if any(int(a._dims[k]) != 1 for k in axes if a._shape[k] != 1):
        raise ValueError(complaint)
    if isinstance(a, Tracer):
        a.traced_by.keep_equal([a._dims[k] for k in axes], [1] * len(axes), complaint)
    return a._slice([0 if k in axes else WHOLE for k in range(a.ndim)])


def flip(m: ArrayLike, axis: Axes = None) -> Array:
    """A view of `m` with the axes `axis` reversed; by default, all of them.

    >>> print(nd.flip([1, 2]))
    [2 1]
    """
    m = as_array(m)
    axes = some_axes(axis, m.ndim)
    return m._slice([(None, None, -1) if k in axes else WHOLE for k in range(m.ndim)])


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view of `x` for each position along `axis`.

    >>> len(nd.unstack(nd.empty((2, 3)), axis=1))
    3
    """
    x = as_array(x)
    axis = one_axis(axis, x.ndim)
    return tuple(along(x, axis, i) for i in range(x._dims[axis]))


def _copy_for_lack_of_view(x: Array) -> Array:
    return x.copy_for_lack_of_view() if isinstance(x, Tracer) else copies.copy(x)


def reshape(a: ArrayLike, shape: Shape, order: str = "C", *, copy: bool | None = None) -> Array:
    """The elements of `a` in another `shape`, in which one size may be -1; a view if strides allow.

    With `order` "F" they are read and placed column by column. `copy` demands a copy, or if False
    forbids one.

    >>> nd.reshape([1, 2, 3, 4], (2, -1)).tolist()
    [[1, 2], [3, 4]]
    """
    a = as_array(a)
    if order in ("K", "k"):
        raise ValueError("order 'K' is not permitted for reshaping")
    if order != "C" and copies.wants_columns(order, a):
        return reshape(a.T, as_dims(shape)[::-1], copy=copy).T
    dims = [int(size) if peek(size) < 0 else size for size in as_dims(shape)]
    view = None if copy else a._try_reshape(dims)
    if view is None and copy is not None and not copy:
        raise ValueError("unable to avoid creating a copy while reshaping")
    if view is not None:
        return view
    view = (copies.copy(a) if copy else _copy_for_lack_of_view(a))._try_reshape(dims)
    assert view is not None
    return copies.as_owner(view)


def ravel(a: ArrayLike, order: str = "C") -> Array:
    """The elements of `a` along one axis; a view if they are contiguous.

    `order` is "C" for rows, "F" for columns, and "A" or "K" to follow memory.

    >>> print(nd.ravel([[1, 2], [3, 4]]))
    [1 2 3 4]
    """
    a = as_array(a)
    if order in ("K", "k"):
        steps = a.strides
        a = a._transpose(sorted(range(a.ndim), key=lambda axis: -abs(steps[axis])))
    elif order != "C" and copies.wants_columns(order, a):
        a = a.T
    flat = reshape(a, -1)
    return flat if flat._row_major else _copy_for_lack_of_view(flat)


def broadcast_to(array: ArrayLike, shape: Shape, subok: bool = False) -> Array:
    """A read-only view that repeats `array` to fill `shape`. `subok` is ignored.

    >>> print(nd.broadcast_to(7, 3))
    [7 7 7]
    """
    return as_array(array)._broadcast(as_dims(shape))


def broadcast_arrays(*arrays: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """Read-only views of the `arrays` in their common shape. `subok` is ignored.

    >>> [x.shape for x in nd.broadcast_arrays([1, 2], [[3], [4]])]
    [(2, 2), (2, 2)]
    """
    views = on_one_device(*arrays)
    trace = _native.current_trace()
    dims = trace.attempt(common_dims, [views]) if trace else common_dims(views)
    return tuple(x._broadcast(dims) for x in views)


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that arrays of these `shapes` broadcast to.

    >>> nd.broadcast_shapes((2, 1), 3)
    (2, 3)
    """
    given = [tuple(map(int, as_dims(shape))) for shape in shapes]
    if any(size < 0 for shape in given for size in shape):
        raise ValueError("negative dimensions are not allowed")
    return broadcast(*given)


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of `a` in which a diagonal, placed last, replaces two axes.

    It lies `offset` above the main diagonal of `axis1` and `axis2`.

    >>> print(nd.diagonal([[1, 2], [3, 4]]))
    [1 4]
    """
    a = as_array(a)
    if a.ndim < 2:
        raise ValueError("diagonal requires an array of at least two dimensions")
    return a._diagonal(one_axis(axis1, a.ndim), one_axis(axis2, a.ndim), as_dim(offset))


def sliding_window_view(
    x: ArrayLike,
    window_shape: Shape,
    axis: Axes = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """A read-only view of every window of `x` along some axes; the windows' own axes go last.

    `window_shape` has a length for each of `axis`. Unlike NumPy's, it cannot be `writeable`.
    `subok` is ignored.

    >>> nd.sliding_window_view([1, 2, 3], 2).tolist()
    [[1, 2], [2, 3]]
    """
    x = as_array(x)
    if writeable:
        raise ValueError("windows overlap, so they cannot be written")
    lengths = as_dims(window_shape)
    axes = some_axes(axis, x.ndim, may_repeat=True)
    if len(lengths) != len(axes):
        raise ValueError(f"window_shape has {len(lengths)} sizes, but there are {len(axes)} axes")
    for position, length in zip(axes, lengths, strict=True):
        x = x._window(position, length)
    return x


def real(val: ArrayLike) -> Array:
    """A view of the real parts of `val`.

    >>> print(nd.real([1 + 2j]))
    [1.]
    """
    val = as_array(val)
    return val._real() if val.dtype.kind == "c" else val


def imag(val: ArrayLike) -> Array:
    """A view of the imaginary parts of `val`; for real numbers, read-only zeros.

    >>> print(nd.imag([1 + 2j]))
    [2.]
    """
    val = as_array(val)
    if val.dtype.kind == "c":
        return val._imag()
    return copies.asarray(0, val.dtype, device=val.device)._broadcast(val._dims)
