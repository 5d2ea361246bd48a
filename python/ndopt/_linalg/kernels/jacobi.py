"""Jacobi's rotations of a whole matrix in local memory. Its largest elements are near 1."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..._core.dtypes import DType
from .scalars import Scalar, select
from .teams import Operand, Team, limit, power_of_two

# Convergence is quadratic, and takes about 8 sweeps at the greatest width.
_MOST_SWEEPS = 30
_WIDEST = 32
_UNROLLED = 4


def threads_for(size: int) -> int:
    return power_of_two(size, _UNROLLED, _WIDEST) // 2


def suits(size: int, dtype: DType) -> bool:
    width = 2 * threads_for(size)
    return size <= width and 2 * width * (width + 2) * dtype.itemsize <= limit("maxWorkgroupBytes")


class _Jacobi:
    """A matrix and the product of the rotations so far, by columns, with a thread for two of them.

    Step `s` of a sweep takes all pairs of columns whose numbers add up to `s` modulo the size.
    """

    def __init__(self, team: Team, a: Operand) -> None:
        self.team, self.size, self.width = team, a.shape[0], 2 * team.threads
        self._pitch = 2 * self.width + 1
        self.local = team.local(a.element, self.width * self._pitch)
        self._eps = float(np.finfo(a.dtype).eps)
        self._own = [team.thread, team.thread + team.threads]

        def load(i: Scalar) -> None:
            for j in self._own:
                self.local[self.at(i, j)] = a[i, j]
                self.local[self.at(i + self.width, j)] = select(i == j, a.zero.like(1), 0)

        team.loop(self.width, load)
        team.barrier()

    def at(self, row: Scalar, column: Scalar) -> Scalar:
        return column * self._pitch + row

    def along(self, visit: Callable[..., list[Scalar]], *totals: Scalar) -> list[Scalar]:
        """`totals = visit(i, *totals)` for each row, and perhaps for a few more of zeros."""

        def turn(start: Scalar, *totals: Scalar) -> list[Scalar]:
            found = [*totals]
            for i in range(_UNROLLED):
                found = visit(start + i, *found)
            return found

        return self.team.loop(self.size, turn, totals, _UNROLLED)

    def is_coupled(self, pp: Scalar, qq: Scalar, pq: Scalar, tolerance: float) -> Scalar:
        """For a Hermitian matrix of 2 by 2. The floor ends the chase of columns that are noise."""
        bound = (pp * qq).magnitude() * (tolerance * self._eps) ** 2
        return (pq.squared() > bound) & (pq.squared() > self._eps**4 / 1024)

    @staticmethod
    def rotation(pp: Scalar, qq: Scalar, pq: Scalar) -> tuple[Scalar, Scalar, Scalar]:
        """The cosine and the sine that make it diagonal, and how much `qq` gains and `pp` loses."""
        half, square = (qq - pp) * 0.5, pq.squared()
        slope = 1 / (half + square.plus(half, half).sqrt().with_sign_of(half))
        gain = slope * square
        cosine = 1 / (gain * slope + 1).sqrt()
        return cosine, pq * (slope * cosine), gain

    def rotate(self, p: Scalar, q: Scalar, cosine: Scalar, sine: Scalar) -> list[Scalar]:
        """Two places of local memory."""
        x, y = self.local[p], self.local[q]
        self.local[p], self.local[q] = (
            (x * cosine).plus(-sine.conj(), y),
            (y * cosine).plus(sine, x),
        )
        return []

    def rotate_columns(self, p: Scalar, q: Scalar, cosine: Scalar, sine: Scalar) -> None:
        def visit(i: Scalar) -> list[Scalar]:
            self.rotate(self.at(i, p), self.at(i, q), cosine, sine)
            return self.rotate(self.at(i + self.width, p), self.at(i + self.width, q), cosine, sine)

        self.along(visit)

    def iterate(self, treat: Callable[[Scalar, Scalar, Scalar], Scalar]) -> None:
        """`treat(p, q, exists)` says whether it rotated. It ends with a barrier."""
        team, size = self.team, self.size

        def step(s: Scalar, has_rotated: Scalar) -> list[Scalar]:
            q = s // 2 + team.thread + 1
            p = s - q
            exists = q - p < size
            p, q = select(p < 0, p + size, p), select(q >= size, q - size, q)
            return [has_rotated | treat(select(exists, p, 0), select(exists, q, 0), exists)]

        def sweep() -> list[Scalar]:
            return [team.anywhere(*team.loop(size, step, [size < 0]))]

        team.repeat(_MOST_SWEEPS, sweep)

    def store_sorted(
        self,
        key_of: Callable[[Scalar], Scalar],
        sign: int,
        values: Operand,
        *halves: Operand | None,
    ) -> None:
        """Columns go in ascending order of `sign` times their keys."""
        team, keys = self.team, self.team.local(values.element, self.width)
        for j in self._own:
            keys[j] = key_of(j) * sign
        team.barrier()
        for j in self._own:

            def count(i: Scalar, rank: Scalar, j: Scalar = j) -> list[Scalar]:
                precedes = (keys[i] < keys[j]) | ((keys[i] == keys[j]) & (i < j))
                return [select(precedes, rank + 1, rank)]

            [rank] = team.loop(self.size, count, [team.integer(0)])
            rank = select(j < self.size, rank, -1)
            values[rank] = keys[j] * sign

            def store(i: Scalar, j: Scalar = j, rank: Scalar = rank) -> None:
                for k, half in enumerate(halves):
                    if half is not None:
                        half[i, rank] = self.local[self.at(i + k * self.width, j)]

            team.loop(self.size, store)


def diagonalize(team: Team, a: Operand, values: Operand, vectors: Operand) -> None:
    """Rotates a Hermitian matrix from both sides until it is diagonal."""
    jacobi = _Jacobi(team, a)
    local, at = jacobi.local, jacobi.at

    def treat(p: Scalar, q: Scalar, exists: Scalar) -> Scalar:
        pp, qq, pq = local[at(p, p)].real, local[at(q, q)].real, local[at(p, q)]
        rotates = exists & jacobi.is_coupled(pp, qq, pq, 0.5)
        cosine, sine, gain = jacobi.rotation(pp, qq, pq)
        with team.when(rotates):
            jacobi.rotate_columns(p, q, cosine, sine)
        team.barrier()
        with team.when(rotates):
            jacobi.along(lambda j: jacobi.rotate(at(p, j), at(q, j), cosine, sine.conj()))
            local[at(p, p)], local[at(q, q)] = a.zero.like(pp - gain), a.zero.like(qq + gain)
            local[at(p, q)] = local[at(q, p)] = a.zero
        team.barrier()
        return rotates

    jacobi.iterate(treat)
    jacobi.store_sorted(lambda j: local[at(j, j)].real, 1, values, None, vectors)


def orthogonalize(
    team: Team, a: Operand, values: Operand, rotated: Operand, right: Operand
) -> None:
    """Rotates the columns of a square matrix until they are orthogonal: `rotated = a @ right`."""
    jacobi = _Jacobi(team, a)
    local, at, zero = jacobi.local, jacobi.at, values.zero

    def treat(p: Scalar, q: Scalar, exists: Scalar) -> Scalar:
        def add(i: Scalar, pp: Scalar, qq: Scalar, pq: Scalar) -> list[Scalar]:
            x, y = local[at(i, p)], local[at(i, q)]
            return [pp + x.squared(), qq + y.squared(), pq.plus(x.conj(), y)]

        gram = jacobi.along(add, zero, zero, a.zero)
        rotates = exists & jacobi.is_coupled(gram[0], gram[1], gram[2], 1.5)
        with team.when(rotates):
            jacobi.rotate_columns(p, q, *jacobi.rotation(*gram)[:2])
        team.barrier()
        return rotates

    def norm(j: Scalar) -> Scalar:
        [most] = jacobi.along(lambda i, most: [most.maximum(local[at(i, j)].magnitude())], zero)
        most = select(most > float(np.finfo(a.dtype).smallest_normal), most, 1)
        [total] = jacobi.along(lambda i, total: [total + (local[at(i, j)] / most).squared()], zero)
        return total.sqrt() * most

    jacobi.iterate(treat)
    jacobi.store_sorted(norm, -1, values, rotated, right)
