"""The arrays that a function sees while it is traced."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
import os
import sys
import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._core import trees
from .._core.array import Array, HostArray, Shape, captured_arrays, shadow, wrap_host
from .._core.dtypes import DType, Kind, name_of, named
from .._core.extension import PACKAGE
from .._native import Device
from .numbers import Extent, peek, record
from .trace import ESCAPED, Dim, Scope, Size, Trace, current

_NUMPY = os.path.dirname(np.__file__)
# Elements whose copy in each call soon outweighs a trace for each shape.
_FEWEST_COSTLY_TO_COPY = 1 << 22
WHOLE = (None, None, 1)
_LEFT_ITS_BLOCK = (
    "an array that was made in a loop or a branch is used outside it; return it from the function "
    "that made it"
)

# Traces of any function share the device's copy of equal constants.
_constants: weakref.WeakValueDictionary[Hashable, Array] = weakref.WeakValueDictionary()


@dataclasses.dataclass(eq=False, slots=True)
class Buffer:
    """What an array shares with its views: a tensor until part of it is written, then memory."""

    value: int
    in_memory: bool = False
    # Where the memory is the caller's: a position among the leaves, or a captured array.
    origin: int | Array | None = None
    # Whether the array is row-major in every call if it is in this one.
    has_known_layout: bool = True
    writes: int = 0
    scope: Scope = dataclasses.field(default_factory=lambda: current().scope)

    def count_writes(self, trace: Trace) -> int:
        """So far, of those that may have changed it."""
        return trace.scope_changes + (self.writes if self.origin is None else trace.outer_stores)

    def sources(self) -> Sequence[Tracer]:
        """The arrays that it is a part of."""
        return ()

    def refresh(self) -> None:
        """Precedes each use."""

    def publish(self, whole: Tracer) -> None:
        """Follows each write."""


class NeedsMemory(BaseException):
    """A loop or a branch needs an array from outside to be put in memory before it."""

    def __init__(self, array: Tracer) -> None:
        self.array = array


class View(NamedTuple):
    # The method of `Array` that takes it.
    method: str
    arguments: tuple[Any, ...]
    # The op, unless the view is the whole array.
    name: str | None
    integers: tuple[Dim | None, ...] | None
    attributes: dict[str, Any]
    # Whether it is row-major if its source is.
    keeps_order: bool

    def shaping_integers(self) -> Sequence[Dim | None]:
        """Those that decide its sizes and strides. A subscript that drops an axis does not."""
        if self.method != "_slice":
            return self.integers or ()
        return [n for part in self.arguments[0] if isinstance(part, tuple) for n in part]


class Memo:
    """What has been emitted for an array. Equal views of one array share it."""

    __slots__ = ("dims", "fills", "memory", "tensor", "version", "views")

    def __init__(self, fills: dict[int, int] | None = None) -> None:
        self.dims: tuple[Dim, ...] | None = None
        # The elements as they were last read, and the state of the buffer then.
        self.tensor = -1
        self.version: tuple[int, int] | None = None
        # The buffer's memory when this part of it was last written, and that part.
        self.memory: tuple[int, int] | None = None
        # By a method and its arguments: the layout, the step and the memo of the result.
        self.views: dict[Hashable, tuple[Array, View, Memo]] = {}
        # By a scalar: a tensor of this shape that is full of it. Elementwise results share these.
        self.fills = {} if fills is None else fills


class Tracer(Array):
    """Its own layout has no memory behind it, and mirrors the array of the traced call."""

    _is_traced = True
    # The base's properties make a new object each time.
    _shape: tuple[int, ...] = ()
    dtype = property(operator.attrgetter("_dtype"))
    # For one that stands for a Python number: its class, and an integer's value if the host has it.
    weak_kind: Kind | None = None
    host_index: Dim | None = None
    # For a 0-d integer that is a sum, a difference or a product: the op and its operands.
    formula: tuple[str, Sequence[Any]] | None = None

    def __init__(
        self,
        layout: Array,
        trace: Trace,
        buffer: Buffer,
        parent: tuple[Tracer, View] | None = None,
        memo: Memo | None = None,
    ) -> None:
        _native.Array.__init__(self, layout)
        self._shape, self._dtype = layout._shape, named(layout._type)
        self.traced_by = trace
        self.buffer = buffer
        self.parent = parent
        self.memo = memo or Memo()
        # For each reshape on the way here that is a view in some calls and a copy in others: its
        # source, and the writes until then. Which it is shows only if either side is written.
        self.chances: tuple[tuple[Tracer, int], ...] = parent[0].chances if parent else ()
        self._is_always_row_major: bool = (
            parent[1].keeps_order and parent[0]._is_always_row_major
            if parent
            else buffer.has_known_layout and layout._row_major
        )

    def _lineage(self) -> list[Tracer]:
        """Itself, what it is a view of, and so on."""
        arrays = [self]
        while parent := arrays[-1].parent:
            arrays.append(parent[0])
        return arrays

    def steps(self) -> list[View]:
        """The views that lead here from the whole array."""
        return [array.parent[1] for array in self._lineage() if array.parent][::-1]

    def pin_layout(self) -> None:
        """Keeps the trace for calls in which this array has the strides that it has now."""
        self.traced_by.pin_layouts()
        chances, self.chances = self.chances, ()
        *_, whole = self._lineage()
        integers = [integer for step in self.steps() for integer in step.shaping_integers()]
        for size in (*whole._dims, *integers):
            if isinstance(size, Size):
                operator.index(size)
        for source in (*(source for source, _ in chances), *self.buffer.sources()):
            source.pin_layout()

    def read(self) -> int:
        """The tensor that holds the elements as they are now."""
        trace, buffer = self.traced_by, self.buffer
        trace.require_current()
        if buffer.scope.is_closed:
            raise TypeError(_LEFT_ITS_BLOCK)
        for source, count in self.chances:
            if source.buffer.count_writes(trace) != count:
                self.pin_layout()
        buffer.refresh()
        version = (buffer.value, trace.stores if buffer.in_memory else 0)
        array, outdated = self, []
        while array.memo.version != version and array.parent:
            outdated.append((array.memo, array.parent[1]))
            array = array.parent[0]
        if array.memo.version != version:
            whole = trace.emit("nd.load", [buffer.value]) if buffer.in_memory else buffer.value
            array.memo.tensor, array.memo.version = whole, version
        tensor = array.memo.tensor
        while outdated:
            memo, view = outdated.pop()
            memo.tensor = tensor = self._apply(tensor, view)
            memo.version = version
        return tensor

    def write(self, source: Tracer) -> None:
        """`source` has this array's type and shape."""
        trace, buffer = self.traced_by, self.buffer
        trace.require_current()
        if self.chances:
            self.pin_layout()
        tensor = source.read()
        buffer.refresh()
        self._require_changeable()
        if self.parent is None and not buffer.in_memory:
            # The broadcast is what has the launch compare the shapes.
            buffer.value = trace.emit("nd.broadcast", [tensor], self._dims)
        else:
            trace.emit("nd.store", [tensor, self.memory(is_written=True)])
        self.note_write()

    def memory(self, *, is_written: bool, keeps_elements: bool = True) -> int:
        """The view that holds the elements. The whole buffer stays in memory from here on."""
        builder, buffer, memo = self.traced_by.builder, self.buffer, self.memo
        self._require_changeable()
        if not buffer.in_memory:
            buffer.value = builder.create_memory(buffer.value, keeps_elements)
            buffer.in_memory = True
        if memo.memory is not None and memo.memory[0] == buffer.value:
            return memo.memory[1]
        if is_written:
            builder.allow_writes(buffer.value)
        part = functools.reduce(self._apply, self.steps(), buffer.value)
        if is_written:
            memo.memory = (buffer.value, part)
        return part

    def _require_changeable(self) -> None:
        """Only its own block can give a buffer another value."""
        buffer = self.buffer
        if buffer.scope.is_closed:
            raise TypeError(_LEFT_ITS_BLOCK)
        if (
            buffer.scope is not self.traced_by.scope
            and not buffer.in_memory
            and not buffer.sources()
        ):
            raise NeedsMemory(self._lineage()[-1])

    def require_fits(self, dtype: DType) -> None:
        """Precedes a conversion that NumPy would refuse for a Python integer out of range."""

    def note_write(self) -> None:
        """Follows whatever changes the elements."""
        trace, buffer = self.traced_by, self.buffer
        trace.writes_captured |= isinstance(buffer.origin, Array)
        trace.stores += buffer.in_memory
        buffer.writes += 1
        trace.outer_stores += buffer.origin is not None
        buffer.publish(self._lineage()[-1])

    def _apply(self, source: int, view: View) -> int:
        if view.name is None:
            return source
        return self.traced_by.emit(view.name, [source], view.integers, **view.attributes)

    @property
    def _dims(self) -> tuple[Dim, ...]:
        if self.memo.dims is None:
            trace, tensor = self.traced_by, self.read()
            dims: list[Any] = trace.builder.shape(tensor)
            for axis, size in enumerate(self._shape):
                if dims[axis] is None:
                    emit = functools.partial(trace.emit, "nd.dim", [tensor], axis=axis)
                    dims[axis] = Size(trace, size, emit)
            self.memo.dims = tuple(dims)
        return self.memo.dims

    @property
    def shape(self) -> tuple[int, ...]:
        sizes: list[Any] = [
            Extent(size)
            if isinstance(size, Size)
            and (self.traced_by.varies(size) or self.traced_by.numbers_behind(size))
            else int(size)
            for size in self._dims
        ]
        return tuple(sizes)

    @shape.setter
    def shape(self, shape: Shape) -> None:
        raise AttributeError(
            "the shape of a traced array cannot be set; write x = x.reshape(shape)"
        )

    @property
    def size(self) -> int:
        dims: list[Any] = [*self._dims]
        count: Any = math.prod(dims)
        return Extent(count) if self.traced_by.varies(count) else super().size  # type: ignore[return-value]

    @property
    def strides(self) -> tuple[int, ...]:
        self.pin_layout()
        return self._strides

    @property
    def device(self) -> Device:
        self.traced_by.require_current()
        return self.traced_by.device

    def _download(self) -> HostArray:
        raise TypeError(ESCAPED)

    def __repr__(self) -> str:
        return f"<traced {self.dtype} array of shape {self._shape}>"

    __str__ = __repr__

    def _is_same_view(self, other: Array) -> bool:
        return (
            isinstance(other, Tracer)
            and self.buffer is other.buffer
            and self.steps() == other.steps()
        )

    def _seen_view(self, method: str, *arguments: Hashable) -> Tracer | None:
        """An equal view has been taken before, so this one needs no op until it is read."""
        self.traced_by.require_current()
        if (seen := self.memo.views.get((method, arguments))) is None:
            return None
        layout, view, memo = seen
        return Tracer(layout, self.traced_by, self.buffer, (self, view), memo)

    def _view(
        self,
        method: str,
        arguments: tuple[Hashable, ...],
        name: str | None,
        integers: Sequence[Dim | None] | None = None,
        *,
        keeps_order: bool = False,
        **attributes: Any,
    ) -> Tracer:
        if (result := self._seen_view(method, *arguments)) is not None:
            return result
        integers = None if integers is None else tuple(integers)
        values = (
            _native.map_tree(arguments, peek) if Size in map(type, integers or ()) else arguments
        )
        layout = self.traced_by.attempt(getattr(_native.Array, method), (self, *values))
        view = View(method, arguments, name, integers, attributes, keeps_order)
        result = Tracer(layout, self.traced_by, self.buffer, (self, view))
        # Even if nothing else reads it, the launch must check it.
        result.read()
        self.memo.views[method, arguments] = (layout, view, result.memo)
        return result

    def _slice(self, subscripts: Sequence[Any], /) -> Tracer:
        subscripts = tuple(subscripts)
        if (result := self._seen_view("_slice", subscripts)) is not None:
            return result
        integers: list[Dim | None] = []
        # Rows, or consecutive parts of one row, lie together.
        is_whole, keeps_order, has_range = True, True, False
        for subscript in subscripts:
            is_range = isinstance(subscript, tuple)
            integers += subscript if is_range else (subscript, None, None)
            is_whole &= subscript == WHOLE
            keeps_order &= subscript == WHOLE if has_range else not is_range or subscript[2] == 1
            has_range |= is_range
        name = None if is_whole else "nd.slice"
        return self._view("_slice", (subscripts,), name, integers, keeps_order=keeps_order)

    def _expand_dims(self, axes: Sequence[int], /) -> Tracer:
        axes = tuple(axes)
        return self._view("_expand_dims", (axes,), "nd.expand_dims", keeps_order=True, axes=axes)

    def _transpose(self, axes: Sequence[int], /) -> Tracer:
        return self._view("_transpose", (tuple(axes),), "nd.transpose", axes=tuple(axes))

    def _broadcast(self, sizes: Sequence[Dim], /) -> Tracer:
        return self._view("_broadcast", (tuple(sizes),), "nd.broadcast", sizes)

    def _try_reshape(self, sizes: Sequence[Dim], /) -> Tracer | None:
        if self.traced_by.attempt(super()._try_reshape, (list(map(peek, sizes)),)) is None:
            return None
        # Literal sizes say nothing of which axes they split, so the compiler would make a copy.
        splits = 1 < self.ndim < len(sizes) and all(isinstance(size, int) for size in sizes)
        is_costly = not self._row_major and math.prod(self._shape) >= _FEWEST_COSTLY_TO_COPY
        if splits and is_costly and not self.traced_by.is_general:
            self.traced_by.pin_sizes()
        view = self._view("_try_reshape", (tuple(sizes),), "nd.reshape", sizes, keeps_order=True)
        # One axis can be split whatever its stride.
        return view if self.ndim <= 1 else self._leave_to_chance(view)

    def copy_for_lack_of_view(self) -> Tracer:
        return self._leave_to_chance(computed(self.read(), self.dtype, self._shape))

    def _leave_to_chance(self, result: Tracer) -> Tracer:
        if not self._is_always_row_major:
            result.chances = (*self.chances, (self, self.buffer.count_writes(self.traced_by)))
        return result

    def _diagonal(self, rows: int, columns: int, offset: Dim, /) -> Tracer:
        arguments = (rows, columns, offset)
        return self._view("_diagonal", arguments, "nd.diagonal", [offset], axes=[rows, columns])

    def _window(self, axis: int, length: Dim, /) -> Tracer:
        return self._view("_window", (axis, length), "nd.window", [length], axis=axis)

    def _real(self) -> Tracer:
        return self._view("_real", (), "nd.real")

    def _imag(self) -> Tracer:
        return self._view("_imag", (), "nd.imag")

    def _bitcast(self, type: str, /) -> Tracer:
        return self._view("_bitcast", (type,), "nd.bitcast", element_type=type)


