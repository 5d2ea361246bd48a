"""The method `at` of some elementwise functions, under which repeated indices all count."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import DType
from .._tracing.memory import uninitialized
from .._tracing.operands import Operand, assign, fitted, iota, kind_of, lift, operand, writable
from .._tracing.operation import operation
from .._tracing.trace import greatest, least
from .._tracing.tracer import Tracer
from . import elementwise, maths, reductions, views
from .gathers import Indexed, pick
from .scatters import check_indices, numbered, scatter
from .sorting import sort_with_positions
from .subscripts import items_of, select

_COMBINERS = {
    "add": "add",
    "subtract": "add",
    "multiply": "mul",
    "minimum": "min",
    "maximum": "max",
}
# A running product takes this many passes, each reaching this many times as far as the last.
_PASSES, _REACH = 8, 32


def _converted(name: str, value: Operand, dtype: DType) -> Operand:
    """As the destination's type, in which all the arithmetic is done."""
    common = dtypes.promote(dtype, kind_of(value))
    if name in ("minimum", "maximum") and common.kind == "c":
        raise TypeError(f"{name} does not take complex numbers, which have no order")
    if dtypes.is_integer(dtype) and dtypes.is_integer(dtypes.as_dtype(kind_of(value))):
        value = lift(value)
        if name in ("minimum", "maximum"):
            ours, theirs = np.iinfo(dtype), np.iinfo(value.dtype)
            value = maths.clip(value, max(ours.min, theirs.min), min(ours.max, theirs.max))
    elif not dtypes.can_cast(common, dtype, "same_kind"):
        raise TypeError(f"{name}.at cannot cast from {common} to {dtype} by the rule 'same_kind'")
    return value


def _running_products(keys: Tracer, factors: Array) -> Array:
    """Each factor times those before it in its run of equal keys."""
    count = keys._dims[0]
    # It is 1, but not as a constant, so that all passes share a kernel.
    reach: Any = greatest(least(count, 1), 1)
    for _ in range(_PASSES):
        taken = least((count + reach - 1) // reach, _REACH)
        earlier = iota([count, 1], 0) - iota([taken], 0) * lift(reach)
        places = [elementwise.maximum(earlier, 0)]
        counts = (earlier >= 0) & (pick(keys, [0], places, 0) == keys[:, None])
        terms = elementwise.where(counts, pick(factors, [0], places, 0), True)
        factors = reductions.prod(terms, 1, dtype=factors.dtype)
        reach = greatest(least(reach * _REACH, count), 1)
    return factors


def multiply_at(target: Indexed, value: Operand) -> None:
    """Products of floats round, so each element's factors are sorted out and taken in order."""
    x, wide = target.array, dtypes.widened(target.array.dtype)
    given = fitted(value, x.dtype, target.dims)
    x.traced_by.keep_equal(given._dims, target.dims, "there are {} factors for {} indices")
    factors = lift(views.reshape(given, -1), wide)
    keys = target._replace(array=numbered(x._dims)).gather()
    keys, order = sort_with_positions(lift(views.reshape(keys, -1)), 0)
    products = uninitialized(wide, keys._dims)
    in_order = _running_products(keys, pick(factors, [0], [order], 0))
    scatter(Indexed.of(products, [0], [order], 0), in_order, is_unordered=True)
    # The last update of each element has all its factors.
    scatter(target, lift(target.gather(), wide) * views.reshape(products, target.dims))


@operation
def _combine_at(
    name: str,
    destination: Array,
    axes: Sequence[int],
    indices: Sequence[ArrayLike],
    position: int,
    values: ArrayLike,
) -> None:
    x = writable(destination, "output array")
    value, kind = _converted(name, operand(values), x.dtype), _COMBINERS[name]
    if not indices:
        assign(x, lift(getattr(elementwise, name)(x, fitted(value, x.dtype, x._dims))))
    elif name == "subtract":
        scatter(Indexed.of(x, axes, indices, position), -lift(value, x.dtype), kind)
    elif kind == "mul" and x.dtype != dtypes.BOOL:
        multiply_at(Indexed.of(x, axes, indices, position), value)
    else:
        scatter(Indexed.of(x, axes, indices, position), value, "min" if kind == "mul" else kind)


def _method(name: str) -> Callable[[Array, Any, ArrayLike], None]:
    def at(x: Array, indices: Any, values: ArrayLike, /) -> None:
        """Combines `values` into `x[indices]` in place, each time that an index occurs.

        The result has the same bits on every run. `values` are first converted to the type of `x`.

        >>> x = nd.zeros(3, nd.int32)
        >>> nd.add.at(x, [2, 0, 2], [5, 6, 7])
        >>> print(x)
        [ 6  0 12]
        """
        if not isinstance(x, Array):
            raise TypeError(f"{name}.at writes to an array on a device, not a {type(x).__name__}")
        selection = select(x, items_of(indices))
        check_indices(selection)
        view, axes = selection.view, selection.axes
        _combine_at(name, view, axes, selection.indices, selection.position, values)

    return at


for _name in _COMBINERS:
    getattr(elementwise, _name).at = _method(_name)
