"""Judges factorisations as LAPACK's tests do: by errors over the size, the norm and epsilon."""

import numpy as np

import ndopt as nd

# LAPACK's tests allow 30.
THRESHOLD = 10


def random(dtype, *shape, seed=0):
    real, imag = np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def adjoint(x):
    return x.conj().mT


def wide(x):
    x = np.asarray(x)
    return x.astype(np.result_type(x, np.float64))


def with_values(dtype, rows, columns, values, is_hermitian=False):
    size, dtype = min(rows, columns), np.result_type(dtype, np.float64)
    u = np.linalg.qr(random(dtype, rows, size, seed=1)).Q
    v = u if is_hermitian else np.linalg.qr(random(dtype, columns, size, seed=2)).Q
    return u * values @ adjoint(v)


def regular(dtype, rows, columns, is_hermitian=False):
    """A stack with full rank: well and ill conditioned, clustered, huge and tiny."""
    info, size = np.finfo(dtype), min(rows, columns)
    spectra = [
        np.linspace(1, 2, size),
        np.geomspace(1, float(info.eps) * 20 * size, size),
        1 + np.arange(size) % 2 + np.arange(size) * float(info.eps),
    ]
    found = [with_values(dtype, rows, columns, values, is_hermitian) for values in spectra]
    found += [found[0] * float(info.max) ** 0.8, found[0] * float(info.tiny) ** 0.7]
    return np.stack([*found, np.eye(rows, columns)]).astype(dtype)


def assorted(dtype, rows, columns):
    """Also random, graded, deficient, structured and zero."""
    i, j = np.indices((rows, columns))
    a = random(dtype, rows, columns)
    found = [
        a,
        a * np.geomspace(1, 1e-25, rows)[:, None] * np.geomspace(1e-9, 1, columns),
        a[:, :2] @ a[:2][: min(columns, 2)] if rows > 1 else a,
        np.where((j % 3 == 1) | (i % 4 == 2), 0, a),
        np.ones_like(a),
        1 / (1 + i + j),
        # Wilkinson's, glued, whose eigenvalues come in close pairs.
        (i == j) * abs(i % 21 - 10) + (abs(i - j) == 1) * np.where(np.maximum(i, j) % 21, 1, 1e-7),
        (i == j) * (i % 3 - 1),
        np.zeros_like(a),
    ]
    return np.concatenate([regular(dtype, rows, columns), np.stack(found).astype(dtype)])


def norms(x):
    return abs(x).sum(-2).max(-1)


def assert_small(error, scale, dtype, size):
    bounds = THRESHOLD * size * float(np.finfo(dtype).eps) * scale
    assert np.all(norms(error) <= bounds), norms(error) / bounds * THRESHOLD


def assert_orthonormal(q):
    assert_small(adjoint(wide(q)) @ wide(q) - np.eye(q.shape[-1]), 1, q.dtype, q.shape[-2])


def check_cholesky(a, upper=False, cholesky=nd.linalg.cholesky):
    keep = np.triu if upper else np.tril
    found = cholesky(nd.asarray(np.where(keep(np.ones(a.shape, bool)), a, np.nan)), upper=upper)
    assert found.dtype == a.dtype
    factor = wide(found)
    assert np.array_equal(factor, keep(factor))
    lower = adjoint(factor) if upper else factor
    assert_small(lower @ adjoint(lower) - a, norms(wide(a)), a.dtype, a.shape[-1])


def check_solution(a, b, x):
    assert (x.dtype, x.shape) == (b.dtype, b.shape)
    a, x = wide(a), wide(x)
    assert_small(a @ x - b, norms(a) * norms(x), b.dtype, a.shape[-1] ** 0.5)


def check_solve(a, columns=3):
    b = random(a.dtype, *a.shape[:-1], columns)
    check_solution(a, b, nd.linalg.solve(nd.asarray(a), nd.asarray(b)))


def check_slogdet(a):
    sign, logarithm = nd.linalg.slogdet(nd.asarray(a))
    expected, eps = np.linalg.slogdet(wide(a)), np.finfo(a.dtype).eps
    assert (sign.dtype, logarithm.dtype) == (a.dtype, a.real.dtype)
    bound = (np.linalg.cond(wide(a)) * a.shape[-1] + abs(expected.logabsdet)) * eps * THRESHOLD
    assert np.all(abs(wide(sign) - expected.sign) <= np.minimum(bound, 1))
    assert np.all(abs(wide(logarithm) - expected.logabsdet) <= bound)


def check_qr(a, mode="reduced"):
    q, r = nd.linalg.qr(nd.asarray(a), mode)
    assert [(x.dtype, x.shape) for x in (q, r)] == [
        (x.dtype, x.shape) for x in np.linalg.qr(a, mode)
    ]
    assert np.array_equal(wide(r), np.triu(wide(r)))
    assert_orthonormal(q)
    assert_small(wide(q) @ wide(r) - a, norms(wide(a)), a.dtype, a.shape[-2])


def check_eigh(a):
    a = a / 2 + adjoint(a) / 2
    values, vectors = nd.linalg.eigh(nd.asarray(np.tril(a)))
    assert (values.dtype, vectors.dtype) == (a.real.dtype, a.dtype)
    assert_orthonormal(vectors)
    w, v = wide(values), wide(vectors)
    assert np.all(np.diff(w) >= 0)
    assert_small(v * w[..., None, :] @ adjoint(v) - a, norms(wide(a)), a.dtype, a.shape[-1])
    return a, w


def check_svd(a, full_matrices=False):
    u, values, vh = nd.linalg.svd(nd.asarray(a), full_matrices)
    (rows, columns), size = a.shape[-2:], min(a.shape[-2:])
    shapes = (rows, columns) if full_matrices else (size, size)
    assert (u.shape[-2:], vh.shape[-2:]) == ((rows, shapes[0]), (shapes[1], columns))
    assert (u.dtype, values.dtype, vh.dtype) == (a.dtype, a.real.dtype, a.dtype)
    assert_orthonormal(u)
    assert_orthonormal(vh.mT)
    s = wide(values)
    assert np.all(np.diff(s) <= 0) and np.all(s >= 0)
    product = wide(u)[..., :size] * s[..., None, :] @ wide(vh)[..., :size, :]
    assert_small(product - a, norms(wide(a)), a.dtype, max(rows, columns))
    return s
