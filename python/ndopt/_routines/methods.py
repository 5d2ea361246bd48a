"""The methods of `Array` that are operations."""

from __future__ import annotations

import contextlib
import operator
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import printing
from .._core.array import Array, ArrayLike, extends_array
from .._native import Device
from .._ops import (
    assignment,
    copies,
    cumulative,
    elementwise,
    gathers,
    indexing,
    masks,
    maths,
    products,
    reductions,
    sorting,
    statistics,
    views,
)
from . import choices, layouts, matrices, repeats


@extends_array
class _Methods:
    def to_device(self: Any, device: Device, /, *, stream: None = None) -> Array:
        """The array itself if it is on `device`, or else a copy there. `stream` must be None.

        >>> x = nd.asarray([1, 2])
        >>> x.to_device(x.device) is x
        True
        """
        if stream is not None:
            raise ValueError("a device has one queue, so stream must be None")
        return copies.asarray(self, device=device)

    def __getitem__(self: Any, key: Any, /) -> Array:
        return indexing.get(self, key)

    def __setitem__(self: Any, key: Any, value: ArrayLike, /) -> None:
        assignment.put(self, key, value)

    @property
    def T(self: Any) -> Array:
        """A view with the axes reversed.

        >>> nd.empty((2, 3, 4)).T.shape
        (4, 3, 2)
        """
        return views.permute_dims(self)

    @property
    def mT(self: Any) -> Array:
        """A view with the last two axes swapped.

        >>> nd.empty((2, 3, 4)).mT.shape
        (2, 4, 3)
        """
        return views.matrix_transpose(self)

    @property
    def real(self: Any) -> Array:
        """A view of the real parts.

        >>> print(nd.asarray([1 + 2j]).real)
        [1.]
        """
        return views.real(self)

    @real.setter
    def real(self: Any, value: ArrayLike) -> None:
        self.real[...] = value

    @property
    def imag(self: Any) -> Array:
        """A view of the imaginary parts.

        >>> print(nd.asarray([1 + 2j]).imag)
        [2.]
        """
        return views.imag(self)

    @imag.setter
    def imag(self: Any, value: ArrayLike) -> None:
        self.imag[...] = value

    def reshape(self: Any, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """See `reshape` for `order` and `copy`; the sizes in `shape` may be separate arguments.

        >>> nd.asarray([1, 2, 3, 4]).reshape(-1, 2).tolist()
        [[1, 2], [3, 4]]
        """
        return views.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def transpose(self: Any, *axes: Any) -> Array:
        """A view with `axes` in that order, or else reversed. They may be separate arguments.

        >>> nd.empty((2, 3, 4)).transpose(1, 0, 2).shape
        (3, 2, 4)
        """
        return views.permute_dims(self, axes[0] if len(axes) == 1 else axes or None)

    def compress(
        self: Any, condition: ArrayLike, axis: int | None = None, out: Array | None = None
    ) -> Array:
        """The parts along `axis` where `condition` holds; see `compress`, also for `out`.

        >>> print(nd.asarray([1, 2, 3]).compress([True, False, True]))
        [1 3]
        """
        return gathers.compress(condition, self, axis, out)

    def flatten(self: Any, order: str = "C") -> Array:
        """A copy with one axis: row by row, or with `order` "F" column by column.

        >>> print(nd.asarray([[1, 2], [3, 4]]).flatten("F"))
        [1 3 2 4]
        """
        return views.reshape(self if order == "C" else views.ravel(self, order), -1, copy=True)

    @property
    def flags(self: Any) -> layouts.Flags:
        """Whether the array is contiguous in either order, writeable and aligned.

        >>> nd.zeros((2, 3)).T.flags.f_contiguous
        True
        """
        return layouts.Flags(self)

    def setflags(
        self: Any, write: bool | None = None, align: None = None, uic: None = None
    ) -> None:
        """Makes the array read-only, or undoes that, as `write` says.

        `align` and `uic` must be None.

        >>> x = nd.zeros(2)
        >>> x.setflags(write=False)
        >>> x[1:].flags.writeable
        False
        """
        if align is not None or uic is not None:
            raise ValueError("only the flag write can be set")
        if write is not None:
            self.flags.writeable = write

    @property
    def flat(self: Any) -> layouts.Flat:
        """The elements in row-major order, to index, assign to or iterate over.

        >>> print(nd.asarray([[1, 2], [3, 4]]).flat[1:3])
        [2 3]
        """
        return layouts.Flat(self)

    @flat.setter
    def flat(self: Any, values: ArrayLike) -> None:
        self.flat[:] = values

    def conjugate(self: Any) -> Array:
        """The complex conjugate of each element, always as a new array.

        >>> print(nd.asarray([1 + 2j]).conjugate())
        [1.-2.j]
        """
        return elementwise.conj(self)

    def tobytes(self: Any, order: Any = "C") -> bytes:
        """The bytes of the elements, row by row, or with `order` "F" column by column.

        >>> nd.asarray([97, 98], nd.uint8).tobytes()
        b'ab'
        """
        return np.asarray(self).tobytes("F" if copies.wants_columns(order, self) else "C")

    def tofile(self: Any, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Writes the elements to the file `fid`: as bytes, or as text in `format` between `sep`.

        >>> nd.asarray([1, 2]).tofile("pair.txt", sep=",")
        >>> print(nd.fromfile("pair.txt", int, sep=","))
        [1 2]
        """
        np.asarray(self).tofile(fid, sep, format)

    def byteswap(self: Any, inplace: bool = False) -> Array:
        """The elements with the bytes of each number reversed: a copy, unless `inplace`.

        >>> print(nd.asarray([1], nd.uint16).byteswap())
        [256]
        """
        result: Array = self if inplace else copies.copy(self)
        for part in (result.real, result.imag) if self.dtype.kind == "c" else (result,):
            octets = part[..., None].view(np.uint8)
            octets[...] = octets[..., ::-1]
        return result

    def dumps(self: Any) -> bytes:
        """The array as a pickle, which `pickle.loads` puts on the default device.

        >>> import pickle
        >>> print(pickle.loads(nd.asarray([1, 2]).dumps()))
        [1 2]
        """
        return pickle.dumps(self)

    def dump(self: Any, file: Any) -> None:
        """Writes `dumps` to `file`, which is a name or is open.

        >>> nd.asarray([1, 2]).dump("pair.pickle")
        >>> import pathlib, pickle
        >>> print(pickle.loads(pathlib.Path("pair.pickle").read_bytes()))
        [1 2]
        """
        contents = self.dumps()
        with contextlib.nullcontext(file) if hasattr(file, "write") else open(file, "wb") as stream:
            stream.write(contents)

    def __sizeof__(self: Any) -> int:
        return object.__sizeof__(self) + int(self.nbytes)

    def sort(
        self: Any,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        descending: bool = False,
        stable: bool | None = True,
    ) -> None:
        """Sorts along `axis`, in place. The other parameters are those of `sort`.

        >>> x = nd.asarray([3, 1, 2])
        >>> x.sort()
        >>> print(x)
        [1 2 3]
        """
        self[...] = sorting.sort(self, operator.index(axis), kind, order, descending=descending)

    def partition(
        self: Any,
        kth: Any,
        axis: int = -1,
        kind: str = "introselect",
        order: None = None,
        descending: bool = False,
    ) -> None:
        """Puts element `kth` along `axis` where sorting would, in place.

        The other parameters are those of `partition`.

        >>> x = nd.asarray([3, 1, 2])
        >>> x.partition(1)
        >>> print(x)
        [1 2 3]
        """
        self[...] = sorting.partition(
            self, kth, operator.index(axis), kind, order, descending=descending
        )

    def __round__(self: Any, ndigits: int | None = None, /) -> Any:
        return round(self._as_real()) if ndigits is None else maths.round(self, ndigits)

    def __contains__(self: Any, value: ArrayLike) -> bool:
        return bool(reductions.any(self == value))

    def __repr__(self: Any) -> str:
        elements = printing.to_text(self, separator=", ", prefix="Array(")
        is_evident = 0 < self.size <= np.get_printoptions()["threshold"]
        return (
            f"Array({elements}, {'' if is_evident else f'shape={self.shape}, '}dtype={self.dtype})"
        )

    def __str__(self: Any) -> str:
        return printing.to_text(self)

    def __copy__(self: Any) -> Array:
        return copies.copy(self)

    def __deepcopy__(self: Any, memo: object) -> Array:
        return copies.copy(self)

    def __divmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        return elementwise.floor_divide(self, other), elementwise.remainder(self, other)

    def __rdivmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        return elementwise.floor_divide(other, self), elementwise.remainder(other, self)


# These take the array as their first argument.
_FUNCTIONS: list[Callable[..., Any]] = [
    reductions.all,
    reductions.any,
    reductions.argmax,
    reductions.argmin,
    sorting.argpartition,
    sorting.argsort,
    copies.astype,
    choices.choose,
    maths.clip,
    elementwise.conj,
    copies.copy,
    cumulative.cumprod,
    cumulative.cumsum,
    views.diagonal,
    products.dot,
    reductions.max,
    statistics.mean,
    reductions.min,
    masks.nonzero,
    reductions.prod,
    choices.put,
    views.ravel,
    repeats.repeat,
    maths.round,
    sorting.searchsorted,
    views.squeeze,
    statistics.std,
    reductions.sum,
    views.swapaxes,
    gathers.take,
    matrices.trace,
    statistics.var,
]
for function in _FUNCTIONS:
    setattr(Array, function.__name__, function)
