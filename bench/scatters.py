"""The rows that select, count and scatter, and what each should take on an H100."""

from typing import Any

from .workloads import Workload

BINS = 1 << 20


def add_at(xp: Any, bins: Any, x: Any) -> Any:
    sums = xp.zeros(BINS, x.dtype)
    xp.add.at(sums, bins, x)
    return sums


def row(name: str, target: float, *arguments: Any, **options: Any) -> Workload:
    """Any part of a result depends on all of the inputs."""
    options |= {"axes": (), "target_us": target, "bandwidth_bound": False}
    return Workload(name, *arguments, **options)


# fmt: off
_ALL = [
    row("compress", 1200, lambda xp, x: x[x > 0], lambda s: [(s * s,)], "float32", plain=True),
    row("unique", 1500, lambda xp, x: xp.unique(x), lambda s: [(s * s // 4,)], "int32",
        bound=BINS, plain=True),
    row("add_at", 1100, add_at, lambda s: [(s * s // 4,)] * 2, "int32 float32", bound=BINS,
        tolerance=1e-7),
    row("bincount_256", 760, lambda xp, x: xp.bincount(x), lambda s: [(s * s,)], "int32",
        bound=256),
]
# fmt: on
SCATTERS = {workload.name: workload for workload in _ALL}
