"""The array type, without its operations: `_ops.methods` and `_interop.protocols` add those."""

from __future__ import annotations

import math
import operator
import types
import weakref
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, ClassVar, SupportsIndex, TypeAlias

import numpy as np

from .. import _native
from .._native import Device
from . import dtypes
from .dtypes import DType, DTypeLike, name_of

HostArray: TypeAlias = np.ndarray[Any, Any]
Axes: TypeAlias = int | Sequence[int] | None
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

# By `id`: the arrays that a jitted function uses without being passed them. Its traces rely on
# their shapes.
captured_arrays: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


class Array(_native.Array):
    """A strided view of device memory, which behaves as a NumPy array does.

    Work on it is queued; looking at its elements waits for that work. It has no constructor:
    `asarray`, `zeros` and the like make one.

    >>> x = nd.arange(6).reshape(2, 3)
    >>> x[:, 1] = 0
    >>> x + 1
    Array([[1, 1, 3],
           [4, 1, 6]], dtype=int64)
    """

    # The extension sets it in each view.
    __slots__ = ("_base",)
    __module__ = "ndopt"

    def __init__(self, *args: object, **kwargs: object) -> None:
        # The native constructor would take a tracer's layout for memory.
        raise TypeError("nd.Array has no constructor; use nd.asarray or nd.empty")

    @property
    def dtype(self) -> DType:
        """The element type, as a NumPy dtype.

        >>> nd.asarray([1.5]).dtype
        dtype('float64')
        """
        return dtypes.named(self._type)

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis. Setting it reshapes in place, but not for or under `jit`.

        >>> nd.zeros((2, 3)).shape
        (2, 3)
        """
        return self._shape

    @shape.setter
    def shape(self, shape: Shape) -> None:
        if _native.current_trace() is not None:
            obstacle = "while a function is traced"
        elif id(self) in captured_arrays:
            obstacle = "once a jitted function has captured the array"
        elif not self._set_shape([*map(operator.index, np.atleast_1d(np.asarray(shape, object)))]):
            obstacle = "to one that needs a copy"
        else:
            return
        raise AttributeError(f"the shape cannot be set {obstacle}; write x = x.reshape(shape)")

    @property
    def _dims(self) -> tuple[Any, ...]:
        """The shape, for code that holds for any size: a tracer's has symbols."""
        return self._shape

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis.

        >>> nd.zeros((2, 3)).strides
        (24, 8)
        """
        return self._strides

    @property
    def base(self) -> Array | None:
        """The first array of the memory that this one views, or None if it is that array.

        As in NumPy, a new result may be a view of an array that nothing else refers to.

        >>> x = nd.zeros(4)
        >>> x[1:].base is x
        True
        """
        if type(self) is not Array:
            raise AttributeError("a traced array has no base, since it may differ between calls")
        return getattr(self, "_base", None)

    @property
    def size(self) -> int:
        """The number of elements.

        >>> nd.zeros((2, 3)).size
        6
        """
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        """The bytes of one element.

        >>> nd.zeros(3, nd.float32).itemsize
        4
        """
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all elements.

        >>> nd.zeros(3, nd.float32).nbytes
        12
        """
        return self.size * self.itemsize

    @property
    def device(self) -> Device:
        """The device that holds the elements.

        >>> nd.zeros(3).device in nd.devices()
        True
        """
        assert self._device is not None
        return self._device

    def _is_same_view(self, other: Array) -> bool:
        layout = operator.attrgetter("_device", "_address", "_type", "_shape", "_strides")
        return bool(layout(self) == layout(other))

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("len() of unsized object")
        return int(self._dims[0])

    def __iter__(self) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    def view(self, dtype: DTypeLike | None = None) -> Array:
        """The same bytes as `dtype`; the last axis grows or shrinks to suit. There is no `type`.

        >>> print(nd.asarray([-1], nd.int16).view(nd.uint8))
        [255 255]
        """
        return self._bitcast(self._type if dtype is None else dtypes.as_dtype(dtype).name)

    def fill(self, value: ArrayLike) -> None:
        """Sets every element to `value`, which unlike NumPy's may be an array that broadcasts.

        >>> x = nd.empty(3)
        >>> x.fill(7)
        >>> print(x)
        [7. 7. 7.]
        """
        self[...] = value

    # Elements on the host.

    def _to_numpy(self) -> HostArray:
        # Even a captured array's elements would be those of the traced call alone.
        if _native.current_trace() is not None:
            raise TypeError(
                "the elements of an array are not known while a function is traced, so Python "
                "cannot branch on them or convert them; use nd.cond, nd.while_loop or nd.where, or "
                "return the array and look at it outside nd.jit"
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
        """The element at `position`, or the only one, as a Python number. It waits for the device.

        A single integer counts through all the elements, row by row.

        >>> nd.asarray([[1, 2], [3, 4]]).item(2)
        3
        """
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
        """The elements as nested lists of Python numbers. It waits for the device.

        >>> nd.asarray([[1, 2], [3, 4]]).tolist()
        [[1, 2], [3, 4]]
        """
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
        if self.ndim != 0 or not dtypes.is_integer(self.dtype):
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return int(self)

    def _as_real(self) -> float:
        return int(self) if dtypes.is_integer(self.dtype) else float(self)

    def __floor__(self) -> int:
        return math.floor(self._as_real())

    def __ceil__(self) -> int:
        return math.ceil(self._as_real())

    def __trunc__(self) -> int:
        return int(self)

    def __format__(self, specification: str) -> str:
        return format(self._only_element(), specification) if specification else str(self)

    # What the layers above add, declared here for type checkers.

    T: Array
    mT: Array
    real: Array
    imag: Array
    all: Callable[..., Array]
    any: Callable[..., Array]
    argmax: Callable[..., Array]
    argmin: Callable[..., Array]
    astype: Callable[..., Array]
    clip: Callable[..., Array]
    compress: Callable[..., Array]
    conj: Callable[..., Array]
    copy: Callable[..., Array]
    cumprod: Callable[..., Array]
    cumsum: Callable[..., Array]
    diagonal: Callable[..., Array]
    dot: Callable[..., Array]
    flags: Any
    flatten: Callable[..., Array]
    max: Callable[..., Array]
    mean: Callable[..., Array]
    min: Callable[..., Array]
    nonzero: Callable[..., Array]
    prod: Callable[..., Array]
    ravel: Callable[..., Array]
    repeat: Callable[..., Array]
    reshape: Callable[..., Array]
    round: Callable[..., Array]
    squeeze: Callable[..., Array]
    std: Callable[..., Array]
    sum: Callable[..., Array]
    swapaxes: Callable[..., Array]
    take: Callable[..., Array]
    to_device: Callable[..., Array]
    trace: Callable[..., Array]
    transpose: Callable[..., Array]
    var: Callable[..., Array]

    __hash__: ClassVar[None] = None  # type: ignore[assignment]
    __array_namespace__: Callable[..., ModuleType]
    __array_ufunc__: ClassVar[Callable[..., Any]]
    __contains__: ClassVar[Callable[[Array, ArrayLike], bool]]
    __dlpack__: Callable[..., Any]
    __dlpack_device__: Callable[[], tuple[int, int]]
    __getitem__: ClassVar[Callable[[Array, Any], Array]]
    __setitem__: ClassVar[Callable[[Array, Any, ArrayLike], None]]
    __divmod__: ClassVar[Callable[[Array, ArrayLike], tuple[Array, Array]]]
    __rdivmod__: ClassVar[Callable[[Array, ArrayLike], tuple[Array, Array]]]
    __round__: ClassVar[Callable[..., Any]]
    __neg__: ClassVar[Callable[[Array], Array]]
    __pos__: ClassVar[Callable[[Array], Array]]
    __abs__: ClassVar[Callable[[Array], Array]]
    __invert__: ClassVar[Callable[[Array], Array]]
    __eq__: ClassVar[BinaryOperator]  # type: ignore[assignment]
    __ne__: ClassVar[BinaryOperator]  # type: ignore[assignment]
    __lt__: ClassVar[BinaryOperator]
    __le__: ClassVar[BinaryOperator]
    __gt__: ClassVar[BinaryOperator]
    __ge__: ClassVar[BinaryOperator]
    __add__: ClassVar[BinaryOperator]
    __radd__: ClassVar[BinaryOperator]
    __iadd__: ClassVar[BinaryOperator]
    __sub__: ClassVar[BinaryOperator]
    __rsub__: ClassVar[BinaryOperator]
    __isub__: ClassVar[BinaryOperator]
    __mul__: ClassVar[BinaryOperator]
    __rmul__: ClassVar[BinaryOperator]
    __imul__: ClassVar[BinaryOperator]
    __truediv__: ClassVar[BinaryOperator]
    __rtruediv__: ClassVar[BinaryOperator]
    __itruediv__: ClassVar[BinaryOperator]
    __floordiv__: ClassVar[BinaryOperator]
    __rfloordiv__: ClassVar[BinaryOperator]
    __ifloordiv__: ClassVar[BinaryOperator]
    __mod__: ClassVar[BinaryOperator]
    __rmod__: ClassVar[BinaryOperator]
    __imod__: ClassVar[BinaryOperator]
    __pow__: ClassVar[BinaryOperator]
    __rpow__: ClassVar[BinaryOperator]
    __ipow__: ClassVar[BinaryOperator]
    __matmul__: ClassVar[BinaryOperator]
    __rmatmul__: ClassVar[BinaryOperator]
    __imatmul__: ClassVar[BinaryOperator]
    __and__: ClassVar[BinaryOperator]
    __rand__: ClassVar[BinaryOperator]
    __iand__: ClassVar[BinaryOperator]
    __or__: ClassVar[BinaryOperator]
    __ror__: ClassVar[BinaryOperator]
    __ior__: ClassVar[BinaryOperator]
    __xor__: ClassVar[BinaryOperator]
    __rxor__: ClassVar[BinaryOperator]
    __ixor__: ClassVar[BinaryOperator]
    __lshift__: ClassVar[BinaryOperator]
    __rlshift__: ClassVar[BinaryOperator]
    __ilshift__: ClassVar[BinaryOperator]
    __rshift__: ClassVar[BinaryOperator]
    __rrshift__: ClassVar[BinaryOperator]
    __irshift__: ClassVar[BinaryOperator]


ArrayLike: TypeAlias = Array | HostArray | np.generic | complex | Sequence[Any]
BinaryOperator: TypeAlias = Callable[[Array, ArrayLike], Array]


def extends_array(members: type) -> None:
    """A class decorator that gives `Array` the methods and properties of the class."""
    for name, member in vars(members).items():
        if isinstance(member, (types.FunctionType, property)):
            setattr(Array, name, member)


def wrap_host(array: HostArray) -> Array:
    """The same memory, or a read-only copy if the byte order is not the device's."""
    name = name_of(array.dtype)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
        array.flags.writeable = False
    address, is_read_only = array.__array_interface__["data"]
    return _native.wrap(address, name, array.shape, array.strides, not is_read_only, array)


def shadow(
    dtype: DType, shape: Sequence[int], strides: Sequence[int] = (), *, mutable: bool = True
) -> Array:
    """A layout without memory: its views have the shapes, and the errors, of real ones."""
    return _native.wrap(1 << 56, name_of(dtype), shape, strides, mutable, None)
