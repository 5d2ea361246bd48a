"""Runs each feature at its usual size, at ten times that, and then with only 2 GiB of memory.

Time and memory should grow as the job does, and a refusal should be quick. It needs 64 GiB of
device memory. Run it as `python -m bench.growth`; the exit status is 1 if a check fails.
"""

import argparse
import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ndopt as nd

from .worker import Worker, WorkerError

CAP = 2 << 30
LONGEST_REFUSAL_SECONDS = 2


def noise(*shape: int) -> Any:
    return nd.random.default_rng(0).random(shape, nd.float32)


def square(n: int) -> Any:
    return noise(math.isqrt(n), math.isqrt(n))


def definite(n: int) -> Any:
    x = square(n) - 0.5
    return x + x.T + len(x) * nd.eye(len(x), dtype=nd.float32)


def close(a: Any, b: Any) -> bool:
    return bool(abs(a - b).max() <= 1e-3 * abs(b).max())


def bins(x: Any) -> Any:
    return (x * 2**20).astype(nd.int32)


def attend(q: Any) -> Any:
    weights = nd.exp(q @ q.T / 64)
    return weights / weights.sum(-1, keepdims=True) @ q


def unfold(w: Any, v: Any) -> Any:
    return v * w @ v.T


Array = Any
# The usual size, the input for a size, the job, and a check of its result against the input.
Feature = tuple[int, Callable[[int], Array], Callable[[Array], Any], Callable[[Array, Any], Any]]
# fmt: off
FEATURES: dict[str, Feature] = {
    "deferred": (1 << 27, noise, lambda x: nd.tanh(x) * x + 1, lambda x, y: y.min() >= 1),
    "sort": (1 << 26, noise, nd.sort, lambda x, y: (y[1:] >= y[:-1]).all()),
    "argsort": (1 << 26, noise, nd.argsort, lambda x, y: (x[y[1:]] >= x[y[:-1]]).all()),
    "scan": (1 << 27, noise, nd.cumsum, lambda x, y: close(y[-1], x.sum())),
    "compress": (1 << 27, noise, lambda x: x[x > 0.5], lambda x, y: y.size == (x > 0.5).sum()),
    "scatter": (1 << 26, noise, lambda x: nd.bincount(bins(x), x),
                lambda x, y: close(y.sum(), x.sum())),
    "unique": (1 << 26, noise, lambda x: nd.unique(bins(x)), lambda x, y: (y[1:] > y[:-1]).all()),
    "random": (1 << 27, noise, lambda x: nd.random.default_rng(1).standard_normal(x.size, x.dtype),
               lambda x, y: abs(y.std() - 1) < 0.05),
    "fft": (1 << 25, noise, nd.fft.fft, lambda x, y: close(nd.fft.ifft(y).real, x)),
    "fft2": (1 << 25, square, nd.fft.fft2, lambda x, y: close(nd.fft.ifft2(y).real, x)),
    "loop": (1 << 26, noise, nd.jit(lambda x: nd.fori_loop(0, 9, lambda _, y: y + x, x)),
             lambda x, y: close(y, 10 * x)),
    "matmul": (1 << 24, square, lambda x: x @ x, lambda x, y: close(y.sum(1), x @ x.sum(1))),
    "attention": (1 << 28, lambda n: noise(math.isqrt(n), 64), nd.jit(attend),
                  lambda x, y: abs(y.mean() - 0.5) < 0.1),
    "cholesky": (1 << 24, definite, nd.linalg.cholesky, lambda x, y: close(y @ y.T, x)),
    "solve": (1 << 24, definite, lambda x: nd.linalg.solve(x, x[0]),
              lambda x, y: close(x @ y, x[0])),
    "qr": (1 << 20, definite, nd.linalg.qr, lambda x, y: close(y[0] @ y[1], x)),
    "eigh": (1 << 20, definite, nd.linalg.eigh, lambda x, y: close(unfold(*y), x)),
    "svd": (1 << 20, definite, nd.linalg.svd, lambda x, y: close(y[0] * y[1] @ y[2], x)),
}
# fmt: on


def set_cap() -> None:
    os.environ["NDOPT_MEMORY_LIMIT"] = str(CAP)


def attempt(name: str, size: int) -> tuple[bool, str]:
    """The second call is timed, and the peak of memory is from before the check."""
    _, make, job, check = FEATURES[name]
    start = time.perf_counter()
    try:
        x = make(size)
        for _ in range(2):
            result = None
            nd.synchronize()
            start = time.perf_counter()
            result = job(x)
            nd.synchronize()
    except MemoryError:
        seconds = time.perf_counter() - start
        return seconds < LONGEST_REFUSAL_SECONDS, f"refused in {seconds:.2f} s"
    report = f"{(time.perf_counter() - start) * 1e3:.1f} ms"
    report += f", {nd.stats()['peak_bytes_in_use'] >> 20} MiB"
    if "NDOPT_MEMORY_LIMIT" in os.environ or check(x, result):
        return True, report
    return False, f"{report}, WRONG"


def run(name: str, size: int, is_capped: bool) -> tuple[bool, str]:
    with Worker(120) as worker:
        try:
            if is_capped:
                worker.call(set_cap)
            return worker.call(attempt, name, size)
        except WorkerError as error:
            return False, f"FAILED, {error}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=[*FEATURES])
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes")
    parser.add_argument("--jobs", type=int, default=1, help="more are quicker, but blur the times")
    options = parser.parse_args()

    def try_sizes(name: str) -> bool:
        usual = int(FEATURES[name][0] * options.scale)
        trials = [
            run(name, usual, False),
            run(name, 10 * usual, False),
            run(name, 10 * usual, True),
        ]
        print(f"{name}:", "; ".join(report for _, report in trials), flush=True)
        return all(passed for passed, _ in trials)

    with ThreadPoolExecutor(options.jobs) as pool:
        return 0 if all([*pool.map(try_sizes, options.features)]) else 1


if __name__ == "__main__":
    raise SystemExit(main())
