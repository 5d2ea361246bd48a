"""Ops of a graph that run on the device together, as one jitted function."""

from __future__ import annotations

import operator
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import torch

from .._core.array import Array
from .._frontends import threefry
from .._linalg.stacks import stored
from .._programs.jit import jit
from .._tracing.operands import lift
from . import symbols
from .images import find_images, is_read_often
from .steps import Node, Step, example_of, options_of, rule_for
from .tensors import element_type, inverse


def is_number(node: Node) -> bool:
    """Whether the symbols say what its value is."""
    return isinstance(example_of(node), symbols.SYMBOLIC)


def sources(node: Node, views: Container[Node]) -> Iterator[Node]:
    """The nodes that its arguments are, or are views of."""
    for argument in node.all_input_nodes:
        if argument in views:
            yield from sources(argument, views)
        elif not is_number(argument):
            yield argument


def _typed(result: Any, example: Any) -> Any:
    if isinstance(example, (list, tuple)):
        return [*map(_typed, result, example)]
    return None if example is None else lift(result, element_type(example.dtype))


class Segment:
    """Views belong to no segment. Each one that reads a view takes it again, as PyTorch does."""

    def __init__(self) -> None:
        # Each in the graph's order, as the keys of a dict.
        self.nodes: dict[Node, None] = {}
        self.inputs: dict[Node, None] = {}
        # With the `memory_order` of each.
        self.outputs: dict[Node, list[int]] = {}

    def add(self, node: Node, views: Container[Node]) -> None:
        self.inputs.update((x, None) for x in sources(node, views) if x not in self.nodes)
        self.nodes[node] = None

    def compile(
        self, wanted: Container[Node], private: Container[Node], options: Mapping[str, Any]
    ) -> None:
        """Only we read the `private` values, so they may have any layout."""
        images = find_images(self.nodes)
        self.outputs = {
            x: images[x] if x in images and x in private else symbols.order_of(example_of(x))
            for x in self.nodes
            if x in wanted
        }
        self._stored = {x: order for x, order in images.items() if is_read_often(x)} | self.outputs
        tags = [tag for node in self.nodes for tag in getattr(node.target, "tags", ())]
        self._draws = torch.Tag.nondeterministic_seeded in tags

        # Given a bound method, `jit` would take the attributes of its object for arguments.
        def graph(arrays: list[Array], numbers: list[Any], seed: int) -> list[Array]:
            return self._translate(arrays, numbers, seed)

        self._function = jit(graph, **options)

    def run(self, arrays: Sequence[Array], values: Mapping[Any, Any]) -> Sequence[Array]:
        """The outputs, each with its axes in the order of its memory."""
        self._symbols = [*values]
        seed = int(torch.randint(2**62, (), device="cpu")) if self._draws else 0
        results: Sequence[Array] = self._function([*arrays], [*values.values()], seed)
        return results

    def _translate(self, arrays: list[Array], numbers: list[Any], seed: int) -> list[Array]:
        found: dict[Node, Any] = dict(zip(self.inputs, arrays, strict=True))
        values = dict(zip(self._symbols, numbers, strict=True))
        sizes = {
            symbol: x._dims[axis]
            for node, x in found.items()
            for symbol, axis in symbols.symbols_in(example_of(node))
            if axis is not None
        }

        def make_key() -> Array:
            position = lift(len(found), threefry.UINT64)
            words = (*threefry.halves(lift(seed, threefry.UINT64)), *threefry.halves(position))
            return threefry.joined(*threefry.mix(*words))

        def evaluate(node: Node) -> Any:
            if is_number(node):
                return symbols.value_of(example_of(node), values)
            if node not in found:
                args, options = torch.fx.map_arg((node.args, options_of(node)), evaluate)
                if (rule := rule_for(node.target)) is None:
                    found[node] = operator.getitem(*args)
                else:
                    result = rule.translate(Step(node, values, sizes, make_key), *args, **options)
                    found[node] = _typed(result, example_of(node))
            return found[node]

        # Later ops read a result itself, so it needs no temporary as well.
        memory = {}
        for node in self.nodes:
            value = evaluate(node)
            if (order := self._stored.get(node)) is not None:
                memory[node] = stored(value._transpose(order))
                found[node] = memory[node]._transpose(inverse(order))
        return [memory[node] for node in self.outputs]
