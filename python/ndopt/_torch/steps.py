"""The table of rules, one for each ATen op, and what a rule knows of its op."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import torch
from torch.utils._pytree import tree_leaves

from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import DType
from .._tracing.operands import lift
from .._tracing.trace import Dim
from . import symbols
from .tensors import can_hold, element_type, is_float8

F = TypeVar("F", bound=Callable[..., Any])
Node = Any

# The result's type, place and layout are read from the graph's example of it.
_IMPLIED = ("device", "dtype", "layout", "memory_format", "non_blocking", "pin_memory")
_VIEWS = ("_unsafe_view", "alias", "expand", "permute", "select", "slice", "unsqueeze", "view")


class Rule(NamedTuple):
    # Takes a `Step` and the op's arguments. What it returns is cast to the results' types.
    translate: Callable[..., Any]
    # Takes examples of the arguments, and says whether the rule covers them.
    when: Callable[..., Any] | None


# By an op's name, with or without that of an overload.
RULES: dict[str, Rule] = {}


def rule(*names: str, when: Callable[..., Any] | None = None) -> Callable[[F], F]:
    def register(function: F) -> F:
        RULES.update(dict.fromkeys(names, Rule(function, when)))
        return function

    return register


def example_of(node: Node) -> Any:
    return node.meta.get("val")


def options_of(node: Node) -> dict[str, Any]:
    return {name: value for name, value in node.kwargs.items() if name not in _IMPLIED}


def rule_for(op: Any) -> Rule | None:
    if not isinstance(op, torch._ops.OpOverload) or op.namespace not in ("aten", "prims"):
        return None
    name = str(op).removeprefix("aten.")
    return RULES.get(name) or RULES.get(name.rpartition(".")[0])


def _takes_float8(node: Node) -> bool:
    """Views and casts from it do. How a cast to it overflows depends on PyTorch's version."""
    name = node.target.overloadpacket.__name__
    is_cast = name in ("_to_copy", "convert_element_type")
    return name in _VIEWS or (is_cast and not is_float8(example_of(node)))


def can_translate(node: Node) -> bool:
    found = rule_for(node.target)
    if found is None or node.target._schema.is_mutable:
        return False
    args, options = torch.fx.map_arg((node.args, options_of(node)), example_of)
    try:
        inspect.signature(found.translate).bind(None, *args, **options)
    except TypeError:
        return False
    tensors = [x for x in tree_leaves((args, options, example_of(node))) if torch.is_tensor(x)]
    if any(map(is_float8, tensors)) and not _takes_float8(node):
        return False
    return all(map(can_hold, tensors)) and (not found.when or bool(found.when(*args, **options)))


def are_real(*args: Any, **options: Any) -> bool:
    return not any(torch.is_tensor(x) and x.is_complex() for x in tree_leaves((args, options)))


def has_axes(x: Any, *args: Any, **options: Any) -> bool:
    return bool(x.ndim)


class Step(NamedTuple):
    node: Node
    # Of each symbol; and of those that are the size of an argument, that size.
    values: Mapping[Any, Any]
    sizes: Mapping[Any, Dim]
    # A random key that is this op's own, in this call.
    key: Callable[[], Array]

    @property
    def name(self) -> str:
        return str(self.node.target.overloadpacket.__name__)

    @property
    def _result(self) -> Any:
        return next(filter(torch.is_tensor, tree_leaves(example_of(self.node))))

    @property
    def dtype(self) -> DType:
        """Of the first result."""
        return element_type(self._result.dtype)

    @property
    def shape(self) -> list[Dim]:
        """Of the first result."""
        return self._dims(self._result)

    def example(self, position: int) -> Any:
        return torch.fx.map_arg(self.node.args[position], example_of)

    def operand_shape(self, position: int) -> list[Dim]:
        """Unlike the operand's `_dims`, it has integers wherever PyTorch does."""
        return self._dims(self.example(position))

    def _dims(self, example: Any) -> list[Dim]:
        return [symbols.dim_of(size, self.values, self.sizes) for size in example.shape]

    def promoted(self, x: Any) -> Array:
        """An array or a number in the type that PyTorch computes the result in."""
        return converted(x, dtypes.widened(self.dtype))

    def scaled(self, x: Any, factor: Any) -> Array:
        is_one = type(factor) in (int, float) and factor == 1
        return self.promoted(x) if is_one else self.promoted(x) * self.promoted(factor)


def converted(x: Any, dtype: DType) -> Array:
    """An integer that `dtype` cannot hold wraps."""
    return lift(lift(x) if dtypes.is_integer(dtype) else x, dtype)
