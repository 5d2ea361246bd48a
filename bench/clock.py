"""The one clock of every contender: the host's, around a synchronisation."""

import statistics
import time
from collections.abc import Callable
from typing import Any

BATCHES = 5
CALLS = 20
# An idle GPU lowers its clocks, and takes this long to raise them again.
WARM_UP_SECONDS = 0.25


def batch_seconds(call: Callable[[], Any], wait: Callable[[Any], object], calls: int = 1) -> float:
    """Each result is dropped before the next call, so its memory can be used again."""
    start = time.perf_counter()
    for _ in range(calls - 1):
        call()
    wait(call())
    return time.perf_counter() - start


def microseconds(
    call: Callable[[], Any],
    wait: Callable[[Any], object],
    calls: int = CALLS,
    longest_batch: float = 0.3,
    warm_up: float = WARM_UP_SECONDS,
) -> float:
    """The time of a call, in the median batch. Slow calls run in smaller batches."""
    once = min(batch_seconds(call, wait) for _ in range(2))
    if once * CALLS > longest_batch:
        calls = max(1, int(longest_batch / once))
    while warm_up > 0:
        warm_up -= batch_seconds(call, wait, calls)
    return statistics.median(batch_seconds(call, wait, calls) for _ in range(BATCHES)) / calls * 1e6
