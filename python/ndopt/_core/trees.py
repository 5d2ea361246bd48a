"""What arguments and results are made of: containers, objects, and values that act as keys."""

from __future__ import annotations

import collections
import copy
import dataclasses
import enum
import hashlib
import sys
import types
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from .. import _native
from .._native import Kind, Walk

CONTAINERS = (Kind.TUPLE, Kind.LIST, Kind.DICT, Kind.CONTAINER)
OBJECTS = (Kind.RECORD, Kind.ENTITY)

_kinds: weakref.WeakKeyDictionary[type, Kind] = weakref.WeakKeyDictionary()


@dataclasses.dataclass(eq=False, slots=True)
class Deferred:
    """Stands, among a program's outputs, for `function(*arguments)`; those are outputs too."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def kind_of_class(cls: type) -> Kind:
    """For a class that the extension does not know itself."""
    kind = _kinds.get(cls)
    if kind is None:
        kind = _kinds[cls] = _classify(cls)
    return kind


def _classify(cls: type) -> Kind:
    is_collection = issubclass(cls, (dict, list, collections.deque)) and cls.__hash__ is None
    if is_collection or cls in (types.SimpleNamespace, types.MethodType):
        return Kind.CONTAINER
    library = str(cls.__module__).partition(".")[0]
    is_opaque = library in sys.stdlib_module_names - {"types", "abc"} or library in (
        "numpy",
        "ndopt",
    )
    if (
        (is_opaque and (library, cls.__name__) != ("argparse", "Namespace"))
        or issubclass(cls, enum.Enum)
        or hasattr(cls, "__array__")
        or not all(map(_native.is_written_in_python, cls.__mro__[:-1] or [cls]))
    ):
        return Kind.STATIC
    return Kind.ENTITY if cls.__eq__ is object.__eq__ else Kind.RECORD


def contents_of(container: Any) -> Any:
    """A new list of a container's items, or a dict if they have names."""
    if isinstance(container, types.MethodType):
        return [container.__func__, container.__self__]
    if isinstance(container, types.SimpleNamespace):
        container = vars(container)
    return dict(container.items()) if isinstance(container, dict) else list(container)


def entries_of(contents: Any) -> Iterator[tuple[Any, Any]]:
    return iter(contents.items() if isinstance(contents, dict) else enumerate(contents))


def map_contents(function: Callable[[Any, Any], Any], contents: Any) -> Any:
    """Replaces each item by `function(key, item)`."""
    items = {key: function(key, item) for key, item in entries_of(contents)}
    return items if isinstance(contents, dict) else list(items.values())


def is_mutable(container: object) -> bool:
    return not isinstance(container, (tuple, types.MethodType))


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
        target.extend(contents)
    return container


def rebuild(like: Any, contents: Any) -> Any:
    """A new container of the same class."""
    if isinstance(like, types.MethodType):
        return types.MethodType(*contents)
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
    """Equal only for arrays with the same type, shape and bits."""
    host = np.asarray(array, order="C")
    bits = host.tobytes() if host.dtype.hasobject else host.reshape(-1).view(np.uint8).data
    return host.dtype, host.shape, hashlib.sha256(bits).digest()


class _Identity:
    def __init__(self, item: object) -> None:
        self.item = item

    def __hash__(self) -> int:
        return id(self.item)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.item is other.item


def key_of(item: Any, walk: Walk) -> Hashable:
    """Equal only for values that no function can tell apart: 2 is not 2.0, nor 0.0 -0.0."""
    cls: Any = type(item)
    is_attribute = walk not in (Walk.OPERANDS, Walk.ARGUMENTS)
    if isinstance(item, (float, complex, range)) or cls.__module__ == "decimal":
        return cls, repr(item)
    if isinstance(item, np.generic):
        return item.dtype, item.tobytes()
    if isinstance(item, tuple):
        return cls, *(key_of(part, walk) for part in item)
    if isinstance(item, frozenset) or (is_attribute and isinstance(item, set)):
        return cls, frozenset(key_of(part, walk) for part in item)
    if isinstance(item, slice):
        return cls, key_of((item.start, item.stop, item.step), walk)
    if isinstance(item, _native.Array):
        return _Identity(item)
    if cls.__hash__ is None and not is_attribute:
        raise TypeError(
            f"an argument of type {cls.__name__} is not an array, a number, a container or an "
            "object with attributes, so it must be hashable; convert data with nd.asarray"
        )
    if walk != Walk.OPERANDS and (hasattr(cls, "__array__") or cls is bytearray):
        # Its elements become constants of the trace.
        return cls, digest(item)
    if dataclasses.is_dataclass(cls) and cls.__hash__ not in (None, object.__hash__):
        return item, key_of(tuple(state_of(item).values()), walk)
    return _Identity(item) if cls.__hash__ is None else (cls, item)
