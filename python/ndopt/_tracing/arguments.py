"""Gives a traced function stand-ins for its arguments, and notices what it does to them."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._core import trees
from .._core.host import wrap_operand
from .._native import Kind, Walk
from . import attributes
from .attributes import MISSING, Visit, is_traced
from .numbers import Number
from .trace import Trace, tracing
from .tracer import HostTracer, Tracer, passed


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
    # Whether no object lies between the call and a container.
    is_argument: bool = False

    def has_changed(self) -> bool:
        before, after = self.contents, trees.contents_of(self.stand_in)
        pairs = zip(trees.entries_of(before), trees.entries_of(after), strict=False)
        return len(before) != len(after) or any(a[0] != b[0] or a[1] is not b[1] for a, b in pairs)


class Mode(NamedTuple):
    """How a walk takes what it meets."""

    walk: Walk
    # How the attributes of objects are walked; see `Arguments._choose_walk`.
    in_objects: Walk
    is_static: bool = False


class Arguments(contextlib.ExitStack):
    """Walks a call as the extension does, so that both number its leaves and nodes alike.

    A standalone trace takes the `booleans` in place of those that are passed; without them, it has
    stand-ins for booleans too. `is_moving` takes an object, a name and the attribute's value.
    """

    def __init__(
        self,
        trace: Trace,
        call: _native.Call,
        booleans: Sequence[bool] | None,
        is_moving: Callable[[object, str, object], bool],
    ) -> None:
        super().__init__()
        self.trace = trace
        self.call = call
        # By the `id` of the original, and of the stand-in.
        self.nodes: dict[int, Node] = {}
        self.stand_ins: dict[int, Node] = {}
        self.arrays: list[Tracer] = []
        self.numbers: list[Number] = []
        # What a standalone trace takes, and which of those are real booleans.
        self.leaves: list[Any] = []
        self.booleans: dict[int, bool] = {}
        # Values that were passed on as they are.
        self.statics: dict[int, object] = {}
        # Whether a number or a NumPy array in an object was to be replaced.
        self.has_replaced_settings = False
        self._is_moving = is_moving
        self._forced = None if booleans is None else iter(booleans)
        self._slots = itertools.count()
        self._weights: dict[int, Tracer] = {}

    def add_owner(self, owner: object, mode: Mode) -> None:
        """The function holds the object itself, so it cannot be given a copy."""
        if id(owner) not in self.nodes:
            self._visit(self._add_node(owner), owner, "self", mode)

    def enter(self, item: Any, path: str, mode: Mode) -> Any:
        kind = _native.kind_of(item, mode.walk)
        is_argument = mode.walk == Walk.ARGUMENTS
        if kind in (Kind.ARRAY, Kind.HOST_ARRAY, Kind.NUMBER):
            return self._enter_leaf(item, kind, path, mode)
        if is_boolean(item) and is_argument and self.trace.standalone and not mode.is_static:
            return self._enter_boolean(item, path, mode)
        if kind == Kind.STATIC:
            self.trace.notes.describe_static(path, item)
            self.statics[id(item)] = item
            return item
        # A saved module takes what is in tuples, lists and dicts, each time that it appears.
        repeats = self.trace.standalone and is_argument and kind in (Kind.LIST, Kind.DICT)
        if id(item) in self.nodes and not repeats:
            self.trace.notes.describe(path, f"the same {type(item).__name__} as an earlier one")
            return self.nodes[id(item)].stand_in
        enter = self._enter_container if kind in trees.CONTAINERS else self._enter_object
        return enter(item, kind, path, mode)

    def _enter_leaf(self, item: Any, kind: Kind, path: str, mode: Mode) -> Any:
        trace, slot = self.trace, next(self._slots)
        is_attribute = mode.walk not in (Walk.OPERANDS, Walk.ARGUMENTS)
        self.has_replaced_settings |= is_attribute and kind != Kind.ARRAY
        if kind == Kind.NUMBER:
            trace.notes.describe(path, f"of type {type(item).__name__}")
            if mode.is_static:
                trace.notes.describe_static(path, item)
                trace.program.pin_number(slot, item)
                return item
            self.leaves.append(item)
            self.numbers.append(Number(trace, item, slot, name=path))
            if trace.standalone:
                self.numbers[-1].declare()
            return self.numbers[-1]
        if mode.is_static:
            raise TypeError(f"argument {path} is declared static, but holds an array")
        if is_attribute and id(item) in self._weights:
            return self._weights[id(item)]
        array = item if kind == Kind.ARRAY else wrap_operand(item)
        trace.notes.describe_array(path, array)
        trace.program.bind_slot(slot, array._type)
        tracer = passed(array, slot, HostTracer if is_attribute and array is not item else Tracer)
        self.leaves.append(array)
        self.arrays.append(tracer)
        return self._weights.setdefault(id(item), tracer) if is_attribute else tracer

    def _enter_boolean(self, item: Any, path: str, mode: Mode) -> Any:
        if self._forced is None:
            return self._enter_leaf(item, Kind.NUMBER, path, mode)
        value = self.booleans[len(self.leaves)] = next(self._forced)
        assert self.trace.saved_numbers is not None
        self.trace.saved_numbers.require_boolean(self._enter_leaf(value, Kind.NUMBER, path, mode))
        return type(item)(value)

    def _add_node(self, item: object) -> Node:
        return self.nodes.setdefault(id(item), Node(len(self.nodes), item))

    def _enter_container(self, item: Any, kind: Kind, path: str, mode: Mode) -> Any:
        contents = trees.contents_of(item)
        self.trace.notes.describe_container(path, item, contents)
        if kind == Kind.CONTAINER and self.trace.standalone:
            mode = Mode(Walk.IDENTITY, Walk.IDENTITY)

        def enter_contents() -> Any:
            return trees.map_contents(lambda k, x: self.enter(x, f"{path}[{k!r}]", mode), contents)

        if kind == Kind.TUPLE:
            return trees.rebuild(item, enter_contents())
        # The stand-in exists before its items do, since one of them may be the container itself.
        node = self._add_node(item)
        stand_in = item if trees.is_bound(item) else trees.rebuild(item, type(contents)())
        node.stand_in, self.stand_ins[id(stand_in)] = stand_in, node
        node.is_argument = mode.walk == Walk.ARGUMENTS
        entered = enter_contents()
        if stand_in is not item:
            node.contents = entered
            trees.refill(stand_in, entered)
        return stand_in

    def _enter_object(self, item: Any, kind: Kind, path: str, mode: Mode) -> Any:
        node = self._add_node(item)
        if mode.is_static and mode.in_objects == Walk.ATTRIBUTE:
            mode = Mode(mode.walk, Walk.CONSTANT)
        if kind == Kind.ENTITY:
            self.trace.notes.describe(path, f"the {type(item).__name__} at {id(item):#x}")
        elif _is_hashable(item):
            self.trace.notes.describe_static(path, item)
        else:
            # All records of a class share a trace, so reading this one must differ from reading a
            # global that happens to be the same object.
            self.trace.notes.describe(path, f"of type {type(item).__name__}")
            item = trees.construct(type(item), trees.state_of(item))
            self.callback(_discard, item)
        return self._visit(node, item, path, mode)

    def _visit(self, node: Node, stand_in: object, path: str, mode: Mode) -> object:
        node.stand_in, self.stand_ins[id(stand_in)] = stand_in, node
        program = self.trace.program
        visit = Visit(
            stand_in,
            functools.partial(self._enter_attribute, node, path, mode.in_objects),
            lambda name: self._reach(node, name, Walk.SHADOW),
            lambda: program.pin_node(node.position, trees.refer_to(node.original)),
        )
        self.enter_context(attributes.hooking(type(stand_in)))
        self.trace.visits[id(stand_in)] = self.trace.visits[id(node.original)] = visit
        self.callback(self._reclaim, visit)
        return stand_in

    def _choose_walk(self, node: Node, name: str, value: object, in_objects: Walk) -> Walk:
        """An object's numbers stay real, as most are settings, unless they are known to move."""
        owner = node.original
        is_record = _native.kind_of(owner) == Kind.RECORD
        # Such methods must give real values.
        needs_values = attributes.has_own_reader(type(owner)) or hasattr(type(owner), "__array__")
        if needs_values or (is_record and _is_hashable(owner)):
            return Walk.IDENTITY
        if in_objects != Walk.ATTRIBUTE or is_record or self._is_moving(owner, name, value):
            return in_objects
        return Walk.SETTING

    def _reach(self, node: Node, name: str, walk: Walk) -> None:
        if not self.trace.standalone:
            with tracing(None):
                self.trace.program.reach(self.call, node.position, name, walk)

    def _enter_attribute(self, node: Node, path: str, in_objects: Walk, name: str) -> Any:
        visit = self.trace.visits[id(node.stand_in)]
        self._reclaim(visit)
        if name in visit.written:
            return visit.written[name]
        value = attributes.raw(node.original, name)
        walk = self._choose_walk(node, name, value, in_objects)
        try:
            self._reach(node, name, walk)
        except TypeError:
            # It holds a NumPy array that a device cannot, which can still be a constant.
            self.has_replaced_settings |= in_objects == Walk.ATTRIBUTE
            raise
        if value is MISSING:
            self.trace.notes.describe(f"{path}.{name}", "absent")
            return MISSING
        return self.enter(value, f"{path}.{name}", Mode(walk, in_objects))

    def _reclaim(self, visit: Visit) -> None:
        is_copy = self.stand_ins[id(visit.instance)].original is not visit.instance
        visit.reclaim(lambda value: is_copy or trees.holds(value, is_traced))

    def changed_containers(self) -> Iterator[Node]:
        nodes = list(self.nodes.values())
        return (node for node in nodes if node.contents is not None and node.has_changed())

    def changed_objects(self) -> Iterator[tuple[Node, Visit]]:
        for visit in dict.fromkeys(self.trace.visits.values()):
            self._reclaim(visit)
            if visit.written:
                yield self.stand_ins[id(visit.instance)], visit

    def entities(self) -> list[object]:
        """The objects that no call can pass once they have died."""
        originals = (node.original for node in self.nodes.values())
        return [item for item in originals if _native.kind_of(item) == Kind.ENTITY]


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
