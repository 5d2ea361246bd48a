"""The steps of Cholesky's and Gauss's elimination, and of substitution, on one block.

Each thread keeps a row or a column in registers, which cannot be indexed at run time. So each turn
shifts them left: the current element is always the first, and the loop need not be unrolled.
"""

from __future__ import annotations

from collections.abc import Sequence

from .scalars import Real, Scalar, select
from .teams import Operand, Team


def substitute(team: Team, lower: Operand, b: Operand, x: Operand, *, is_unit: bool) -> None:
    """Solves `lower @ x = b`, with a thread for each column. The team is as wide as the block."""
    width, t = team.threads, team.thread
    column = team.part * width + t
    # Each column of `lower`, from its diagonal down.
    below = team.local(lower.element, width * width)
    for j, value in enumerate([lower[t + j, j] for j in range(width)]):
        below[t + j * width] = value
    registers = [b[i, column] for i in range(width)]
    team.barrier()

    def turn(j: Scalar, first: Scalar, *rest: Scalar) -> list[Scalar]:
        start = j * width
        x[j, column] = found = first if is_unit else first / below[start]
        factor = -found
        return [*(y.plus(factor, below[start + i]) for i, y in enumerate(rest, 1)), b.zero]

    team.loop(lower.shape[0], turn, registers)


def cholesky_rows(team: Team, a: Operand, upper: Operand, *, width: int) -> None:
    """The first rows of the upper factor, from those of the matrix, with a thread for each column.

    Every team factors the diagonal block in its first `width` threads, so none waits for another.
    A pivot that is not positive leaves 0 on the diagonal.
    """
    t, height = team.thread, a.shape[0]
    in_block = t < width
    column = select(in_block, t, team.part * (team.threads - width) + t)
    # The pivot's row, right of it, and the pivot last. Turns use the two halves alternately.
    shared = team.local(a.element, 2 * width)

    def turn(j: Scalar, own_pivot: Scalar, first: Scalar, *rest: Scalar) -> list[Scalar]:
        half = (j & 1) * width
        found = select(t >= j, first, 0)
        with team.when(in_block):
            shared[half + ((t - j - 1) & (width - 1))] = found
        team.barrier()
        pivot = shared[half + (width - 1)].real
        factor = select((t > j) & ~(pivot <= 0), -first / pivot, 0)
        # Results come in from the right, where the pivot's row has only zeros.
        updated = [y.plus(factor, shared[half + i].conj()) for i, y in enumerate(rest)]
        return [select(t == j, pivot, own_pivot), *updated, found]

    registers = [select(column >= i, a[i, column], 0) for i in range(width)]
    pivot, *registers = team.loop(height, turn, [a.zero.real, *registers])
    # Square roots wait until now, so that each turn has only one slow operation.
    root = select(~(pivot <= 0), pivot.sqrt(), 0)
    scales = team.local(root.type, width)
    with team.when(in_block):
        scales[(t - height) & (width - 1)] = select(root != 0, 1 / root, 0)
    team.barrier()
    with team.when(~in_block | (team.part == 0)):
        for slot, value in enumerate(registers):
            row = height + (slot - width)
            upper[row, column] = select(row != t, value * scales[slot], root)


class _Round:
    """Partial pivoting among some rows of a panel, with a thread for each.

    The team writes the rows that it chose, and -1 once it has none left.
    """

    def __init__(self, team: Team, panel: Operand, candidates: Operand, width: int) -> None:
        self._team, self._width = team, width
        place = team.part * team.threads + team.thread
        self._row = select(place < candidates.shape[0], candidates[place], -1)
        self.chosen = team.local(panel.element, width * width)
        self._chosen_rows = team.local("i32", width)
        # Whether this thread's row is still free, and then that row.
        self.start = [place >= 0, *(panel[self._row, i] for i in range(width))]

    def play(self, j: Scalar, is_free: Scalar, own: Sequence[Scalar]) -> list[Scalar]:
        """Gives whether the row stays free, its ratio to the winner's, and the rest of that."""
        team, threads, start = self._team, self._team.threads, j * self._width
        # A key is a magnitude whose last bits name the thread, so that one maximum finds both.
        bits, name = own[0].magnitude().bits(), (threads - 1) - team.thread
        name = name if bits.type == name.type else name.convert("extsi", bits.type)
        key = select(
            is_free, select(self._row >= 0, bits & -threads, -threads) | name, -2 * threads
        )
        wins = key == team.total(key, Real.maximum)
        with team.when(wins):
            self._chosen_rows[j] = self._row
            for i, value in enumerate(own):
                self.chosen[start + i] = value
        team.barrier()
        pivot, *rest = (self.chosen[start + i] for i in range(len(own)))
        return [is_free & ~wins, own[0] / select(pivot.magnitude() != 0, pivot, 1), *rest]

    def announce(self, winners: Operand, count: Scalar) -> None:
        team, t = self._team, self._team.thread
        with team.when(t < self._width):
            winners[team.part * self._width + t] = select(t < count, self._chosen_rows[t], -1)


