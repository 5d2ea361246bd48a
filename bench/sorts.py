"""The rows that sort, scan and draw random numbers, and what each should take on an H100."""

import dataclasses
import functools
from typing import Any

import numpy as np

from .data import HostArray, Input
from .workloads import Workload


class _Unrepeated(Input):
    """Repeats would be neighbours once sorted, which flatters a radix sort."""

    @functools.cached_property
    def block(self) -> HostArray:
        unit = np.random.default_rng(self.seed).standard_normal(self.size, np.float32)
        return unit * np.float32(self.bound)

    @property
    def repeats(self) -> int:
        return 1

    def at(self, positions: HostArray) -> HostArray:
        return np.asarray(self.block[positions])


class _Sort(Workload):
    def inputs(self, side: int) -> list[Input]:
        return [_Unrepeated(*dataclasses.astuple(x)) for x in super().inputs(side)]


@functools.cache
def _generator(xp: Any) -> Any:
    return xp.random.default_rng(0)


def normal(xp: Any, x: Any) -> Any:
    """The input only gives the size."""
    return _generator(xp).standard_normal(len(x) ** 2, xp.float32)


_WHOLE: dict[str, Any] = {"axes": (), "bandwidth_bound": False}
# fmt: off
_ALL = [
    _Sort("sort_f32", lambda xp, x: xp.sort(x), lambda s: [(s * s // 4,)], "float32",
          target_us=2000, **_WHOLE),
    _Sort("argsort_f32", lambda xp, x: xp.argsort(x, stable=True), lambda s: [(s * s // 4,)],
          "float32", target_us=3200, **_WHOLE),
    _Sort("sort_rows_1000", lambda xp, x: xp.sort(x), lambda s: [(s * s // 4096, 1000)], "float32",
          target_us=750, bandwidth_bound=False),
    Workload("cumsum_f32", lambda xp, x: xp.cumsum(x, 0), lambda s: [(s * s,)], "float32", bound=1,
             tolerance=1e-5, target_us=800, **_WHOLE),
    Workload("normal", normal, lambda s: [(s,)], "float32", plain=True, is_random=True,
             tolerance=4, peer_tolerance=4, target_us=480, **_WHOLE),
]
# fmt: on
SORTS = {workload.name: workload for workload in _ALL}
