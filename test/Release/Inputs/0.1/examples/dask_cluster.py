"""Runs a jitted function over the chunks of a Dask array, on a cluster of two local workers."""

from typing import Any

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import ndopt as nd


@nd.jit
def row_norms(x: nd.Array) -> nd.Array:
    return nd.sqrt(nd.sum(x * x, axis=1))


def on_device(chunk: Any) -> Any:
    """Each worker compiles once, for chunks of every size."""
    return np.asarray(row_norms(chunk))


def main() -> None:
    x = da.random.default_rng(0).random((1000, 300), dtype=np.float32, chunks=(128, -1))
    norms = x.map_blocks(on_device, drop_axis=1, meta=np.empty(0, np.float32))
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    )
    with cluster, Client(cluster) as client:
        client.wait_for_workers(2)
        found, expected = da.compute(norms, da.linalg.norm(x, axis=1))
        dispatches = client.run(lambda: nd.stats()["dispatches"])
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    total = sum(dispatches.values())
    print(f"{found.size} norms match, from {total} dispatches on {len(dispatches)} workers")


if __name__ == "__main__":
    main()
