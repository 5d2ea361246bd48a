"""The cost of one turn of a small loop, with and without a wait for the device.

PYTHONPATH=build/python python -m bench.loops
"""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np

import ndopt as nd

SIZE = 1024


@nd.jit
def counted(x: nd.Array, turns: int) -> nd.Array:
    return nd.fori_loop(0, turns, lambda i, x: x + 1, x)


@nd.jit
def in_place(x: nd.Array, turns: int) -> nd.Array:
    def turn(i: int, rows: nd.Array) -> nd.Array:
        rows[i % 4] += 1
        return rows

    return nd.fori_loop(0, 4 * (turns // 4), turn, nd.stack([x] * 4)).sum(axis=0)


@nd.jit
def waiting(x: nd.Array, turns: int) -> nd.Array:
    return nd.while_loop(lambda x: x[0] < turns, lambda x: x + 1, x)


def in_python(x: nd.Array, turns: int) -> nd.Array:
    for _ in range(turns):
        x = x + 1
    return x


def microseconds(loop: Callable[[nd.Array, int], nd.Array], turns: int) -> float:
    """The median of five calls, after one that compiles."""
    x, seconds = nd.zeros(SIZE, nd.float32), []
    for _ in range(6):
        start = time.perf_counter()
        result = np.asarray(loop(x, turns))
        seconds.append(time.perf_counter() - start)
        if not np.all(result == turns):
            raise ValueError(f"{turns} turns gave {result}")
    return statistics.median(seconds[1:]) / turns * 1e6


def recording_microseconds() -> float:
    """Of one operation, in runs that are too short to fill the record."""
    x, seconds = nd.zeros(SIZE, nd.float32), []
    for _ in range(200):
        nd.synchronize()
        start = time.perf_counter()
        x = in_python(x, 200)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) / 200 * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description="Times one turn of a small loop.")
    parser.add_argument("--turns", type=int, default=20000)
    turns = parser.parse_args().turns // 40 * 40
    loops: dict[str, tuple[Callable[[nd.Array, int], nd.Array], int]] = {
        "fori_loop": (counted, turns),
        "fori_loop, one row in place": (in_place, turns),
        "while_loop on an element": (waiting, turns // 10),
        "a loop in Python": (in_python, turns),
    }
    for name, (loop, count) in loops.items():
        print(f"{name}: {microseconds(loop, count):.2f} µs a turn")
    print(f"recording an operation: {recording_microseconds():.2f} µs")


if __name__ == "__main__":
    main()
