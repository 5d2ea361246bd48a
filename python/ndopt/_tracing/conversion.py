"""Converts the arguments of an eager operation that cannot be traced as they are."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from .. import _native
from .._core.host import require_plain, wraps_arrays
from .._native import Kind

# What a parameter takes: data, a list of it, an array itself (as a destination must be), or a
# setting such as an axis or a count.
_OPERAND, _OPERANDS, _ARRAY, _SETTING = "o", "l", "a", "s"
# pandas's methods of these names skip NaN, and NumPy's functions call them.
_SKIPPING = re.compile("(cum)?(sum|prod)|(arg)?(min|max)|mean|var|std")


def role_of(annotation: str) -> str:
    if "ArrayLike" not in annotation:
        return _ARRAY if "Array" in annotation else _SETTING
    return _OPERANDS if annotation.startswith("Sequence") else _OPERAND


def convert(function: str, role: str | None, item: Any) -> Any:
    if role == _SETTING:
        return _native.map_tree(item, _as_setting)
    if role == _OPERANDS and isinstance(item, (list, tuple)):
        return [_as_operand(function, part) for part in item]
    return _as_operand(function, item) if role in (_OPERAND, _OPERANDS) else item


def _as_setting(item: Any) -> Any:
    """Waits for an array, such as the result of `argmax`, that stands for numbers."""
    if _native.kind_of(item) not in (Kind.ARRAY, Kind.HOST_ARRAY):
        return item
    host = np.asarray(item)
    return host[()] if host.ndim == 0 else host.tolist()


def _as_operand(function: str, item: Any) -> Any:
    """Data from the host becomes one array, and so one upload."""
    kind = _native.kind_of(item)
    if kind in (Kind.ARRAY, Kind.HOST_ARRAY, Kind.NUMBER) or isinstance(item, (bool, np.bool_)):
        return item
    if isinstance(item, (list, tuple, range)):
        kinds: set[Kind] = set()
        _native.map_tree(item, lambda leaf: kinds.add(_native.kind_of(leaf)))
        return item if Kind.ARRAY in kinds else np.asarray(require_plain(item))
    # An operator leaves alone what may have operators of its own.
    is_operator = function.endswith("__")
    if item is None or isinstance(item, str) or (is_operator and type(item).__hash__ is not None):
        return item
    if is_operator and not function.startswith("__i") and wraps_arrays(type(item)):
        return NotImplemented
    host = np.asarray(item)
    if _SKIPPING.fullmatch(function) and hasattr(item, "isna") and np.any(np.asarray(item.isna())):
        raise TypeError(
            f"NumPy's {function} of a {type(item).__name__} skips missing values, and ours does "
            "not; pass x.dropna(), or x.to_numpy() to keep them"
        )
    return item if host.dtype.hasobject and host.ndim == 0 else host
