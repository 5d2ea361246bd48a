"""What operations do to their operands: lifting to tracers, casting, broadcasting and storing."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

import ndopt as nd

from . import _dtypes, _saved_numbers
from ._array import Array
from ._dtypes import INT64, DType, Kind, name_of
from ._host import wrap_operand
from ._symbols import Dim, Number, Size, broadcast, derive, is_number, peek
from ._trace import current
from ._tracer import Tracer, captured, computed

# A `Tracer`, or a number, which has no precision or shape until it meets the other operands.
Operand: TypeAlias = Any


def operand(item: Any) -> Operand:
    if is_number(item) or isinstance(item, Tracer):
        return item
    if isinstance(item, Array):
        return captured(item)
    if isinstance(item, Size):
        index = item.trace.index(item)
        return fill(current().emit("arith.index_cast", [index], element="int64"), INT64, ())
    if isinstance(item, np.ndarray):
        wrap_operand(item)
    return operand(nd.asarray(item))


def kind_of(item: Operand) -> Kind:
    return item.dtype if isinstance(item, Array) else _dtypes.kind_of_number(peek(item))


def lift(item: Any, dtype: DType | None = None) -> Tracer:
    """Anything array-like as a tracer, which may share its elements."""
    item = operand(item)
    if not isinstance(item, Tracer):
        if dtype is None and current().standalone:
            _saved_numbers.require_kind(item)
        return spread(item, _dtypes.as_dtype(kind_of(item)) if dtype is None else dtype, ())
    return item if dtype is None or dtype == item.dtype else cast(item, dtype)


def cast(x: Tracer, dtype: DType) -> Tracer:
    """Always a new array."""
    tensor = x.read()
    if dtype != x.dtype:
        tensor = current().emit("nd.cast", [tensor], element=name_of(dtype))
    return computed(tensor, dtype, x._shape)


def scalar(number: Any, dtype: DType) -> int:
    kind = kind_of(number)
    if isinstance(kind, np.dtype) and kind != dtype and isinstance(peek(number), np.generic):
        return current().emit("nd.cast", [scalar(number, kind)], element=name_of(dtype))
    if kind is float and _dtypes.is_integer(dtype):
        number = derive(int, number)
    return number.scalar(dtype) if isinstance(number, Number) else current().literal(number, dtype)


def fill(value: int, dtype: DType, dims: Sequence[Dim]) -> Tracer:
    # The shadow comes first, for NumPy's words on a bad shape.
    result = computed(value, dtype, dims)
    result.buffer.value = current().emit("nd.fill", [value], dims)
    return result


def iota(dims: Sequence[Dim], axis: int, dtype: DType = INT64) -> Tracer:
    result = computed(-1, dtype, dims)
    result.buffer.value = current().emit(
        "nd.iota", [], dims, axis=axis, element_type=name_of(dtype)
    )
    return result


def spread(item: Operand, dtype: DType, dims: Sequence[Dim]) -> Tracer:
    """Casts and broadcasts; the op that takes the result compares the other sizes at launch."""
    if isinstance(item, Number) and item.trace.standalone:
        array = _saved_numbers.as_array(item, dtype)
        item = item if array is None else array
    if not isinstance(item, Tracer):
        return fill(scalar(item, dtype), dtype, dims)
    x = lift(item, dtype)
    target = list(dims)
    grows = x.ndim != len(dims)
    for axis in range(-x.ndim, 0):
        if x._shape[axis] != 1 and not x.trace.is_general:
            # Its own size, so that the compiler knows the stride to stay.
            target[axis] = x._dims[axis]
        else:
            grows |= x._dims[axis] != dims[axis]
    return x._broadcast(target) if grows else x


def common_dims(items: Sequence[Any]) -> list[Dim]:
    """The shape that the arrays among `items` broadcast to."""
    arrays = [item for item in items if isinstance(item, Array)]
    dims = []
    for axis in range(-max((x.ndim for x in arrays), default=0), 0):
        sizes = [x._dims[axis] for x in arrays if x.ndim >= -axis]
        if len({peek(size) for size in sizes} - {1}) > 1:
            shapes = " ".join(str(x._shape).replace(" ", "") for x in arrays)
            raise ValueError(f"operands could not be broadcast together with shapes {shapes}")
        if any(isinstance(size, Size) and size.trace.is_general for size in sizes):
            dims.append(functools.reduce(broadcast, sizes))
        else:
            # A size that is 1 only in this call is the better guess at what other calls have.
            dims.append(max(sizes, key=lambda size: (peek(size) != 1, isinstance(size, Size))))
    return dims


def writable(destination: Any, complaint: str) -> Tracer:
    if not isinstance(destination, Array):
        raise TypeError(
            f"cannot write to a {type(destination).__name__} here; pass an array as an argument"
        )
    if not destination._mutable:
        raise ValueError(f"{complaint} is read-only")
    return lift(destination)


def assign(destination: Tracer, value: Operand) -> None:
    shape = destination._shape
    if isinstance(value, Tracer):
        given = value._shape
        extra = max(value.ndim - destination.ndim, 0)
        pairs = zip(reversed(given), reversed((1,) * extra + shape), strict=False)
        if any(size not in (1, wanted) for size, wanted in pairs):
            raise ValueError(
                f"could not broadcast input array from shape {given} into shape {shape}"
            )
        value = lift(nd.squeeze(value, tuple(range(extra)))) if extra else value
    destination.write(spread(value, destination.dtype, destination._dims))


def out_of(out: Any) -> Any:
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def accumulating(dtype: DType, out: Any) -> DType:
    """The type in which NumPy adds up elements whose total goes to `out`."""
    out = out_of(out)
    return _dtypes.promote(dtype, out.dtype) if isinstance(out, Array) else dtype


def deliver(result: Array, out: Any, *, broadcasts: bool = False) -> Array:
    """What a function with an `out` parameter returns."""
    if out is None:
        return result
    out = out_of(out)
    destination = writable(out, "output array")
    if not _dtypes.can_cast(result.dtype, destination.dtype, "same_kind"):
        raise TypeError(
            f"cannot cast the output from {result.dtype} to {destination.dtype} "
            "with casting rule 'same_kind'"
        )
    shape = tuple(map(peek, common_dims([result, destination]))) if broadcasts else result._shape
    if shape != destination._shape:
        raise ValueError(f"the output has shape {destination._shape}, but the result {shape}")
    if not broadcasts:
        complaint = "the output has an axis of size {}, but the result {}"
        current().keep_equal(destination._dims, result._dims, complaint)
    assign(destination, lift(result))
    delivered: Array = out
    return delivered
