"""The public factorisations. Each is one program, whose failures the caller then raises."""

from __future__ import annotations

import warnings
from typing import Literal, NamedTuple

import numpy as np

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.errors import HostFallbackWarning
from .._ops import copies, creation, elementwise, reductions, views
from .._tracing.operation import operation
from . import householder, spectral, triangular
from .stacks import adjoint, identity, matrices, offsets, require_none, stacked, unstacked


class QRResult(NamedTuple):
    Q: Array
    R: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower triangle `L` with `L @ L.mT.conj() == a`, or with `upper`, its adjoint.

    Only that triangle of `a` is read. Raises `LinAlgError` unless `a` is positive definite.

    >>> nd.linalg.cholesky([[4.0, 2.0], [2.0, 10.0]]).tolist()
    [[2.0, 0.0], [1.0, 3.0]]
    """
    return require_none("Matrix is not positive definite", *_cholesky(a, bool(upper)))[0]


@operation
def _cholesky(a: ArrayLike, is_upper: bool) -> tuple[Array, Array]:
    x = matrices(a, is_square=True)
    u = triangular.cholesky_upper(stacked(x if is_upper else x.mT)) if x.size else stacked(x)
    fails = reductions.any(views.diagonal(u, 0, 1, 2) == 0, 1)
    factor = creation.triu(u) if is_upper else creation.tril(u.mT)
    return fails, unstacked(factor, x)


def qr(
    a: ArrayLike, mode: Literal["reduced", "complete", "r", "raw"] = "reduced"
) -> QRResult | Array | tuple[Array, Array]:
    """`Q` with orthonormal columns and an upper triangle `R`, whose product is `a`.

    `Q` is square if `mode` is "complete", and otherwise no wider than `a`. "r" gives only `R`, and
    "raw" LAPACK's reflections and their scales. Signs are LAPACK's.

    >>> nd.linalg.qr([[3.0], [4.0]]).R.tolist()
    [[-5.0]]
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    if mode == "raw":
        return _raw_qr(a)
    q, r = _qr(a, mode == "complete", mode != "r")
    return r if mode == "r" else QRResult(q, r)


@operation
def _qr(a: ArrayLike, is_complete: bool, needs_q: bool) -> tuple[Array, Array]:
    x = matrices(a)
    *batch, rows, columns = x.shape
    size = rows if is_complete else min(rows, columns)
    if not x.size:
        return identity([*batch, rows, size], x.dtype), identity([*batch, size, columns], x.dtype)
    q, r = householder.qr(stacked(x), size, needs_q=needs_q)
    return unstacked(q, x), unstacked(r, x)


@operation
def _raw_qr(a: ArrayLike) -> tuple[Array, Array]:
    x = matrices(a)
    size = min(x.shape[-2:])
    if not x.size:
        return copies.copy(x.mT), creation.zeros((*x.shape[:-2], size), x.dtype)
    (vectors, taus), r = householder.triangularize(stacked(x))
    packed = copies.copy(r.mT)
    packed[:, :size] = elementwise.where(offsets(vectors) > 0, vectors, r.mT[:, :size])
    return unstacked(packed, x), unstacked(taus, x)


def has_nan(x: Array) -> Array:
    return reductions.any(elementwise.isnan(x), (-2, -1))


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The eigenvalues of Hermitian matrices `a` in ascending order, and eigenvectors in columns.

    Only the lower triangle is read, or the upper if `UPLO` is "U". A vector's sign, or its phase,
    may differ from NumPy's.

    >>> nd.linalg.eigh([[2.0, 1.0], [1.0, 2.0]]).eigenvalues.tolist()
    [1.0, 3.0]
    """
    return EighResult(*_checked_eigh(a, UPLO, needs_vectors=True))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh` alone, which take less time and memory.

    The parameters are those of `eigh`.

    >>> nd.linalg.eigvalsh([[0, 9], [1j, 0]]).tolist()
    [-1.0, 1.0]
    """
    return _checked_eigh(a, UPLO, needs_vectors=False)[0]


