"""Triangular solves and Cholesky's factorisation, by blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._core.array import Array
from .._tracing.memory import uninitialized
from .kernels import elimination, teams
from .stacks import adjoint, each_block, in_memory, stored

# Rows of the factor that one large product brings up to date.
_STRIP = 256
_CHOLESKY_THREADS = 128
# From this size on, blocks twice as wide repay their longer compilation.
_LARGE = 1024


def substitute(a: Array, b: Array, x: Array, width: int, *, is_lower: bool, is_unit: bool) -> None:
    """Writes the solution for one block of at most `width` rows to `x`."""
    if not is_lower:
        # An upper triangle is a lower one when read from its end.
        a, b, x = a[:, ::-1, ::-1], b[:, ::-1], x[:, ::-1]
    parts = (b._dims[2] + (width - 1)) // width
    teams.run(elimination.substitute, [a, b], [x], threads=width, parts=parts, is_unit=is_unit)


def solve_triangular(a: Array, b: Array, *, is_lower: bool, is_unit: bool = False) -> Array:
    """Reads only that triangle of `a`, and if `is_unit`, not its diagonal."""
    size = a.shape[1]
    width = teams.block_width(size, a.dtype)
    x = uninitialized(b.dtype, b._dims)
    a, b = in_memory(a), stored(b) if size > width else b

    def visit(start: Any) -> None:
        block = slice(start, start + width)
        diagonal = a[:, block, block]
        substitute(diagonal, b[:, block], x[:, block], width, is_lower=is_lower, is_unit=is_unit)
        if size > width:
            rest = slice(block.stop, None) if is_lower else slice(start)
            b[:, rest] -= a[:, rest, block] @ x[:, block]

    each_block(size, width, visit, is_reversed=not is_lower)
    return x


def cholesky_upper(a: Array) -> Array:
    """`u` with `uᴴ u = a`, from the upper triangle. Failures leave a 0 on its diagonal.

    What lies below the diagonal is arbitrary. Each block of rows is updated from the rows above it
    in one product, first for a strip and then within it, so little is spent below the diagonal.
    """
    size = a.shape[1]
    width = teams.block_width(size, a.dtype)
    width *= 2 if size >= _LARGE and a.dtype.itemsize == 4 else 1
    threads = width if size <= width else _CHOLESKY_THREADS
    upper = uninitialized(a.dtype, a._dims)

    def factor(rows: Array, u: Array, heights: Sequence[int]) -> None:
        if not heights:
            others = threads - width
            parts = (rows._dims[2] + (others - 1)) // others if others else 1
            teams.run(
                elimination.cholesky_rows, [rows], [u], threads=threads, parts=parts, width=width
            )
            return

        def visit(start: Any) -> None:
            block, done = slice(start, start + heights[0]), u[:, :start, start:]
            updated = rows[:, block, start:] - adjoint(u[:, :start, block]) @ done
            factor(updated, u[:, block, start:], heights[1:])

        each_block(rows._dims[1], heights[0], visit)

    factor(a, upper, [height for height in (_STRIP, width) if height < size])
    return upper
