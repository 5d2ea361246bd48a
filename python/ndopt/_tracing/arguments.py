"""Gives a traced function stand-ins for its arguments, and notices what it does to them."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .. import _native
from .._core import trees
from .._core.host import wrap_operand
from .._native import Kind, Walk
from . import attributes
from .attributes import MISSING, Visit
from .numbers import Number
from .trace import Trace, tracing
from .tracer import Tracer, passed


def is_boolean(item: object) -> bool:
    return type(item) in (bool, np.bool_)


@dataclasses.dataclass
class Node:
    """A container or an object that can be changed in place; `Call.nodes` has the same."""

    position: int
    original: Any
    stand_in: Any = None
    # What a container's stand-in held at first.
    contents: Any = None

    def has_changed(self) -> bool:
        before, after = self.contents, trees.contents_of(self.stand_in)
        pairs = zip(trees.entries_of(before), trees.entries_of(after), strict=False)
        return len(before) != len(after) or any(a[0] != b[0] or a[1] is not b[1] for a, b in pairs)


class Arguments(contextlib.ExitStack):
    """Walks a call as the extension does, so that both number its leaves and nodes alike.

    A standalone trace takes the `booleans` in place of those that are passed; without them, it has
    stand-ins for booleans too. Arrays and numbers in objects are constants there.
    """

    def __init__(
        self, trace: Trace, call: _native.Call, attributes: Walk, booleans: Sequence[bool] | None
    ) -> None:
        super().__init__()
        self.trace = trace
        self.call = call
        # By the `id` of the original, and of the stand-in.
        self.nodes: dict[int, Node] = {}
        self.stand_ins: dict[int, Node] = {}
        self.arrays: list[Tracer] = []
        # What a standalone trace takes, and which of those are real booleans.
        self.leaves: list[Any] = []
        self.booleans: dict[int, bool] = {}
        # Values that were passed on as they are.
        self.statics: dict[int, tuple[str, object]] = {}
        # Whether a number or a NumPy array in an object was replaced.
        self.has_replaced_settings = False
        self._attributes = attributes
        self._forced = None if booleans is None else iter(booleans)
        self._slots = itertools.count()

    def add_owner(self, owner: object, path: str) -> None:
        """The function holds the object itself, so it cannot be given a copy."""
        if id(owner) not in self.nodes:
            self._visit(self._add_node(owner), owner, path, self._attributes)

    def enter(self, item: Any, path: str, walk: Walk, is_static: bool = False) -> Any:
        kind = _native.kind_of(item)
        is_argument = walk in (Walk.OPERANDS, Walk.ARGUMENTS)
        if self._is_leaf(kind, walk):
            self.has_replaced_settings |= not is_argument and kind != Kind.ARRAY
            return self._enter_leaf(item, kind, path, is_static)
        if is_boolean(item) and is_argument and self.trace.standalone and not is_static:
            return self._enter_boolean(item, path)
        if walk != Walk.OPERANDS or kind in (Kind.TUPLE, Kind.LIST, Kind.DICT):
            # A saved module takes what is in tuples, lists and dicts, each time that it appears.
            repeats = self.trace.standalone and is_argument and kind in (Kind.LIST, Kind.DICT)
            if id(item) in self.nodes and not repeats:
                self.trace.notes.describe(path, f"the same {type(item).__name__} as an earlier one")
                return self.nodes[id(item)].stand_in
            if kind in trees.CONTAINERS:
                return self._enter_container(item, kind, path, walk, is_static)
            if kind in trees.OBJECTS:
                return self._enter_object(item, kind, path, walk, is_static)
        self.trace.notes.describe_static(path, item)
        self.statics[id(item)] = (path, item)
        return item

    def _is_leaf(self, kind: Kind, walk: Walk) -> bool:
        if walk not in (Walk.OPERANDS, Walk.ARGUMENTS) and self.trace.standalone:
            return False
        return (
            kind == Kind.ARRAY
            or (kind == Kind.HOST_ARRAY and walk != Walk.CONSTANT)
            or (kind == Kind.NUMBER and walk not in (Walk.SETTING, Walk.CONSTANT))
        )

    def _enter_leaf(self, item: Any, kind: Kind, path: str, is_static: bool) -> Any:
        trace, slot = self.trace, next(self._slots)
        if kind == Kind.NUMBER:
            trace.notes.describe(path, f"of type {type(item).__name__}")
            if is_static:
                trace.notes.describe_static(path, item)
                trace.program.pin_number(slot, item)
                return item
            self.leaves.append(item)
            number = Number(trace, item, slot, name=path)
            if trace.standalone:
                number.declare()
            return number
        if is_static:
            raise TypeError(f"argument {path} is declared static, but holds an array")
        array = item if kind == Kind.ARRAY else wrap_operand(item)
        trace.notes.describe_array(path, array)
        trace.program.bind_slot(slot, array._type)
        self.leaves.append(array)
        self.arrays.append(passed(array, slot))
        return self.arrays[-1]

    def _enter_boolean(self, item: Any, path: str) -> Any:
        if self._forced is None:
            return self._enter_leaf(item, Kind.NUMBER, path, False)
        value = self.booleans[len(self.leaves)] = next(self._forced)
        assert self.trace.saved_numbers is not None
        self.trace.saved_numbers.require_boolean(self._enter_leaf(value, Kind.NUMBER, path, False))
        return type(item)(value)

    def _add_node(self, item: object) -> Node:
        return self.nodes.setdefault(id(item), Node(len(self.nodes), item))

    def _enter_container(self, item: Any, kind: Kind, path: str, walk: Walk, static: bool) -> Any:
        contents = trees.contents_of(item)
        self.trace.notes.describe_container(path, item, contents)
        if kind == Kind.CONTAINER and self.trace.standalone:
            walk = Walk.CONSTANT
        node = None if kind == Kind.TUPLE else self._add_node(item)
        is_mutable = trees.is_mutable(item)
        # It exists before its items do, since one of them may be the container itself.
        stand_in = trees.rebuild(item, type(contents)()) if is_mutable else None
        if node is not None:
            node.stand_in = stand_in
        contents = trees.map_contents(
            lambda key, part: self.enter(part, f"{path}[{key!r}]", walk, static), contents
        )
        stand_in = trees.refill(stand_in, contents) if is_mutable else trees.rebuild(item, contents)
        if node is not None:
            node.stand_in, node.contents = stand_in, contents if is_mutable else None
            self.stand_ins[id(stand_in)] = node
        return stand_in

    def _enter_object(self, item: Any, kind: Kind, path: str, walk: Walk, static: bool) -> Any:
        node = self._add_node(item)
        inner = self._attributes if walk == Walk.ARGUMENTS else walk
        if inner == Walk.ATTRIBUTE and (static or (kind == Kind.RECORD and _is_hashable(item))):
            inner = Walk.SETTING
        if kind == Kind.ENTITY:
            self.trace.notes.describe(path, f"the {type(item).__name__} at {id(item):#x}")
            return self._visit(node, item, path, inner)
        # Equal records share a trace, so reading this one must differ from reading a global that
        # happens to be the same object.
        self.trace.notes.describe(path, f"of type {type(item).__name__}")
        copy = trees.construct(type(item), trees.state_of(item))
        self.callback(_discard, copy)
        return self._visit(node, copy, path, inner)

    def _visit(self, node: Node, stand_in: object, path: str, walk: Walk) -> object:
        node.stand_in, self.stand_ins[id(stand_in)] = stand_in, node
        visit = Visit(stand_in, functools.partial(self._reach, node, path, walk))
        self.enter_context(attributes.hooking(type(stand_in)))
        self.trace.visits[id(stand_in)] = visit
        self.callback(self._reclaim, visit)
        return stand_in

    def _reach(self, node: Node, path: str, walk: Walk, name: str) -> Any:
        visit = self.trace.visits[id(node.stand_in)]
        self._reclaim(visit)
        if name in visit.written:
            return visit.written[name]
        value = attributes.raw(node.original, name)
        if not self.trace.standalone:
            with tracing(None):
                self.trace.program.reach(self.call, node.position, name, walk)
        if value is MISSING:
            self.trace.notes.describe(f"{path}.{name}", "absent")
            return MISSING
        return self.enter(value, f"{path}.{name}", walk)

    def _reclaim(self, visit: Visit) -> None:
        is_copy = self.stand_ins[id(visit.instance)].original is not visit.instance
        visit.reclaim(lambda _, value: is_copy or trees.holds(value, is_traced))

    def changed_containers(self) -> Iterator[Node]:
        nodes = list(self.nodes.values())
        return (node for node in nodes if node.contents is not None and node.has_changed())

    def changed_objects(self) -> Iterator[tuple[Node, Visit]]:
        for key, visit in list(self.trace.visits.items()):
            self._reclaim(visit)
            if visit.written:
                yield self.stand_ins[key], visit

    def entities(self) -> list[object]:
        """The objects that no call can pass once they have died."""
        originals = (node.original for node in self.nodes.values())
        return [item for item in originals if _native.kind_of(item) == Kind.ENTITY]


def is_traced(item: object) -> bool:
    return issubclass(type(item), (Tracer, Number))


def _is_hashable(item: object) -> bool:
    with tracing(None):
        try:
            hash(item)
        except TypeError:
            return False
    return True


def _discard(copy: object) -> None:
    """A copy must not finalize what the original still uses."""
    if hasattr(type(copy), "__del__"):
        for name in trees.state_of(copy):
            object.__delattr__(copy, name)
        _native.keep_for_ever(copy)
