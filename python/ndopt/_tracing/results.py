"""Turns what a traced function returned, and did to its arguments, into each call's outputs."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._core import trees
from .._core.array import Array, wrap_host
from .._core.trees import Deferred
from .._native import Device, Kind, Output
from . import attributes
from .arguments import Arguments, Node
from .attributes import is_traced
from .numbers import Number, is_number
from .operands import lift
from .trace import Size
from .tracer import Tracer


class Results:
    def __init__(self, arguments: Arguments) -> None:
        # The values of the IR that the function returns.
        self.tensors: list[int] = []
        self._arguments = arguments
        self._trace = arguments.trace
        self._outputs: dict[int, tuple[object, object]] = {}

    def flatten(self, item: Any) -> None:
        """For a standalone trace, which returns every array and number as a new array."""
        self._require_usable(item)
        kind = _native.kind_of(item)
        if isinstance(item, (Array, np.ndarray)) or is_number(item):
            self._outputs[id(item)] = (item, self._result(item))
        elif kind in trees.CONTAINERS and not trees.is_bound(item):
            for _, part in trees.entries_of(trees.contents_of(item)):
                self.flatten(part)
        elif dataclasses.is_dataclass(type(item)) and trees.holds(item, _is_data):
            for field in dataclasses.fields(item):
                self.flatten(getattr(item, field.name))
        elif kind in trees.OBJECTS and trees.holds(item, is_traced):
            self.flatten(trees.state_of(item))

    def omits(self, changed: Node) -> bool:
        """Whether `flatten` has missed a traced value that replaced one of a container's items."""
        before = dict(trees.entries_of(changed.contents))
        known = {*self._outputs, *map(id, before.values())}
        return any(
            trees.holds(item, lambda part: is_traced(part) and id(part) not in known)
            for key, item in trees.entries_of(trees.contents_of(changed.stand_in))
            if key in before and item is not before[key] and id(item) not in known
        )

    def outputs(self, returned: object) -> object:
        """For any other: a tree that first repeats the changes to arguments, if there are any."""
        result = self._output(returned)
        changes = [
            Deferred(trees.refill, (Output.node(node.position), self._contents(node.stand_in)))
            for node in self._arguments.changed_containers()
        ]
        changes += [
            Deferred(attributes.assign, (Output.node(node.position), name, self._output(value)))
            for node, visit in self._arguments.changed_objects()
            for name, value in visit.written.items()
        ]
        return Deferred(_last, (*changes, result)) if changes else result

    def _require_usable(self, item: Any) -> None:
        if is_traced(item):
            (item.traced_by if isinstance(item, Tracer) else item.trace).require_current()

    def _result(self, item: object) -> Output:
        self.tensors.append(lift(item).read())
        return Output.result(len(self.tensors) - 1)

    def _output(self, item: object) -> object:
        if id(item) not in self._outputs:
            self._outputs[id(item)] = (item, self._convert(item))
        return self._outputs[id(item)][1]

    def _contents(self, container: object) -> Any:
        contents = trees.contents_of(container)
        if isinstance(contents, dict):
            contents = {_as_key(key): item for key, item in contents.items()}
        return trees.map_contents(lambda _, item: self._output(item), contents)

    def _convert(self, item: Any) -> object:
        self._require_usable(item)
        if node := self._arguments.stand_ins.get(id(item)):
            return Output.node(node.position)
        if isinstance(item, Number):
            return item.pin() if item.slot is None else Output.slot(item.slot)
        if isinstance(item, Tracer) and item.buffer.origin is not None and not self._moves(item):
            return self._view(item, item.buffer.origin)
        if id(item) in self._arguments.statics:
            return item
        if isinstance(item, (Tracer, np.ndarray)):
            return self._result(item)
        kind = _native.kind_of(item)
        if kind == Kind.TUPLE:
            return trees.rebuild(item, self._contents(item))
        if kind in (Kind.LIST, Kind.DICT):
            return self._contents(item)
        if kind == Kind.CONTAINER and not trees.is_bound(item):
            contents = self._contents(item)
            return Deferred(trees.rebuild, (trees.rebuild(item, type(contents)()), contents))
        is_changeable = kind == Kind.RECORD and type(item).__hash__ is None
        if kind in trees.OBJECTS and (is_changeable or trees.holds(item, self._varies)):
            return Deferred(trees.construct, (type(item), self._contents(trees.state_of(item))))
        if isinstance(item, (set, frozenset)):
            return Deferred(type(item), ([_as_key(part) for part in item],))
        if isinstance(item, slice):
            return Deferred(slice, tuple(map(self._output, (item.start, item.stop, item.step))))
        return item

    def _varies(self, item: object) -> bool:
        return is_traced(item) or id(item) in self._arguments.stand_ins

    def _moves(self, view: Tracer) -> bool:
        """Whether only the running call knows where it is, so that a copy must be returned."""
        sizes = [size for step in view.steps() for size in step.integers or () if size is not None]
        return any(map(self._trace.varies, sizes))

    def _view(self, view: Tracer, origin: int | Array) -> object:
        """Each call takes the same steps from its own array."""
        base = Output.slot(origin) if isinstance(origin, int) else origin
        if view.chances:
            view.pin_layout()
        steps = [
            (step.method, _native.map_tree(step.arguments, _as_output)) for step in view.steps()
        ]
        return Deferred(_replay, (base, steps, self._trace.device)) if steps else base


def _is_data(item: object) -> bool:
    return is_traced(item) or isinstance(item, (Array, np.ndarray))


def _as_key(key: object) -> object:
    return _native.map_tree(key, lambda part: part.pin() if isinstance(part, Number) else part)


def _as_output(integer: object) -> object:
    if not isinstance(integer, Size):
        return integer
    slot = None if integer.number is None else integer.number.slot
    return int(integer) if slot is None else Output.slot(slot)


def _last(*items: object) -> object:
    return items[-1]


def _replay(base: Any, steps: Sequence[tuple[str, Sequence[Any]]], device: Device) -> Array:
    view = base if isinstance(base, Array) else wrap_host(base)
    for method, arguments in steps:
        view = getattr(view, method)(*arguments)
    return view if isinstance(base, Array) else view._to_device(device)
