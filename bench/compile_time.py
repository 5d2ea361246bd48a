"""The time to compile a program against its number of operations."""

import functools
import time
from typing import Any

import numpy as np

from .session import Session
from .worker import WorkerError

SIZES = [100, 1000, 10000]


def chain(operations: int, x: Any, y: Any) -> Any:
    """Each operation needs the one before."""
    for _ in range(operations // 2):
        x = x * y + y
    return x


def wide(operations: int, x: Any, y: Any) -> Any:
    """Independent terms, summed in a tree."""
    terms = [(x + k) * y for k in range(operations // 3)]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        terms = [a + b for a, b in pairs] + terms[len(terms) // 2 * 2 :]
    return terms[0]


PROGRAMS = {"chain": chain, "wide": wide}


def measure(name: str, operations: int) -> dict[str, Any]:
    """The first call includes tracing, and the driver's compiler."""
    import ndopt as nd

    program = functools.partial(PROGRAMS[name], operations)
    on_host = np.random.default_rng(0).random((2, 1024), np.float32)
    x, y = map(nd.asarray, on_host)
    nd.synchronize()
    start = time.perf_counter()
    nd.jit(program).lower(x, y)
    traced = time.perf_counter()
    result = np.asarray(nd.jit(program)(x, y))
    return {
        "first_call_ms": (time.perf_counter() - traced) * 1e3,
        "tracing_ms": (traced - start) * 1e3,
        "correct": np.array_equal(result, program(*on_host)),
    }


def run(session: Session) -> None:
    records = session.results.setdefault("compile", [])
    with session.worker() as worker:
        for name in PROGRAMS:
            for full_size in SIZES:
                operations = max(6, int(full_size * session.options.scale))
                record = {"program": name, "operations": operations}
                try:
                    if full_size == SIZES[0]:
                        # The compilers' own start is no part of the growth.
                        worker.call(measure, name, 4)
                    record |= worker.call(measure, name, operations)
                except WorkerError as error:
                    record["failure"] = str(error)
                records.append(record)
                session.save()
                session.say(f"compile: {record}")
