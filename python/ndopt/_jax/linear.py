"""Rules for FFTs and linear algebra. As in JAX, a matrix that cannot be factored gives NaN."""

from __future__ import annotations

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp

from .._core.array import Array
from .._linalg import decompositions, equations, spectral, triangular
from .._linalg.stacks import adjoint, stacked, unstacked
from .._ops import creation, elementwise, fourier_axes, reductions, views
from .._ops.products import conjugated
from .interpreter import Step, rule


@rule("fft")
def _transform(step: Step, x: Array) -> Array:
    lengths = step.dims(step.param("fft_lengths"))
    function = getattr(fourier_axes, f"{step.param('fft_type').name.lower()}n")
    result: Array = function(x, lengths, [*range(-len(lengths), 0)])
    return result


@rule("triangular_solve")
def _solve_triangular(step: Step, a: Array, b: Array) -> Array:
    is_left = step.param("left_side")
    # x @ a = b is aᵀ @ xᵀ = bᵀ.
    is_turned = step.param("transpose_a") == is_left
    a = conjugated(a) if step.param("conjugate_a") else a
    x = equations.solve_triangular(
        a.mT if is_turned else a,
        b if is_left else b.mT,
        lower=step.param("lower") != is_turned,
        unit_diagonal=step.param("unit_diagonal"),
    )
    return x if is_left else x.mT


@rule("cholesky")
def _cholesky(step: Step, a: Array) -> Array:
    lower = unstacked(triangular.cholesky_upper(stacked(a.mT)), a).mT
    fails = reductions.any(views.diagonal(lower, 0, -2, -1) == 0, -1)
    return creation.tril(elementwise.where(fails[..., None, None], math.nan, lower))


@rule("qr")
def _qr(step: Step, a: Array) -> list[Array]:
    if step.param("pivoting"):
        raise step.refusal("with pivoting")
    return [*decompositions.qr(a, "complete" if step.param("full_matrices") else "reduced")]


def _require_all_values(step: Step) -> None:
    if step.param("subset_by_index") not in (None, (0, step.shape[-1])):
        raise step.refusal("with subset_by_index")


@rule("eigh")
def _eigh(step: Step, a: Array) -> list[Array]:
    _require_all_values(step)
    whole = spectral.hermitian(a if step.param("lower") else adjoint(a))
    values, vectors = spectral.eigh(stacked(whole), needs_vectors=True)
    return [unstacked(vectors, a), unstacked(values, a)]


@rule("svd")
def _svd(step: Step, a: Array) -> list[Array]:
    _require_all_values(step)
    options = step.param("full_matrices"), step.param("compute_uv")
    return decompositions.unchecked_svd(a, *options, False)[1:]


def _exchanged(rows: Any, first: Any, second: Any) -> Any:
    numbers = jnp.arange(len(rows))
    return rows[jnp.where(numbers == first, second, jnp.where(numbers == second, first, numbers))]


def _factor(a: Any) -> Any:
    """Elimination by columns, since ours keeps neither the lower factor nor LAPACK's pivots."""
    rows, columns = jnp.arange(a.shape[0]), jnp.arange(a.shape[1])

    def eliminate(state: Any, k: Any) -> Any:
        a, order = state
        sizes = abs(a[:, k].real) + abs(a[:, k].imag)
        pivot = jnp.argmax(jnp.where(rows >= k, sizes, -1))
        a = _exchanged(a, k, pivot)
        ratios = (a[:, k] / jnp.where(a[k, k] == 0, 1, a[k, k]))[:, None]
        reduced = jnp.where(columns == k, ratios, a - ratios * a[k])
        a = jnp.where((rows > k)[:, None] & (columns >= k), reduced, a)
        return (a, _exchanged(order, k, pivot)), pivot

    (a, order), pivots = jax.lax.scan(eliminate, (a, rows), jnp.arange(min(a.shape)))
    return a, pivots, order


@rule("lu")
def _lu(step: Step, a: Array) -> list[Array]:
    batched = functools.reduce(lambda function, _: jax.vmap(function), range(a.ndim - 2), _factor)
    return step.expand(batched, a)