def _checked_eigh(a: ArrayLike, triangle: str, *, needs_vectors: bool) -> list[Array]:
    if triangle.upper() not in ("L", "U"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    found = _eigh(a, triangle.upper() == "U", needs_vectors)
    return require_none("Eigenvalues did not converge", *found)


@operation
def _eigh(a: ArrayLike, is_upper: bool, needs_vectors: bool) -> list[Array]:
    x = matrices(a, is_square=True)
    x = spectral.hermitian(adjoint(x) if is_upper else x)
    # LAPACK has a formula for the smallest, which cannot fail.
    fails = has_nan(x) & (x.shape[-1] > 2)
    if not x.size:
        return [fails, creation.zeros(x.shape[:-1], x.real.dtype), x][: 2 + needs_vectors]
    found = spectral.eigh(stacked(x), needs_vectors=needs_vectors)
    return [fails, *(unstacked(part, x) for part in found)]


NO_SVD = "SVD did not converge"


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """`U`, singular values `S` in descending order, and `Vh`, such that `a == U * S @ Vh`.

    `U` and `Vh` are square if `full_matrices`; without `compute_uv` there is only `S`. With
    `hermitian`, only the lower triangle is read. Vectors' signs may differ from NumPy's.

    >>> u, s, vh = nd.linalg.svd([[0.0, 2.0], [3.0, 0.0], [0.0, 0.0]], full_matrices=False)
    >>> s.tolist(), u.shape
    ([3.0, 2.0], (3, 2))
    """
    settings = bool(full_matrices), bool(compute_uv), bool(hermitian)
    s, *vectors = require_none(NO_SVD, *unchecked_svd(a, *settings))
    return SVDResult(vectors[0], s, vectors[1]) if vectors else s


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values of the matrices `x`, in descending order.

    >>> nd.linalg.svdvals([[3, 4]]).tolist()
    [5.0]
    """
    return require_none(NO_SVD, *unchecked_svd(x, False, False, False))[0]


@operation
def unchecked_svd(
    a: ArrayLike, is_full: bool, needs_vectors: bool, is_hermitian: bool
) -> list[Array]:
    """The failures, `S`, and if needed `U` and `Vh`."""
    x = matrices(a, is_square=is_hermitian)
    x = spectral.hermitian(x) if is_hermitian else x
    *batch, rows, columns = x.shape
    size = min(rows, columns)
    if x.size:
        found = spectral.svd(stacked(x), needs_vectors=needs_vectors, is_full=is_full)
        s, *vectors = (unstacked(part, x) for part in found)
    else:
        s = creation.zeros((*batch, size), x.real.dtype)
        vectors = [identity([*batch, n, n if is_full else size], x.dtype) for n in (rows, columns)]
    return [has_nan(x), s, *([vectors[0], adjoint(vectors[1])] if needs_vectors else [])]


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues and right eigenvectors of square matrices `a`, from LAPACK on the host.

    That gives a `HostFallbackWarning`, and is not possible under `jit`. As in the Array API and
    NumPy 2.5, the results are complex even if their imaginary parts are zero.

    >>> nd.linalg.eig([[1, 5], [0, 2]]).eigenvalues.tolist()
    [(1+0j), (2+0j)]
    """
    x = _for_the_host("eig", a)
    return EigResult(*(_as_complex(part, x) for part in np.linalg.eig(np.asarray(x))))


def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues of `a` alone, as by `eig` and likewise from the host.

    >>> nd.linalg.eigvals([[0, -1], [1, 0]]).tolist()
    [1j, -1j]
    """
    x = _for_the_host("eigvals", a)
    return _as_complex(np.linalg.eigvals(np.asarray(x)), x)


def _for_the_host(name: str, a: ArrayLike) -> Array:
    if _native.current_trace() is not None:
        raise TypeError(f"{name} runs on the host, so cannot be used inside nd.jit; eigh can")
    warnings.warn(f"{name} runs on the host", HostFallbackWarning, stacklevel=3)
    return views.as_array(a)


def _as_complex(result: ArrayLike, x: Array) -> Array:
    dtype = dtypes.promote(np.asarray(result).dtype, complex)
    return copies.asarray(result, dtype, device=x.device)
