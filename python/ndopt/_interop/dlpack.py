"""Exchanging arrays by DLPack: as memory of CUDA or of SYCL, and else through the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.devices import choose_device, synchronize
from .._native import Device
from .._ops import copies
from .._ops.copies import asarray
from . import sycl

_HOST = (1, 0)
_CUDA = 2
_ONE_API = 14
_LEGACY_DEFAULT_STREAM = 1


def locate(device: Device | None) -> tuple[int, int]:
    if (queue := sycl.find_queue(device)) is not None:
        return _ONE_API, queue.sycl_device.get_device_id()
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
    # NumPy takes only host memory, and says nothing of what it wants. Nor does dpnp.
    is_plain = stream is None and dl_device is None and copy is not False
    is_plain = is_plain and sycl.find_queue(array._device) is None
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
    # Either way this waits for our work, so every stream may go on at once.
    if place[0] == _ONE_API:
        loan = _native.lend_to_sycl(array, place[1])
        synchronize()
    else:
        loan = _native.lend_to_cuda(array)
    capsule = loan.__dlpack__(max_version=max_version)
    return _native.mark_copied(capsule) if is_copied else capsule


def _copy_from(x: Any, device: Device) -> Array:
    place = x.__dlpack_device__()
    if place[0] != _CUDA or place != locate(device):
        on_host = np.from_dlpack(x, device=None if place == _HOST else "cpu")
        return copies.asarray(on_host, device=device)
    array = _native.copy_from_cuda(device, x.__dlpack__(stream=_LEGACY_DEFAULT_STREAM))
    return array if array._row_major else copies.copy(array)


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """Another library's array `x`. One of dpnp on the same device is shared, and any other copied.

    CUDA memory on the same GPU is copied there.
    The result goes to `device`, and only what is shared allows `copy=False`.

    >>> import numpy
    >>> print(nd.from_dlpack(numpy.arange(3)))
    [0 1 2]
    """
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    chosen = choose_device(device)
    if (shared := sycl.borrow(x, chosen)) is not None:
        return copies.copy(shared) if copy else shared
    if copy is False:
        raise BufferError(
            "another library's array can only be copied to a device, unless it is SYCL's on the "
            "same OpenCL device, and dpctl was imported before that device was first used"
        )
    return _copy_from(x, chosen)
