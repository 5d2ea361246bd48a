"""Moves tensors to the device and back through the host, and remembers which are there already."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from .. import _native
from .._core.array import Array, wrap_host
from .._interop import dlpack
from .tensors import Tensor, element_type, fills_storage, inverse, is_float8, memory_order, name_of


class _Kept(NamedTuple):
    """The elements of a storage on the device.

    A tensor's version misses writes through `.data`, so the storage is also marked as
    copy-on-write. With no other owner that copies nothing, and any write clears the mark.
    """

    array: Array
    version: int


# By a storage, for as long as it lives.
_kept: weakref.WeakKeyDictionary[Any, _Kept] = weakref.WeakKeyDictionary()


def _as_bits(tensor: Tensor) -> Tensor:
    """NumPy's DLPack has no bfloat16, and no float8."""
    if is_float8(tensor):
        return tensor.view(torch.uint8)
    return tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor


def _version(tensor: Tensor) -> int:
    return 0 if tensor.is_inference() else int(tensor._version)


def _try_to_keep(tensor: Tensor, array: Array) -> None:
    """A storage that cannot be resized is also NumPy's or a file's, and could change unseen."""
    storage = tensor.untyped_storage()
    if tensor.is_cpu and storage.resizable() and not storage.is_shared() and fills_storage(tensor):
        _kept[storage] = _Kept(array, _version(tensor))
        torch._lazy_clone(tensor)


def view_like(whole: Array, tensor: Tensor) -> Array:
    """The tensor's elements, given those of its storage in the same order in memory."""
    layout = tensor.storage_offset(), tensor.shape, tensor.stride()
    return _native.restride(whole, name_of(tensor.dtype), *layout)


def upload(tensor: Tensor, keeps: bool) -> Array:
    """Its elements on the device, with the axes in the same order in memory."""
    storage = tensor.untyped_storage()
    if kept := _kept.get(storage):
        if not torch._C._is_cow_tensor(tensor) or _version(tensor) != kept.version:
            del _kept[storage]
        elif not tensor.is_neg():
            return view_like(kept.array, tensor)
    order = memory_order(tensor.stride())
    tensor = tensor.detach().resolve_neg().permute(order)
    array = dlpack.from_dlpack(_as_bits(tensor)).view(element_type(tensor.dtype))
    if keeps:
        _try_to_keep(tensor, array)
    return array._transpose(inverse(order))


def download(array: Array, order: Sequence[int], like: Tensor, *, keeps: bool) -> Tensor:
    """A tensor whose axes are in this `memory_order`, from a new array that has them so."""
    tensor = torch.empty(array.shape, dtype=like.dtype, device="cpu")
    array._copy_to(wrap_host(np.from_dlpack(_as_bits(tensor)).view(array.dtype)))
    tensor = tensor.to(like.device)
    if keeps:
        _try_to_keep(tensor, array)
    # Autograd forbids writing to a view that one of its functions returns.
    return tensor.permute(inverse(order)).detach()
