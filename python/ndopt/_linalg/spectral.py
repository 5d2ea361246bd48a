"""Hermitian eigenproblems and singular value decompositions, of stacks that are not empty.

Infinities and NaNs are replaced by zeros on the way in, and make all results NaN on the way out.
"""

from __future__ import annotations

import math

from .._core.array import Array
from .._ops import elementwise, manipulation, reductions, views
from .._ops.elementwise import where
from .._tracing.memory import uninitialized
from . import householder
from .kernels import jacobi, teams
from .stacks import adjoint, offsets, scale_of, stored, stored_zeros
from .tridiagonal import eigh_tridiagonal, jacobi_eigh


def _normalized(a: Array) -> tuple[Array, Array]:
    """`a` with its largest elements near 1, and a factor for each matrix that undoes that."""
    is_finite = reductions.all(elementwise.isfinite(a), (1, 2), keepdims=True)
    is_zero = reductions.all(a == 0, (1, 2), keepdims=True)
    scale = scale_of(a, (1, 2))
    factor = where(is_finite, where(is_zero, 0, scale), math.nan)
    return stored(where(is_finite, a * (1 / scale), 0)), factor


def _unless_spoiled(vectors: Array, factor: Array) -> Array:
    return where(elementwise.isnan(factor), math.nan, vectors)


def _eigh_by_reduction(a: Array, first: int, *, needs_vectors: bool) -> list[Array]:
    """The eigenvalues from number `first` on, and if needed their vectors."""
    diagonal, beside, reflections = householder.tridiagonalize(a)
    values, vectors = eigh_tridiagonal(diagonal, beside, needs_vectors=needs_vectors)
    if not needs_vectors:
        return [values[:, first:]]
    vectors = stored(vectors[:, :, first:].astype(a.dtype))
    householder.reflect(reflections, vectors[:, 1:])
    return [values[:, first:], vectors]


def hermitian(a: Array) -> Array:
    """The matrices that have the lower triangles of `a`."""
    return where(offsets(a) < 0, a, where(offsets(a) == 0, a.real, adjoint(a)))


def eigh(a: Array, *, needs_vectors: bool) -> list[Array]:
    """Ascending eigenvalues, and if needed the eigenvectors."""
    a, factor = _normalized(a)
    if jacobi.suits(a.shape[1], a.dtype):
        values, *vectors = jacobi_eigh(a)[: 1 + needs_vectors]
    else:
        values, *vectors = _eigh_by_reduction(a, 0, needs_vectors=needs_vectors)
    return [values * factor[:, 0] + 0, *(_unless_spoiled(x, factor) for x in vectors)]


def _orthonormalized(a: Array) -> Array:
    """Each column less its parts along those before it. Where nothing is left, any direction."""
    q, r = householder.qr(a, a.shape[2])
    return where(views.diagonal(r, 0, 1, 2).real[:, None] < 0, -q, q)


def _square_svd(a: Array, *, needs_vectors: bool) -> list[Array]:
    """Descending singular values, and if needed U and V.

    Either method leaves two columns of U orthogonal only to `eps * s[0] / s[i]`, where `s[i]` is
    the greater of their values. So making them orthonormal in order changes `U * s` by rounding.
    """
    count, size, _ = a.shape
    if jacobi.suits(size, a.dtype):
        values = uninitialized(a.real.dtype, [count, size])
        shape = [count, size if needs_vectors else 0, size]
        left, right = uninitialized(a.dtype, shape), uninitialized(a.dtype, shape)
        threads = jacobi.threads_for(size)
        teams.run(jacobi.orthogonalize, [a], [values, left, right], threads=threads)
        return [values, _orthonormalized(left), right] if needs_vectors else [values]
    # The eigenvalues of `[[0, a], [aᴴ, 0]]` are `±s`, and the eigenvectors are `[u, ±v]`.
    joined = stored_zeros(a.dtype, [count, 2 * size, 2 * size])
    joined[:, :size, size:], joined[:, size:, :size] = a, adjoint(a)
    ascending, *vectors = _eigh_by_reduction(joined, size, needs_vectors=needs_vectors)
    descending = elementwise.maximum(ascending[:, ::-1], 0)
    if not needs_vectors:
        return [descending]
    both = _orthonormalized(views.reshape(vectors[0], (2 * count, size, size))[:, :, ::-1])
    return [descending, both[::2], both[1::2]]


def svd(a: Array, *, needs_vectors: bool, is_full: bool = False) -> list[Array]:
    """Descending singular values, and if needed U and V, not its adjoint."""
    _, rows, columns = a.shape
    if rows < columns:
        values, *vectors = svd(adjoint(a), needs_vectors=needs_vectors, is_full=is_full)
        return [values, *vectors[::-1]]
    a, factor = _normalized(a)
    if rows > columns:
        q, r = householder.qr(a, rows if is_full else columns, needs_q=needs_vectors)
        a = r[:, :columns]
    values, *vectors = _square_svd(a, needs_vectors=needs_vectors)
    if rows > columns and needs_vectors:
        vectors[0] = q[:, :, :columns] @ vectors[0]
        if is_full:
            vectors[0] = manipulation.concat([vectors[0], q[:, :, columns:]], 2)
    return [values * factor[:, 0], *(_unless_spoiled(x, factor) for x in vectors)]
