"""Devices, waiting for them, and their counters."""

from __future__ import annotations

from .. import _native
from .._native import Device

_traces = 0


def devices() -> list[Device]:
    """The usable devices: Vulkan's and then OpenCL's, each with the most capable first.

    >>> nd.zeros(3).device in nd.devices()
    True
    """
    return _native.list_devices()


def evaluate(*arrays: object) -> None:
    """Queues the deferred work that the arrays need, and does not wait for it.

    No result depends on this. It lets the device start early, and makes a timing honest: work whose
    result is dropped unseen never runs. NumPy has no such function.

    Parameters
    ----------
    *arrays
        Arrays, or tuples, lists and dicts of them. Anything else has no work to queue.

    Examples
    --------
    >>> y = nd.arange(3) * 2 + 1
    >>> nd.evaluate(y)
    >>> y.tolist()
    [1, 3, 5]
    """
    _native.evaluate(arrays)


def synchronize() -> None:
    """Waits for all work on any device, deferred or not. Raises a fault that this thread missed.

    >>> y = nd.arange(3) * 2
    >>> nd.synchronize()
    """
    _native.evaluate_all()
    _native.synchronize()


def release_memory() -> None:
    """Gives back the device memory that no array uses, for other libraries and processes to take.

    Until then it is kept for new arrays. This waits for all work, deferred or not.

    >>> nd.release_memory()
    """
    _native.evaluate_all()
    _native.release_memory()


def stats(device: Device | None = None) -> dict[str, int]:
    """Counters of work and memory, once deferred work is queued; see docs/profiling.md.

    They are those of `device`, or of the default one.

    >>> before = nd.stats()["bytes_to_device"]
    >>> x = nd.asarray([1.0, 2.0])
    >>> nd.stats()["bytes_to_device"] - before
    16
    """
    _native.evaluate_all()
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
