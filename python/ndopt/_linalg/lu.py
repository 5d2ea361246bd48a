"""Gauss's elimination with row pivoting, for solutions and determinants.

The pivots of a panel are chosen by a tournament (Grigori, Demmel and Xiang, 2011): each workgroup
pivots partially among its own rows, and the winners meet in the next round. A panel that one
workgroup holds thus gets LAPACK's partial pivoting. The right-hand sides are eliminated along with
the matrix, so the lower factor is never kept.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._core.array import Array
from .._ops import elementwise, manipulation, reductions, views
from .._tracing.memory import uninitialized
from .._tracing.numbers import as_dim
from .._tracing.operands import iota
from .._tracing.trace import greatest
from .kernels import elimination, teams, tiny
from .stacks import INT32, each_block, stored
from .triangular import solve_triangular, substitute

_PIVOTING_THREADS = 512
# A kernel for one size is worth compiling for this many matrices.
_LARGE_STACK = 256
# What one thread's registers hold.
_TINY_BYTES = 768
_TINY_SIZE = 8


def _choose_pivots(
    panel: Array, rows: Array, size: int, width: int, meanwhile: Callable[[], None]
) -> tuple[Array, Array]:
    """The winners among `rows`, of which there are at most `size`, and their factors.

    A round leaves most of a device idle, so the work that `meanwhile` queues can run beside it.
    """
    count, _, columns = panel._dims
    threads = teams.power_of_two(
        size, width, min(_PIVOTING_THREADS, teams.limit("maxWorkgroupSize"))
    )
    if size <= threads:
        winners = uninitialized(INT32, [count, width])
        factors = uninitialized(panel.dtype, [count, columns, columns])
        written = [winners, factors]
        teams.run(elimination.choose_pivots, [panel, rows], written, threads=threads, width=width)
        meanwhile()
        return winners, factors
    parts = (rows._dims[1] + (threads - 1)) // threads
    winners = uninitialized(INT32, [count, parts * width])
    teams.run(
        elimination.nominate_pivots,
        [panel, rows],
        [winners],
        threads=threads,
        parts=parts,
        width=width,
    )
    meanwhile()
    return _choose_pivots(panel, winners, -(-size // threads) * width, width, lambda: None)


def _eliminate(a: Array) -> tuple[Array, Array]:
    """For matrices with no more rows than columns: the upper factors, and counts of exchanges.

    What lies below the diagonals is arbitrary.
    """
    count, size, columns = a.shape
    width = teams.block_width(size, a.dtype)
    # Column-major, since neighbouring threads hold neighbouring rows of a panel.
    # Turns alternate between two copies, since a product cannot update an array in place.
    copies = uninitialized(a.dtype, [2 if size > width else 1, count, columns, size]).mT
    copies[-1] = a
    upper, swaps = uninitialized(a.dtype, a._dims), uninitialized(INT32, [count, size])
    numbers = views.broadcast_to(stored(iota([size], 0, INT32)), (count, size))
    # The last panel's columns of the lower factor, as rows.
    ratios = uninitialized(a.dtype, [count, width if size > width else 0, size])

    def visit(start: Any) -> None:
        work = copies[start // width & 1]
        height = swaps[:, start : start + width]._dims[1]
        end = height + as_dim(start)
        block, rest = slice(start, end), slice(end, None)
        panel, remaining = work[:, start:, block], work[:, start:, start:]
        previous = slice(greatest(as_dim(start) - width, 0), start)

        def catch_up(part: slice) -> None:
            if size > width:
                u, old = upper[:, previous, part], copies[~(start // width) & 1]
                owed = u.mT @ ratios[:, : u._dims[1], start:]
                work.mT[:, part, start:] = old.mT[:, part, start:] - owed

        catch_up(block)
        rows = numbers[:, : size - start]
        winners, factors = _choose_pivots(panel, rows, size, width, lambda: catch_up(rest))
        upper[:, block, block] = factors
        top = uninitialized(a.dtype, [count, height, remaining._dims[2]])
        parts = (remaining._dims[2] + (width - 1)) // width
        written = [remaining, top, swaps[:, block]]
        teams.run(elimination.exchange_rows, [winners], written, threads=width, parts=parts)
        if columns > min(size, width):
            right = top[:, :, height:]
            substitute(factors, right, upper[:, block, rest], width, is_lower=True, is_unit=True)
        if size > width:
            below = work[:, rest, block].mT
            found = ratios[:, :height, rest]
            substitute(factors.mT, below, found, width, is_lower=True, is_unit=False)

    each_block(size, width, visit)
    return upper, reductions.sum(swaps, 1, INT32)


def _is_tiny(a: Array, further_columns: int) -> bool:
    count, size, _ = a.shape
    fits = size * (size + further_columns) * a.dtype.itemsize <= _TINY_BYTES
    return count >= _LARGE_STACK and max(size, further_columns) <= _TINY_SIZE and fits


def _run_tiny(write: Any, read: list[Array], written: list[Array], **settings: int) -> None:
    count = read[0].shape[0]
    flat = [views.reshape(x, (count, x.shape[1] * x.shape[2])) for x in read]
    groups = -(-count // tiny.THREADS)
    teams.run(write, flat, written, threads=tiny.THREADS, count=groups, **settings)


def solve(a: Array, b: Array) -> tuple[Array, Array]:
    """The solutions, and whether each matrix is singular. Neither stack is empty."""
    count, size, columns = b.shape
    if columns and _is_tiny(a, columns):
        x, singular = uninitialized(a.dtype, [count, size * columns]), uninitialized(INT32, [count])
        _run_tiny(tiny.solve_each, [a, b], [x, singular], size=size, columns=columns)
        return views.reshape(x, b.shape), singular != 0
    upper, _ = _eliminate(manipulation.concat([a, b], 2))
    is_singular = reductions.any(views.diagonal(upper, 0, 1, 2) == 0, 1)
    return solve_triangular(upper[:, :, :size], upper[:, :, size:], is_lower=False), is_singular


def pivots(a: Array) -> Array:
    """Their product is the determinant. Those after a zero are arbitrary."""
    count, size, _ = a.shape
    if size and _is_tiny(a, 0):
        found = uninitialized(a.dtype, [count, size])
        _run_tiny(tiny.pivots_of_each, [a], [found], size=size)
        return found
    upper, swaps = _eliminate(a)
    diagonal = views.diagonal(upper, 0, 1, 2)
    is_negated = (iota([size], 0, INT32) == 0) & (swaps[:, None] & 1 == 1)
    return elementwise.where(is_negated, -diagonal, diagonal)
