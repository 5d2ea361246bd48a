"""Exchanges tensors with CUDA on the device's own GPU.

CUDA can address our memory, but Vulkan cannot address CUDA's. So a tensor in our memory is used in
place, and any other is first copied to one that is: its *mirror*.
"""

from __future__ import annotations

import functools
import weakref
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from .. import _native
from .._core import dtypes
from .._core.array import Array
from .._core.devices import choose_device, synchronize
from .._interop import dlpack
from .._native import Device
from .tensors import Tensor, can_hold, fills_storage, inverse, memory_order, name_of
from .transfers import view_like

# Both by a storage, for as long as it lives. These are the ones in our memory.
_lent: weakref.WeakKeyDictionary[Any, Array] = weakref.WeakKeyDictionary()
# The mirrors of a parameter, by its layout. They share their memory.
_mirrors: weakref.WeakKeyDictionary[Any, dict[Any, tuple[Tensor, Array]]] = (
    weakref.WeakKeyDictionary()
)


@functools.cache
def _ordinal_of(device: Device) -> int | None:
    kind, ordinal = dlpack.locate(device)
    return ordinal if kind == torch.utils.dlpack.DLDeviceType.kDLCUDA else None


def _wait_for_pytorch(ordinal: int | None) -> None:
    torch.cuda.current_stream(ordinal).synchronize()


def _as_tensor(array: Array, dtype: Any) -> Tensor:
    is_foreign = dtype == torch.bfloat16 or dtypes.is_storage(array.dtype)
    loan = _native.lend_to_cuda(array.view(f"i{array.itemsize}") if is_foreign else array, False)
    tensor = torch.from_dlpack(loan.__dlpack__())
    # Autograd forbids writing to a view that one of its functions returns.
    return tensor.view(dtype).detach() if is_foreign else tensor


class Exchange:
    """The tensors that pass between CUDA and us in one call.

    Neither sees the other's queue, so the host waits at each change of sides. It waits once for all
    the tensors, and as late as it can.
    """

    def __init__(self) -> None:
        self._device = choose_device(None)
        self._is_busy = False
        self._borrows = False
        # Mirrors and their originals. Each entry is copied by one of PyTorch's kernels.
        self._copies: dict[Any, list[tuple[Tensor, Tensor]]] = defaultdict(list)

    def reaches(self, tensor: Tensor) -> bool:
        return bool(tensor.is_cuda and tensor.device.index == _ordinal_of(self._device))

    def lend(self, array: Array, dtype: Any) -> Tensor:
        """A new array's memory as a tensor, whose elements PyTorch may use after `hand_back`."""
        tensor = _as_tensor(array, dtype)
        _lent[tensor.untyped_storage()] = array
        self._is_busy = True
        return tensor

    def borrow(self, tensor: Tensor, keeps: bool) -> Array:
        """An array that has its elements after `take_over`."""
        self._borrows = True
        storage = tensor.untyped_storage()
        if not tensor.is_neg():
            if (whole := _lent.get(storage)) is not None:
                return view_like(whole, tensor)
            if found := self._find_mirror(tensor, storage, keeps):
                self._copies[tensor.dtype].append((found[0], tensor))
                return found[1]
        if not tensor.numel():
            return _native.allocate(self._device, name_of(tensor.dtype), tensor.shape)
        mirror = self.copy(tensor)
        return view_like(_lent[mirror.untyped_storage()], mirror)

    def copy(self, tensor: Tensor) -> Tensor:
        """One in our memory, which has the same elements after `take_over`."""
        self._borrows = True
        mirror = self._make_like(tensor)
        self._copies[id(mirror)].append((mirror, tensor))
        return mirror

    def _make_like(self, tensor: Tensor) -> Tensor:
        order = memory_order(tensor.stride())
        shape = [tensor.shape[axis] for axis in order]
        array = _native.allocate(self._device, name_of(tensor.dtype), shape)
        return self.lend(array._transpose(inverse(order)), tensor.dtype)

    def _find_mirror(
        self, tensor: Tensor, storage: Any, keeps: bool
    ) -> tuple[Tensor, Array] | None:
        """Only the memory is kept. CUDA's kernels may write a tensor unseen, so each call copies."""
        known = _mirrors.get(storage)
        layout = tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()
        if known and (found := known.get(layout)):
            return found
        if not (known or keeps) or not fills_storage(tensor):
            return None
        first = next(iter(known.values()))[0] if known else None
        if first is None or (first.dtype, first.nbytes) != (tensor.dtype, tensor.nbytes):
            first, known = self._make_like(tensor), None
        if known is None:
            known = _mirrors[storage] = {}
        mirror = first.as_strided(tensor.shape, tensor.stride())
        known[layout] = mirror, view_like(_lent[first.untyped_storage()], mirror)
        return known[layout]

    def take_over(self) -> None:
        """Fills the mirrors, and waits for PyTorch's work on what is borrowed."""
        if not self._borrows:
            return
        self.hand_back()
        with torch.inference_mode():
            for pairs in self._copies.values():
                torch._foreach_copy_(*zip(*pairs, strict=True))
        self._copies.clear()
        _wait_for_pytorch(_ordinal_of(self._device))
        self._borrows, self._is_busy = False, True

    def hand_back(self) -> None:
        """Waits for our work on what is lent or borrowed."""
        if self._is_busy:
            self._is_busy = False
            synchronize()


def move(tensors: Sequence[Tensor]) -> None:
    """Gives each one on our GPU a storage in our memory, unless it has one."""
    exchange = Exchange()
    moved = [
        (x, exchange.copy(x))
        for x in tensors
        if can_hold(x) and exchange.reaches(x) and x.numel() and x.untyped_storage() not in _lent
    ]
    exchange.take_over()
    for tensor, copy in moved:
        tensor.data = copy
