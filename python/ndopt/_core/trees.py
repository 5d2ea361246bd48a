"""What arguments and results are made of: containers, objects, and values that act as keys."""

from __future__ import annotations

import collections
import copy
import dataclasses
import enum
import functools
import sys
import types
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from .. import _native
from .._native import Kind, Walk
from .array import Array, wrap_host

CONTAINERS = (Kind.TUPLE, Kind.LIST, Kind.DICT, Kind.CONTAINER)
OBJECTS = (Kind.RECORD, Kind.ENTITY)

_COLLECTIONS = (dict, list, collections.deque)
_BOUND = (types.MethodType, functools.partial, _native.Dispatcher)
# Those whose classes, such as `Namespace` and `UserDict`, only hold what the user puts in them.
_PLAIN_LIBRARIES = ("abc", "argparse", "collections", "types")

_kinds: weakref.WeakKeyDictionary[type, Kind] = weakref.WeakKeyDictionary()


@dataclasses.dataclass(eq=False, slots=True)
class Deferred:
    """Stands, among a program's outputs, for `function(*arguments)`; those are outputs too."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def kind_of_instance(item: Any) -> Kind:
    """For a class that the extension does not know itself."""
    cls = type(item)
    kind = _kinds.get(cls)
    if kind is None:
        kind = _kinds[cls] = _classify(cls)
    # A dict with attributes of its own, say, cannot be rebuilt from its items.
    has_state = kind == Kind.CONTAINER and isinstance(item, _COLLECTIONS) and state_of(item)
    return Kind.STATIC if has_state and cls is not collections.defaultdict else kind


def _classify(cls: type) -> Kind:
    is_collection = issubclass(cls, _COLLECTIONS) and cls.__hash__ is None
    if is_collection or issubclass(cls, (types.SimpleNamespace, *_BOUND)):
        return Kind.CONTAINER
    library = str(cls.__module__).partition(".")[0]
    is_standard = library in sys.stdlib_module_names and library not in _PLAIN_LIBRARIES
    if (
        is_standard
        or library in ("numpy", "ndopt")
        or issubclass(cls, enum.Enum)
        or (hasattr(cls, "__array__") and cls.__hash__ is None)
        or not all(map(_native.is_written_in_python, cls.__mro__[:-1] or [cls]))
    ):
        return Kind.STATIC
    return Kind.ENTITY if cls.__eq__ is object.__eq__ else Kind.RECORD


def owners_of(function: object) -> list[object]:
    """The objects that a function is bound to, such as a method's `self`."""
    if isinstance(function, functools.partial):
        parts = [function.func, *function.args, *function.keywords.values()]
    elif isinstance(function, types.MethodType):
        parts = [function.__self__]
    elif isinstance(function, _native.Dispatcher):
        parts = [vars(function).get("__wrapped__")]
    else:
        return [function] if _native.kind_of(function) in OBJECTS else []
    return [owner for part in parts for owner in owners_of(part)]


def is_bound(container: object) -> bool:
    """Such a function counts as a container of its owners."""
    return isinstance(container, _BOUND)


def contents_of(container: Any) -> Any:
    """A new list of a container's items, or a dict if they have names."""
    if is_bound(container):
        return owners_of(container)
    if isinstance(container, types.SimpleNamespace):
        container = vars(container)
    return dict(container.items()) if isinstance(container, dict) else list(container)


def open_container(container: Any) -> tuple[object, Any]:
    """What tells it from others of its class beside its contents, and those."""
    if isinstance(container, types.MethodType):
        setting: object = _Identity(container.__func__), _Identity(container.__self__)
    elif is_bound(container):
        setting = _Identity(container)
    elif isinstance(container, collections.defaultdict):
        setting = container.default_factory
    else:
        setting = container.maxlen if isinstance(container, collections.deque) else None
    return setting, contents_of(container)


def entries_of(contents: Any) -> Iterator[tuple[Any, Any]]:
    return iter(contents.items() if isinstance(contents, dict) else enumerate(contents))


def map_contents(function: Callable[[Any, Any], Any], contents: Any) -> Any:
    """Replaces each item by `function(key, item)`."""
    items = {key: function(key, item) for key, item in entries_of(contents)}
    return items if isinstance(contents, dict) else list(items.values())


