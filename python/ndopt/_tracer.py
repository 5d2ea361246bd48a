"""The arrays that a function sees while it is traced."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._array import Array
from ._dtypes import DType, name_of
from ._host import HostArray, shadow
from ._native import Device
from ._symbols import Dim, Size, peek
from ._trace import ESCAPED, Trace, current


@dataclasses.dataclass(eq=False)
class Buffer:
    """What an array shares with its views: a tensor until part of it is written, then memory."""

    value: int
    in_memory: bool = False
    # Where the memory is the caller's: a position among the leaves, or a captured array.
    origin: int | Array | None = None


class View(NamedTuple):
    name: str
    integers: tuple[Dim | None, ...] | None
    attributes: dict[str, Any]


class Tracer(Array):
    """Its own layout has no memory behind it, and mirrors the array of the traced call."""

    def __init__(
        self,
        layout: Array,
        trace: Trace,
        buffer: Buffer,
        parent: tuple[Tracer, View] | None = None,
    ) -> None:
        _native.Array.__init__(self, layout)
        self.trace = trace
        self.buffer = buffer
        self.parent = parent
        self._last_read: tuple[tuple[int, int], int] | None = None

    def read(self) -> int:
        """The tensor that holds the elements as they are now."""
        trace, buffer = self.trace, self.buffer
        trace.require_current()
        version = (buffer.value, trace.stores if buffer.in_memory else 0)
        if self._last_read is None or self._last_read[0] != version:
            if self.parent is not None:
                tensor = self._apply(self.parent[1], self.parent[0].read())
            else:
                tensor = trace.emit("nd.load", [buffer.value]) if buffer.in_memory else buffer.value
            self._last_read = (version, tensor)
        return self._last_read[1]

    def write(self, source: Tracer) -> None:
        """`source` has this array's type and shape."""
        trace, buffer = self.trace, self.buffer
        trace.require_current()
        trace.mutates = True
        trace.writes_captured |= isinstance(buffer.origin, Array)
        if self.parent is None and not buffer.in_memory:
            # The broadcast is what has the launch compare the shapes.
            buffer.value = trace.emit("nd.broadcast", [source.read()], self._dims)
            return
        tensor = source.read()
        if not buffer.in_memory:
            buffer.value = trace.builder.create_memory(buffer.value)
            buffer.in_memory = True
        trace.builder.allow_writes(buffer.value)
        trace.emit("nd.store", [tensor, self._place()])
        trace.stores += 1

    def _place(self) -> int:
        if self.parent is None:
            return self.buffer.value
        return self._apply(self.parent[1], self.parent[0]._place())

    def _apply(self, view: View, source: int) -> int:
        return self.trace.emit(view.name, [source], view.integers, **view.attributes)

    @functools.cached_property
    def _dims(self) -> tuple[Dim, ...]:
        trace, tensor = self.trace, self.read()
        return tuple(
            Size(trace, size, functools.partial(trace.emit, "nd.dim", [tensor], axis=axis))
            if static is None
            else static
            for axis, (static, size) in enumerate(
                zip(trace.builder.shape(tensor), self._shape, strict=True)
            )
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(int, self._dims))

    @property
    def strides(self) -> tuple[int, ...]:
        self.trace.pin_layouts()
        return self._strides

    @property
    def device(self) -> Device:
        return self.trace.device

    def _download(self) -> HostArray:
        raise TypeError(ESCAPED)

    def __repr__(self) -> str:
        return f"<traced {self.dtype} array of shape {self._shape}>"

    __str__ = __repr__

    def _is_same_view(self, other: Array) -> bool:
        if not isinstance(other, Tracer) or self.parent is None or other.parent is None:
            return self is other
        return self.parent[1] == other.parent[1] and self.parent[0]._is_same_view(other.parent[0])

    def _view(
        self,
        layout: Array,
        name: str,
        integers: Sequence[Dim | None] | None = None,
        **attributes: Any,
    ) -> Tracer:
        view = View(name, None if integers is None else tuple(integers), attributes)
        result = Tracer(layout, self.trace, self.buffer, (self, view))
        # Even if nothing else reads it, the launch must check it.
        result.read()
        return result

    def _slice(self, subscripts: Sequence[Any], /) -> Tracer:
        layout = super()._slice(
            [tuple(map(peek, s)) if isinstance(s, tuple) else peek(s) for s in subscripts]
        )
        triples = (s if isinstance(s, tuple) else (s, None, None) for s in subscripts)
        return self._view(layout, "nd.slice", [part for triple in triples for part in triple])

    def _expand_dims(self, axes: Sequence[int], /) -> Tracer:
        return self._view(super()._expand_dims(axes), "nd.expand_dims", axes=list(axes))

    def _transpose(self, axes: Sequence[int], /) -> Tracer:
        return self._view(super()._transpose(axes), "nd.transpose", axes=list(axes))

    def _broadcast(self, sizes: Sequence[Dim], /) -> Tracer:
        return self._view(super()._broadcast(list(map(peek, sizes))), "nd.broadcast", sizes)

    def _try_reshape(self, sizes: Sequence[Dim], /) -> Tracer | None:
        layout = super()._try_reshape(list(map(peek, sizes)))
        self.trace.reshapes_by_chance |= not self._is_always_row_major()
        return None if layout is None else self._view(layout, "nd.reshape", sizes)

    def _is_always_row_major(self) -> bool:
        if self.parent is None:
            return self._row_major
        source, view = self.parent
        return view.name in ("nd.reshape", "nd.expand_dims") and source._is_always_row_major()

    def _diagonal(self, rows: int, columns: int, offset: Dim, /) -> Tracer:
        layout = super()._diagonal(rows, columns, peek(offset))
        return self._view(layout, "nd.diagonal", [offset], axes=[rows, columns])

    def _window(self, axis: int, length: Dim, /) -> Tracer:
        return self._view(super()._window(axis, peek(length)), "nd.window", [length], axis=axis)

    def _real(self) -> Tracer:
        return self._view(super()._real(), "nd.real")

    def _imag(self) -> Tracer:
        return self._view(super()._imag(), "nd.imag")

    def _bitcast(self, type: str, /) -> Tracer:
        return self._view(super()._bitcast(type), "nd.bitcast", element_type=type)


def computed(tensor: int, dtype: DType, shape: Sequence[Dim]) -> Tracer:
    """A new array that holds `tensor`."""
    return Tracer(shadow(dtype, list(map(peek, shape))), current(), Buffer(tensor))


def passed(array: Array, origin: int | Array) -> Tracer:
    """A new argument of the function, which stands for the memory of `array`."""
    trace = current()
    layout = shadow(array.dtype, array._shape, array._strides, mutable=array._mutable)
    return Tracer(layout, trace, Buffer(trace.builder.add_array(array), True, origin))


def captured(array: Array) -> Tracer:
    """An array that the function uses though it was not passed; each call sees it as it is then."""
    trace = current()
    if id(array) not in trace.captured:
        if trace.standalone:
            tracer = constant(array)
            tracer.buffer.origin = array
        else:
            trace.program.bind_fixed(array, name_of(array.dtype))
            tracer = passed(array, array)
        trace.captured[id(array)] = (array, tracer)
    return trace.captured[id(array)][1]


def constant(array: Array) -> Tracer:
    """A new array that, in each call, starts with the elements that `array` has now."""
    trace = current()
    if trace.standalone:
        tensor = trace.builder.create_constant(array)
    else:
        tensor = captured(array._to_device(trace.device)).read()
    return computed(tensor, array.dtype, array._shape)
