"""Hands the memory of traced arrays to code that the trace cannot see into."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from .._core.dtypes import DType
from .operands import spread
from .trace import Dim
from .tracer import Tracer


def uninitialized(dtype: DType, dims: Sequence[Dim]) -> Tracer:
    """A new array in memory, whose elements are arbitrary."""
    result = spread(False, dtype, dims)
    result.memory(is_written=True, keeps_elements=False)
    return result


@contextlib.contextmanager
def lending(arrays: Sequence[tuple[Tracer, str]]) -> Iterator[list[int]]:
    """Gives a view for each array and its access mode. Views of one array stay aliased."""
    for x, _ in arrays:
        x.traced_by.require_current()
        # Whether a reshape is a view now matters, even to a reader.
        if x.chances:
            x.pin_layout()
        x.buffer.refresh()
    # Elements that one view discards may be another's to read.
    kept = {x.buffer for x, access in arrays if x.parent or not access.startswith("discard")}
    yield [
        x.memory(is_written=access != "read", keeps_elements=x.buffer in kept)
        for x, access in arrays
    ]
    for x, access in arrays:
        if access != "read":
            x.note_write()
