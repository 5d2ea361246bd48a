"""Has arrays behave as a script expects where NumPy would give a scalar, or where we refuse."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.fallback import run_on_host

_ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor lshift rshift"
_MAY_FALL_BACK = (
    "__add__ __sub__ __mul__ __truediv__ __pow__ __and__ __or__ __eq__ __ne__ __lt__ __le__ __gt__ "
    "__ge__ argmax argmin astype max min view"
)


def is_scalar(item: object) -> bool:
    """A script's own 0-d arrays stay NumPy's, so one of ours stands for a scalar."""
    return type(item) is Array and item.ndim == 0


def is_instance(item: object, classes: Any, /) -> bool:
    """The script's `isinstance`, to which a scalar has the class that NumPy would give it."""
    if type(item) is Array and item.ndim == 0 and classes is not Array:
        return issubclass(item.dtype.type, classes)
    return isinstance(item, classes)


def _teach_json() -> None:
    """It takes NumPy's float64, which is a `float`."""
    refuse = json.JSONEncoder.default

    def default(self: json.JSONEncoder, o: Any) -> Any:
        return float(o) if is_instance(o, float) else refuse(self, o)

    json.JSONEncoder.default = default  # type: ignore[method-assign]


def _rebinding(name: str) -> Callable[[Array, Any], Any]:
    """`total += x` must not change what else holds the old total."""
    in_place, plain = getattr(Array, f"__i{name}__"), getattr(operator, f"__{name}__")
    return lambda self, other: plain(self, other) if is_scalar(self) else in_place(self, other)


def _repeating(multiply: Callable[[Array, Any], Any]) -> Callable[[Array, Any], Any]:
    def method(self: Array, other: Any) -> Any:
        if type(other) in (list, tuple) and is_scalar(self):
            return other * operator.index(self)
        return multiply(self, other)

    return method


def names_other_byte_order(items: Iterable[object]) -> bool:
    """A device would take such a type for the native one, and `tobytes` would show it."""
    return any(
        not item.isnative if isinstance(item, np.dtype) else type(item) is str and item[:1] == ">"
        for item in items
    )


def _falling_back(name: str) -> Callable[..., Any]:
    """For text, dates, a pandas object on the right of an operator, and all else that we refuse."""
    ours, theirs = getattr(Array, name), getattr(np.ndarray, name)
    takes_type = name in ("astype", "view")

    def method(*args: Any, **kwargs: Any) -> Any:
        if takes_type and names_other_byte_order((*args, *kwargs.values())):
            reason = "a device has one byte order"
        elif name.endswith("__") and hasattr(type(args[1]), "__pandas_priority__"):
            return getattr(operator, name)(np.asarray(args[0]), args[1])
        else:
            try:
                return ours(*args, **kwargs)
            except TypeError as refusal:
                if _native.current_trace() is not None:
                    raise
                reason = f"ndopt's refused: {refusal}"
        return run_on_host(f"numpy.ndarray.{name}", reason, theirs, args, kwargs)

    return method


def _hash(self: Array) -> int:
    if not is_scalar(self):
        raise TypeError("unhashable type: 'numpy.ndarray'")
    return hash(self.item())


def imitate_numpy() -> None:
    """Changes `Array`, and what `json` takes, for the rest of the process."""
    _teach_json()
    own_repr = Array.__repr__

    def numpys_repr(self: Array) -> str:
        return repr(np.asarray(self)[()]) if type(self) is Array else own_repr(self)

    for name in _MAY_FALL_BACK.split():
        setattr(Array, name, _falling_back(name))
    methods: dict[str, Any] = {f"__i{name}__": _rebinding(name) for name in _ARITHMETIC.split()}
    methods |= {name: _repeating(getattr(Array, name)) for name in ("__mul__", "__rmul__")}
    methods |= {"__hash__": _hash, "__repr__": numpys_repr}
    methods["is_integer"] = lambda self: float(self).is_integer()
    for name, method in methods.items():
        setattr(Array, name, method)
