"""What the factorisations share. They work on stacks: arrays of matrices with one leading axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import FLOAT64, DType
from .._ops import elementwise, maths, reductions, views
from .._ops.guards import unless
from .._ops.products import conjugated
from .._programs.control import fori_loop
from .._tracing.operands import cast, iota, lift, spread
from .._tracing.trace import Dim
from .kernels import teams

INT32 = np.dtype(np.int32)


def working_type(*arrays: Array) -> DType:
    """As in NumPy, integers and booleans count as float64, and halves are refused."""
    types = [x.dtype if dtypes.is_inexact(x.dtype) else FLOAT64 for x in arrays]
    for dtype in types:
        if dtype.itemsize == 2:
            raise TypeError(f"array type {dtype} is unsupported in linalg")
    return dtypes.promote(*types)


def matrices(x: ArrayLike, *, is_square: bool = False) -> Array:
    x = lift(x)
    if x.ndim < 2:
        raise LinAlgError(
            f"{x.ndim}-dimensional array given. Array must be at least two-dimensional"
        )
    if is_square and x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"Last 2 dimensions of the array must be square, not {x.shape[-2:]}")
    return lift(x, working_type(x))


def doubled(x: Array) -> Array:
    return lift(x, dtypes.promote(x.dtype, FLOAT64))


def identity(shape: Sequence[int], dtype: DType) -> Array:
    return lift(iota(shape, len(shape) - 2, INT32) == iota(shape, len(shape) - 1, INT32), dtype)


def stacked(x: Array) -> Array:
    if x.ndim <= 3:
        return x[None] if x.ndim == 2 else x
    # As a value, which a loop can read whether or not the reshape is a view.
    return cast(lift(views.reshape(x, (math.prod(x.shape[:-2]), *x.shape[-2:]))), x.dtype)


def unstacked(x: Array, model: Array) -> Array:
    """With the leading axes of the matrices `model`."""
    return views.reshape(x, (*model.shape[:-2], *x.shape[1:]))


def in_memory(x: Array) -> Array:
    """`x` itself, where a kernel in a loop can read it."""
    x = lift(x)
    x.memory(is_written=False)
    return x


def stored(x: Array) -> Array:
    """A row-major copy in memory, so that a loop which writes it is traced only once."""
    copy = cast(lift(x), x.dtype)
    copy.memory(is_written=True)
    return copy


def stored_zeros(dtype: DType, dims: Sequence[Dim]) -> Array:
    return stored(spread(False, dtype, dims))


def adjoint(x: Array) -> Array:
    return conjugated(x).mT


def squared(x: Array) -> Array:
    """The squares of the absolute values."""
    return x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x


def offsets(x: Array) -> Array:
    """How far right of the diagonal each element of the last two axes is."""
    dims = x._dims[-2:]
    return iota(dims, 1, INT32) - iota(dims, 0, INT32)


def scale_of(x: Array, axes: tuple[int, ...]) -> Array:
    """A power of two near the largest element, so that dividing by it rounds nothing.

    It and its reciprocal are normal numbers.
    """
    parts = abs(x) if x.dtype.kind != "c" else elementwise.maximum(abs(x.real), abs(x.imag))
    precision = np.finfo(parts.dtype)
    tiny = float(precision.smallest_normal)
    most = maths.clip(reductions.max(parts, axes, keepdims=True), tiny, 0.5 / tiny)
    return (most.view(f"i{most.dtype.itemsize}") & -(1 << precision.nmant)).view(most.dtype)


def each_block(
    size: Dim, width: int, visit: Callable[[Any], None], *, is_reversed: bool = False
) -> None:
    """`for start in range(0, size, width): visit(start)`, compiled once."""
    if isinstance(size, int) and size <= width:
        if size:
            visit(0)
        return
    count: Any = (size + (width - 1)) // width
    fori_loop(0, count, lambda i, _: visit((count - 1 - i if is_reversed else i) * width), None)


def require_none(message: str, failures: Array, *results: Array) -> list[Array]:
    """Gives the results, or raises: now, or under `jit` when one of them is read."""
    if _native.current_trace() is None:
        if reductions.any(failures) if failures.ndim else failures:
            raise LinAlgError(message)
        return [*results]
    # A fault spoils all that a call writes, so the results need no pass of their own. But only
    # what is used is checked, hence a kernel that takes the flags and does nothing.
    flags = unless(failures, lift(failures, INT32), f"LinAlgError: {message}")
    teams.run(_ignore, [views.reshape(flags, (1, flags.size))], [], threads=1)
    return [*results]


def _ignore(team: teams.Team, x: teams.Operand) -> None:
    pass
