"""Runs a graph of ATen ops: segments of it on the device, and what is left in PyTorch."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .._core.array import Array
from .._core.errors import HostFallbackWarning
from . import symbols, tensors, transfers
from .images import has_many_channels
from .segments import Segment, is_number, sources
from .sharing import Exchange
from .steps import Node, can_translate, example_of


def _is_view(node: Node) -> bool:
    return node.target is torch.ops.aten._unsafe_view.default or bool(node.target.is_view)


def _is_redundant(node: Node) -> bool:
    """PyTorch's guards have made these checks, and numbers follow from their symbols."""
    if is_number(node):
        is_read = node.target in (operator.getitem, torch.ops.aten._local_scalar_dense.default)
        return not (is_read and [*symbols.symbols_in(example_of(node))])
    return node.target is torch.ops.aten._assert_tensor_metadata.default


class Graph:
    """`static` has the positions of the arguments that later calls are likely to pass again.

    The results from `first_saved` on are for the backward graph. They stay on the device too, and
    may have other strides than their examples. `written` has the positions of the arguments that
    PyTorch writes once the graph has run.
    """

    def __init__(
        self,
        module: Any,
        options: Mapping[str, Any],
        static: Collection[int] = (),
        first_saved: int | None = None,
        written: Collection[int] = (),
        is_backward: bool = False,
    ) -> None:
        nodes = module.graph.nodes
        # Has AOTAutograd pass one list, which may be emptied.
        self._boxed_call = True
        self.keeps_results = first_saved is not None
        self.parameters = [node for node in nodes if node.op == "placeholder"]
        self.constants = {
            node: operator.attrgetter(node.target)(module)
            for node in nodes
            if node.op == "get_attr"
        }
        self.static = {self.parameters[k] for k in static} | {*self.constants}
        self.output = module.graph.output_node()
        self.symbols = {node: [*symbols.symbols_in(example_of(node))] for node in nodes}
        self.views: set[Node] = set()
        self.steps: list[Segment | Node] = []
        self._partition([node for node in nodes if node.op == "call_function"])
        wanted = {*sources(self.output, self.views)}
        for step in self.steps:
            wanted.update(step.inputs if isinstance(step, Segment) else sources(step, self.views))
        wanted = {node for node in wanted if torch.is_tensor(example_of(node))}
        # An example is slow to name its device.
        self.devices = {node: example_of(node).device for node in wanted}
        self.has_gaps = {node for node in wanted if not symbols.is_dense(example_of(node))}
        public = self._find_read_by_pytorch(first_saved)
        self._endangered = self._find_saved_of({self.parameters[k] for k in written}, first_saved)
        self._orders = {
            node: symbols.order_of(example_of(node))
            for node in self.parameters
            if is_backward
            and node in public
            and node not in self.has_gaps
            and has_many_channels(example_of(node))
        }
        for step in self.steps:
            if isinstance(step, Segment):
                step.compile(wanted, wanted - public - self.has_gaps, options)
        self._warn()

    def _find_read_by_pytorch(self, first_saved: int | None) -> set[Node]:
        """These must have the strides of their examples, since it takes views by them."""
        results = self.output.args[0]
        found = {*tree_leaves([*results[:first_saved]])}
        for node in (*self.steps, *(x for x in results if x in self.views)):
            if not isinstance(node, Segment):
                found.update(sources(node, self.views))
        return found

    def _find_saved_of(self, arguments: set[Node], first_saved: int | None) -> list[int]:
        """The positions of the saved results that are these arguments, or views of them."""
        saved = [] if first_saved is None else self.output.args[0][first_saved:]
        return [
            position
            for position, x in enumerate(saved, first_saved or 0)
            if not arguments.isdisjoint(sources(x, self.views) if x in self.views else [x])
        ]

    def _partition(self, nodes: list[Node]) -> None:
        """An op of PyTorch's that needs nothing from the open segment runs before it."""
        segment = Segment()
        owners: dict[Node, Segment] = {}
        for node in nodes:
            if _is_redundant(node):
                continue
            whole = node.args[0] if node.target is operator.getitem else None
            if whole in self.views or (can_translate(node) and _is_view(node)):
                self.views.add(node)
            elif whole in owners or can_translate(node):
                owners[node] = owners.get(whole, segment)
                owners[node].add(node, self.views)
            else:
                writes = getattr(getattr(node.target, "_schema", None), "is_mutable", False)
                if writes or any(x in segment.nodes for x in sources(node, self.views)):
                    self.steps.append(segment)
                    segment = Segment()
                self.steps.append(node)
        self.steps.append(segment)

    def _warn(self) -> None:
        names = {
            str(step.target)
            for step in self.steps
            if not isinstance(step, Segment)
            and step.target is not operator.getitem
            and any(map(torch.is_tensor, tree_leaves(example_of(step))))
        }
        for name in sorted(names):
            message = f"ndopt has no translation of {name} for these arguments, so PyTorch runs it"
            warnings.warn(message, HostFallbackWarning, stacklevel=1)

    def __call__(self, args: list[Any]) -> Any:
        call = _Call(self)
        for node, value in zip(self.parameters, args, strict=True):
            order = self._orders.get(node)
            call.receive(node, value if order is None else tensors.in_order(value, order))
        args.clear()
        for step in self.steps:
            if isinstance(step, Segment):
                call.run_segment(step)
            else:
                call.receive(step, call.run_op(step))
        results = [torch.fx.map_arg(result, call.on_host) for result in self.output.args[0]]
        call.finish()
        # The partitioner may save an argument to compute from it again, even one that is written.
        for position in self._endangered:
            results[position] = results[position].clone()
        return results


