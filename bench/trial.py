"""One contender on one row: the part that runs in a worker."""

import functools
import os
import time
from typing import Any

from . import clock
from .catalogue import PROGRAMS, ROWS
from .checking import Band
from .contenders import OURS, Contender, open_contender
from .workloads import WORKLOADS, Program, Workload

# Calls this short are also timed in long batches, where the one wait hardly counts.
SHORT_CALL_MICROSECONDS = 100
LONG_BATCH = 1000


def describe(contender: str) -> str:
    # Two dozen workers that each start CUDA would disturb the one that is being timed.
    os.environ["NDOPT_KEEP_AWAKE"] = "0"
    return open_contender(contender).describe()


@functools.cache
def _compile(contender: str, row: str, side: int) -> Program:
    return open_contender(contender).compile(ROWS[row], side)


def _upload(library: Contender, workload: Workload, side: int) -> list[Any]:
    inputs = [library.upload(source) for source in workload.inputs(side)]
    for x in inputs:
        library.wait(x)
    return inputs


def prepare(contender: str, row: str, side: int) -> float:
    """Makes the first call, which compiles, and returns its milliseconds."""
    library = open_contender(contender)
    function, inputs = _compile(contender, row, side), _upload(library, ROWS[row], side)
    return clock.batch_seconds(functools.partial(function, *inputs), library.wait) * 1e3


def release(contender: str) -> None:
    open_contender(contender).release()


def measure(contender: str, row: str, side: int, bands: list[Band]) -> dict[str, Any]:
    library, workload = open_contender(contender), ROWS[row]
    function, inputs = _compile(contender, row, side), _upload(library, workload, side)
    call = functools.partial(function, *inputs)

    start = time.perf_counter()
    result = call()
    library.wait(result)
    first_call = time.perf_counter() - start

    error = max(band.error(library.download(result, band.rows)) for band in bands)
    tolerance = workload.tolerance if contender == OURS else workload.peer_tolerance
    record: dict[str, Any] = {"error": error, "correct": error <= tolerance}
    if contender == OURS:
        record["first_call_ms"] = first_call * 1e3
        record["result_bytes"] = result.nbytes
        record["array_bytes"] = sum(x.nbytes for x in (*inputs, result))
    del result

    record["us"] = clock.microseconds(call, library.wait)
    if record["us"] < SHORT_CALL_MICROSECONDS:
        record["sustained_us"] = clock.microseconds(call, library.wait, LONG_BATCH)
    return record


def inspect_ours(row: str, side: int) -> dict[str, int]:
    """The counters after `measure` in a new process, and what another size then compiles."""
    import ndopt as nd

    workload, before = ROWS[row], nd.stats()
    function: Any = _compile(OURS, row, side)

    def arrays(side: int) -> list[nd.Array]:
        if workload.name in PROGRAMS:
            # Their sizes and indices come from the data.
            return _upload(open_contender(OURS), workload, side)
        return [nd.empty(x.shape, x.dtype) for x in workload.inputs(side)]

    def count_dispatches() -> int:
        if workload.name not in PROGRAMS:
            return int(function.lower(*arrays(side)).dispatches)
        inputs, start = arrays(side), nd.stats()["dispatches"]
        function(*inputs)
        return nd.stats()["dispatches"] - start

    record = {
        "peak_bytes": before["peak_bytes_in_use"],
        "temporary_bytes": before["temporary_bytes"],
    }
    if row in WORKLOADS:
        function(*arrays(side * 3 // 4))
        nd.synchronize()
        record["kernels_for_new_size"] = nd.stats()["kernels_compiled"] - before["kernels_compiled"]
    return record | {"dispatches": count_dispatches()}
