"""NumPy's further views: of more axes, turned, and cut into parts."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.array import Array, ArrayLike
from .._tracing.shapes import is_listed, one_axis, some_axes
from . import views
from .views import along, as_array


def with_rank(x: ArrayLike, rank: int) -> Array:
    """With axes of size 1 in front, if it has fewer."""
    x = as_array(x)
    return x._expand_dims(range(rank - x.ndim)) if x.ndim < rank else x


def with_depth(x: ArrayLike) -> Array:
    x = with_rank(x, 2)
    return x._expand_dims([2]) if x.ndim == 2 else x


def _one_or_all(arrays: list[Array]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def atleast_1d(*arys: ArrayLike) -> Any:
    """Each of `arys`, as a view with one axis if it has none. Several give a tuple.

    >>> print(nd.atleast_1d(5))
    [5]
    """
    return _one_or_all([with_rank(x, 1) for x in arys])


def atleast_2d(*arys: ArrayLike) -> Any:
    """Each of `arys`, as a row if it has fewer than two axes. Several give a tuple.

    >>> print(nd.atleast_2d([1, 2]))
    [[1 2]]
    """
    return _one_or_all([with_rank(x, 2) for x in arys])


def atleast_3d(*arys: ArrayLike) -> Any:
    """`atleast_2d` of each of `arys`, with a last axis of size 1 if that leaves two.

    >>> nd.atleast_3d([1, 2]).shape
    (1, 2, 1)
    """
    return _one_or_all([with_depth(x) for x in arys])


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view of `a` in which `axis` stands before the axis that was at `start`.

    >>> nd.rollaxis(nd.empty((2, 3, 4)), 2).shape
    (4, 2, 3)
    """
    x = as_array(a)
    axis = one_axis(axis, x.ndim)
    start = x.ndim if start == x.ndim else one_axis(start, x.ndim)
    return views.moveaxis(x, axis, start - (axis < start))


def fliplr(m: ArrayLike) -> Array:
    """A view of `m` with its columns reversed.

    >>> print(nd.fliplr([[1, 2, 3]]))
    [[3 2 1]]
    """
    return views.flip(m, 1)


def flipud(m: ArrayLike) -> Array:
    """A view of `m` with its rows reversed.

    >>> print(nd.flipud([1, 2, 3]))
    [3 2 1]
    """
    return views.flip(m, 0)


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view of `m` after `k` quarter turns, from the first of `axes` towards the second.

    >>> nd.rot90([[1, 2], [3, 4]]).tolist()
    [[2, 4], [1, 3]]
    """
    x, turns = as_array(m), operator.index(k) % 4
    if len(axes) != 2:
        raise ValueError(f"axes must be a pair, not {axes!r}")
    first, second = some_axes(axes, x.ndim)
    flipped = views.flip(x, [(), (second,), (first, second), (first,)][turns])
    return views.swapaxes(flipped, first, second) if turns % 2 else flipped


def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """Views of `ary` along `axis`: between given positions, or a given number of nearly equal size.

    `indices_or_sections` is those positions, or that number. Positions that are on the device are
    waited for.

    >>> print(*nd.array_split([1, 2, 3, 4, 5], 2))
    [1 2 3] [4 5]
    """
    x = as_array(ary)
    axis = one_axis(axis, x.ndim)
    if is_listed(indices_or_sections):
        cuts = [*map(operator.index, np.asarray(indices_or_sections).tolist())]
    elif (count := int(indices_or_sections)) > 0:
        each, extra = divmod(int(x._dims[axis]), count)
        cuts = [k * each + min(k, extra) for k in range(1, count)]
    else:
        raise ValueError("number sections must be larger than 0.")
    return [along(x, axis, (*ends, 1)) for ends in itertools.pairwise([None, *cuts, None])]


def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """`array_split`, with its parameters, but a number of sections must divide `axis` evenly.

    >>> print(*nd.split([1, 2, 3, 4], [1, 3]))
    [1] [2 3] [4]
    """
    x = as_array(ary)
    size = x._dims[one_axis(axis, x.ndim)]
    if not is_listed(indices_or_sections) and int(size) % int(indices_or_sections):
        raise ValueError("array split does not result in an equal division")
    return array_split(x, indices_or_sections, axis)


def _of_rank(name: str, ary: ArrayLike, rank: int) -> Array:
    x = as_array(ary)
    if x.ndim < rank:
        raise ValueError(f"{name} only works on arrays of {rank} or more dimensions")
    return x


def hsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` of `ary` along its second axis, or its only one.

    `indices_or_sections` is as for `array_split`.

    >>> print(*nd.hsplit([[1, 2]], 2))
    [[1]] [[2]]
    """
    x = _of_rank("hsplit", ary, 1)
    return split(x, indices_or_sections, min(x.ndim - 1, 1))


def vsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` of `ary` along the first of two or more axes.

    `indices_or_sections` is as for `array_split`.

    >>> print(*nd.vsplit([[1], [2]], 2))
    [[1]] [[2]]
    """
    return split(_of_rank("vsplit", ary, 2), indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` of `ary` along its third axis.

    `indices_or_sections` is as for `array_split`.

    >>> print(*nd.dsplit([[[1, 2]]], 2))
    [[[1]]] [[[2]]]
    """
    return split(_of_rank("dsplit", ary, 3), indices_or_sections, 2)
