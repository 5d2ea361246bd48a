"""The array type. Its methods are the functions of the namespace."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

import ndopt as nd

from . import _dlpack, _dtypes, _errors, _native, _printing, _trees
from ._dtypes import DType, DTypeLike
from ._host import HostArray, wrap_host, wrap_operand
from ._native import Device
from ._operators import Method, arithmetic, binary, unary
from ._symbols import Dim
from ._trace import PACKAGE

Axes: TypeAlias = int | Sequence[int] | None
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Array(_native.Array):
    """A strided view of device memory, which behaves as a NumPy array does.

    Work on it is queued; looking at its elements waits for that work.
    """

    __slots__ = ()
    __module__ = "ndopt"

    def __init__(self, *args: object, **kwargs: object) -> None:
        # The native constructor would take a tracer's layout for memory.
        raise TypeError("nd.Array has no constructor; use nd.asarray or nd.empty")

    @property
    def dtype(self) -> DType:
        """The element type, as a NumPy dtype."""
        return _dtypes.named(self._type)

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return self._shape

    @property
    def _dims(self) -> tuple[Dim, ...]:
        """The shape, for code that holds for any size."""
        return self._shape

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis."""
        return self._strides

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all elements."""
        return self.size * self.itemsize

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        assert self._device is not None
        return self._device

    def to_device(self, device: Device, /, *, stream: None = None) -> Array:
        """The array itself if it is on `device`, or else a copy there."""
        if stream is not None:
            raise ValueError("a device has one queue, so stream must be None")
        return nd.asarray(self, device=device)

    # Views.

    def __getitem__(self, key: Any, /) -> Array:
        return nd._indexing.get(self, key)

    def __setitem__(self, key: Any, value: ArrayLike, /) -> None:
        nd._assignment.put(self, key, value)

    def _is_same_view(self, other: Array) -> bool:
        layout = operator.attrgetter("_device", "_address", "_type", "_shape", "_strides")
        return bool(layout(self) == layout(other))

    def _copy_for_lack_of_view(self) -> Array:
        return nd.copy(self)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("len() of unsized object")
        return int(self._dims[0])

    def __iter__(self) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return nd.permute_dims(self)

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return nd.matrix_transpose(self)

    @property
    def real(self) -> Array:
        """A view of the real parts."""
        return nd.real(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Array:
        """A view of the imaginary parts."""
        return nd.imag(self)

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        self.imag[...] = value

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """See `reshape`; the sizes may be separate arguments."""
        if order != "C":
            raise ValueError(f"only order='C' is supported, not {order!r}")
        return nd.reshape(self, shape[0] if len(shape) == 1 else shape, copy=copy)

    def transpose(self, *axes: Any) -> Array:
        """See `permute_dims`; the axes may be separate arguments."""
        return nd.permute_dims(self, axes[0] if len(axes) == 1 else axes or None)

    def view(self, dtype: DTypeLike | None = None) -> Array:
        """The same bytes as another type; the last axis grows or shrinks to suit."""
        return self._bitcast(self._type if dtype is None else _dtypes.as_dtype(dtype).name)

    def flatten(self) -> Array:
        """A copy with one axis."""
        return nd.reshape(self, -1, copy=True)

    def fill(self, value: ArrayLike) -> None:
        """Sets every element."""
        self[...] = value

    # The functions of these names, with the array as their first argument.

    all = Method()
    any = Method()
    argmax = Method()
    argmin = Method()
    astype = Method()
    clip = Method()
    conj = Method()
    copy = Method()
    cumprod = Method()
    cumsum = Method()
    diagonal = Method()
    dot = Method()
    max = Method()
    mean = Method()
    min = Method()
    prod = Method()
    ravel = Method()
    repeat = Method()
    round = Method()
    squeeze = Method()
    std = Method()
    sum = Method()
    swapaxes = Method()
    take = Method()
    var = Method()

    # Elements on the host.

    def _to_numpy(self) -> HostArray:
        # Even a captured array's elements would be those of the traced call alone.
        if _native.current_trace() is not None:
            raise TypeError(
                "the elements of an array are not known while a function is traced, so Python "
                "cannot branch on them or convert them; choose with nd.where, or return the array "
                "and look at it outside nd.jit"
            )
        return self._download()

    def _download(self) -> HostArray:
        result = np.empty(self._shape, self.dtype)
        self._copy_to(wrap_host(result))
        return result

    def _only_element(self) -> HostArray:
        """NumPy refuses any other size, and need not be given those elements to do so."""
        if math.prod(self._shape) <= 1 or _native.current_trace() is not None:
            return self._to_numpy()
        return np.broadcast_to(np.zeros((), self.dtype), self._shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("an array on a device cannot become a NumPy array without a copy")
        return np.asarray(self._to_numpy(), dtype)

    def item(self, *position: Any) -> Any:
        """One element, or the only one, as a Python number."""
        if not position or _native.current_trace() is not None:
            return self._only_element().item(*position)
        index = position[0] if len(position) == 1 else position
        if not isinstance(index, tuple) and self.ndim != 1:
            # A range counts from the end, and checks its bounds.
            index = np.unravel_index(range(self.size)[index], self.shape)
        element = self[index]
        if element.ndim:
            raise ValueError("incorrect number of indices for array")
        return element.item()

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return self._to_numpy().tolist()

    def __bool__(self) -> bool:
        return bool(self._only_element())

    def __int__(self) -> int:
        return int(self._only_element())

    def __float__(self) -> float:
        return float(self._only_element())

    def __complex__(self) -> complex:
        return complex(self._only_element())

    def __index__(self) -> int:
        if self.ndim != 0 or not _dtypes.is_integer(self.dtype):
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return int(self)

    def __round__(self, ndigits: int | None = None, /) -> Any:
        return round(self._as_real()) if ndigits is None else nd.round(self, ndigits)

    def _as_real(self) -> float:
        return int(self) if _dtypes.is_integer(self.dtype) else float(self)

    def __floor__(self) -> int:
        return math.floor(self._as_real())

    def __ceil__(self) -> int:
        return math.ceil(self._as_real())

    def __trunc__(self) -> int:
        return int(self)

    def __contains__(self, value: ArrayLike) -> bool:
        return bool(nd.any(self == value))

    def __repr__(self) -> str:
        elements = _printing.to_text(self, separator=", ", prefix="Array(")
        is_evident = 0 < self.size <= np.get_printoptions()["threshold"]
        return (
            f"Array({elements}, {'' if is_evident else f'shape={self.shape}, '}dtype={self.dtype})"
        )

    def __str__(self) -> str:
        return _printing.to_text(self)

    def __format__(self, specification: str) -> str:
        return format(self._only_element(), specification) if specification else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return nd.asarray, (self._to_numpy(),)

    def __copy__(self) -> Array:
        return nd.copy(self)

    def __deepcopy__(self, memo: object) -> Array:
        return nd.copy(self)

    # Other libraries.

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in (None, *API_VERSIONS):
            raise ValueError(f"version {api_version!r} of the Array API is not supported")
        return nd

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        function = nd.matmul if ufunc is np.matmul else nd._ufuncs.BY_UFUNC.get(ufunc)
        if function is not None and method == "__call__" and kwargs.keys() <= {"out"}:
            return function(*inputs, **kwargs)
        # NumPy would write to a copy.
        written = (*kwargs.get("out", ()), *(inputs[:1] if method == "at" else ()))
        if any(isinstance(x, Array) for x in written):
            return NotImplemented
        on_host = _native.map_tree(
            (inputs, kwargs), lambda x: np.asarray(x) if hasattr(x, "__array_ufunc__") else x
        )
        return getattr(ufunc, method)(*on_host[0], **on_host[1])

    def __dlpack__(
        self,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return _dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.locate(self._device)

    # Operators.

    __add__, __radd__, __iadd__ = arithmetic("add")
    __sub__, __rsub__, __isub__ = arithmetic("subtract")
    __mul__, __rmul__, __imul__ = arithmetic("multiply")
    __truediv__, __rtruediv__, __itruediv__ = arithmetic("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = arithmetic("floor_divide")
    __mod__, __rmod__, __imod__ = arithmetic("remainder")
    __pow__, __rpow__, __ipow__ = arithmetic("pow")
    __matmul__, __rmatmul__, __imatmul__ = arithmetic("matmul")
    __and__, __rand__, __iand__ = arithmetic("bitwise_and")
    __or__, __ror__, __ior__ = arithmetic("bitwise_or")
    __xor__, __rxor__, __ixor__ = arithmetic("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = arithmetic("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = arithmetic("bitwise_right_shift")
    __eq__ = binary("equal")  # type: ignore[assignment]
    __ne__ = binary("not_equal")  # type: ignore[assignment]
    __lt__ = binary("less")
    __le__ = binary("less_equal")
    __gt__ = binary("greater")
    __ge__ = binary("greater_equal")
    __neg__ = unary("negative")
    __pos__ = unary("positive")
    __abs__ = unary("abs")
    __invert__ = unary("bitwise_invert")

    def __divmod__(self, other: ArrayLike, /) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: ArrayLike, /) -> tuple[Array, Array]:
        return nd.floor_divide(other, self), nd.remainder(other, self)


ArrayLike: TypeAlias = Array | HostArray | np.generic | complex | Sequence[Any]

_native.register(
    array=Array,
    numpy_array=np.ndarray,
    numpy_scalar=np.generic,
    numpy_bool=np.bool_,
    numpy_dtype=np.dtype,
    deferred=_trees.Deferred,
    wrap_operand=wrap_operand,
    kind_of_class=_trees.kind_of_class,
    contents_of=_trees.contents_of,
    key_of=_trees.key_of,
    translate=_errors.translate,
    folder=PACKAGE,
)
