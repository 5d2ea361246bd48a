"""Devices, waiting for them, and their counters."""

from __future__ import annotations

from .. import _native
from .._native import Device

_traces = 0


def devices() -> list[Device]:
    """The usable devices: Vulkan's and then OpenCL's, each with the most capable first."""
    return _native.list_devices()


def synchronize() -> None:
    """Waits for all work given to any device, and raises a fault that this thread has missed."""
    _native.synchronize()


def stats(device: Device | None = None) -> dict[str, int]:
    """Counters of work and memory; docs/python.md lists them."""
    return _native.statistics(choose_device(device)) | {"traces": _traces}


def count_trace() -> None:
    global _traces
    _traces += 1


def choose_device(device: Device | None) -> Device:
    if device is not None and not isinstance(device, Device):
        raise ValueError(f"device must be one of ndopt.devices(), not {device!r}")
    trace = _native.current_trace()
    if trace is None:
        return device or _native.default_device()
    if device not in (None, trace.device):
        raise ValueError(f"a jitted function runs on one device, {trace.device}, not {device}")
    return device or trace.device
