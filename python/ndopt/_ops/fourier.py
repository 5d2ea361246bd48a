"""Fourier transforms along one axis."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._tracing.numbers import as_dim, peek
from .._tracing.operands import deliver, lift, spread
from .._tracing.operation import operation
from .._tracing.shapes import one_axis, resized
from .._tracing.trace import Dim, current
from .._tracing.tracer import Tracer, computed, computed_like
from . import elementwise
from .manipulation import pad_with
from .views import along

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

_COMPLEX64 = np.dtype(np.complex64)
_LONGEST = 2**29


def _fit(x: Tracer, axis: int, count: int) -> Tracer:
    """Cuts the axis to `count` elements, or pads it with zeros."""
    trace, size = current(), x._dims[axis]
    x = lift(along(x, axis, (None, count, 1)))
    if not trace.varies(size) and peek(size) >= count:
        # Padding would slow down every read.
        trace.pin_size(size)
        return x
    widths: list[list[Dim]] = [[0, 0] for _ in range(x.ndim)]
    widths[axis][1] = count - x._dims[axis]
    return pad_with(x, 0, widths)


def _scale(x: Tracer, factor: float) -> Tracer:
    """Part by part, so that an infinite part does not make the other NaN."""
    if factor == 1:
        return x
    trace, part = current(), dtypes.part_of(x.dtype)
    factors = spread(factor, part, x._dims).read()
    if x.dtype == part:
        return computed_like(trace.emit("nd.mul", [x.read(), factors]), part, x)
    parts = [trace.emit(name, [x.read()]) for name in ("nd.real_part", "nd.imag_part")]
    scaled = [trace.emit("nd.mul", [tensor, factors]) for tensor in parts]
    return computed_like(trace.emit("nd.complex", scaled), x.dtype, x)


def check_norm(norm: Norm) -> None:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")


def transform(
    a: ArrayLike, n: Dim | None, axis: int, norm: Norm, *, inverse: bool, real: bool = False
) -> Tracer:
    """One `nd.fft`, with the padding before it and the scaling after."""
    check_norm(norm)
    trace, x = current(), lift(a)
    axis, given = one_axis(axis, x.ndim), x.dtype
    if real and not inverse and given.kind == "c":
        raise TypeError(f"a real transform cannot take {given}; pass the real part, or use fft")
    wide = dtypes.promote(given if dtypes.is_inexact(given) else dtypes.FLOAT64, _COMPLEX64)
    x = lift(x, dtypes.part_of(wide) if real and not inverse else wide)

    takes_half = real and inverse
    length = trace.pin_size(x._dims[axis] if n is None else as_dim(n))
    if n is None and takes_half:
        length = 2 * (length - 1)
    if not 1 <= length <= _LONGEST:
        raise ValueError(
            f"invalid number of FFT data points ({length}); it must be 1 to {_LONGEST}"
        )
    if n is not None:
        x = _fit(x, axis, length // 2 + 1 if takes_half else length)

    flags = {name: True for name, holds in (("inverse", inverse), ("real", real)) if holds}
    tensor = trace.emit("nd.fft", [x.read()], None, element=None, axis=axis, length=length, **flags)
    count = length // 2 + 1 if real and not inverse else length
    dtype = dtypes.part_of(wide) if takes_half else wide
    result = computed(tensor, dtype, resized(x._shape, axis, count))
    if norm == "ortho":
        result = _scale(result, 1 / math.sqrt(length))
    elif inverse != (norm == "forward"):
        result = _scale(result, 1 / length)
    # As in NumPy, a real result of halves is in halves.
    is_half = dtypes.is_inexact(given) and given.itemsize == 2
    return lift(result, given) if takes_half and is_half else result


def _opposite(norm: Norm) -> Norm:
    check_norm(norm)
    if norm == "ortho":
        return norm
    return "backward" if norm == "forward" else "forward"


@operation
def fft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The discrete Fourier transform of `a` along `axis`, first cut or padded to `n` points.

    `norm` says which direction divides by `n`: `"backward"`, the default, `"forward"`, or with
    `"ortho"` both by its square root. The result goes to `out`, if that is given.

    Halves and singles are transformed in `complex64`, and all else in `complex128`. NumPy uses
    doubles for singles too unless it scales them; cast first to get that.

    >>> print(nd.fft.fft([1, 2, 3, 4]))
    [10.+0.j -2.+2.j -2.+0.j -2.-2.j]
    """
    return deliver(transform(a, n, axis, norm, inverse=False), out)


@operation
def ifft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `fft`, with the same parameters.

    >>> print(nd.fft.ifft([10, -2 + 2j, -2, -2 - 2j]).real)
    [1. 2. 3. 4.]
    """
    return deliver(transform(a, n, axis, norm, inverse=True), out)


@operation
def rfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The first `n // 2 + 1` elements of the `fft` of a real signal, with the same parameters.

    >>> print(abs(nd.fft.rfft([0, 1, 0, -1])))
    [0. 2. 0.]
    """
    return deliver(transform(a, n, axis, norm, inverse=False, real=True), out)


@operation
def irfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `rfft`: a real signal of `n` points, by default `2 * (a.shape[axis] - 1)`.

    So one of odd length needs its `n`. The other parameters are those of `fft`.

    >>> print(nd.fft.irfft(nd.fft.rfft([1, 2, 6]), 3))
    [1. 2. 6.]
    """
    return deliver(transform(a, n, axis, norm, inverse=True, real=True), out)


@operation
def hfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The real `fft` of a Hermitian signal, given its first half. Parameters are as for `irfft`.

    >>> print(nd.fft.hfft([1, 2, 3]))
    [ 8. -2.  0. -2.]
    """
    conjugate = elementwise.conj(lift(a))
    return deliver(transform(conjugate, n, axis, _opposite(norm), inverse=True, real=True), out)


@operation
def ihfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `hfft`. Parameters are as for `rfft`.

    >>> print(nd.fft.ihfft([8, -2, 0, -2]).real)
    [1. 2. 3.]
    """
    spectrum = transform(a, n, axis, _opposite(norm), inverse=False, real=True)
    return deliver(elementwise.conj(spectrum), out)
