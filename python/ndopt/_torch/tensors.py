"""Moves tensors to the device and back, and remembers which are there already."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .. import _native
from .._core import dtypes
from .._core.array import Array, wrap_host
from .._core.devices import choose_device
from .._core.dtypes import DType
from .._interop import dlpack
from .._ops import views

Tensor = Any

# By a storage that has not been written since: its elements, along one axis.
_kept: weakref.WeakKeyDictionary[Any, Array] = weakref.WeakKeyDictionary()


def _name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def element_type(dtype: Any) -> DType:
    return dtypes.named(_name_of(dtype))


def can_hold(tensor: Tensor) -> bool:
    is_plain = tensor.layout == torch.strided and not tensor.is_nested and not tensor.is_conj()
    is_reachable = tensor.device.type in ("cpu", "cuda")
    return is_plain and is_reachable and _name_of(tensor.dtype) in _native.TYPE_NAMES


def memory_order(strides: Sequence[int]) -> list[int]:
    """The axes, from the slowest to the fastest."""
    return sorted(range(len(strides)), key=lambda axis: -strides[axis])


def inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _as_bits(tensor: Tensor) -> Tensor:
    """NumPy's DLPack has no bfloat16."""
    return tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor


def _fills_storage(tensor: Tensor) -> bool:
    return bool(tensor.is_contiguous() and 0 < tensor.nbytes == tensor.untyped_storage().nbytes())


def _keep(tensor: Tensor, array: Array) -> None:
    """Both are row-major.

    A tensor's version misses writes through `.data`, so this marks its storage as copy-on-write.
    With no other owner that copies nothing, and any write clears the mark. A storage that cannot
    be resized is shared with NumPy or a file, which could change it unseen, as could a process.
    """
    storage = tensor.untyped_storage()
    is_private = storage.resizable() and not (tensor.is_cpu and storage.is_shared())
    if is_private and _fills_storage(tensor):
        torch._lazy_clone(tensor)
        _kept[storage] = views.reshape(array, -1)


def upload(tensor: Tensor, *, keeps: bool) -> Array:
    """A copy on the device, whose axes lie in memory in the tensor's order."""
    order = memory_order(tensor.stride())
    tensor = tensor.detach().resolve_neg().permute(order)
    dtype, storage = element_type(tensor.dtype), tensor.untyped_storage()
    if storage in _kept and not torch._C._is_cow_tensor(tensor):
        del _kept[storage]
    if (kept := _kept.get(storage)) is not None and kept.dtype == dtype and _fills_storage(tensor):
        array = views.reshape(kept, tuple(tensor.shape))
    else:
        array = dlpack.from_dlpack(_as_bits(tensor)).view(dtype)
        if keeps:
            _keep(tensor, array)
    return array._transpose(inverse(order))


def download(array: Array, order: Sequence[int], like: Tensor, *, keeps: bool) -> Tensor:
    """A tensor whose axes are in this `memory_order`, from a new array that has them so."""
    bits = array.view(np.int16) if like.dtype == torch.bfloat16 else array
    place = dlpack.locate(choose_device(None)) if like.is_cuda else None
    if place == (torch.utils.dlpack.DLDeviceType.kDLCUDA, like.device.index) and array.size:
        tensor = torch.from_dlpack(bits).view(like.dtype)
    else:
        tensor = torch.empty(array.shape, dtype=like.dtype, device="cpu")
        bits._copy_to(wrap_host(np.from_dlpack(_as_bits(tensor))))
        tensor = tensor.to(like.device)
        if keeps:
            _keep(tensor, array)
    # Autograd forbids writing to a view that one of its functions returns.
    return tensor.permute(inverse(order)).detach()
