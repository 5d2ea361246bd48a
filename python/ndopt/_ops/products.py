"""Sums of products: each is a multiplication of views, and a reduction."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import DTypeLike
from .._tracing.numbers import peek
from .._tracing.operands import deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import listed, some_axes
from .._tracing.trace import Dim, current, greatest, least
from .._tracing.tracer import Tracer
from . import elementwise, reductions, views
from .manipulation import pad_with, padding_mask
from .ufuncs import finish, typed
from .views import along


def sum_of_products(factors: Sequence[Array], count: int) -> Array:
    """Along the last `count` axes of factors of one type, which broadcast.

    The compiler finds a contraction in this form, from the strides of the factors.
    """
    product = functools.reduce(operator.mul, factors)
    return reductions.sum(product, tuple(range(-count, 0)), product.dtype) if count else product


def _contract(a: Array, b: Array, count: int = 1, mask: Array | None = None) -> Tracer:
    """Sums the products along the last `count` axes, which do not broadcast.

    Those outside `mask` are left out, even if a factor is not finite.
    """
    complaint = "the summed axes must have equal sizes, not {} and {}"
    current().keep_equal(a._dims[a.ndim - count :], b._dims[b.ndim - count :], complaint)
    dtype = dtypes.promote(a.dtype, b.dtype)
    wide = dtypes.widened(dtype)
    a, b = lift(a, wide), lift(b, wide)
    if mask is None or not dtypes.is_inexact(wide):
        return lift(sum_of_products([a, b], count), dtype)
    # In this form the window schedule needs the mask only for sums that come out as NaN.
    terms = elementwise.where(mask, elementwise.where(mask, a, 0) * b, 0)
    return lift(sum_of_products([terms], count), dtype)


def conjugated(x: Array) -> Array:
    return elementwise.conj(x) if x.dtype.kind == "c" else x


def _require_ranks(function: str, *operands: tuple[Array, int]) -> None:
    for position, (x, least_rank) in enumerate(operands, 1):
        if x.ndim < least_rank:
            raise ValueError(
                f"x{position} of {function} has {x.ndim} axes, but needs at least {least_rank}"
            )


def _as_ufunc(
    compute: Callable[[Array, Array], Array],
    ranks: tuple[int, int],
    x1: ArrayLike,
    x2: ArrayLike,
    out: Array | None,
    /,
    *,
    axes: Sequence[Any] | None = None,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str = "K",
    subok: bool = True,
) -> Array:
    """Gives NumPy's options to a product, which takes up to `ranks` last axes of its operands."""
    operands = typed("matmul", [lift(x1), lift(x2)], dtype, casting)
    if axes is None:
        return finish(compute(*operands), out, True, casting, order, broadcasts=False)
    own = [listed(entry) for entry in axes]
    needed = [min(rank, x.ndim) for rank, x in zip(ranks, operands, strict=True)]
    if [*map(len, own[:2])] != needed or not 2 + (sum(needed) > 2) <= len(own) <= 3:
        raise ValueError(
            f"axes must name {needed[0]} axes of x1, {needed[1]} of x2, and those of the result"
        )
    result = compute(*(views.moveaxis(operands[k], own[k], range(-needed[k], 0)) for k in (0, 1)))
    if len(own) == 3:
        result = views.moveaxis(result, range(-len(own[2]), 0), own[2])
    return finish(result, out, True, casting, order, broadcasts=False)


def _matmul(a: Array, b: Array) -> Array:
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul does not take zero-dimensional operands")
    if b.ndim == 1:
        return _contract(a, b)
    if a.ndim == 1:
        return _contract(a, b.mT)
    return _contract(views.expand_dims(a, -2), views.expand_dims(b.mT, -3))


def _matvec(a: Array, b: Array) -> Array:
    _require_ranks("matvec", (a, 2), (b, 1))
    return _contract(a, views.expand_dims(b, -2))


def _vecmat(a: Array, b: Array) -> Array:
    _require_ranks("vecmat", (a, 1), (b, 2))
    return _contract(views.expand_dims(conjugated(a), -2), b.mT)


@operation
def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, **options: Any) -> Array:
    """The matrix product over the last two axes; any others broadcast.

    An operand with one axis is a vector. Halves are multiplied and summed in float32. The `options`
    are those of `add` but `where`, and `axes`, which names other axes than the last for `x1`, `x2`
    and the result. That may go to `out`.

    >>> print(nd.matmul([[1, 2], [3, 4]], [1, 1]))
    [3 7]
    """
    return _as_ufunc(_matmul, (2, 2), x1, x2, out, **options)


@operation
def matvec(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, **options: Any) -> Array:
    """Matrices `x1` times vectors `x2`: `(..., m, n)` and `(..., n)` give `(..., m)`.

    Unlike `matmul`, whose `out` and `options` it has, it takes an `x2` of several axes for a batch.

    >>> nd.matvec([[0, -1], [1, 0]], [[1, 0], [3, 4]]).tolist()  # turns each point
    [[0, 1], [-4, 3]]
    """
    return _as_ufunc(_matvec, (2, 1), x1, x2, out, **options)


@operation
def vecmat(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, **options: Any) -> Array:
    """Conjugated vectors times matrices: `(..., n)` and `(..., n, m)` give `(..., m)`.

    `x1` has the vectors and `x2` the matrices. `out` and the `options` are those of `matmul`.

    >>> nd.vecmat([1, 1j], [[1, 2], [3, 4]]).tolist()
    [(1-3j), (2-4j)]
    """
    return _as_ufunc(_vecmat, (1, 2), x1, x2, out, **options)


