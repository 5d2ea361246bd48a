"""What operations do to their operands: lifting to tracers, casting, broadcasting and storing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _native
from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import INT64, DType, Kind, as_dtype, name_of
from .._core.host import require_plain, wrap_operand
from . import shapes
from .numbers import Number, derive, is_number, peek
from .trace import Dim, Size, current
from .tracer import Tracer, captured, computed, computed_like, constant, gathered

# A `Tracer`, or a number, which has no precision or shape until it meets the other operands.
Operand: TypeAlias = Any


def operand(item: Any) -> Operand:
    if isinstance(item, Tracer) or is_number(item):
        return item
    if isinstance(item, Array):
        return captured(item)
    if isinstance(item, Size):
        index = item.trace.index(item)
        return fill(current().emit("arith.index_cast", [index], element="int64"), INT64, ())
    if isinstance(item, np.ndarray):
        wrap_operand(item)
    return from_data(item)


def from_data(data: Any, dtype: DType | None = None) -> Tracer:
    """`asarray`, while a function is traced."""
    data = stack_traced(data, dtype) if isinstance(data, (list, tuple)) else data
    if isinstance(data, (Array, Number)):
        return lift(data, dtype)
    return constant(np.asarray(require_plain(data), dtype))


def stack_traced(items: Any, dtype: DType | None = None) -> Any:
    """Nested sequences as one tracer if they hold anything traced, or else as they are."""
    leaves: list[Any] = []
    values = _native.map_tree(items, lambda leaf: leaves.append(leaf) or peek(leaf))  # type: ignore[func-returns-value]
    if not any(isinstance(leaf, (Array, Number)) for leaf in leaves):
        return items
    has_slots = any(isinstance(leaf, Number) and leaf.slot is not None for leaf in leaves)
    if has_slots and all(map(is_number, leaves)) and not current().standalone:
        example = np.asarray(values, dtype)
        return gathered(leaves, example.shape, as_dtype(example.dtype))
    return stack_tracers([from_data(item, dtype) for item in items], 0)


def stack_tracers(parts: Sequence[Tracer], axis: int) -> Tracer:
    first, *others = map(shapes.loosened, parts)
    if not all(shapes.may_equal(first, other) for other in others):
        raise ValueError("all input arrays must have the same shape")
    return join([x._expand_dims([axis]) for x in parts], axis)


def join(parts: Sequence[Tracer], axis: int) -> Tracer:
    shape = shapes.concatenated(parts, axis)
    dtype = dtypes.promote(*(x.dtype for x in parts))
    tensor = current().emit("nd.concat", [lift(x, dtype).read() for x in parts], axis=axis)
    return computed(tensor, dtype, shape)


def is_weak(item: Any) -> bool:
    """Whether it is a tracer that stands for a Python number."""
    return isinstance(item, Tracer) and item.weak_kind is not None


def kind_of(item: Operand) -> Kind:
    if isinstance(item, Tracer) and item.weak_kind is not None:
        return item.weak_kind
    return item.dtype if isinstance(item, Array) else dtypes.kind_of_number(peek(item))


def lift(item: Any, dtype: DType | None = None) -> Tracer:
    """Anything array-like as a tracer, which may share its elements."""
    if not isinstance(item, Tracer) and not isinstance(item := operand(item), Tracer):
        if dtype is None and (saved := current().saved_numbers):
            saved.require_kind(item)
        return spread(item, dtypes.as_dtype(kind_of(item)) if dtype is None else dtype, ())
    if dtype is None or dtype == item.dtype:
        return item
    item.require_fits(dtype)
    return cast(item, dtype)


def cast(x: Tracer, dtype: DType) -> Tracer:
    """Always a new array."""
    tensor = x.read()
    if dtype != x.dtype:
        tensor = current().emit("nd.cast", [tensor], element=name_of(dtype))
    return computed_like(tensor, dtype, x)


def scalar(number: Any, dtype: DType) -> int:
    kind = kind_of(number)
    if isinstance(kind, np.dtype) and kind != dtype and isinstance(peek(number), np.generic):
        return current().emit("nd.cast", [scalar(number, kind)], element=name_of(dtype))
    if kind is float and dtypes.is_integer(dtypes.unpacked(dtype)):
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
    if isinstance(item, Number) and (saved := item.trace.saved_numbers):
        array = saved.as_array(item, dtype)
        item = item if array is None else array
    if not isinstance(item, Tracer):
        return fill(scalar(item, dtype), dtype, dims)
    x = lift(item, dtype)
    if x.ndim == len(dims) and 1 not in x._shape and not x.traced_by.is_general:
        return x
    target = list(dims)
    grows = x.ndim != len(dims)
    for axis in range(-x.ndim, 0):
        if x._shape[axis] != 1 and not x.traced_by.is_general:
            # Its own size, so that the compiler knows the stride to stay.
            target[axis] = x._dims[axis]
        else:
            grows |= x._dims[axis] != dims[axis]
    return x._broadcast(target) if grows else x


def align(operands: Sequence[Operand], types: Sequence[DType]) -> tuple[list[int], Tracer]:
    """Casts and broadcasts them to tensors of one shape. Also gives an array of that shape."""
    arrays = [x for x in operands if isinstance(x, Tracer)]
    if not arrays or not _are_aligned(arrays):
        dims = shapes.common_dims(arrays)
        arrays = [spread(x, dtype, dims) for x, dtype in zip(operands, types, strict=False)]
        model = arrays[0]
        if model._shape != tuple(map(peek, dims)):
            # It has a size from data, which another operand knows better.
            model = computed(model.read(), model.dtype, dims)
        return [x.read() for x in arrays], model
    model, tensors = arrays[0], []
    for x, dtype in zip(operands, types, strict=False):
        tensors.append(lift(x, dtype).read() if isinstance(x, Tracer) else _fill(x, dtype, model))
    return tensors, model


def _are_aligned(arrays: Sequence[Tracer]) -> bool:
    """Whether none is broadcast, in any call that the trace serves."""
    first = arrays[0]
    if len(arrays) == 1:
        return True
    is_rigid = 1 not in first._shape and not first.traced_by.is_general
    return is_rigid and all(x._shape == first._shape for x in arrays)


def _fill(number: Operand, dtype: DType, model: Tracer) -> int:
    """A tensor in the shape of `model`, which holds the number everywhere."""
    if model.traced_by.standalone and isinstance(number, Number):
        return spread(number, dtype, model._dims).read()
    value, fills = scalar(number, dtype), model.memo.fills
    if value not in fills:
        fills[value] = current().emit("nd.fill", [value], model._dims)
    return fills[value]


def writable(destination: Any, complaint: str) -> Tracer:
    if not isinstance(destination, Array):
        raise TypeError(
            f"cannot write to a {type(destination).__name__} here; pass an array as an argument"
        )
    if not destination._mutable:
        raise ValueError(f"{complaint} is read-only")
    return lift(destination)


def fitted(value: Operand, dtype: DType, dims: Sequence[Dim]) -> Tracer:
    """What is written when `value` is assigned to an array of that type and shape."""
    if isinstance(value, Tracer):
        shapes.require_assignable(shapes.loosened(value), shapes.loosened_dims(dims))
        if (extra := value.ndim - len(dims)) > 0:
            complaint = "could not broadcast a leading axis of size {} into size {}"
            value.traced_by.keep_equal(value._dims[:extra], [1] * extra, complaint)
            value = value._slice([0] * extra)
    return spread(value, dtype, dims)


def assign(destination: Tracer, value: Operand) -> None:
    destination.write(fitted(value, destination.dtype, destination._dims))


def out_of(out: Any) -> Any:
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def accumulating(dtype: DType, out: Any) -> DType:
    """The type in which NumPy adds up elements whose total goes to `out`."""
    out = out_of(out)
    return dtypes.promote(dtype, out.dtype) if isinstance(out, Array) else dtype


def deliver(result: Array, out: Any, *, broadcasts: bool = False) -> Array:
    """What a function with an `out` parameter returns."""
    if out is None:
        return result
    out = out_of(out)
    destination = writable(out, "output array")
    if not dtypes.can_cast(result.dtype, destination.dtype, "same_kind"):
        raise TypeError(
            f"cannot cast the output from {result.dtype} to {destination.dtype} "
            "with casting rule 'same_kind'"
        )
    given, wanted = shapes.loosened(result), shapes.loosened(destination)
    shape = shapes.broadcast(given, wanted) if broadcasts else given
    if not shapes.may_equal(shape, wanted):
        raise ValueError(f"the output has shape {destination._shape}, but the result {shape}")
    if not broadcasts:
        complaint = "the output has an axis of size {}, but the result {}"
        current().keep_equal(destination._dims, result._dims, complaint)
    assign(destination, lift(result))
    delivered: Array = out
    return delivered
