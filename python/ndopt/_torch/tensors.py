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

# By a storage, for as long as it lives.
_kept: weakref.WeakKeyDictionary[Any, _Kept] = weakref.WeakKeyDictionary()


def _name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def element_type(dtype: Any) -> DType:
    return dtypes.named(_name_of(dtype))


def can_hold(tensor: Tensor) -> bool:
    is_plain = tensor.layout == torch.strided and not tensor.is_nested and not tensor.is_conj()
    is_reachable = tensor.device.type in ("cpu", "cuda")
    is_known = _name_of(tensor.dtype) in _native.TYPE_NAMES or is_float8(tensor)
    return is_plain and is_reachable and is_known


def is_float8(tensor: Tensor) -> bool:
    name = _name_of(tensor.dtype)
    return name.startswith("float8") and name in _native.STORAGE_NAMES


def memory_order(strides: Sequence[int]) -> list[int]:
    """The axes, from the slowest to the fastest."""
    return sorted(range(len(strides)), key=lambda axis: -strides[axis])


def inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _as_bits(tensor: Tensor) -> Tensor:
    """NumPy's DLPack has no bfloat16, and no float8."""
    if is_float8(tensor):
        return tensor.view(torch.uint8)
    return tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor


def _fills_storage(tensor: Tensor) -> bool:
    return bool(tensor.is_contiguous() and 0 < tensor.nbytes == tensor.untyped_storage().nbytes())


def _is_on_our_gpu(tensor: Tensor) -> bool:
    place = (torch.utils.dlpack.DLDeviceType.kDLCUDA, tensor.device.index)
    return bool(tensor.is_cuda and dlpack.locate(choose_device(None)) == place)


def _version(tensor: Tensor) -> int:
    return 0 if tensor.is_inference() else int(tensor._version)


def _share(array: Array, dtype: Any) -> Tensor:
    """The same memory as a CUDA tensor, once the work on it is done."""
    is_foreign = dtype == torch.bfloat16 or dtypes.is_storage(array.dtype)
    return torch.from_dlpack(array.view(f"i{array.itemsize}") if is_foreign else array).view(dtype)


class _Kept:
    """The elements of a storage on the device, which may be the storage's own memory.

    A tensor's version misses writes through `.data`, so a storage of the host is also marked as
    copy-on-write. With no other owner that copies nothing, and any write clears the mark. CUDA's
    kernels can get past both, so a storage of theirs is copied afresh for each call.
    """

    def __init__(self, tensor: Tensor, array: Array, *, is_shared: bool = False) -> None:
        """Both are row-major, and the tensor fills its storage."""
        self._flat, self._version = views.reshape(array, -1), _version(tensor)
        self._needs_copies = tensor.is_cuda and not is_shared
        self._views: dict[Any, tuple[Array, Tensor | None]] = {}
        if tensor.is_cpu:
            torch._lazy_clone(tensor)

    def is_stale(self, tensor: Tensor) -> bool:
        return bool(tensor.is_cpu) and not (
            torch._C._is_cow_tensor(tensor) and _version(tensor) == self._version
        )

    def view_for(self, tensor: Tensor) -> tuple[Array, Tensor | None] | None:
        """The tensor's elements if it has them all, and where it must be copied to first."""
        key = (tensor.dtype, tensor.shape, tensor.stride(), tensor.is_neg())
        if key not in self._views:
            order = memory_order(tensor.stride())
            ordered = tensor.detach().permute(order)
            is_whole = _fills_storage(ordered) and ordered.numel() == self._flat.size
            if not is_whole or element_type(tensor.dtype) != self._flat.dtype or tensor.is_neg():
                return None
            array = views.reshape(self._flat, tuple(ordered.shape))._transpose(inverse(order))
            self._views[key] = array, _share(array, tensor.dtype) if self._needs_copies else None
        return self._views[key]


def _can_keep(tensor: Tensor) -> bool:
    """A storage that cannot be resized is also NumPy's or a file's, and could change unseen."""
    storage = tensor.untyped_storage()
    is_private = tensor.is_cpu and storage.resizable() and not storage.is_shared()
    return _fills_storage(tensor) and (is_private or _is_on_our_gpu(tensor))


def _copy_to_device(tensor: Tensor, keeps: bool) -> Array:
    order = memory_order(tensor.stride())
    tensor = tensor.detach().resolve_neg().permute(order)
    array = dlpack.from_dlpack(_as_bits(tensor)).view(element_type(tensor.dtype))
    if keeps and _can_keep(tensor):
        _kept[tensor.untyped_storage()] = _Kept(tensor, array)
    return array._transpose(inverse(order))


def upload(tensors: Sequence[Tensor], keeps: Sequence[bool]) -> list[Array]:
    """Their elements on the device, with the axes in the same order in memory."""
    arrays, targets, sources, gpu = [], [], [], None
    for tensor, is_worth_keeping in zip(tensors, keeps, strict=True):
        storage = tensor.untyped_storage()
        if (kept := _kept.get(storage)) and kept.is_stale(tensor):
            del _kept[storage]
        elif kept and (found := kept.view_for(tensor)):
            arrays.append(found[0])
            gpu = tensor if tensor.is_cuda else gpu
            if found[1] is not None:
                targets.append(found[1])
                sources.append(tensor)
            continue
        arrays.append(_copy_to_device(tensor, is_worth_keeping))
    if targets:
        with torch.inference_mode():
            torch._foreach_copy_(targets, sources)
    if gpu is not None:
        torch.cuda.current_stream(gpu.device).synchronize()
    return arrays


def download(array: Array, order: Sequence[int], like: Tensor, *, keeps: bool) -> Tensor:
    """A tensor whose axes are in this `memory_order`, from a new array that has them so."""
    if array.size and _is_on_our_gpu(like):
        tensor = _share(array, like.dtype)
        _kept[tensor.untyped_storage()] = _Kept(tensor, array, is_shared=True)
    else:
        tensor = torch.empty(array.shape, dtype=like.dtype, device="cpu")
        array._copy_to(wrap_host(np.from_dlpack(_as_bits(tensor)).view(array.dtype)))
        tensor = tensor.to(like.device)
        if keeps and _can_keep(tensor):
            _kept[tensor.untyped_storage()] = _Kept(tensor, array)
    # Autograd forbids writing to a view that one of its functions returns.
    return tensor.permute(inverse(order)).detach()
