"""Householder's reflections, `I - tau v vᴴ` with `v[0] = 1`, in LAPACK's conventions."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._core.array import Array
from .._core.dtypes import part_of
from .._ops.creation import triu
from .._ops.elementwise import where
from .._ops.products import conjugated
from .._programs.control import fori_loop
from .._tracing.memory import uninitialized
from .._tracing.numbers import as_dim
from .kernels import reflection, teams
from .stacks import each_block, identity, offsets, scale_of, stored, stored_zeros
from .triangular import substitute

_SMALL_THREADS = 128
_LONG_THREADS = 256
# Of a column, as many as one team updates in a step of the reduction to tridiagonal form.
_BAND_BYTES = 32
_UNROLLED = 2
# Lavapipe abandons a thread after 65,535 turns of loops.
_MOST_TURNS = 16384


class Reflections(NamedTuple):
    # Row `j` is the `v` of reflection `j`, after `j` zeros.
    vectors: Array
    taus: Array


def _threads_for(length: int) -> int:
    return 64 if length <= 256 else min(_LONG_THREADS, teams.limit("maxWorkgroupSize"))


def _reflect_by_block(
    vectors: Array, taus: Array, x: Array, width: int, *, is_adjoint: bool
) -> None:
    """Multiplies `x` in place by the product of at most `width` reflections, or by its adjoint."""
    taus = (conjugated(taus) if is_adjoint else taus)[:, :, None]
    coupling = taus * (conjugated(vectors) @ vectors.mT)
    weights = taus * (conjugated(vectors) @ x)
    solved = uninitialized(x.dtype, weights._dims)
    substitute(coupling, weights, solved, width, is_lower=is_adjoint, is_unit=True)
    x -= vectors.mT @ solved


def reflect(reflections: Reflections, x: Array, *, is_identity: bool = False) -> None:
    """Multiplies `x` in place by the product of the reflections."""
    vectors, taus = reflections
    size = taus.shape[1]
    width = teams.block_width(size, x.dtype)

    def visit(start: Any) -> None:
        block = slice(start, start + width)
        part = x[:, start:, start:] if is_identity else x[:, start:]
        _reflect_by_block(vectors[:, block, start:], taus[:, block], part, width, is_adjoint=False)

    each_block(size, width, visit, is_reversed=True)


def triangularize(a: Array) -> tuple[Reflections, Array]:
    """Reflections whose product is Q, and R, with as many rows as `a`."""
    count, rows, columns = a.shape
    size = min(rows, columns)
    width = teams.block_width(size, a.dtype)
    scale = scale_of(a, (1,))
    # By columns, so that each is contiguous.
    work = stored((a * (1 / scale)).mT)
    vectors, taus = stored_zeros(a.dtype, [count, size, rows]), stored_zeros(a.dtype, [count, size])
    diagonal = stored_zeros(part_of(a.dtype), [count, columns])
    threads = _threads_for(rows)
    unrolled = teams.power_of_two(rows // (threads * _MOST_TURNS), 4, rows + 4)
    settings: dict[str, Any] = {"threads": threads, "unrolled": unrolled}

    def visit(start: Any) -> None:
        block = slice(start, start + width)

        def clear(i: Any, _: None) -> None:
            j = start + i
            panel = work[:, j : block.stop, j:]
            written = [panel, vectors[:, j, j:], taus[:, j], diagonal[:, j]]
            teams.run(reflection.clear_column, [], written, parts=panel._dims[1], **settings)

        turns: Any = taus[:, block]._dims[1]
        fori_loop(0, turns, clear, None)
        if columns > width:
            rest = work[:, block.stop :, start:].mT
            _reflect_by_block(
                vectors[:, block, start:], taus[:, block], rest, width, is_adjoint=True
            )

    each_block(size, width, visit)
    r = where(offsets(a) > 0, work.mT, diagonal[:, None])
    return Reflections(vectors, taus), triu(r * scale)


def qr(a: Array, size: int, *, needs_q: bool = True) -> tuple[Array, Array]:
    """Q with `size` columns, or none, and R with `size` rows. `a` is not empty."""
    count, rows, columns = a.shape
    width = teams.block_width(rows, a.dtype)
    shape = [count, rows, size if needs_q else 0]
    if rows <= width and rows + columns <= _SMALL_THREADS:
        scale = scale_of(a, (1,))
        q, r = uninitialized(a.dtype, shape), uninitialized(a.dtype, [count, size, columns])
        threads = teams.power_of_two(rows + columns, width, _SMALL_THREADS)
        teams.run(reflection.whole_qr, [a * (1 / scale)], [q, r], threads=threads, width=width)
        return q, triu(r * scale)
    reflections, triangle = triangularize(a)
    product = stored(identity(shape, a.dtype))
    if needs_q:
        reflect(reflections, product, is_identity=True)
    return product, triangle[:, :size]


def tridiagonalize(a: Array) -> tuple[Array, Array, Reflections]:
    """The real diagonal and subdiagonal of `Qᴴ a Q`, and the reflections of Q, less its first row.

    `a` is Hermitian, with its largest elements near 1. It is overwritten.
    """
    count, size, _ = a.shape
    # Turn `j` reads entry `j` of these, which is zero at first, and writes the next.
    vectors = stored_zeros(a.dtype, [count, size + 1, size])
    taus, products = (
        stored_zeros(a.dtype, [count, size + 1]),
        stored_zeros(a.dtype, [count, 2, size]),
    )
    found = uninitialized(part_of(a.dtype), [count, 2, size])
    band = _BAND_BYTES // a.dtype.itemsize

    def turn(j: Any, _: None) -> None:
        teams.run(
            reflection.reduce_row,
            [vectors[:, j, j:], taus[:, j], products[:, j & 1, j:]],
            [
                a[:, j:, j:],
                vectors[:, j + 1, j:],
                taus[:, j + 1],
                products[:, ~j & 1, j:],
                found[:, :, j],
            ],
            threads=_threads_for(size),
            parts=as_dim((size - j + (band - 1)) // band),
            band=band,
            unrolled=1 if size <= 256 else _UNROLLED,
        )

    fori_loop(0, size, turn, None)
    return found[:, 0], found[:, 1, :-1], Reflections(vectors[:, 1:-1, 1:], taus[:, 1:-1])
