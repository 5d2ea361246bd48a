"""Exchanging arrays by DLPack: as CUDA memory on NVIDIA devices, and else through the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.devices import choose_device
from .._native import Device
from .._ops import copies
from .._ops.copies import asarray

_HOST = (1, 0)
_CUDA = 2
_LEGACY_DEFAULT_STREAM = 1


def locate(device: Device | None) -> tuple[int, int]:
    ordinal = None if device is None else _native.cuda_ordinal(device)
    return _HOST if ordinal is None else (_CUDA, ordinal)


def _can_be_lent(array: Array) -> bool:
    """Consumers may write, count strides in elements, and (PyTorch) abort on negative ones."""
    unit = array.dtype.itemsize
    aligned = all(n >= 0 and n % unit == 0 for n in (array._address, *array.strides))
    return aligned and array._mutable


def export(
    array: Array,
    stream: object,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    # NumPy takes only host memory, and says nothing of what it wants.
    is_plain = stream is None and dl_device is None and copy is not False
    place = _HOST if is_plain or dl_device == _HOST else locate(array._device)
    if dl_device not in (None, place):
        raise BufferError(f"an array on DLPack's device {place} cannot go to {dl_device}")
    if place == _HOST:
        if copy is False:
            raise BufferError("an array on a device is exported as a copy on the host")
        return _native.mark_copied(array._to_numpy().__dlpack__(max_version=max_version))
    is_copied = copy or not _can_be_lent(array)
    if is_copied:
        if copy is False:
            raise BufferError("a read-only, reversed or misaligned array is exported as a copy")
        array = copies.copy(array)
    # This waits for our work, so every stream may go on at once.
    capsule = _native.lend_to_cuda(array).__dlpack__(max_version=max_version)
    return _native.mark_copied(capsule) if is_copied else capsule


def _copy_from(x: Any, device: Device) -> Array:
    place = x.__dlpack_device__()
    if place[0] != _CUDA or place != locate(device):
        on_host = np.from_dlpack(x, device=None if place == _HOST else "cpu")
        return copies.asarray(on_host, device=device)
    array = _native.copy_from_cuda(device, x.__dlpack__(stream=_LEGACY_DEFAULT_STREAM))
    return array if array._row_major else copies.copy(array)


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """A copy of another library's array; CUDA memory on the same GPU is copied there.

    It goes to `device`. Unlike NumPy's it shares no memory, so `copy` cannot be False.

    >>> import numpy
    >>> print(nd.from_dlpack(numpy.arange(3)))
    [0 1 2]
    """
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    if copy is False:
        raise BufferError("another library's array can only be copied to a device")
    return _copy_from(x, choose_device(device))
