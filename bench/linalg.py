"""The rows that factor matrices and solve systems, and what each should take on an H100."""

import dataclasses
import functools
from typing import Any

import numpy as np

from .data import HostArray, Input
from .workloads import Workload


@dataclasses.dataclass(frozen=True)
class _Matrices(Input):
    """Well conditioned, so that answers can be compared.

    A symmetric one is positive definite. Any other has its large elements off the diagonal, and so
    needs pivoting.
    """

    is_symmetric: bool

    @functools.cached_property
    def block(self) -> HostArray:
        rng, size = np.random.default_rng(self.seed), self.shape[-1]
        a = rng.random(self.shape, np.float32) - np.float32(0.5)
        a[..., range(size), range(size)] += size**0.5 + 1
        return (a + a.mT if self.is_symmetric else rng.permutation(a, axis=-2)).ravel()

    @property
    def period(self) -> int:
        return self.size

    def whole(self, dtype: Any = None) -> HostArray:
        return np.asarray(self.block, dtype).reshape(self.shape)


@dataclasses.dataclass(frozen=True)
class _Row(Workload):
    is_symmetric: bool = False

    def inputs(self, side: int) -> list[Input]:
        first, *rest = super().inputs(side)
        return [_Matrices(first.shape, first.dtype, 1, first.seed, self.is_symmetric), *rest]


def eigh(xp: Any, a: Any) -> Any:
    """The vectors have no unique signs, so only their lengths enter the result."""
    values, vectors = xp.linalg.eigh(a)
    return values * (vectors * vectors).sum(0)


def svd(xp: Any, a: Any) -> Any:
    u, values, vh = xp.linalg.svd(a)
    return values * (u * u).sum(0) * (vh * vh).sum(1)


def _row(name: str, target: float | None, *arguments: Any, **options: Any) -> Workload:
    options |= {"dtypes": "float32", "bound": 1, "tolerance": 2e-5, "bandwidth_bound": False}
    options |= {"axes": options.get("axes", ()), "target_us": target}
    return _Row(name, *arguments, **options)


# fmt: off
_ALL = [
    _row("cholesky_8192", 9000, lambda xp, a: xp.linalg.cholesky(a), lambda s: [(s // 2, s // 2)],
         is_symmetric=True),
    _row("solve_4096", 14000, lambda xp, a, b: xp.linalg.solve(a, b),
         lambda s: [(s // 4, s // 4), (s // 4, 16)]),
    _row("solve_batched_8x8", 60, lambda xp, a, b: xp.linalg.solve(a, b),
         lambda s: [(s * 16, 8, 8), (s * 16, 8, 1)], axes=(0, 0)),
    _row("eigh_2048", None, eigh, lambda s: [(s // 8, s // 8)], is_symmetric=True),
    _row("svd_2048", None, svd, lambda s: [(s // 8, s // 8)]),
]
# fmt: on
LINALG = {workload.name: workload for workload in _ALL}
