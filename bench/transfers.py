"""Rates of copying between NumPy and the device, the new array's allocation included."""

import numpy as np

from . import clock
from .data import Input
from .session import Session
from .worker import WorkerError

SIZES = [1 << 20, 16 << 20, 256 << 20]


def measure(size: int) -> dict[str, float]:
    import ndopt as nd

    on_host = Input((size,), "uint8", 1, 0).whole()
    on_device = nd.asarray(on_host)
    if not np.array_equal(np.asarray(on_device), on_host):
        raise ValueError("the array came back changed")
    copies = {"to_device": lambda: nd.asarray(on_host), "to_host": lambda: np.asarray(on_device)}
    return {
        name: size / clock.microseconds(copy, lambda _: nd.synchronize(), longest_batch=0.05) / 1e3
        for name, copy in copies.items()
    }


def run(session: Session) -> None:
    records = session.results.setdefault("transfers", [])
    with session.worker() as worker:
        for full_size in SIZES:
            size = int(full_size * session.options.scale**2)
            try:
                records.append({"bytes": size, **worker.call(measure, size)})
            except WorkerError as error:
                records.append({"bytes": size, "failure": str(error)})
            session.save()
            session.say(f"transfers, GB/s: {records[-1]}")
