"""Tells how far apart two 0-d integer arrays are, as the ends of `x[k : k + 4]` are."""

from __future__ import annotations

from collections.abc import Iterator

from .numbers import as_dim, peek
from .trace import Dim
from .tracer import Tracer

_MOST_STEPS = 8


def _linear_forms(x: Tracer) -> Iterator[tuple[Tracer, Dim, Dim]]:
    """Each `base`, `scale` and `offset` for which `x` was computed as `base * scale + offset`."""
    scale: Dim = 1
    offset: Dim = 0
    for _ in range(_MOST_STEPS):
        yield x, scale, offset
        if x.formula is None or x.buffer.writes:
            return
        op, (first, second) = x.formula
        if isinstance(first, Tracer) and _is_on_host(second):
            x, number = first, as_dim(second)
        elif isinstance(second, Tracer) and _is_on_host(first) and op != "sub":
            x, number = second, as_dim(first)
        else:
            return
        if op == "mul":
            scale = scale * number
        else:
            offset = offset + scale * number if op == "add" else offset - scale * number


def _is_on_host(operand: object) -> bool:
    return not isinstance(operand, Tracer) or operand.host_index is not None


def likely_distance(start: Tracer, stop: Tracer) -> Dim | None:
    """`stop - start`, unless an integer wraps or an operand has been written, so check it."""
    starts = [*_linear_forms(start)]
    for base, scale, offset in _linear_forms(stop):
        for other, other_scale, other_offset in starts:
            if peek(scale) == peek(other_scale) and (base is other or base.read() == other.read()):
                return offset - other_offset
    return None
