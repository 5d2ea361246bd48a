"""Subscripts that are 0-d arrays, which stand for NumPy's integer scalars and so give a view."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _native
from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import INT64
from .._tracing.distances import likely_distance
from .._tracing.numbers import peek
from .._tracing.operands import cast, iota, lift
from .._tracing.trace import Trace, current
from .._tracing.tracer import WHOLE, Buffer, Tracer
from .gathers import Indexed
from .guards import unless
from .scatters import scatter
from .subscripts import Selection, as_position, first_axes

_CUT_SHORT = "a slice from k to k + n, for an array k, must lie within its axis"
# Beyond any size.
_END = 2**62


def picks_by_scalars(selection: Selection) -> bool:
    return all(isinstance(index, Array) and index.ndim == 0 for index in selection.indices)


def _at(view: Array, axes: Sequence[int], positions: Sequence[Any]) -> Array:
    chosen = dict(zip(axes, positions, strict=True))
    return _native.Array._slice(view, [chosen.get(axis, WHOLE) for axis in range(view.ndim)])


def picked_view(selection: Selection) -> Array:
    view, axes, indices = selection.view, selection.axes, selection.indices
    if _native.current_trace() is None:
        return _at(view, axes, [as_position(index) for index in indices])
    source = lift(view)
    buffer = _Picked(source, axes, [cast(lift(index), index.dtype) for index in indices], 0)
    return Tracer(_at(source, axes, [0] * len(axes)), current(), buffer)


def take_moving_slices(x: Array, items: list[Any]) -> tuple[Array, list[Any]]:
    """While tracing: an array and a key that select the same, with no slice bounded by an array."""
    if _native.current_trace() is None or not any(map(_is_moving, items)):
        return x, items
    x, rest = lift(x), []
    for item, axis in zip(items, first_axes(items, x.ndim), strict=True):
        if not _is_moving(item):
            rest.append(item)
        elif (window := _window(lift(x), axis, item)) is not None:
            x = window
            rest.append(slice(None))
        else:
            rest.append(_read_bounds(item))
    return x, rest


def _is_on_device(bound: Any) -> bool:
    return isinstance(bound, Array) and getattr(bound, "host_index", None) is None


def _is_moving(item: Any) -> bool:
    if type(item) is not slice:
        return False
    bounds = [*filter(_is_on_device, (item.start, item.stop))]
    if any(bound.ndim or not dtypes.is_integer(bound.dtype) for bound in bounds):
        raise TypeError("only integer scalar arrays can be converted to a scalar index")
    return bool(bounds)


def _read_bounds(item: slice) -> slice:
    """The trace takes each to leave nothing out."""
    ends = (
        (_END, -_END) if item.step is not None and peek(as_position(item.step)) < 0 else (0, _END)
    )
    start, stop = (
        current().read_back(lift(bound).read(), end) if _is_on_device(bound) else bound
        for bound, end in zip((item.start, item.stop), ends, strict=True)
    )
    return slice(start, stop, item.step)


def _window(x: Tracer, axis: int, item: slice) -> Tracer | None:
    """A slice whose length the host knows needs no wait."""
    is_dense = item.step is None or (type(item.step) is int and item.step == 1)
    if not (is_dense and _is_on_device(item.start) and _is_on_device(item.stop)):
        return None
    length = likely_distance(lift(item.start), lift(item.stop))
    if length is None or not 0 < peek(length) <= x._shape[axis]:
        return None
    start, stop, size = lift(item.start, INT64), lift(item.stop, INT64), lift(x._dims[axis])
    # NumPy's would be shorter.
    is_cut = (start < -size) | (stop > size) | ((start < 0) != (stop < 0))
    first = unless(is_cut | (stop - start != length), start, _CUT_SHORT)
    buffer = _Picked(x, [axis], [lift(first + iota([length], 0))], axis)
    layout = _native.Array._slice(x, [*[WHOLE] * axis, (0, peek(length), 1)])
    return Tracer(layout, x.traced_by, buffer)


class _Picked(Buffer):
    """Only kernels know where it is, so it is gathered when read, and scattered when written."""

    def __init__(
        self, source: Tracer, axes: Sequence[int], indices: Sequence[Tracer], position: int
    ) -> None:
        super().__init__(-1, has_known_layout=False)
        self._source, self._key = source, (axes, indices, position)
        self._gathered_after: int | None = None

    def count_writes(self, trace: Trace) -> int:
        return self._source.buffer.count_writes(trace)

    def sources(self) -> Sequence[Tracer]:
        return [self._source]

    def refresh(self) -> None:
        if self._gathered_after != (writes := self.count_writes(current())):
            self._gathered_after = writes
            picked = Indexed.of(self._source, *self._key).gather()
            self.value, self.in_memory = picked.read(), False

    def publish(self, whole: Tracer) -> None:
        scatter(Indexed.of(self._source, *self._key), whole, is_unordered=True)
