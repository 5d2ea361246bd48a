"""Householder's reflections, `I - tau v vᴴ` with `v[0] = 1`, in LAPACK's conventions.

The largest elements of each column are near 1, so that sums of squares need no scaling.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._core.dtypes import DType
from .scalars import Scalar, dot, select, sum_of_squares
from .teams import Operand, Team


class _Reflection:
    """The one whose adjoint takes a vector `x` to `beta e₀`, for a real `beta`.

    `tail` is the sum of the squares of `x[1:]`, and `v[1:] = x[1:] * stretch`.
    """

    def __init__(self, first: Scalar, tail: Scalar, dtype: DType, is_wanted: Scalar = None) -> None:
        excess = sum((part * part for part in first.parts[1:]), tail)
        # Less than this matters nothing beside 1, and may have underflowed.
        reflects = excess > float(np.finfo(dtype).smallest_normal / np.finfo(dtype).eps)
        reflects = reflects if is_wanted is None else reflects & is_wanted
        norm = excess.plus(first.real, first.real).sqrt()
        self.beta = select(reflects, -norm.with_sign_of(first.real), first.real)
        self.tau = select(reflects, -(first - self.beta) / self.beta, 0)
        self.stretch = select(reflects, first.like(1) / (first - self.beta), 0)

    def weight(self, first: Scalar, overlap: Scalar) -> Scalar:
        """The multiple of `v` that the adjoint adds to `y`, given `y[0]` and `x[1:]ᴴ y[1:]`."""
        return -(self.tau.conj() * first.plus(self.stretch.conj(), overlap))


def whole_qr(team: Team, a: Operand, q: Operand, r: Operand, *, width: int) -> None:
    """Reflects `[a, I]` into `[r, qᴴ]`. A thread holds a column, and shifts it up each turn."""
    t, columns = team.thread, a.shape[1]
    shared = team.local(a.element, 2 * width)

    def turn(j: Scalar, *own: Scalar) -> list[Scalar]:
        half = (j & 1) * width
        with team.when(t == j):
            for i, value in enumerate(own):
                shared[half + i] = value
        team.barrier()
        first, *tail = (shared[half + i] for i in range(width))
        reflection = _Reflection(first, sum_of_squares(tail), a.dtype, j < columns)
        weight = reflection.weight(own[0], dot(tail, own[1:]))
        top, factor = own[0] + weight, weight * reflection.stretch
        r[j, t] = select(t > j, top, select(t == j, reflection.beta, 0))
        q[t - columns, j] = top.conj()
        return [*(y.plus(factor, x) for x, y in zip(tail, own[1:], strict=True)), a.zero]

    own = [select(t - columns == i, a.zero.like(1), a[i, t]) for i in range(width)]
    team.loop(r.shape[0], turn, own)


def clear_column(
    team: Team, columns: Operand, v: Operand, tau: Operand, beta: Operand, *, unrolled: int
) -> None:
    """Reflects some columns so as to clear the first, with a team for each.

    Every team works out the reflection. The first records it, and leaves its own column alone.
    """
    own, length = team.part, columns.shape[1] - 1

    def add(i: Scalar, tail: Scalar, overlap: Scalar) -> list[Scalar]:
        x = columns[0, i + 1]
        return [tail + x.squared(), overlap.plus(x.conj(), columns[own, i + 1])]

    first = columns[own, 0]
    sums = team.across(length, add, beta.zero, v.zero, unrolled=unrolled)
    total = team.combined([v.zero.like(x) for x in sums])
    reflection = _Reflection(columns[0, 0], total(0).real, v.dtype)
    weight = reflection.weight(first, total(1))
    factor = weight * reflection.stretch

    def record(i: Scalar) -> None:
        v[i + 1] = columns[0, i + 1] * reflection.stretch

    def update(start: Scalar) -> None:
        # All loads come first, since a driver cannot move one past a store.
        rows = [start + team.thread + (k * team.threads + 1) for k in range(unrolled)]
        for i, y in [(i, columns[own, i].plus(factor, columns[0, i])) for i in rows]:
            columns[own, i] = y

    with team.when(own == 0):
        team.across(length, record, unrolled=unrolled // 4)
        with team.when(team.thread == 0):
            v[0], tau[()], beta[()] = 1, reflection.tau, reflection.beta
    with team.when(own > 0):
        team.loop(length, update, step=unrolled * team.threads)
        with team.when(team.thread == 0):
            columns[own, 0] = first + weight


def reduce_row(
    team: Team,
    v: Operand,
    tau: Operand,
    product: Operand,
    a: Operand,
    next_v: Operand,
    next_tau: Operand,
    next_product: Operand,
    found: Operand,
    *,
    band: int,
    unrolled: int,
) -> None:
    """One step towards tridiagonal form. `found` gets an element of each of the two diagonals.

    The last step's reflection `H` has yet to be applied, as `Hᴴ a H = a - v wᴴ - w vᴴ`, where `w`
    follows from `product = a @ v`. That shares its pass over memory with the next such product.
    Every team works out the next reflection from the first row, which none writes, and then treats
    `band` other rows.
    """
    size, strength, zero = a.shape[0], tau[()], found.zero

    def raw(i: Scalar) -> tuple[Scalar, Scalar]:
        return v[i], strength * product[i]

    def add_overlap(i: Scalar, total: Scalar) -> list[Scalar]:
        return [total + (v[i].conj() * product[i]).real]

    # These loads start before the first barrier, since they need nothing from it.
    numbers = [team.part * band + k for k in range(1, band + 1)]
    early, heads = [raw(i) for i in (0, 1, *numbers)], (a[0, 0], a[0, 1])
    overlap = team.total(*team.across(size, add_overlap, zero, unrolled=4))
    shift = strength.squared() * overlap * 0.5

    def pending(element: Scalar, scaled: Scalar) -> tuple[Scalar, Scalar]:
        """An element of `v`, and that of `w`."""
        return element, scaled - element * shift

    def updated(x: Scalar, row: Sequence[Scalar], column: Sequence[Scalar]) -> Scalar:
        # Unfused, so that the matrix stays exactly Hermitian.
        return x - (row[0] * column[1].conj() + row[1] * column[0].conj())

    top, second, *rows = (pending(*pair) for pair in early)

    def first_column(i: Scalar) -> Scalar:
        return updated(a[0, i], top, pending(*raw(i))).conj()

    def add_square(i: Scalar, total: Scalar) -> list[Scalar]:
        return [total + first_column(i + 2).squared()]

    corner, first = updated(heads[0], top, top), updated(heads[1], top, second).conj()
    tail = team.total(*team.across(size - 2, add_square, zero, unrolled=4))
    reflection = _Reflection(first, tail, a.dtype)

    def treat(start: Scalar, *sums: Scalar) -> Sequence[Scalar]:
        # All loads come first, since a driver cannot move one past a store.
        places = [start + team.thread + (k * team.threads + 1) for k in range(unrolled)]
        loaded = [
            (j, pending(*raw(j)), first_column(j), [a[i, j] for i in numbers]) for j in places
        ]
        for j, column, x, old in loaded:
            normal = select(j > 1, x * reflection.stretch, 1)
            values = [updated(y, row, column) for y, row in zip(old, rows, strict=True)]
            for i, value in zip(numbers, values, strict=True):
                a[i, j] = value
            with team.when(team.part == 0):
                next_v[j] = normal
            sums = tuple(total.plus(y, normal) for total, y in zip(sums, values, strict=True))
        return sums

    totals = team.combined(team.loop(size - 1, treat, [a.zero] * band, unrolled * team.threads))
    with team.when(team.thread < band):
        next_product[numbers[0] + team.thread] = totals(team.thread)
    with team.when((team.part == 0) & (team.thread == 0)):
        found[0], found[1], next_tau[()] = corner.real, reflection.beta, reflection.tau
