"""Whether arrays are equal, close or real."""

from __future__ import annotations

from typing import Any

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._ops import elementwise, reductions, views
from .._ops.inspection import finfo
from .._ops.views import as_array
from .._tracing.operands import lift, operand
from .._tracing.operation import operation


def _verdict(holds: Array) -> Any:
    """Python's own boolean, as NumPy gives, unless that is not known yet."""
    return holds if _native.current_trace() is not None else bool(holds)


@operation
def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`; with `equal_nan`, or both are NaN.

    >>> print(nd.isclose([1.0, 1.1], 1.000001))
    [ True False]
    """
    x, y = operand(a), operand(b)
    y = lift(y, dtypes.promote(y.dtype, float)) if isinstance(y, Array) else y * 1.0
    is_near = elementwise.abs(elementwise.subtract(x, y)) <= atol + rtol * abs(y)
    result = (is_near & elementwise.isfinite(y)) | elementwise.equal(x, y)
    return result | (elementwise.isnan(x) & elementwise.isnan(y)) if equal_nan else result


@operation
def _all_close(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike, atol: ArrayLike, equal_nan: bool
) -> Array:
    return reductions.all(isclose(a, b, rtol, atol, equal_nan))


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
) -> Any:
    """Whether `isclose` holds everywhere. It waits, except under `jit`, where it is a 0-d array.

    The parameters are those of `isclose`.

    >>> print(nd.allclose([1.0, 1.1], 1.0, atol=0.2))
    True
    """
    return _verdict(_all_close(a, b, rtol, atol, bool(equal_nan)))


@operation
def _all_equal(a: Array, b: Array, equal_nan: bool) -> Array:
    same = elementwise.equal(a, b)
    return reductions.all(
        same | (elementwise.isnan(a) & elementwise.isnan(b)) if equal_nan else same
    )


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> Any:
    """Whether `a1` and `a2` have the same shape and elements; with `equal_nan`, NaNs are equal.

    It waits, except under `jit`, where it may be a 0-d array.

    >>> print(nd.array_equal([1, 2], [1, 2]), nd.array_equal([1, 1], 1))
    True False
    """
    a, b = views.on_one_device(a1, a2)
    return a.shape == b.shape and _verdict(_all_equal(a, b, bool(equal_nan)))


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> Any:
    """`array_equal`, once `a1` and `a2` are broadcast together.

    >>> print(nd.array_equiv([1, 1], 1))
    True
    """
    a, b = views.on_one_device(a1, a2)
    is_compatible = all(
        1 in p or p[0] == p[1] for p in zip(a.shape[::-1], b.shape[::-1], strict=False)
    )
    return is_compatible and _verdict(_all_equal(a, b, False))


@operation
def isreal(x: ArrayLike) -> Array:
    """Whether the imaginary part of each element of `x` is zero.

    >>> print(nd.isreal([1 + 0j, 1j]))
    [ True False]
    """
    return views.imag(lift(x)) == 0


@operation
def iscomplex(x: ArrayLike) -> Array:
    """Whether the imaginary part of each element of `x` is not zero.

    >>> print(nd.iscomplex([1 + 0j, 1j]))
    [False  True]
    """
    return views.imag(lift(x)) != 0


def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """The real parts of `a` if all imaginary ones are below `tol`, or else `a`.

    A `tol` above 1 counts units of rounding. The type follows from the elements, so for complex
    numbers it waits, and cannot be traced.

    >>> print(nd.real_if_close([2 + 1e-20j]))
    [2.]
    """
    x = as_array(a)
    if x.dtype.kind != "c":
        return x
    return x.real if (abs(x.imag) < (tol * finfo(x).eps if tol > 1 else tol)).all() else x
