"""Lets a traced function use the very objects that it was given, without changing them.

While an object is being visited, its class has hooks. On the tracing thread they give stand-ins
for the attributes that are read, and keep those that are written to one side. So a trace depends
on no more of an object than it used, and other threads see the object as it is.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

from .. import _native
from .._core import trees

MISSING: Any = object()

_lock = threading.Lock()
_users: collections.Counter[type] = collections.Counter()
_displaced: dict[type, dict[str, Any]] = {}


def is_traced(item: object) -> bool:
    return getattr(type(item), "_is_traced", False)


def raw(instance: object, name: str) -> Any:
    try:
        return object.__getattribute__(instance, name)
    except AttributeError:
        return MISSING


def assign(instance: object, name: str, value: object) -> None:
    if value is not MISSING:
        object.__setattr__(instance, name, value)
    elif name in trees.state_of(instance):
        object.__delattr__(instance, name)


class Visit:
    """What one trace has done with the attributes of one object.

    `enter` gives the stand-in for an attribute as the call found it. `use_method` hears of each
    method that an instance could hide, and `use_original` of each use of what was copied.
    """

    def __init__(
        self,
        instance: object,
        enter: Callable[[str], Any],
        use_method: Callable[[str], None],
        use_original: Callable[[], None],
    ) -> None:
        self.instance = instance
        self.use_method = functools.cache(use_method)
        self.use_original = functools.cache(use_original)
        self.read: dict[str, Any] = {}
        self.written: dict[str, Any] = {}
        self._enter = enter
        self._found = trees.state_of(instance)
        # Once the function has asked for `__dict__`, that holds the attributes.
        self._dict: dict[str, Any] | None = None

    def _on_class(self, name: str) -> Any:
        owners = (vars(base) for base in type(self.instance).__mro__)
        return next((members[name] for members in owners if name in members), MISSING)

    def is_data(self, name: str) -> bool:
        """Methods and properties are not; what they read is."""
        member = self._on_class(name)
        if isinstance(member, types.MemberDescriptorType):
            return True
        if name.startswith("__") and name.endswith("__"):
            return False
        is_shadowed = name in self._found or name in self.written or name in (self._dict or ())
        descriptor = type(member)
        return not hasattr(descriptor, "__get__") or (
            is_shadowed and not hasattr(descriptor, "__set__")
        )

    def get(self, name: str) -> Any:
        value = raw(self.instance, name)
        if value is not self._found.get(name, MISSING) and trees.holds(value, is_traced):
            self.take_back(name)
        if self._dict is not None and name in self._dict:
            return self._dict[name]
        if name in self.written:
            return self.written[name]
        if name not in self.read:
            self.read[name] = self._enter(name)
        return self.read[name]

    def set(self, name: str, value: object) -> None:
        if self._dict is None or isinstance(self._on_class(name), types.MemberDescriptorType):
            self.written[name] = value
        elif value is MISSING:
            del self._dict[name]
        else:
            self._dict[name] = value

    def as_dict(self) -> dict[str, Any]:
        if self._dict is None:
            self._dict = self._enter("__dict__")
            for name, value in dict(self.written).items():
                if value is not MISSING or name in self._dict:
                    self.set(name, self.written.pop(name))
        return self._dict

    def get_state(self) -> Any:
        """`object.__getstate__`, which `copy` uses and which goes round the hooks."""
        state: Any = object.__getstate__(self.instance)
        attributes = dict(self.as_dict()) if type(self.instance).__dictoffset__ else None
        return (attributes, state[1]) if isinstance(state, tuple) else attributes

    def take_back(self, name: str) -> None:
        """Moves an attribute that was really written to one side."""
        value = trees.state_of(self.instance).get(name, MISSING)
        if value is not MISSING:
            assign(self.instance, name, self._found.get(name, MISSING))
            self.set(name, value)

    def reclaim(self, is_ours: Callable[[object], bool]) -> None:
        """Takes back what was written round the hooks, as by `object.__setattr__`."""
        for name, value in trees.state_of(self.instance).items():
            if value is not self._found.get(name, MISSING) and is_ours(value):
                self.take_back(name)


def _visit_of(instance: object) -> Visit | None:
    trace = _native.current_trace()
    visit: Visit | None = None if trace is None else trace.visits.get(id(instance))
    if visit is not None and visit.instance is not instance:
        visit.use_original()
    return visit


def has_own_reader(cls: type) -> bool:
    """Whether a `__getattribute__` of the user's stands between a function and the attributes."""
    readers = (
        _displaced.get(base, vars(base)).get("__getattribute__") for base in cls.__mro__[:-1]
    )
    return any(reader not in (None, MISSING) for reader in readers)


def _make_hooks(cls: Any) -> dict[str, Callable[..., Any]]:
    read, write, delete = cls.__getattribute__, cls.__setattr__, cls.__delattr__

    def __getattribute__(self: object, name: str) -> Any:
        visit = _visit_of(self)
        if visit is None:
            return read(self, name)
        if name == "__dict__" and type(self).__dictoffset__:
            return visit.as_dict()
        if name == "__getstate__" and type(self).__getstate__ is object.__getstate__:
            return visit.get_state
        if not visit.is_data(name):
            if type(self).__dictoffset__ and not name.startswith("__"):
                visit.use_method(name)
            return read(visit.instance, name)
        value = visit.get(name)
        if has_own_reader(type(self)) and name not in visit.written:
            return read(visit.instance, name)
        if value is MISSING:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return value

    def __setattr__(self: object, name: str, value: object) -> None:
        visit = _visit_of(self)
        if visit is None:
            write(self, name, value)
        elif write is object.__setattr__ and type(self).__dictoffset__ and visit.is_data(name):
            visit.set(name, value)
        else:
            write(visit.instance, name, value)
            visit.take_back(name)

    def __delattr__(self: object, name: str) -> None:
        visit = _visit_of(self)
        if visit is None or not visit.is_data(name):
            delete(self, name)
        else:
            getattr(self, name)
            visit.set(name, MISSING)

    return {hook.__name__: hook for hook in (__getattribute__, __setattr__, __delattr__)}


@contextlib.contextmanager
def hooking(cls: type) -> Iterator[None]:
    """Several traces may visit instances of one class at once."""
    install = functools.partial(type.__setattr__, cls)
    with _lock:
        if not _users[cls]:
            hooks = _make_hooks(cls)
            _displaced[cls] = {name: vars(cls).get(name, MISSING) for name in hooks}
            for name, hook in hooks.items():
                install(name, hook)
        _users[cls] += 1
    try:
        yield
    finally:
        with _lock:
            _users[cls] -= 1
            if not _users[cls]:
                del _users[cls]
                for name, member in _displaced.pop(cls).items():
                    if member is MISSING:
                        type.__delattr__(cls, name)
                    else:
                        install(name, member)