def refill(container: Any, contents: Any) -> Any:
    target = vars(container) if isinstance(container, types.SimpleNamespace) else container
    if isinstance(target, dict):
        # Other threads should not find a key missing that stays.
        if list(target) != list(contents)[: len(target)]:
            target.clear()
        for key, item in contents.items():
            target[key] = item
    elif isinstance(target, list):
        target[:] = contents
    else:
        target.clear()
        (target.update if isinstance(target, set) else target.extend)(contents)
    return container


def rebuild(like: Any, contents: Any) -> Any:
    """A new container of the same class."""
    if isinstance(like, tuple):
        return getattr(like, "_make", tuple)(contents)
    return refill(copy.copy(like), contents)


def state_of(instance: object) -> dict[str, Any]:
    """The attributes in an object's dict and slots, read without running any code of its own."""
    cls = type(instance)
    state = dict(object.__getattribute__(instance, "__dict__")) if cls.__dictoffset__ else {}
    for base in reversed(cls.__mro__):
        for name, member in vars(base).items():
            if isinstance(member, types.MemberDescriptorType):
                try:
                    state[name] = member.__get__(instance)
                except AttributeError:
                    continue
    return state


def construct(cls: type, state: dict[str, Any]) -> Any:
    """The inverse of `state_of`."""
    instance: object = object.__new__(cls)
    for name, value in state.items():
        if isinstance(getattr(cls, name, None), types.MemberDescriptorType):
            object.__setattr__(instance, name, value)
        else:
            object.__getattribute__(instance, "__dict__")[name] = value
    return instance


def holds(tree: object, is_wanted: Callable[[object], bool]) -> bool:
    """Whether anything in nested containers and objects is wanted."""
    pending, seen = [tree], {}
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen[id(item)] = item
        if is_wanted(item):
            return True
        kind = _native.kind_of(item)
        if kind in CONTAINERS or kind in OBJECTS:
            contents = state_of(item) if kind in OBJECTS else contents_of(item)
            pending += (part for _, part in entries_of(contents))
    return False


def digest(array: Any) -> Hashable:
    """Equal for arrays with the same type, shape and bits."""
    host = np.asarray(array, order="C")
    data = np.frombuffer(host.tobytes(), np.uint8) if host.dtype.hasobject else host
    return host.dtype, host.shape, _native.checksum(wrap_host(data.reshape(-1).view(np.uint8)))


def refer_to(item: object) -> Callable[[], object]:
    """Weakly, if it can be."""
    return weakref.ref(item) if type(item).__weakrefoffset__ else lambda: item


class _Identity:
    """A key that does not keep its object alive."""

    def __init__(self, item: object) -> None:
        self._hash, self._get = id(item), refer_to(item)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._get() is other._get()


def key_of(item: Any, walk: Walk) -> Hashable:
    """Equal only for values that no function can tell apart: 2 is not 2.0, nor 0.0 -0.0."""
    cls: Any = type(item)
    is_attribute = walk not in (Walk.OPERANDS, Walk.ARGUMENTS)
    if isinstance(item, (float, complex, range)) or cls.__module__ == "decimal":
        return cls, repr(item)
    if isinstance(item, np.generic):
        return item.dtype, item.tobytes()
    if isinstance(item, tuple) or (is_attribute and isinstance(item, _COLLECTIONS)):
        parts = item.items() if isinstance(item, dict) else item
        return cls, *(key_of(part, walk) for part in (*parts, *state_of(item).items()))
    if isinstance(item, frozenset) or (is_attribute and isinstance(item, set)):
        return cls, frozenset(key_of(part, walk) for part in item)
    if isinstance(item, slice):
        return cls, key_of((item.start, item.stop, item.step), walk)
    if cls.__hash__ is None and not is_attribute:
        raise TypeError(
            f"an argument of type {cls.__name__} is not an array, a number, a plain container or "
            "an object with attributes, so it must be hashable; convert data with nd.asarray"
        )
    is_by_identity = cls.__hash__ is None or (isinstance(item, types.FunctionType) and is_attribute)
    key = _Identity(item) if is_by_identity else (cls, item)
    has_elements = hasattr(cls, "__array__") and not isinstance(item, Array)
    if walk != Walk.OPERANDS and (has_elements or cls is bytearray):
        # Its elements become constants of the trace.
        return (cls if cls is np.ndarray else _Identity(item)), digest(item)
    if dataclasses.is_dataclass(cls) and not is_by_identity:
        return key, key_of(tuple(state_of(item).values()), walk)
    return key
