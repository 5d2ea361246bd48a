"""Checks on the values of arguments, which only a kernel may be able to see."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.host import require_plain
from .._tracing.numbers import Number, is_number
from .._tracing.operands import lift, spread, stack_traced
from .._tracing.shapes import common_dims
from .._tracing.trace import current
from .._tracing.tracer import Tracer, computed


def unless(is_bad: Any, value: Any, message: str) -> Tracer:
    """`value`, gathered from a position that is out of range where `is_bad`."""
    source, position = lift(value), lift(is_bad, np.dtype(np.int32))
    dims = common_dims([source, position])
    operands = [source._expand_dims([0]).read(), spread(position, position.dtype, dims).read()]
    attributes: dict[str, Any] = {"axes": [0], "nd.message": message}
    return computed(current().emit("nd.gather", operands, **attributes), source.dtype, dims)


def comparable(item: Any) -> Any:
    """An array or a number. What is on the host stays there, so checking it waits for nothing."""
    if isinstance(item, (list, tuple)) and _native.current_trace() is not None:
        item = stack_traced(item)
    return item if isinstance(item, Array) or is_number(item) else np.asarray(require_plain(item))


def refuse(is_bad: Any, value: Any, message: str) -> Any:
    """Gives `value`, or raises: now if Python can see `is_bad`, or else when a result is read."""
    if isinstance(is_bad, (Array, Number)) and _native.current_trace() is not None:
        return unless(is_bad, value, f"ValueError: {message}")
    if np.any(is_bad):
        raise ValueError(message)
    return value
