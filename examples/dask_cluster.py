"""A Dask array whose chunks are ours, on two local workers whose devices could not hold it all."""

from typing import Any

import dask.array as da
import numpy as np
from dask.distributed import Client, Nanny, Scheduler, SpecCluster

import ndopt as nd

WORKERS, MEBIBYTES_EACH = 2, 32


@nd.jit
def row_norms(x: nd.Array) -> nd.Array:
    """Each worker compiles this once, for chunks of every size."""
    return nd.sqrt(nd.sum(x * x, axis=1))


def worker(number: int) -> dict[str, Any]:
    """The workers take the devices in turn."""
    env = {"NDOPT_DEVICE": number % len(nd.devices()), "NDOPT_MEMORY_LIMIT": MEBIBYTES_EACH << 20}
    options = {"env": env, "nthreads": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return {"cls": Nanny, "options": options}


def report() -> dict[str, int]:
    """What a worker's device has done. It must really lack room beyond the limit."""
    counts = nd.stats()
    try:
        nd.evaluate(nd.empty((MEBIBYTES_EACH + 1) << 20, nd.uint8))
    except MemoryError:
        return {**counts, "device": nd.devices().index(nd.empty(0).device)}
    raise AssertionError("the worker's device has no limit")


def main() -> None:
    on_host = da.random.default_rng(0).random((24576, 1024), np.float32, chunks=(500, -1))
    x = on_host.map_blocks(nd.asarray)
    norms = (x - 0.5).map_blocks(row_norms, drop_axis=1, meta=nd.empty(0, nd.float32))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    cluster = SpecCluster(
        {number: worker(number) for number in range(WORKERS)},
        {"cls": Scheduler, "options": options},
    )
    with cluster, Client(cluster) as client:
        client.wait_for_workers(WORKERS)
        found, expected = da.compute(norms, da.linalg.norm(on_host - 0.5, axis=1))
        reports = client.run(report).values()
    assert isinstance(found, nd.Array)
    np.testing.assert_allclose(np.asarray(found), expected, rtol=1e-5)
    assert sum(worker["bytes_to_device"] for worker in reports) >= x.nbytes
    assert len({worker["device"] for worker in reports}) == min(WORKERS, len(nd.devices()))
    busy = sum(worker["dispatches"] > 0 for worker in reports)
    print(
        f"the norms of {x.nbytes >> 20} MiB match, from {busy} "
        f"workers with {MEBIBYTES_EACH} MiB of device memory each"
    )


if __name__ == "__main__":
    main()
