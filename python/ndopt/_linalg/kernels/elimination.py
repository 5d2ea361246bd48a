"""The steps of Cholesky's and Gauss's elimination, and of substitution, on one block.

Each thread keeps a row or a column in registers, which cannot be indexed at run time. So each turn
shifts them left: the current element is always the first, and the loop need not be unrolled.
"""

from __future__ import annotations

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

    def turn(j: Scalar, first: Scalar, *rest: Scalar) -> list[Scalar]:
        half = (j & 1) * width
        with team.when(in_block):
            shared[half + ((t - j - 1) & (width - 1))] = select(t >= j, first, 0)
        team.barrier()
        pivot = shared[half + (width - 1)].real
        fails = pivot <= 0
        root = select(~fails, pivot, 1).sqrt()
        found = select(t > j, first / root, select((t == j) & ~fails, root, 0))
        factor = select(t > j, -found / root, 0)
        # Results come in from the right, where the pivot's row has only zeros.
        return [*(y.plus(factor, shared[half + i].conj()) for i, y in enumerate(rest)), found]

    registers = [select(column >= i, a[i, column], 0) for i in range(width)]
    registers = team.loop(height, turn, registers)
    with team.when(~in_block | (team.part == 0)):
        for slot, value in enumerate(registers):
            upper[height + (slot - width), column] = value


def choose_pivots(
    team: Team,
    panel: Operand,
    candidates: Operand,
    winners: Operand,
    factors: Operand,
    *,
    width: int,
) -> None:
    """Eliminates with partial pivoting among some rows of a panel, with a thread for each.

    Each team writes the rows that it chose, or -1 once it has none left. Where `factors` has room,
    which is when there is one team, it gets L and U of those rows.
    """
    t, threads = team.thread, team.threads
    place = team.part * threads + t
    row = select(place < candidates.shape[0], candidates[place], -1)
    key_type = panel.zero.real.bits().type
    # A key is a magnitude whose last bits name the thread, so that one maximum finds both.
    name = (threads - 1) - t
    name = name if key_type == "i32" else name.convert("extsi", key_type)
    chosen, chosen_rows = team.local(panel.element, width * width), team.local("i32", width)

    def turn(j: Scalar, is_free: Scalar, *registers: Scalar) -> list[Scalar]:
        first, start = registers[0], j * width
        key = select(row >= 0, first.magnitude().bits() & -threads, -threads) | name
        key = select(is_free, key, -2 * threads)
        wins = key == team.total(key, Real.maximum)
        with team.when(wins):
            chosen_rows[j] = row
            for i, value in enumerate(registers):
                chosen[start + i] = value
        team.barrier()
        pivot = chosen[start]
        ratio = first / select(pivot.magnitude() != 0, pivot, 1)
        remaining = width - j
        # Unfused, so that the rows [1, 2] and [3, 6] cancel exactly, as they do in NumPy.
        updated = [
            select(remaining > i, y - ratio * chosen[start + i], y)
            for i, y in enumerate(registers[1:], 1)
        ]
        return [is_free & ~wins, *updated, ratio]

    count = panel.shape[1]
    team.loop(count, turn, [t >= 0, *(panel[row, i] for i in range(width))])
    with team.when(t < width):
        winners[team.part * width + t] = select(t < count, chosen_rows[t], -1)

        def store(j: Scalar) -> None:
            factors[j, t] = chosen[j * width + ((t - j) & (width - 1))]

        team.loop(factors.shape[0], store)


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
