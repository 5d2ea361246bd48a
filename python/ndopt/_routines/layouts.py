"""Asks about the memory of arrays, and puts them in a given layout."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array, ArrayLike, HostArray, Shape, shadow
from .._core.dtypes import DTypeLike
from .._native import Device
from .._ops import copies, creation, elementwise, guards, views
from .._ops.copies import asarray, is_column_major, is_row_major
from .._ops.shaping import with_rank
from .._ops.views import along, as_array
from .._tracing.shapes import listed
from .._tracing.tracer import Tracer
from .choices import put

_FLAGS = {
    "C": "c_contiguous",
    "CONTIGUOUS": "c_contiguous",
    "F": "f_contiguous",
    "FORTRAN": "f_contiguous",
    "O": "owndata",
    "W": "writeable",
    "A": "aligned",
}
# By `id`: the arrays that are read-only only because the user said so.
_locked: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


class Flags:
    """What `x.flags` gives. Only `writeable` can be set."""

    __slots__ = ("_array",)

    def __init__(self, array: Array) -> None:
        self._array = array

    c_contiguous = contiguous = property(lambda self: is_row_major(self._array))
    f_contiguous = fortran = property(lambda self: is_column_major(self._array))
    owndata = property(lambda self: self._array.base is None)
    forc = property(lambda self: self.c_contiguous or self.f_contiguous)
    fnc = property(lambda self: self.f_contiguous and not self.c_contiguous)

    @property
    def aligned(self) -> bool:
        x = self._array
        return all(n % x.dtype.alignment == 0 for n in (x._address, *x.strides))

    @property
    def writeable(self) -> bool:
        return self._array._mutable

    @writeable.setter
    def writeable(self, is_wanted: bool) -> None:
        x = self._array
        if bool(is_wanted) == x._mutable:
            return
        if isinstance(x, Tracer) or _native.current_trace() is not None:
            raise TypeError("the flags of an array cannot be set while a function is traced")
        if is_wanted and id(x) not in _locked:
            raise ValueError("cannot set WRITEABLE flag to True of this array; copy it instead")
        _locked[id(x)] = x
        x._set_mutable(bool(is_wanted))

    def __getitem__(self, key: str) -> bool:
        if (flag := getattr(self, _FLAGS.get(key, key.lower()), None)) is None:
            raise KeyError(key)
        return bool(flag)

    def __setitem__(self, key: str, value: bool) -> None:
        if key not in ("W", "WRITEABLE"):
            raise KeyError(f"only the flag WRITEABLE can be set, not {key}")
        self.writeable = value

    def __repr__(self) -> str:
        names = (name for name in dict.fromkeys(_FLAGS.values()) if hasattr(self, name))
        return "\n".join(f"  {name.upper()} : {self[name]}" for name in names)


class Flat:
    """What `x.flat` gives: the elements in row-major order, to read, write or iterate over."""

    def __init__(self, base: Array) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return iter(views.reshape(self.base, -1))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        return self.base.__array__(dtype, copy).ravel()

    def __getitem__(self, key: Any) -> Array:
        return copies.copy(views.reshape(self.base, -1)[key])

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        x = self.base
        if isinstance(key, slice):
            put(x, creation.arange(*key.indices(x.size), device=x.device), value)
        elif isinstance(key, (int, np.integer)):
            x[np.unravel_index(range(x.size)[key], x.shape)] = value
        else:
            put(x, creation.arange(x.size, device=x.device)[key], value)


def asanyarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
    like: Array | None = None,
) -> Array:
    """`asarray`, with its parameters. Unlike NumPy's, it keeps no subclass.

    >>> print(nd.asanyarray([1, 2], float))
    [1. 2.]
    """
    return asarray(a, dtype, order, device=device, copy=copy, like=like)


def ascontiguousarray(
    a: Any, dtype: DTypeLike | None = None, *, like: Array | None = None
) -> Array:
    """`a` as a row-major array of `dtype` with at least one axis; a copy only if need be.

    `like` is as for `asarray`.

    >>> nd.ascontiguousarray(nd.zeros((2, 3)).T).strides
    (16, 8)
    """
    return with_rank(asarray(a, dtype, "C", like=like), 1)


def asfortranarray(a: Any, dtype: DTypeLike | None = None, *, like: Array | None = None) -> Array:
    """`a` as a column-major array of `dtype` with at least one axis; a copy only if need be.

    `like` is as for `asarray`.

    >>> nd.asfortranarray(nd.zeros((2, 3))).strides
    (8, 16)
    """
    return with_rank(asarray(a, dtype, "F", like=like), 1)


def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: str | None = None) -> Array:
    """`asarray`, which waits, and refuses infinities and NaNs. Under `jit`, reading a result does.

    The parameters are those of `asarray`.

    >>> print(nd.asarray_chkfinite([1.0, 2.0]))
    [1. 2.]
    """
    x = asarray(a, dtype, order)
    return guards.refuse(~elementwise.isfinite(x), x, "array must not contain infs or NaNs")  # type: ignore[no-any-return]


def require(
    a: Any, dtype: DTypeLike | None = None, requirements: Any = None, *, like: Array | None = None
) -> Array:
    """`a` as an array of `dtype`, copied unless it has the flags that `requirements` name.

    Unlike in NumPy, "O" always copies. `like` is as for `asarray`.

    >>> nd.require(nd.zeros((2, 3)), requirements="F").strides
    (8, 16)
    """
    letters = {name[0].upper() for name in requirements or ()}
    if unknown := letters - set("CFAWOE"):
        raise KeyError(unknown.pop())
    if {"C", "F"} <= letters:
        raise ValueError('Cannot specify both "C" and "F" order')
    order = "F" if "F" in letters else "C" if "C" in letters else None
    x = asarray(a, dtype, order, like=like)
    suits = "O" not in letters and all(Flags(x)[letter] for letter in letters & {"A", "W"})
    return x if suits else copies.copy(x, order or "A")


def isfortran(a: Array | HostArray) -> bool:
    """Whether the array `a` is column-major, and not row-major too.

    >>> nd.isfortran(nd.zeros((2, 3)).T)
    True
    """
    return bool(a.flags.fnc)


def shares_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Whether `a` and `b` have a byte in common. It ignores `max_work`, and cannot be traced.

    For layouts that are too hard to tell apart, it is true.

    >>> x = nd.zeros(4)
    >>> nd.shares_memory(x[:2], x[1:]), nd.shares_memory(x[:2], x[2:])
    (True, False)
    """
    if isinstance(a, Tracer) or isinstance(b, Tracer):
        raise TypeError("whether arrays share memory is not known while a function is traced")
    if isinstance(a, Array) and isinstance(b, Array):
        return a.device == b.device and _native.may_overlap(a, b)
    return not isinstance(a, Array) and not isinstance(b, Array) and np.shares_memory(a, b)


