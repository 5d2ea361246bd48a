"""The function being written, and what it assumes about the call that it is written for."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any

from . import _native
from ._dtypes import DType, name_of
from ._operation import Options
from ._symbols import Dim, Number, Size, Tape

if TYPE_CHECKING:
    from ._array import Array
    from ._tracer import Tracer

# How the dialect's lists of integers mark an operand, and a missing bound of a slice.
_OPERAND = -(2**63)
_OMITTED = _OPERAND + 1

ESCAPED = "a traced value was used outside the call that traced it; return it instead of keeping it"

_PACKAGE = os.path.dirname(__file__) + os.sep


def current() -> Trace:
    trace: Trace = _native.current_trace()
    return trace


class Trace:
    """A `standalone` trace has just the user's arguments, so that it can be saved.

    Any other also takes captured arrays and numbers computed on the host, through `program`.
    Values of the IR are integers that `builder` hands out.
    """

    def __init__(self, call: _native.Call, options: Options, *, standalone: bool) -> None:
        self.builder = _native.Builder()
        self.program = _native.Program(call)
        self.device = call.device
        self.options = options
        self.standalone = standalone
        self.tape = Tape(len(call.leaves))
        self.captured: dict[int, tuple[Array, Tracer]] = {}
        # Arguments may overlap, so a store outdates every earlier load.
        self.stores = 0
        self.mutates = False
        self.writes_captured = False
        # Whether some reshape may be a view in one call and a copy in another.
        self.reshapes_by_chance = False
        # Whether the function has seen a value that other calls would not share.
        self.is_specific = False
        self.pins_numbers = False
        # Numbers that stand in shapes or indices.
        self.sizing_numbers: list[Number] = []
        self._place = ("", 0)
        self._literals: dict[tuple[object, ...], int] = {}

    def require_current(self) -> None:
        if current() is not self:
            raise TypeError(ESCAPED)

    def locate(self, file: str, line: int) -> None:
        if self.options.has_locations and (file, line) != self._place:
            self._place = (file, line)
            self.builder.locate(os.fsencode(file), line)

    def locate_caller(self) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
            frame = frame.f_back
        if frame is not None:
            self.locate(frame.f_code.co_filename, frame.f_lineno)

    def emit(
        self,
        name: str,
        operands: Sequence[int],
        integers: Iterable[Dim | None] | None = None,
        *,
        element: str | None = None,
        **attributes: Any,
    ) -> int:
        """Adds an op; `integers` are those for which it takes either literals or values."""
        self.require_current()
        if self.options.has_locations:
            self.locate_caller()
        operands = list(operands)
        if integers is not None:
            attributes["integers"] = literals = []
            for integer in integers:
                if isinstance(integer, Size):
                    operands.append(self.index(integer))
                    literals.append(_OPERAND)
                else:
                    literals.append(_OMITTED if integer is None else integer)
        return self.builder.create(name, operands, attributes, element)

    def index(self, size: Dim) -> int:
        if not isinstance(size, Size):
            return self.builder.create_index(size)
        size.trace.require_current()
        return size.index

    def literal(self, value: object, dtype: DType) -> int:
        name = name_of(dtype)
        if self.standalone or not self.is_specific or value == 0:
            return self.builder.create_immediate(value, name)
        # It may come from a size. As an argument, it lets every size share the kernels.
        _native.check_scalar(value, name)
        self.locate_caller()
        key = (self._place, name, repr(value))
        if key not in self._literals:
            self.program.bind_fixed(value, name)
            self._literals[key] = self.builder.add_scalar(name)
        return self._literals[key]

    def keep_equal(self, first: Sequence[Dim], second: Sequence[Dim], complaint: str) -> None:
        """Has each launch compare sizes that no op would, or that one would broadcast."""
        for a, b in zip(first, second, strict=True):
            if a != b:
                self.locate_caller()
                self.builder.check_equal(self.index(a), self.index(b), complaint)

    def pin_sizes(self) -> None:
        """Keeps this trace for calls in which every array has the size that it has now."""
        self.require_current()
        self.program.sizes_are_pinned = self.is_specific = True
        for number in self.sizing_numbers:
            number.pin()

    def pin_layouts(self) -> None:
        self.pin_sizes()
        self.program.strides_are_pinned = True
