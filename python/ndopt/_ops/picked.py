"""Indexing with 0-d arrays, which stand for NumPy's integer scalars and so give a view."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _native
from .._core.array import Array
from .._tracing.operands import cast, lift
from .._tracing.trace import Trace, current
from .._tracing.tracer import WHOLE, Buffer, Tracer
from .gathers import Indexed, pick
from .scatters import scatter
from .subscripts import Selection, as_position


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
    buffer = _Picked(source, axes, [cast(lift(index), index.dtype) for index in indices])
    return Tracer(_at(source, axes, [0] * len(axes)), current(), buffer)


class _Picked(Buffer):
    """Only kernels know where it is, so it is gathered when read, and scattered when written."""

    def __init__(self, source: Tracer, axes: Sequence[int], indices: Sequence[Tracer]) -> None:
        super().__init__(-1, has_known_layout=False)
        self._source, self._axes, self._indices = source, axes, indices
        self._gathered_after: int | None = None

    def count_writes(self, trace: Trace) -> int:
        return self._source.buffer.count_writes(trace)

    def sources(self) -> Sequence[Tracer]:
        return [self._source]

    def refresh(self) -> None:
        if self._gathered_after != (writes := self.count_writes(current())):
            self._gathered_after = writes
            picked = pick(self._source, self._axes, self._indices, 0)
            self.value, self.in_memory = lift(picked).read(), False

    def publish(self, whole: Tracer) -> None:
        scatter(Indexed.of(self._source, self._axes, self._indices, 0), whole, is_unordered=True)
