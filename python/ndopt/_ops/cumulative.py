"""Running totals, and the differences that undo them."""

from __future__ import annotations

import operator

from .._core.array import Array, ArrayLike
from .._core.dtypes import BOOL, DTypeLike
from .._tracing.operands import cast, deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import one_axis, resized
from .._tracing.trace import current
from .._tracing.tracer import Tracer, computed
from . import elementwise, manipulation, views
from .manipulation import pad_with
from .reductions import combiner, for_totals
from .views import along


def scan(kind: str, x: Tracer, axis: int | None, include_initial: bool) -> Tracer:
    if axis is None and x.ndim > 1:
        raise ValueError("an array of more than one dimension needs an axis")
    x = x._expand_dims([0]) if x.ndim == 0 else x
    axis = one_axis(0 if axis is None else axis, x.ndim)
    tensor = current().emit("nd.scan", [x.read()], kind=combiner(kind, x.dtype), axis=axis)
    result = computed(tensor, x.dtype, x._shape)
    if not include_initial:
        return result
    return pad_with(result, kind == "mul", [(int(k == axis), 0) for k in range(x.ndim)])


@operation
def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum of `x` along an axis; with `include_initial` it starts at 0.

    Only a vector needs no `axis`. `dtype` and `out` are as for `sum`.

    >>> print(nd.cumulative_sum([1, 2, 3], include_initial=True))
    [0 1 3 6]
    """
    return deliver(scan("add", for_totals(x, dtype, out), axis, include_initial), out)


@operation
def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product of `x` along an axis; with `include_initial` it starts at 1.

    Only a vector needs no `axis`. `dtype` and `out` are as for `prod`.

    >>> print(nd.cumulative_prod([1, 2, 3]))
    [1 2 6]
    """
    return deliver(scan("mul", for_totals(x, dtype, out), axis, include_initial), out)


@operation
def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumulative_sum` of `a` along `axis`, or by default of the flattened array.

    `dtype` and `out` are as for `sum`.

    >>> print(nd.cumsum([1, 2, 3]))
    [1 3 6]
    """
    return cumulative_sum(
        views.reshape(a, -1) if axis is None else a, axis=axis, dtype=dtype, out=out
    )


@operation
def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumulative_prod` of `a` along `axis`, or by default of the flattened array.

    `dtype` and `out` are as for `prod`.

    >>> print(nd.cumprod([1, 2, 3]))
    [1 2 6]
    """
    a = views.reshape(a, -1) if axis is None else a
    return cumulative_prod(a, axis=axis, dtype=dtype, out=out)


@operation
def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """The differences of neighbours along an axis, taken `n` times.

    `prepend` and `append` are first joined to `a` along `axis`.

    >>> print(nd.diff([1, 4, 9]))
    [3 5]
    """
    a, order = lift(a), operator.index(n)
    if order < 0:
        raise ValueError(f"order must be non-negative but got {order}")
    axis = one_axis(axis, a.ndim)
    result: Array = cast(a, a.dtype)
    if order > 0 and (prepend is not None or append is not None):
        edge = resized(a._dims, axis, 1)
        parts = [lift(part) for part in (prepend, a, append) if part is not None]
        result = manipulation.concat(
            [part._broadcast(edge) if part.ndim == 0 else part for part in parts], axis
        )
    subtract = elementwise.not_equal if result.dtype == BOOL else elementwise.subtract
    for _ in range(order):
        result = subtract(along(result, axis, (1, None, 1)), along(result, axis, (None, -1, 1)))
    return result
