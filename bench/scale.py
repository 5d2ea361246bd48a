#!/usr/bin/env python3
"""Checks arrays of more than 2^32 elements in each schedule, and memory over a million calls.

It needs 32 GiB of device memory. The exit status is 1 if a check fails.
"""

import argparse
import math
import resource
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import ndopt as nd

# The elements repeat with this period: a prime, so that an index that wraps gives another value.
PERIOD = 8191
BLOCK = np.random.default_rng(0).integers(1, 200, PERIOD, np.uint8)
PREFIX = np.concatenate([[0], np.cumsum(BLOCK, dtype=np.int64)])
RUN = 1024
TAPS = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5], np.uint8)
HOST_GROWTH_ALLOWED = 4 << 20

Formula = Callable[[Any], Any]


def element(i: Any) -> Any:
    return BLOCK[i % PERIOD]


def sum_before(i: Any) -> Any:
    return i // PERIOD * PREFIX[-1] + PREFIX[i % PERIOD]


def sum_down(i: Any, width: int) -> Any:
    """The sum of each element and those above it, in rows of this width."""
    return np.array([element(np.arange(k % width, k + 1, width)).sum() for k in i])


def matches(result: nd.Array, formula: Formula, boundary: int) -> bool:
    """Compares runs of the flattened result: at its ends, around the boundary and at random."""
    flat, run = result.reshape(-1), min(RUN, result.size)
    last = flat.size - run
    starts = [0, last, boundary - run // 2, (boundary - run) // 2]
    starts += np.random.default_rng(1).integers(0, last + 1, 4).tolist()
    return all(
        np.array_equal(
            np.asarray(flat[start : start + run]),
            np.asarray(formula(np.arange(start, start + run))).astype(flat.dtype),
        )
        for start in {min(max(start, 0), last) for start in starts}
    )


def size_checks(boundary: int) -> Iterator[tuple[str, Callable[[], bool]]]:
    rows, width = math.isqrt(boundary) * 17 // 16 + 1, math.isqrt(boundary) + 3
    size = rows * width
    flat = nd.tile(BLOCK, size // PERIOD + 1)[:size]
    square = flat.reshape(rows, width)
    short = flat[: size // 7 * 7].reshape(-1, 7)
    slab = 17 * 4001
    slabs = flat[: size // slab * slab].reshape(-1, 17, 4001)
    words = flat[: size // 4 * 4].view(nd.uint32)

    def check(program: Formula, x: nd.Array, formula: Formula) -> Callable[[], bool]:
        return lambda: matches(nd.jit(program)(x), formula, boundary)

    def total(axis: int | None) -> Formula:
        return lambda x: nd.sum(x, axis, dtype=nd.uint8)

    def running(axis: int) -> Formula:
        return lambda x: nd.cumsum(x, axis, dtype=nd.uint8)

    def row_sum(row: Any) -> Any:
        return sum_before((row + 1) * width) - sum_before(row * width)

    def word(i: Any) -> Any:
        return sum(element(4 * i + k).astype(np.int64) << 8 * k for k in range(4))

    def convolved(i: Any) -> Any:
        inside = [np.where((k <= i) & (i - k < size), element(i - k), 0) for k in range(len(TAPS))]
        return TAPS @ np.array(inside)

    def sorted_element(i: Any) -> Any:
        rest = np.bincount(BLOCK[: size % PERIOD], minlength=256)
        counts = np.bincount(BLOCK, minlength=256) * (size // PERIOD) + rest
        return np.searchsorted(np.cumsum(counts), i, "right")

    def finds(program: Formula, value: int, position: int) -> bool:
        flat[position] = value
        found = int(nd.jit(program)(flat))
        flat[position] = int(element(position))
        return found == position

    def sums_a_cube() -> bool:
        """So many vectors that their coordinates take the longer division, in no memory at all."""
        side = round((16 * boundary) ** (1 / 3)) + 3
        edges = [element(np.arange(side) + k * 1000).astype(np.uint32) for k in range(3)]
        outer = nd.jit(lambda a, b, c: nd.sum(a[:, None, None] * b[:, None] * c))
        return int(outer(*map(nd.asarray, edges))) == math.prod(int(x.sum()) for x in edges)

    def assigns_positions() -> bool:
        found, expected = nd.zeros(256, nd.int64), np.zeros(256, np.int64)
        nd.jit(lambda y, x: y.__setitem__(x, nd.arange(x.size)))(found, flat)
        tail = np.arange(max(size - PERIOD, 0), size)
        expected[element(tail)] = tail
        return np.array_equal(found, expected)

    def counts(weight: float | None) -> bool:
        expected = np.bincount(BLOCK) * (size // PERIOD)
        expected += np.bincount(BLOCK[: size % PERIOD], minlength=len(expected))
        weights = None if weight is None else nd.broadcast_to(nd.asarray(weight), (size,))
        return np.array_equal(nd.bincount(flat, weights), expected * (weight or 1))

    def adds_far_apart() -> bool:
        places = np.array([5, boundary // 2 + 5, boundary + 5])
        nd.add.at(flat, np.tile(places, 2), np.array([1, 2, 3] * 2, np.uint8))
        found = np.asarray(flat[places])
        flat[places] = element(places)
        return np.array_equal(found, element(places) + np.array([2, 4, 6]))

    def drawn_byte(i: Any) -> Any:
        return np.random.Generator(np.random.PCG64(0).advance(int(i[0]))).random(len(i)) * 256

    def draw(x: nd.Array) -> nd.Array:
        return (generator.random(x.size) * 256).astype(nd.uint8)

    def ranks(i: Any) -> Any:
        order = np.argsort(element(i[:, None] // 7 * 7 + np.arange(7)), stable=True)
        return order[np.arange(len(i)), i % 7]

    generator, repeats = nd.random.default_rng(0), np.array([boundary - 3, 0, size - boundary + 3])

    # fmt: off
    yield "stream", check(lambda x: x + 1, flat, lambda i: element(i) + 1)
    yield "stream, reversed", check(lambda x: x[::-1] + 1, flat,
                                    lambda i: element(size - 1 - i) + 1)
    yield "stream, sliced rows", check(lambda x: x[:, 1:] + 1, square,
                                       lambda i: element(i + i // (width - 1) + 1) + 1)
    yield "stream, 32-bit elements", check(lambda x: x + 1, words, lambda i: word(i) + 1)
    yield "tile", check(lambda x: x.T + 1, square,
                        lambda i: element(i % rows * width + i // rows) + 1)
    yield "box", check(lambda x: x.mT + 1, slabs,
                       lambda i: element(i // slab * slab + i % 17 * 4001 + i % slab // 17) + 1)
    yield "reduce, all", check(nd.sum, flat, lambda i: sum_before(i + size))
    yield "reduce, rows", check(lambda x: nd.sum(x, 1), square, row_sum)
    yield "reduce, short rows", check(total(1), short,
                                      lambda i: sum_before(7 * i + 7) - sum_before(7 * i))
    yield "reduce, columns", lambda: matches(nd.jit(total(0))(square)[-RUN:],
        lambda i: sum_down(i + size - min(RUN, width), width), boundary)
    yield "reduce, then broadcast", check(lambda x: x + total(1)(x)[:, None], square,
        lambda i: element(i) + row_sum(i // width))
    yield "reduce, a cube of products", sums_a_cube
    yield "argmax", lambda: finds(nd.argmax, 255, size - 2)
    yield "argmin", lambda: finds(nd.argmin, 0, boundary + 5)
    yield "scan, all", check(running(0), flat, lambda i: sum_before(i + 1))
    yield "scan, rows", check(running(1), square,
                              lambda i: sum_before(i + 1) - sum_before(i // width * width))
    yield "scan, columns", lambda: matches(nd.jit(running(0))(square)[-1, -RUN:],
        lambda i: sum_down(i + size - min(RUN, width), width), boundary)
    yield "sort", check(nd.sort, flat, sorted_element)
    yield "sort, short rows", check(nd.sort, short,
        lambda i: np.sort(element(i[:, None] // 7 * 7 + np.arange(7)))[np.arange(len(i)), i % 7])
    yield "argsort, short rows", check(lambda x: nd.argsort(x).astype(nd.uint8), short, ranks)
    yield "search", check(lambda x: nd.searchsorted(nd.arange(0, 200, 3), x).astype(nd.uint8), flat,
                          lambda i: (element(i) + 2) // 3)
    yield "window", lambda: matches(nd.convolve(flat, nd.asarray(TAPS)), convolved, boundary)
    yield "compress", check(lambda x: x[x > 0], flat, element)
    yield "nonzero", lambda: finds(lambda x: nd.flatnonzero(x == 255)[0], 255, size - 2)
    yield "scatter, the last wins", assigns_positions
    yield "scatter, integers", lambda: counts(None)
    yield "scatter, floats", lambda: counts(1.5)
    yield "scatter, far apart", adds_far_apart
    yield "unique", lambda: np.array_equal(nd.unique(flat), np.unique(BLOCK[:size]))
    yield "isin", check(lambda x: nd.isin(x, TAPS), flat, lambda i: np.isin(element(i), TAPS))
    yield "repeat", lambda: matches(nd.repeat(nd.asarray(TAPS[:3]), nd.asarray(repeats)),
        lambda i: np.where(i < repeats[0], TAPS[0], TAPS[2]), boundary)
    yield "random", check(draw, flat, drawn_byte)
    yield "loop", check(lambda x: nd.fori_loop(0, 3, lambda _, y: y + 2, x), flat,
                        lambda i: element(i) + 6)
    # fmt: on


def memory_stays_flat(calls: int, boundary: int) -> bool:
    function = nd.jit(lambda x, y: nd.floor(x * y + x))
    x = nd.ones(1024, nd.float32)

    def memory_after(count: int) -> tuple[int, int, int]:
        for _ in range(count):
            function(x, x)
        nd.synchronize()
        host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
        return host, nd.stats()["bytes_in_use"], nd.stats()["bytes_reserved"]

    memory_after(1)
    # Behind a slow call the queue fills to its bound, as it might at any time on a busy device.
    nd.jit(lambda a: nd.sum(a[:, None] * a))(nd.ones(16 * math.isqrt(boundary), nd.float32))
    before = memory_after(calls // 10)
    host, in_use, reserved = np.subtract(memory_after(calls), before)
    print(
        f"Bytes gained: {host} on the host, {in_use} in use and {reserved} reserved on the device"
    )
    return bool(host <= HOST_GROWTH_ALLOWED and in_use <= 0 and reserved <= 0)


def passes(name: str, check: Callable[[], bool]) -> bool:
    start = time.perf_counter()
    try:
        verdict = "ok" if check() else "WRONG"
    except Exception as error:
        verdict = f"FAILED, {error!r}"
    print(f"{name}: {verdict} ({time.perf_counter() - start:.1f} s)", flush=True)
    return verdict == "ok"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", type=int, default=32, help="arrays exceed 2^BITS elements")
    parser.add_argument("--calls", type=int, default=1_000_000)
    options = parser.parse_args()
    boundary = 1 << options.bits
    # First, while the host's peak of memory is still its present use.
    flat = passes(
        f"{options.calls} small calls", lambda: memory_stays_flat(options.calls, boundary)
    )
    verdicts = [passes(name, check) for name, check in size_checks(boundary)]
    return 0 if flat and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
