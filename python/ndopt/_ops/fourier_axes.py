"""Fourier transforms along several axes, one after another."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.array import Array, ArrayLike
from .._tracing.numbers import as_dim, peek
from .._tracing.operands import cast, deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import listed, some_axes
from .._tracing.trace import Dim, current
from .._tracing.tracer import Tracer
from .fourier import Norm, check_norm, transform


def _length(x: Tracer, axis: int, given: int | None) -> Dim | None:
    if given is None:
        return None
    length = as_dim(given)
    if peek(length) != -1:
        return length
    current().pin_size(length)
    return x._dims[axis]


def _transform_axes(
    a: ArrayLike,
    s: Sequence[int] | None,
    axes: Sequence[int] | None,
    norm: Norm,
    *,
    inverse: bool,
    real: bool = False,
) -> Tracer:
    """If it is `real`, that is the transform along the last of `axes`."""
    check_norm(norm)
    x = lift(a)
    if axes is None and s is not None:
        axes = range(-len(listed(s)), 0)
    chosen = some_axes(None if axes is None else tuple(listed(axes)), x.ndim, may_repeat=True)
    given = [None] * len(chosen) if s is None else listed(s)
    if len(given) != len(chosen):
        raise ValueError(f"s has {len(given)} lengths, but there are {len(chosen)} axes")
    if not chosen:
        if real:
            raise ValueError("a real transform needs at least one axis")
        return cast(x, x.dtype)
    lengths = [_length(x, axis, n) for axis, n in zip(chosen, given, strict=True)]
    if s is None and chosen[-1] in chosen[:-1] and not inverse:
        # A real transform shortens the axis, and NumPy pads it again.
        lengths = [x._dims[axis] for axis in chosen]
    order = [*range(len(chosen))]
    for k in order if real and inverse else reversed(order):
        is_real = real and k == order[-1]
        x = transform(x, lengths[k], chosen[k], norm, inverse=inverse, real=is_real)
    return x


@operation
def fftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """The `fft` of `a` along each of `axes`, which are first cut or padded to the lengths `s`.

    The default is every axis, or the last `len(s)`. A length of -1 keeps its axis as it is. `norm`
    and `out` are as for `fft`.

    >>> print(nd.fft.fftn([[1, 2], [3, 4]]).real)
    [[10. -2.]
     [-4.  0.]]
    """
    return deliver(_transform_axes(a, s, axes, norm, inverse=False), out)


@operation
def fft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`fftn`, with its parameters, by default along the last two axes.

    >>> print(nd.fft.fft2([[1, 2], [3, 4]]).real)
    [[10. -2.]
     [-4.  0.]]
    """
    return deliver(_transform_axes(a, s, axes, norm, inverse=False), out)


@operation
def ifftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `fftn`, with the same parameters.

    >>> print(nd.fft.ifftn([[10, -2], [-4, 0]]).real)
    [[1. 2.]
     [3. 4.]]
    """
    return deliver(_transform_axes(a, s, axes, norm, inverse=True), out)


@operation
def ifft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`ifftn`, with its parameters, by default along the last two axes.

    >>> print(nd.fft.ifft2([[10, -2], [-4, 0]]).real)
    [[1. 2.]
     [3. 4.]]
    """
    return deliver(_transform_axes(a, s, axes, norm, inverse=True), out)


@operation
def rfftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """The `rfft` along the last of `axes`, then the `fft` along the others.

    The parameters are those of `fftn`.

    >>> print(nd.fft.rfftn(nd.ones((2, 4))).real)
    [[8. 0. 0.]
     [0. 0. 0.]]
    """
    return deliver(_transform_axes(a, s, axes, norm, inverse=False, real=True), out)


@operation
def rfft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`rfftn`, with its parameters, by default along the last two axes.

    >>> print(nd.fft.rfft2(nd.ones((2, 4))).real)
    [[8. 0. 0.]
     [0. 0. 0.]]
    """
    return deliver(_transform_axes(a, s, axes, norm, inverse=False, real=True), out)


@operation
def irfftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `rfftn`. As with `irfft`, an odd length of the last axis needs `s`.

    The parameters are those of `fftn`.

    >>> print(nd.fft.irfftn([[6, 0], [0, 0]], s=(2, 3), axes=(0, 1)))
    [[1. 1. 1.]
     [1. 1. 1.]]
    """
    return deliver(_transform_axes(a, s, axes, norm, inverse=True, real=True), out)


@operation
def irfft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`irfftn`, with its parameters, by default along the last two axes.

    >>> print(nd.fft.irfft2([[6, 0], [0, 0]], s=(2, 3), axes=(0, 1)))
    [[1. 1. 1.]
     [1. 1. 1.]]
    """
    return deliver(_transform_axes(a, s, axes, norm, inverse=True, real=True), out)
