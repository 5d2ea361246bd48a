"""The eigenproblem of `diag(d) + rho z zᵀ`, with a team for each pole `d` or the root after it.

The eigenvalues are the roots of `1 / rho + sum(z² / (d - x))`. LAPACK deflates equal poles and
small weights, which is serial and changes shapes. Here they are perturbed, far below rounding:
`z` and `rho` have floors, and the pole of rank `i` counts as `d + i * spacing`. That sum is never
rounded, since only differences of poles are formed, and a root is kept as a shift from a pole.
Shifts then exceed `z² * rho`, which is a normal number even in float32.
"""

from __future__ import annotations

import operator
from typing import NamedTuple

import numpy as np

from .scalars import Scalar, select
from .teams import Operand, Team

THREADS = 16


def _eps(x: Operand) -> float:
    return float(np.finfo(x.dtype).eps)


class _Pole(NamedTuple):
    value: Scalar
    rank: Scalar
    spacing: float

    @classmethod
    def ranked(cls, poles: Operand, rank: Scalar) -> _Pole:
        return cls(poles[rank], rank, _eps(poles) / 2**17)

    @classmethod
    def unsorted(cls, d: Operand, ranks: Operand, i: Scalar) -> _Pole:
        return cls(d[i], ranks[i], _eps(d) / 2**17)

    def beyond(self, other: _Pole) -> Scalar:
        steps = (self.rank - other.rank).convert("sitofp", self.value.type)
        return (self.value - other.value) + steps * self.spacing


def _rho(tear: Operand) -> Scalar:
    return tear[()].magnitude().maximum(_eps(tear) ** 2 / 2**14)


def _z(last: Operand, first: Operand, i: Scalar) -> Scalar:
    """Without the sign of the tear in its second half."""
    return last[i] + first[i - last.shape[0]]


def sort_poles(team: Team, d: Operand, poles: Operand, ranks: Operand) -> None:
    """Stably, by counting, which costs little beside the rest."""
    i, size, own = team.part, d.shape[0], d[team.part]

    def count(j: Scalar, rank: Scalar) -> list[Scalar]:
        other = d[j]
        precedes = (j < size) & ((other < own) | ((other == own) & (j < i)))
        return [select(precedes, rank + 1, rank)]

    rank = team.total(*team.across(size, count, team.integer(0)))
    with team.when(team.thread == 0):
        poles[rank], ranks[i] = own, rank


def find_roots(
    team: Team,
    poles: Operand,
    d: Operand,
    ranks: Operand,
    last: Operand,
    first: Operand,
    tear: Operand,
    origins: Operand,
    shifts: Operand,
    values: Operand,
) -> None:
    """Finds each root's distance from the nearer pole by bisection, one bit after another."""
    j, size, rho = team.part, d.shape[0], _rho(tear)

    def secular(origin: _Pole, shift: Scalar) -> Scalar:
        def add(i: Scalar, total: Scalar) -> list[Scalar]:
            weight = _z(last, first, i).magnitude().maximum(_eps(d) / 2**7)
            term = weight * weight / (_Pole.unsorted(d, ranks, i).beyond(origin) - shift)
            return [select(i < size, total + term, total)]

        return team.total(*team.across(size, add, d.zero, unrolled=2)) + 1 / rho

    before, has_next = _Pole.ranked(poles, j), j + 1 < size
    # No root is further than `rho z·z` from the pole before it, and `z·z` is 2.
    reach = select(has_next, _Pole.ranked(poles, j + 1).beyond(before) * 0.5, rho * 4)
    is_from_next = has_next & (secular(before, reach) < 0)
    origin = _Pole.ranked(poles, select(is_from_next, j + 1, j))

    def turn(_: Scalar, found: Scalar, bit: Scalar) -> list[Scalar]:
        guess = (found | bit).convert("bitcast", d.element)
        value = secular(origin, select(is_from_next, -guess, guess))
        is_short = (guess <= reach) & (select(is_from_next, -value, value) < 0)
        return [select(is_short, found | bit, found), bit // 2]

    bits, nothing = d.dtype.itemsize * 8, d.zero.bits()
    found, _ = team.loop(bits - 1, turn, [nothing, nothing.like(1 << bits - 2)])
    distance = found.convert("bitcast", d.element)
    shift = select(is_from_next, -distance, distance)
    with team.when(team.thread == 0):
        origins[j], shifts[j], values[j] = origin.rank, shift, origin.value + shift


def refit_weights(
    team: Team,
    poles: Operand,
    origins: Operand,
    shifts: Operand,
    d: Operand,
    ranks: Operand,
    last: Operand,
    first: Operand,
    tear: Operand,
    weights: Operand,
) -> None:
    """The `z` whose exact roots were found, which gives orthogonal vectors (Gu and Eisenstat)."""
    i, size, rho = team.part, d.shape[0], _rho(tear)
    own = _Pole.unsorted(d, ranks, i)

    def multiply(j: Scalar, product: Scalar) -> list[Scalar]:
        to_root = shifts[j] - own.beyond(_Pole.ranked(poles, origins[j]))
        to_pole = select(j == own.rank, rho, _Pole.ranked(poles, j).beyond(own))
        return [select(j < size, product * (to_root / to_pole), product)]

    [share] = team.across(size, multiply, d.zero.like(1))
    square = team.total(share, operator.mul)
    z = _z(last, first, i)
    with team.when(team.thread == 0):
        is_negated = (i >= last.shape[0]) & (tear[()] < 0)
        weights[i] = square.sqrt().with_sign_of(select(is_negated, -z, z))


def form_vectors(
    team: Team,
    poles: Operand,
    origins: Operand,
    shifts: Operand,
    d: Operand,
    ranks: Operand,
    weights: Operand,
    vectors: Operand,
) -> None:
    """One in each row."""
    j, size = team.part, d.shape[0]
    origin, shift = _Pole.ranked(poles, origins[j]), shifts[j]

    def element(i: Scalar) -> Scalar:
        # With the shift as a factor, the largest is neither above 1 nor below the floor of `z`.
        ratio = shift / (shift - _Pole.unsorted(d, ranks, i).beyond(origin))
        return select(i < size, weights[i] * ratio, 0)

    norm = team.total(*team.across(size, lambda i, x: [x + element(i).squared()], d.zero)).sqrt()

    def store(i: Scalar) -> None:
        vectors[j, i] = element(i) / norm

    team.across(size, store)
