"""What a trace assumed, in words, so that a profile can say why another was needed."""

from __future__ import annotations

import reprlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core.array import Array

# Of each trace; a large table among the arguments is not worth describing whole.
_MOST_FACTS = 4096
_MOST_REASONS = 3


class Notes:
    """Lives as long as its program, and holds none of the arguments."""

    def __init__(self) -> None:
        # Each by the name of an argument, or of a part of one.
        self._facts: dict[str, str] = {}
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._strides: dict[str, tuple[int, ...]] = {}
        # The line that first depended on sizes, and on strides.
        self.read_sizes_at: str | None = None
        self.read_strides_at: str | None = None
        # The numbers whose values the function looked at: the name, the value and the line.
        self.looks: list[tuple[str, str, str]] = []
        # Each forgets the program when an object dies that it was traced for.
        self.references: list[weakref.ref[Any]] = []
        # Takes a watched variable's position, and its old and new values. Gives whether it warned.
        self.report_rebinding: Callable[[int, object, object], bool] | None = None

    def describe(self, path: str, fact: str) -> None:
        if len(self._facts) < _MOST_FACTS:
            self._facts[path] = fact

    def describe_static(self, path: str, item: object) -> None:
        if isinstance(item, np.ndarray):
            self.describe(path, f"a NumPy array that begins {reprlib.repr(item.flat[:3].tolist())}")
        else:
            self.describe(path, reprlib.repr(item))

    def describe_container(self, path: str, container: object, contents: Any) -> None:
        keys = f" {reprlib.repr(list(contents))}" if isinstance(contents, dict) else ""
        self.describe(path, f"a {type(container).__name__} of {len(contents)}{keys}")

    def describe_array(self, path: str, array: Array) -> None:
        sizes = ", ".join("1" if size == 1 else "?" for size in array._shape)
        steps = {0: "0", array.dtype.itemsize: "1"}
        strides = ", ".join(steps.get(stride, "?") for stride in array._strides)
        layout = "" if array._row_major else f" with strides ({strides})"
        self.describe(
            path, f"{'' if array._mutable else 'read-only '}{array.dtype}[{sizes}]{layout}"
        )
        self._shapes[path], self._strides[path] = array._shape, array._strides

    def _differences(self, old: Notes) -> list[str]:
        def compare(what: str, new: dict[str, Any], before: dict[str, Any], end: str) -> list[str]:
            shared = (path for path in new if new[path] != before.get(path, new[path]))
            return [f"{path} {what} {new[path]}, not {before[path]}{end}" for path in shared]

        found = compare("is", self._facts, old._facts, "")
        if old.read_sizes_at is not None:
            end = f", and {old.read_sizes_at} depends on a size"
            found += compare("has shape", self._shapes, old._shapes, end)
        if old.read_strides_at is not None:
            end = f", and {old.read_strides_at} depends on a layout"
            found += compare("has strides", self._strides, old._strides, end)
        for (name, value, line), (_, before, old_line) in zip(self.looks, old.looks, strict=False):
            if value != before and line == old_line:
                return [*found, f"{name} is {value}, not {before}, and {line} looks at its value"]
        return found

    def explain(self, earlier: Sequence[Notes]) -> str:
        """How this trace's call differs from the most similar of the earlier ones."""
        if not earlier:
            return "first call"
        reasons = min((self._differences(old) for old in earlier), key=len)
        return "; ".join(reasons[:_MOST_REASONS]) or (
            "sizes broadcast in another way, or a constant or the range of a number changed"
        )