class _Call:
    """The values of one call. Each moves to the other side when it is first needed there."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._host = dict(graph.constants)
        self._device: dict[Node, Array] = {}
        self._results: dict[Node, tuple[Array, list[int]]] = {}
        self._symbols: dict[Any, Any] = {}
        self._exchange = Exchange()

    def receive(self, node: Node, value: Any) -> None:
        self._host[node] = value
        for symbol, axis in self._graph.symbols[node]:
            self._symbols[symbol] = value if axis is None else value.shape[axis]

    def run_op(self, node: Node) -> Any:
        args, options = torch.fx.map_arg((node.args, node.kwargs), self.on_host)
        if node not in self._graph.views:
            self._exchange.hand_back()
        return node.target(*args, **options)

    def finish(self) -> None:
        """Freeing the arguments takes time, so it comes before the wait."""
        self._host.clear()
        self._device.clear()
        self._results.clear()
        self._exchange.hand_back()

    def run_segment(self, segment: Segment) -> None:
        if not segment.outputs:
            return
        arrays = [*map(self._on_device, segment.inputs)]
        self._exchange.take_over()
        results = segment.run(arrays, self._symbols)
        for (node, order), result in zip(segment.outputs.items(), results, strict=True):
            self._results[node] = result, order

    def _on_device(self, node: Node) -> Array:
        if node in self._results:
            result, order = self._results[node]
            return result._transpose(tensors.inverse(order))
        if node not in self._device:
            tensor, exchange = self._host[node], self._exchange
            take = exchange.borrow if exchange.reaches(tensor.device) else transfers.upload
            self._device[node] = take(tensor, node in self._graph.static)
        return self._device[node]

    def on_host(self, node: Node) -> Any:
        if node not in self._host:
            if is_number(node):
                self._host[node] = symbols.value_of(example_of(node), self._symbols)
            elif node in self._results:
                self._host[node] = self._download(node)
            else:
                self._host[node] = None if example_of(node) is None else self.run_op(node)
        return self._host[node]

    def _download(self, node: Node) -> Any:
        """With the strides that PyTorch expects, since it takes views by them."""
        example, (array, order) = example_of(node), self._results[node]
        if array.size and self._exchange.reaches(self._graph.devices[node]):
            tensor = self._exchange.lend(self._on_device(node), example.dtype)
        else:
            tensor = transfers.download(array, order, example, keeps=self._graph.keeps_results)
        if node not in self._graph.has_gaps or not tensor.numel():
            return tensor
        layout = (*example.stride(), example.storage_offset())
        *strides, offset = (symbols.value_of(number, self._symbols) for number in layout)
        if 0 in strides:
            return tensor
        span = sum((size - 1) * stride for size, stride in zip(tensor.shape, strides, strict=True))
        self._exchange.hand_back()
        storage = tensor.new_empty(offset + span + 1)
        return storage.as_strided(tensor.shape, strides, offset).copy_(tensor).detach()
