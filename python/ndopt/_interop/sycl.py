"""Sharing memory with dpctl and dpnp, whose pointers mean something only in SYCL's context."""

from __future__ import annotations

import ctypes
import math
import sys
from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.devices import synchronize
from .._native import Device
from .._tracing import deferral

# dpctl's queue for each `cl_device_id` that was opened in SYCL's default context.
_queues: dict[int, Any] = {}


def _opencl_handle(holder: Any, kind: str) -> int:
    """dpctl has no call for it, so this calls `sycl::context::get` or `sycl::device::get`."""
    library = ctypes.CDLL(sys.modules[type(holder).__module__].__file__)
    get = library[f"_ZNK4sycl3_V1{len(kind)}{kind}3getEv"]
    get.argtypes, get.restype = [ctypes.c_void_p], ctypes.c_size_t
    return int(get(holder.addressof_ref()))


def _find_context(handle: int) -> int:
    dpctl = sys.modules.get("dpctl")
    if dpctl is None:
        return 0
    for device in dpctl.get_devices(backend="opencl"):
        if _opencl_handle(device, "device") == handle:
            # Nothing tells when SYCL uses shared memory, so no operation may be put off.
            deferral.configure(is_on=False)
            _queues[handle] = dpctl.get_device_cached_queue(device)
            return _opencl_handle(_queues[handle].sycl_context, "context")
    return 0


_native.share_contexts(_find_context)


def find_queue(device: Device | None) -> Any:
    """dpctl's queue for the device, or None unless the two share a context."""
    if device is None or "dpctl" not in sys.modules:
        return None
    return _queues.get(_native.opencl_handle(device))


def describe(array: Array) -> dict[str, Any]:
    """`__sycl_usm_array_interface__`, once our queued work has finished."""
    queue = find_queue(array._device)
    if queue is None:
        raise AttributeError("the array is not on an OpenCL device opened after importing dpctl")
    unit = array.dtype.itemsize
    if array.dtype.kind == "V" or any(n % unit for n in (array._address, *array.strides)):
        raise AttributeError("SYCL's arrays are aligned, and have NumPy's own types")
    synchronize()
    strides = tuple(stride // unit for stride in array.strides)
    # The pointer is to the lowest element, and the offset to the first.
    offset = -sum(min(s, 0) * max(n - 1, 0) for s, n in zip(strides, array.shape, strict=True))
    return {
        "version": 1,
        "data": (array._address - offset * unit, not array._mutable),
        "offset": offset,
        "shape": array.shape,
        "strides": strides,
        "typestr": array.dtype.str,
        "syclobj": queue,
    }


def borrow(x: Any, device: Device) -> Array | None:
    """A view of a SYCL array once its queue has finished, or None if it is not on `device`."""
    queue = find_queue(device)
    interface = None if queue is None else getattr(x, "__sycl_usm_array_interface__", None)
    if interface is None:
        return None
    dtype, shape = np.dtype(interface["typestr"]), interface["shape"]
    if 0 in shape:
        return _native.allocate(device, dtype.name, shape)
    memory = sys.modules["dpctl.memory"].as_usm_memory(x)
    if (memory.sycl_context, memory.sycl_device) != (queue.sycl_context, queue.sycl_device):
        return None
    memory.sycl_queue.wait()
    strides = interface.get("strides") or [math.prod(shape[k + 1 :]) for k in range(len(shape))]
    address, is_read_only = interface["data"]
    return _native.wrap_shared(
        device,
        address + interface.get("offset", 0) * dtype.itemsize,
        dtype.name,
        shape,
        [stride * dtype.itemsize for stride in strides],
        not is_read_only,
        x,
    )