def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """`shares_memory`, which unlike NumPy's test of bounds is false for arrays that interleave.

    The parameters are those of `shares_memory`.

    >>> x = nd.zeros(4)
    >>> nd.may_share_memory(x, x[1:])
    True
    """
    return shares_memory(a, b)


def _strided(x: Array, free_axes: int, size: int, stride: int) -> Array:
    """Adds a last axis, as windows along one of the first `free_axes`."""
    if size == 1 or stride == 0:
        return x._expand_dims([x.ndim])._broadcast([*x.shape, size])
    for axis in sorted(range(free_axes), key=lambda k: -abs(x.strides[k])):
        step, rest = divmod(stride, x.strides[axis] or stride + 1)
        if not rest and step > 0 and (reach := (size - 1) * step + 1) <= x.shape[axis]:
            return along(x._window(axis, reach), x.ndim, (None, None, step))
    raise ValueError(f"{size} steps of {stride} bytes do not stay on the array's own elements")


def as_strided(
    x: ArrayLike,
    shape: Shape | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> Array:
    """A view of `x` with this `shape` and these `strides` in bytes.

    Unlike NumPy's it is read-only, whatever `writeable` says, and must stay on the elements of `x`,
    whatever `check_bounds` says. `subok` is ignored.

    >>> nd.lib.stride_tricks.as_strided(nd.arange(4), (3, 2), (8, 8)).tolist()
    [[0, 1], [1, 2], [2, 3]]
    """
    x = as_array(x)
    sizes = x.shape if shape is None else [*map(operator.index, listed(shape))]
    if strides is None:
        strides = x.strides if shape is None else shadow(x.dtype, sizes)._strides
    if len(sizes) != len(strides):
        raise ValueError("mismatch in length of strides and shape")
    if 0 in sizes:
        return creation.empty(sizes, x.dtype, device=x.device)
    result = views.ravel(x, "A") if Flags(x).forc else x
    free_axes = result.ndim
    for size, stride in zip(sizes, strides, strict=True):
        result = _strided(result, free_axes, size, operator.index(stride))
    return result._slice([0] * free_axes)._broadcast(sizes)