@operation
def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    **options: Any,
) -> Array:
    """The dot product of `x1`, conjugated, and `x2` along `axis`. `keepdims` leaves it with size 1.

    `out` and the `options` are those of `matmul`.

    >>> print(nd.vecdot([1, 2], [3, 4]))
    11
    """

    def compute(a: Array, b: Array) -> Array:
        total = _contract(conjugated(views.moveaxis(a, axis, -1)), views.moveaxis(b, axis, -1))
        return views.expand_dims(total, axis) if keepdims else total

    return _as_ufunc(compute, (1, 1), x1, x2, out, **options)


@operation
def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[Sequence[int]] = 2) -> Array:
    """Sums products over pairs of axes, or over the last `axes` of `a` and the first of `b`.

    >>> print(nd.tensordot([1, 2], [3, 4], 1))
    11
    """
    a, b = lift(a), lift(b)
    if not isinstance(axes, Sequence):
        axes = (range(-operator.index(axes), 0), range(axes))
    left, right = (some_axes(side, x.ndim) for side, x in zip(axes, (a, b), strict=True))
    count = len(left)
    if count != len(right):
        raise ValueError("axes must name the same number of axes of both arrays")
    first, second = (
        views.moveaxis(a, left, range(-count, 0)),
        views.moveaxis(b, right, range(-count, 0)),
    )
    kept = a.ndim - count
    return _contract(first._expand_dims(range(kept, kept + b.ndim - count)), second, count)


@operation
def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """Sums products over the last axis of `a` and the last but one of `b`, or its only one.

    The result may go to `out`.

    >>> print(nd.dot([1, 2], [3, 4]))
    11
    """
    a, b = lift(a), lift(b)
    if a.ndim == 0 or b.ndim == 0:
        return deliver(a * b, out)
    return deliver(tensordot(a, b, ([-1], [max(b.ndim - 2, 0)])), out)


@operation
def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sums products over the last axis of both, for every pair of rows. Nothing is conjugated.

    The result has the other axes of `a`, then those of `b`. A 0-d operand just multiplies.

    >>> nd.inner([[1, 2], [3, 4]], [[1, 0], [1, 1], [0, 1]]).tolist()
    [[1, 3, 2], [3, 7, 4]]
    """
    a, b = lift(a), lift(b)
    return a * b if a.ndim == 0 or b.ndim == 0 else tensordot(a, b, ([-1], [-1]))


@operation
def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The matrix of `a[i] * b[j]`; both are flattened first. It goes to `out` if that is given.

    >>> nd.outer([1, 2], [1, 10, 100]).tolist()
    [[1, 10, 100], [2, 20, 200]]
    """
    column, row = (views.reshape(lift(x), -1) for x in (a, b))
    return elementwise.multiply(column._expand_dims([1]), row, out=out)


@operation
def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: each element of `a` becomes a block, itself times `b`.

    Sizes multiply along each axis, with the shapes aligned at their ends.

    >>> nd.kron([[1, 0], [0, 2]], [1, 10]).tolist()
    [[1, 10, 0, 0], [0, 0, 2, 20]]
    """
    a, b = lift(a), lift(b)
    rank = max(a.ndim, b.ndim)
    a, b = (x._expand_dims(range(rank - x.ndim)) for x in (a, b))
    blocks = a._expand_dims(range(1, 2 * rank, 2)) * b._expand_dims(range(0, 2 * rank, 2))
    return views.reshape(blocks, [m * n for m, n in zip(a._dims, b._dims, strict=True)])


@operation
def convolve(a: ArrayLike, v: ArrayLike, mode: Literal["full", "same", "valid"] = "full") -> Array:
    """The convolution along the last axis; any other axes broadcast.

    `mode` keeps every overlap of `a` and `v`, as many as the longer has elements, or only whole
    ones. NumPy's takes no batches.

    >>> print(nd.convolve([1, 2, 3], [10, 1], "valid"))
    [21 32]
    """
    signal, taps = (x._expand_dims([0]) if x.ndim == 0 else x for x in (lift(a), lift(v)))
    if 0 in (signal._shape[-1], taps._shape[-1]):
        raise ValueError("neither a nor v can be empty")
    last = signal.ndim - 1
    for x in (signal, taps):
        # So that a later call with an empty array fails too.
        along(x, x.ndim - 1, 0)
    n, k = signal._dims[-1], taps._dims[-1]
    # The outputs, as a range of those of the full convolution.
    start: Dim
    if mode == "full":
        start, count = 0, n + k - 1
    elif mode == "same":
        start, count = (least(n, k) - 1) // 2, greatest(n, k)
    elif mode == "valid":
        start, count = least(n, k) - 1, greatest(n, k) - least(n, k) + 1
    else:
        raise ValueError(f"mode must be 'full', 'same' or 'valid', not {mode!r}")
    mask = None
    trace = current()
    may_be_shorter = peek(n) < peek(k) or trace.is_general or trace.varies(n) or trace.varies(k)
    if mode != "valid" or may_be_shorter:
        widths = [*[(0, 0)] * last, (k - 1 - start, start + count - n)]
        mask = padding_mask(signal, widths)._window(last, k)
        signal = pad_with(signal, 0, widths)
    return _contract(
        signal._window(last, k), views.expand_dims(views.flip(taps, -1), -2), mask=mask
    )
