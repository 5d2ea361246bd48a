"""The types and layouts of tensors."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch

from .. import _native
from .._core import dtypes
from .._core.dtypes import DType

Tensor = Any


@functools.cache
def name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def element_type(dtype: Any) -> DType:
    return dtypes.named(name_of(dtype))


def can_hold(tensor: Tensor) -> bool:
    is_plain = tensor.layout == torch.strided and not tensor.is_nested and not tensor.is_conj()
    is_reachable = tensor.device.type in ("cpu", "cuda")
    is_known = name_of(tensor.dtype) in _native.TYPE_NAMES or is_float8(tensor)
    return is_plain and is_reachable and is_known


def is_float8(tensor: Tensor) -> bool:
    name = name_of(tensor.dtype)
    return name.startswith("float8") and name in _native.STORAGE_NAMES


def memory_order(strides: Sequence[int]) -> list[int]:
    """The axes, from the slowest to the fastest."""
    return sorted(range(len(strides)), key=lambda axis: -strides[axis])


def inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def fills_storage(tensor: Tensor) -> bool:
    """Whether it has each element of its storage once, in any order of the axes."""
    ordered = tensor.detach().permute(memory_order(tensor.stride()))
    return bool(ordered.is_contiguous() and 0 < tensor.nbytes == tensor.untyped_storage().nbytes())


def in_order(tensor: Tensor, order: Sequence[int]) -> Tensor:
    """With this `memory_order`. It is copied only if it has another."""
    return tensor.permute(order).contiguous().permute(inverse(order))
