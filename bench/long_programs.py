"""What compiling an unrolled stencil costs for each dispatch, as the steps grow.

Each measurement has a process of its own. Times are the calling thread's CPU time.
"""

import argparse
import functools
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

SIDE = 32


def average(u: Any) -> Any:
    return (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) * 0.25


def in_place(dispatches: int, u: Any) -> Any:
    """Each step writes a temporary, and copies it back."""
    u = u.copy()
    for _ in range(dispatches // 2):
        u[1:-1, 1:-1] = average(u)
    return u


def two_grids(dispatches: int, u: Any) -> Any:
    u, v = u.copy(), u.copy()
    for _ in range(dispatches):
        v[1:-1, 1:-1] = average(u)
        u, v = v, u
    return u


PROGRAMS = {"in_place": in_place, "two_grids": two_grids}


def measure(name: str, dispatches: int) -> tuple[str, bool]:
    """Gives a row of the table, and whether the result is NumPy's."""
    import ndopt as nd

    def peak_kb() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1.024

    on_host = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    u = nd.asarray(on_host)
    # The kernels, and the compilers' own start, are no part of the growth.
    np.asarray(nd.jit(functools.partial(PROGRAMS[name], 4))(u))
    traced = 0.0

    @nd.jit
    def program(u: Any) -> Any:
        nonlocal traced
        result = PROGRAMS[name](dispatches, u)
        traced = time.thread_time()
        return result

    before, memory, start = nd.stats()["dispatches"], peak_kb(), time.thread_time()
    result = np.asarray(program(u))
    called = time.thread_time()
    count, memory = nd.stats()["dispatches"] - before, peak_kb() - memory
    np.asarray(program(u))
    seconds = [called - start, traced - start, time.thread_time() - called]
    cells = [name, count, *(f"{s * 1e3 / count:.3f}" for s in seconds), f"{memory / count:.1f}"]
    return " | ".join(map(str, cells)), np.array_equal(result, PROGRAMS[name](dispatches, on_host))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dispatches", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    options = parser.parse_args()
    print("| Program | Dispatches | First call, ms each | Tracing | Later call | Peak KB each |")
    print("|---|---|---|---|---|---|")
    all_right = True
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for name in options.programs:
            for dispatches in options.dispatches:
                row, is_right = pool.submit(measure, name, dispatches).result()
                print(f"| {row} |{'' if is_right else ' WRONG'}", flush=True)
                all_right &= is_right
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