def nominate_pivots(
    team: Team, panel: Operand, candidates: Operand, winners: Operand, *, width: int
) -> None:
    """A round before the last, which needs no factors."""
    game, count, half = _Round(team, panel, candidates, width), panel.shape[1], width // 2

    def turn(j: Scalar, is_free: Scalar, *own: Scalar) -> list[Scalar]:
        is_free, ratio, *winner = game.play(j, is_free, own)
        factor = -ratio
        return [
            is_free,
            *(y.plus(factor, x) for x, y in zip(winner, own[1:], strict=True)),
            panel.zero,
        ]

    # The second half of the turns has half of each row left.
    state = team.loop(select(count < half, count, half), turn, game.start)
    team.loop(count - half, lambda j, *state: turn(j + half, *state), state[: 1 + half])
    game.announce(winners, count)


def choose_pivots(
    team: Team,
    panel: Operand,
    candidates: Operand,
    winners: Operand,
    factors: Operand,
    *,
    width: int,
) -> None:
    """The last round, which also gives L and U of the winners. Ratios come in from the right."""
    game, count = _Round(team, panel, candidates, width), panel.shape[1]

    def turn(j: Scalar, is_free: Scalar, *own: Scalar) -> list[Scalar]:
        is_free, ratio, *winner = game.play(j, is_free, own)
        # Unfused, so that the rows [1, 2] and [3, 6] cancel exactly, as they do in NumPy.
        updated = [
            select(j < width - i, own[i] - ratio * x, own[i]) for i, x in enumerate(winner, 1)
        ]
        return [is_free, *updated, ratio]

    team.loop(count, turn, game.start)
    game.announce(winners, count)

    def store(item: Scalar) -> None:
        i, j = item // width, item % width
        factors[i, j] = game.chosen[(i & (width - 1)) * width + ((j - i) & (width - 1))]

    team.across(count * width, store)


def exchange_rows(team: Team, winners: Operand, a: Operand, top: Operand, swaps: Operand) -> None:
    """Copies the rows `winners` of `a` to `top`, and moves the first rows into the gaps so left.

    `swaps` gets as many ones as it would take exchanges of two rows. A thread moves one column.
    """
    width, t, count = team.threads, team.thread, top.shape[0]
    column = team.part * width + t
    sources, gaps = team.local("i32", width), team.local("i32", width)
    sources[t] = select(t < count, winners[t], -1)
    team.barrier()
    is_winner = t < 0
    for i in range(width):
        is_winner |= sources[i] == t

    # From a row that did not win, the sources lead to a gap; from any other, there or in a circle.
    def follow(row: Scalar, is_least: Scalar) -> list[Scalar]:
        source = sources[row]
        return [(source >= 0) & (source < count) & (source != t), source, is_least & (source >= t)]

    end, is_least = team.repeat(width, follow, t, t >= 0)
    gaps[t] = select(~is_winner, end, -1)
    with team.when(team.part == 0):
        swaps[t] = select((end == t) & is_least, team.integer(0), 1)
    team.barrier()
    chosen = [a[sources[i], column] for i in range(width)]
    displaced = [a[i, column] for i in range(width)]
    for i in range(width):
        top[i, column] = chosen[i]
        a[gaps[i], column] = displaced[i]
