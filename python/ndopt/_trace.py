"""The function being written, and what it assumes about the call that it is written for."""

from __future__ import annotations

import contextlib
import enum
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any

from . import _native
from ._dtypes import DType, name_of
from ._notes import Notes
from ._operation import Options
from ._symbols import Dim, Number, Size, Tape

if TYPE_CHECKING:
    from ._array import Array
    from ._attributes import Visit
    from ._tracer import Tracer

# How the dialect's lists of integers mark an operand, and a missing bound of a slice.
_OPERAND = -(2**63)
_OMITTED = _OPERAND + 1

ESCAPED = "a traced value was used outside the call that traced it; return it instead of keeping it"

PACKAGE = os.path.dirname(__file__) + os.sep


def current() -> Trace:
    trace: Trace = _native.current_trace()
    return trace


@contextlib.contextmanager
def tracing(trace: Trace | None) -> Iterator[None]:
    enclosing = _native.current_trace()
    _native.set_current_trace(trace)
    try:
        yield
    finally:
        _native.set_current_trace(enclosing)


class Form(enum.Enum):
    # Also takes captured arrays and numbers computed on the host, through its program.
    CALLED = enum.auto()
    # Has just the user's arguments, so that it can be saved.
    STANDALONE = enum.auto()
    # Likewise, and assumes nothing of their strides or of which axes broadcast.
    GENERAL = enum.auto()


class Trace:
    """Values of the IR are integers that `builder` hands out."""

    def __init__(self, call: _native.Call, options: Options, form: Form) -> None:
        self.builder = _native.Builder()
        self.program = _native.Program(call)
        self.device = call.device
        self.options = options
        self.standalone = form != Form.CALLED
        self.is_general = form == Form.GENERAL
        self.tape = Tape()
        self.notes = Notes()
        # Each by the `id` of an object.
        self.visits: dict[int, Visit] = {}
        self.integers: dict[int, tuple[Number, Any]] = {}
        self.captured: dict[int, tuple[Array, Tracer]] = {}
        # Arguments may overlap, so a store outdates every earlier load.
        self.stores = 0
        # Those of them that went to the caller's memory.
        self.outer_stores = 0
        self.writes_captured = False
        # Whether it replaces an attribute that it has read.
        self.keeps_state = False
        # Whether the function has seen a value that other calls would not share.
        self.is_specific = False
        self.pins_numbers = False
        # Whether a number stands in some shape or index.
        self.has_sizing_numbers = False
        # The number behind each scalar argument, by position.
        self.number_arguments: dict[int, Number] = {}
        # In a standalone trace, those that stand in for a boolean.
        self.booleans: list[Number] = []
        self._place = ("", 0)
        self._literals: dict[tuple[object, ...], int] = {}

    def require_current(self) -> None:
        if current() is not self:
            raise TypeError(ESCAPED)

    def release(self) -> None:
        """Drops all that it holds of the call. Tracers that were kept can only complain."""
        vars(self).clear()

    def locate(self, file: str, line: int) -> None:
        if self.options.is_jit and (file, line) != self._place:
            self._place = (file, line)
            self.builder.locate(os.fsencode(file), line)

    def locate_caller(self) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code.co_filename.startswith(PACKAGE):
            frame = frame.f_back
        if frame is not None:
            self.locate(frame.f_code.co_filename, frame.f_lineno)

    def describe_caller(self) -> str:
        self.locate_caller()
        return f"{os.path.basename(self._place[0])}:{self._place[1]}"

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
        if self.options.is_jit:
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

    def check(self, condition: int, message: str, *values: int) -> None:
        self.builder.check(condition, message, values)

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
                sizes = self.index(a), self.index(b)
                self.check(self.emit("arith.cmpi", sizes, predicate="eq"), complaint, *sizes)

    def numbers_behind(self, size: Size) -> list[Number]:
        sources = self.builder.find_sources(size.index) if self.has_sizing_numbers else ()
        return [self.number_arguments[position] for position in sources]

    def pin_sizes(self) -> None:
        """Keeps this trace for calls in which every argument has the shape that it has now."""
        self.require_current()
        self.program.sizes_are_pinned = self.is_specific = True
        self.notes.read_sizes_at = self.notes.read_sizes_at or self.describe_caller()

    def pin_layouts(self) -> None:
        """Likewise, and the strides."""
        self.pin_sizes()
        self.program.strides_are_pinned = True
        self.notes.read_strides_at = self.notes.read_strides_at or self.describe_caller()
