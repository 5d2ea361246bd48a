"""Classes that stand for NumPy's in a program that was written for it."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array
from .._ops.creation import empty


class StandIn(type):
    """A class whose own `_stands_for` lists what counts as an instance of it."""

    def __instancecheck__(cls, instance: object) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        classes = vars(cls).get("_stands_for")
        return issubclass(subclass, classes) if classes else super().__subclasscheck__(subclass)


class ndarray(np.ndarray[Any, Any], metaclass=StandIn):
    """For `isinstance`, any array, ours or NumPy's. Calling it with `shape` and `dtype` is `empty`.

    With any `args` or `kwargs` but the keyword `order`, such as a `buffer` or `strides`, or as a
    base class, it is NumPy's own.

    >>> isinstance(nd.ndarray((2, 3)), nd.ndarray)
    True
    """

    _stands_for = (Array, np.ndarray)

    def __new__(cls, shape: Any, dtype: Any = float, *args: Any, **kwargs: Any) -> Any:
        is_plain = not args and kwargs.keys() <= {"order"}
        if cls is ndarray and is_plain and np.dtype(dtype).name in _native.TYPE_NAMES:
            return empty(shape, dtype, **kwargs)
        return np.ndarray.__new__(
            np.ndarray if cls is ndarray else cls, shape, dtype, *args, **kwargs
        )