class HostTracer(Tracer):
    """Stands for a NumPy array in an object, which methods may test for."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        is_ours = sys._getframe(1).f_code.co_filename.startswith((PACKAGE, _NUMPY))
        return HostTracer if is_ours else np.ndarray


# Python's own messages name the class.
Tracer.__name__ = HostTracer.__name__ = "Array"


# Most arrays of a long program have the layout of an earlier one.
_row_major = functools.lru_cache(maxsize=1024)(shadow)


def computed(tensor: int, dtype: DType, shape: Sequence[Dim]) -> Tracer:
    """A new array that holds `tensor`."""
    return Tracer(_row_major(dtype, tuple(map(peek, shape))), current(), Buffer(tensor))


def computed_like(tensor: int, dtype: DType, model: Tracer) -> Tracer:
    """Likewise, where the tensor has the shape of `model` in every call."""
    layout = _row_major(dtype, model._shape)
    return Tracer(layout, model.traced_by, Buffer(tensor), None, Memo(model.memo.fills))


def passed(array: Array, origin: int | Array, cls: type[Tracer] = Tracer) -> Tracer:
    """A new argument of the function, which stands for the memory of `array`."""
    trace = current()
    layout = shadow(array.dtype, array._shape, array._strides, mutable=array._mutable)
    argument = trace.builder.add_array(array, trace.is_general)
    buffer = Buffer(argument, True, origin, not trace.is_general, scope=trace.outermost)
    return cls(layout, trace, buffer)


def captured(array: Array) -> Tracer:
    """An array that the function uses though it was not passed; each call sees it as it is then."""
    trace = current()
    if id(array) not in trace.captured:
        if trace.standalone:
            tracer = computed(trace.builder.create_constant(array), array.dtype, array._shape)
            tracer.buffer.origin, tracer.buffer.scope = array, trace.outermost
        else:
            trace.program.bind_fixed(array, name_of(array.dtype))
            tracer = passed(array, array)
            captured_arrays[id(array)] = array
        trace.captured[id(array)] = (array, tracer)
    found: Tracer = trace.captured[id(array)][1]
    return found


def constant(host: HostArray) -> Tracer:
    """A new array that, in each call, starts with the elements that `host` has now."""
    trace, array = current(), wrap_host(host)
    if trace.standalone:
        tensor = trace.builder.create_constant(array)
    else:
        key = (trace.device, trees.digest(host))
        if (copy := _constants.get(key)) is None:
            copy = _constants[key] = array._to_device(trace.device)
        tensor = captured(copy).read()
    return computed(tensor, array.dtype, array._shape)


def gathered(numbers: Sequence[Any], shape: Sequence[int], dtype: DType) -> Tracer:
    """A new array of numbers, which each call uploads together."""
    trace = current()
    array, _, slot = record(functools.partial(_pack, shape, dtype), *numbers)
    assert slot is not None
    trace.program.bind_slot(slot, name_of(dtype))
    memory = trace.builder.add_array(array, False)
    return computed(trace.emit("nd.load", [memory]), dtype, shape)


def _pack(shape: Sequence[int], dtype: DType, *numbers: Any) -> Array:
    return wrap_host(np.array(numbers, dtype).reshape(shape))
