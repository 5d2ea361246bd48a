"""PyTorch's symbolic sizes and numbers, which are SymPy expressions."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from .._tracing.numbers import as_dim, derive
from .._tracing.trace import Dim
from .tensors import Tensor, memory_order

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
# Strides are products of sizes, so any large stand-in for those shows their order.
_LARGE = 4099


def symbols_in(example: Any) -> Iterator[tuple[Any, int | None]]:
    """Each symbol that a number is, or that a size of a tensor is, with the axis."""
    is_tensor = isinstance(example, torch.Tensor)
    for axis, size in enumerate(example.shape) if is_tensor else [(None, example)]:
        if isinstance(size, SYMBOLIC) and size.node.expr.is_Symbol:
            yield size.node.expr, axis


def _free(expression: Any) -> list[Any]:
    return sorted(expression.free_symbols, key=str)


@functools.lru_cache(maxsize=4096, typed=True)
def _substitute(kind: type, expression: Any, *values: Any) -> Any:
    return kind(expression.subs([*zip(_free(expression), values, strict=True)]))


def _derive(kind: type, expression: Any, values: Mapping[Any, Any]) -> Any:
    if expression.is_Symbol:
        return values[expression]
    function = functools.partial(_substitute, kind, expression)
    return derive(function, *(values[symbol] for symbol in _free(expression)))


def value_of(number: Any, values: Mapping[Any, Any]) -> Any:
    """Given that of each symbol. Under `jit`, each call works it out again."""
    if not isinstance(number, SYMBOLIC):
        return number
    return _derive(number.node.pytype, number.node.expr, values)


def dim_of(size: Any, values: Mapping[Any, Any], dims: Mapping[Any, Dim]) -> Dim:
    """Where it can, in terms of the arrays' own sizes, which lets the compiler compare them."""

    def convert(expression: Any) -> Dim:
        if expression in dims:
            return dims[expression]
        if expression.is_Add or expression.is_Mul:
            first, *others = map(convert, expression.args)
            return sum(others, first) if expression.is_Add else math.prod(others, start=first)
        return as_dim(_derive(int, expression, values))

    return convert(size.node.expr) if isinstance(size, torch.SymInt) else int(size)


def _typical(size: Any) -> int:
    free = size.node.expr.free_symbols if isinstance(size, torch.SymInt) else ()
    return int(value_of(size, dict.fromkeys(free, _LARGE)))


def order_of(example: Tensor) -> list[int]:
    return memory_order([*map(_typical, example.stride())])


def is_dense(example: Tensor) -> bool:
    """Whether it starts its storage, and has neither gaps nor repeats."""
    span = 1
    for axis in reversed(order_of(example)):
        size = _typical(example.shape[axis])
        if size != 1 and _typical(example.stride(axis)) != span:
            return False
        span *= size
    return _typical(example.storage_offset()) == 0
