"""Exchanges tensors with CUDA on the device's own GPU.

CUDA can address our memory, but Vulkan cannot address CUDA's. So a tensor in our memory is used in
place, and any other is first copied to one that is: its *mirror*.
"""

from __future__ import annotations

import functools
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

# A storage's attribute, which is quicker than a table of weak references. It is the `Array` of one
# in our memory. For a parameter's, it has the mirror of each layout, and those share their memory.
_NOTE = "_ndopt_memory"
_Mirrors = dict[Any, tuple[Tensor, Array]]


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


def _is_ours(tensor: Tensor) -> bool:
    return type(getattr(tensor.untyped_storage(), _NOTE, None)) is Array


def _array_of(ours: Tensor) -> Array:
    return view_like(getattr(ours.untyped_storage(), _NOTE), ours)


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

    @functools.cached_property
    def _ordinal(self) -> int | None:
        """Asking loads CUDA's driver."""
        return _ordinal_of(self._device)

    def reaches(self, device: Any) -> bool:
        return bool(device.type == "cuda" and device.index == self._ordinal)

    def lend(self, array: Array, dtype: Any) -> Tensor:
        """A new array's memory as a tensor, whose elements PyTorch may use after `hand_back`."""
        tensor = _as_tensor(array, dtype)
        setattr(tensor.untyped_storage(), _NOTE, array)
        self._is_busy = True
        return tensor

    def borrow(self, tensor: Tensor, keeps: bool) -> Array:
        """An array that has its elements after `take_over`."""
        self._borrows = True
        note = getattr(tensor.untyped_storage(), _NOTE, None)
        if (keeps or note is not None) and not tensor.is_neg():
            if type(note) is Array:
                return view_like(note, tensor)
            # Only the memory is kept: CUDA's kernels may write a tensor unseen.
            layout = tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()
            if found := (note and note.get(layout)) or self._add_mirror(tensor, layout, note or {}):
                self._copies[layout[0]].append((found[0], tensor))
                return found[1]
        if not tensor.numel():
            return _native.allocate(self._device, name_of(tensor.dtype), tensor.shape)
        return _array_of(self.copy(tensor))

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

    def _add_mirror(
        self, tensor: Tensor, layout: Any, known: _Mirrors
    ) -> tuple[Tensor, Array] | None:
        if not fills_storage(tensor):
            return None
        first = next((mirror for mirror, _ in known.values()), None)
        if first is None or (first.dtype, first.nbytes) != (tensor.dtype, tensor.nbytes):
            first, known = self._make_like(tensor), {}
        mirror = first.as_strided(tensor.shape, tensor.stride())
        known[layout] = mirror, _array_of(mirror)
        setattr(tensor.untyped_storage(), _NOTE, known)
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
        _wait_for_pytorch(self._ordinal)
        self._borrows, self._is_busy = False, True

    def hand_back(self) -> None:
        """Waits for our work on what is lent or borrowed."""
        if self._is_busy:
            self._is_busy = False
            synchronize()


def move(tensors: Sequence[Tensor]) -> None:
    """Gives those on our GPU storages in our memory. Any that shared a storage still do."""
    exchange, users = Exchange(), defaultdict(list)
    for x in tensors:
        if (
            exchange.reaches(x.device)
            and can_hold(x)
            and x.numel()
            and not (x.is_neg() or _is_ours(x))
        ):
            users[x.untyped_storage()].append(x)
    copies = [
        exchange.copy(sharers[0].new_empty(0, dtype=torch.uint8).set_(storage))
        for storage, sharers in users.items()
    ]
    exchange.take_over()
    for copy, sharers in zip(copies, users.values(), strict=True):
        for x in sharers:
            layout = x.storage_offset(), x.shape, x.stride()
            x.data = x.new_empty(0).set_(copy.untyped_storage(), *layout)
