"""Gauss's elimination with a whole system in each thread's registers, for large stacks.

Matrices are flattened here, and their sizes are compiled in.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

from .scalars import Scalar, select
from .teams import Operand, Team

THREADS = 128
# So much of each matrix passes through local memory at a time.
_RUN_BYTES = 64


class _Staging:
    """Neighbouring threads touch neighbouring elements, and swap them through local memory."""

    def __init__(self, team: Team, model: Operand) -> None:
        self._team, self._run = team, _RUN_BYTES // model.dtype.itemsize
        self._pitch = self._run + 1
        self._local = team.local(model.element, THREADS * self._pitch)

    def _runs(self, size: int) -> list[range]:
        return [range(k, min(k + self._run, size)) for k in range(0, size, self._run)]

    def _shares(self, run: range) -> Iterator[tuple[Scalar, Scalar, Scalar]]:
        """The element, the matrix and the local place of each item that this thread moves."""
        for k in range(len(run)):
            item = self._team.thread + k * THREADS
            owner, offset = item // len(run), item % len(run)
            matrix = self._team.matrix * THREADS + owner
            yield offset + run.start, matrix, owner * self._pitch + offset

    def fetch(self, x: Operand, size: int) -> list[list[tuple[Scalar, Scalar]]]:
        """Starts all the loads, so that none waits behind a barrier."""
        return [
            [(place, x.load(element, matrix)) for element, matrix, place in self._shares(run)]
            for run in self._runs(size)
        ]

    def receive(self, fetched: Sequence[Sequence[tuple[Scalar, Scalar]]]) -> list[Scalar]:
        team, own = self._team, []
        for run in fetched:
            for place, value in run:
                self._local[place] = value
            team.barrier()
            own += [self._local[team.thread * self._pitch + k] for k in range(len(run))]
            team.barrier()
        return own

    def store(self, x: Operand, own: Sequence[Scalar]) -> None:
        team = self._team
        for run in self._runs(len(own)):
            for k in range(len(run)):
                self._local[team.thread * self._pitch + k] = own[run[k]]
            team.barrier()
            for element, matrix, place in self._shares(run):
                x.store(element, matrix, self._local[place])
            team.barrier()


def _eliminate(rows: list[list[Scalar]]) -> list[Scalar]:
    """Leaves the upper factor in `rows`. Gives a boolean for each possible exchange of two."""
    exchanges = []
    for k in range(len(rows)):
        for i in range(k + 1, len(rows)):
            is_better = rows[i][k].magnitude() > rows[k][k].magnitude()
            exchanges.append(is_better)
            for j in range(k, len(rows[k])):
                x, y = rows[k][j], rows[i][j]
                rows[k][j], rows[i][j] = select(is_better, y, x), select(is_better, x, y)
        pivot = select(rows[k][k].magnitude() != 0, rows[k][k], 1)
        for row in rows[k + 1 :]:
            ratio = row[k] / pivot
            for j in range(k + 1, len(row)):
                # Unfused, as in `choose_pivots`.
                row[j] = row[j] - ratio * rows[k][j]
    return exchanges


def solve_each(
    team: Team, a: Operand, b: Operand, x: Operand, singular: Operand, *, size: int, columns: int
) -> None:
    staging = _Staging(team, a)
    fetched = staging.fetch(a, size * size), staging.fetch(b, size * columns)
    left, right = map(staging.receive, fetched)
    rows = [left[i * size :][:size] + right[i * columns :][:columns] for i in range(size)]
    _eliminate(rows)
    for k in reversed(range(size)):
        for j in range(size, size + columns):
            rows[k][j] = rows[k][j] / rows[k][k]
            for row in rows[:k]:
                row[j] = row[j].plus(-row[k], rows[k][j])
    staging.store(x, [value for row in rows for value in row[size:]])
    zeros = [row[k].magnitude() == 0 for k, row in enumerate(rows)]
    is_singular = functools.reduce(lambda p, q: p | q, zeros)
    singular.store((), team.matrix * THREADS + team.thread, is_singular.convert("extui", "i32"))


def pivots_of_each(team: Team, a: Operand, pivots: Operand, *, size: int) -> None:
    """Their product is the determinant."""
    staging = _Staging(team, a)
    elements = staging.receive(staging.fetch(a, size * size))
    rows = [elements[i * size :][:size] for i in range(size)]
    is_odd = functools.reduce(lambda p, q: p != q, _eliminate(rows), team.thread < 0)
    first, *rest = (row[k] for k, row in enumerate(rows))
    staging.store(pivots, [select(is_odd, -first, first), *rest])
