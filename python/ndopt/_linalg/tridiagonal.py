"""Eigenvalues and eigenvectors of real symmetric tridiagonal matrices, by divide and conquer.

The matrix is torn into small leaves, which Jacobi's kernel solves, and neighbours are then merged
until one is left (Cuppen, 1981). A merge is the eigenproblem of `diag(d) + rho z zᵀ`, whose
eigenvalues are the roots of `1 / rho + sum(z² / (d - x))`, one after each pole `d`.

All merges of one level run together, and no step depends on the data.
"""

from __future__ import annotations

from typing import Any

from .._core.array import Array
from .._ops import elementwise, views
from .._ops.elementwise import where
from .._routines.padding import pad
from .._tracing.memory import uninitialized
from .._tracing.operands import iota
from .kernels import jacobi, secular, teams
from .stacks import INT32, scale_of, stored

_LEAF = 16
# Above every eigenvalue of a matrix whose elements are below 2.
_PADDING = 8.0


def jacobi_eigh(a: Array) -> tuple[Array, Array]:
    count, size, _ = a.shape
    values, vectors = uninitialized(a.real.dtype, [count, size]), uninitialized(a.dtype, a._dims)
    teams.run(jacobi.diagonalize, [a], [values, vectors], threads=jacobi.threads_for(size))
    return values, vectors


def _for_each_pole(write: Any, read: list[Array], *written: Array) -> None:
    teams.run(write, read, written, threads=secular.THREADS, parts=read[0].shape[1])


def _sorted(d: Array) -> tuple[Array, Array]:
    """Each row in order, and where each element went."""
    poles, ranks = uninitialized(d.dtype, d.shape), uninitialized(INT32, d.shape)
    _for_each_pole(secular.sort_poles, [d], poles, ranks)
    return poles, ranks


def _merge(d: Array, last: Array, first: Array, tears: Array) -> tuple[Array, Array]:
    """Eigenvalues, in order but for rounding, and eigenvectors in terms of those of the halves.

    `last` and `first` are the rows of the halves' eigenvectors on either side of the tear.
    """
    poles, ranks = _sorted(d)
    problem = [d, ranks, last, first, tears]
    values, shifts, weights = (uninitialized(d.dtype, d.shape) for _ in range(3))
    origins, vectors = uninitialized(INT32, d.shape), uninitialized(d.dtype, [*d.shape, d.shape[1]])
    _for_each_pole(secular.find_roots, [poles, *problem], origins, shifts, values)
    _for_each_pole(secular.refit_weights, [poles, origins, shifts, *problem], weights)
    _for_each_pole(secular.form_vectors, [poles, origins, shifts, d, ranks, weights], vectors)
    return values, vectors.mT


def eigh_tridiagonal(diagonal: Array, beside: Array, *, needs_vectors: bool) -> tuple[Array, Array]:
    """Ascending eigenvalues, and eigenvectors that mean nothing unless they are needed."""
    count, size = diagonal.shape
    levels = (-(-size // _LEAF) - 1).bit_length()
    width = -(-size // (1 << levels))
    total = width << levels
    scale = elementwise.maximum(scale_of(diagonal, (1,)), scale_of(beside, (1,)))
    d = pad(diagonal / scale, ((0, 0), (0, total - size)), constant_values=_PADDING)
    # Element `i` of `couplings` joins rows `i - 1` and `i`.
    couplings = stored(pad(beside / scale, ((0, 0), (1, total - size + 1))))
    d, before, after = (
        views.reshape(x, (count << levels, width, 1))
        for x in (d, couplings[:, :-1], couplings[:, 1:])
    )
    row = iota([width, 1], 0, INT32)
    torn = d - where(row == 0, abs(before), 0) - where(row == width - 1, abs(after), 0)
    offset = iota([width], 0, INT32) - row
    leaves = where(offset == 0, torn, where(offset == 1, after, where(offset == -1, before, 0)))
    values, vectors = jacobi_eigh(leaves)
    for level in reversed(range(levels)):
        pairs, rows = count << level, vectors.shape[1]
        halves = views.reshape(vectors, (pairs, 2, rows, width))
        tears = views.reshape(couplings[:, width : total : 2 * width], (pairs,))
        values = views.reshape(values, (pairs, 2 * width))
        values, mixing = _merge(values, halves[:, 0, -1], halves[:, 1, 0], tears)
        if not needs_vectors:
            # Later merges look only at the first row and the last.
            halves, rows = halves[:, :, :: rows - 1], 2
        product = halves @ views.reshape(mixing, (pairs, 2, width, 2 * width))
        width *= 2
        vectors = views.reshape(stored(product), (pairs, 2 * rows, width))
    # Neighbours that rounding has put out of order are too close for their vectors to care.
    values, _ = _sorted(values)
    return values[:, :size] * scale, vectors[:, :size, :size]
