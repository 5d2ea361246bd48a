"""The function being written, and what it assumes about the call that it is written for."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import operator
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FrameType, FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from .. import _native
from .._core.array import Array
from .._core.dtypes import DType, name_of
from .._core.extension import PACKAGE
from .attributes import Visit
from .host_arithmetic import HostArithmetic
from .notes import Notes
from .options import Options

# How the dialect's lists of integers mark an operand, and a missing bound of a slice.
_OPERAND = -(2**63)
_OMITTED = _OPERAND + 1

# What a trace takes a size that depends on data to be; each call checks the real one. It is
# large enough for most indices, and every number up to 16 divides it.
STAND_IN_SIZE = 720720

# Cached properties emit ops too.
_NOT_CALLERS = (PACKAGE, functools.__file__)

ESCAPED = "a traced value was used outside the call that traced it; return it instead of keeping it"
_VARIES = (
    "a size or a position that changes within a call, as a loop's counter does, has no one value "
    "for Python to use"
)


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


class RunTimeNumber(Protocol):
    """What a trace needs of a `Number`."""

    slot: int | None
    is_used: bool

    def pin(self) -> Any: ...


class SavedNumbers(Protocol):
    """Computes on numbers without Python; `_programs.saved_numbers` does so with operations."""

    def as_array(self, number: Any, dtype: DType) -> Any: ...
    def as_scalar(self, number: Any, dtype: DType) -> int: ...
    def as_index(self, number: Any) -> Callable[[], int] | None: ...
    def require_kind(self, item: Any) -> None: ...
    def require_boolean(self, number: Any) -> None: ...


class Standalone(NamedTuple):
    """Asks for a trace that has just the user's arguments, so that it can be saved.

    Any other also takes captured arrays and numbers computed on the host, through its program.
    """

    numbers: SavedNumbers
    # Whether it assumes nothing of their strides, or of which axes broadcast.
    is_general: bool = False


class Size:
    """An `index` value. Only the package sees these; users get integers."""

    def __init__(
        self, trace: Trace, value: int, emit: Callable[[], int], number: RunTimeNumber | None = None
    ) -> None:
        self.trace = trace
        self.value = value
        # The number that it is, if it is one.
        self.number = number
        self._emit = emit

    @functools.cached_property
    def index(self) -> int:
        return self._emit()

    def __index__(self) -> int:
        self.trace.require_current()
        if self.trace.varies(self):
            raise TypeError(_VARIES)
        if self.number is None:
            self.trace.pin_sizes()
        for number in self.trace.numbers_behind(self) if self.number is None else [self.number]:
            number.pin()
        return self.value

    def __add__(self, other: Dim) -> Dim:
        return _combine("addi", operator.add, self, other)

    def __sub__(self, other: Dim) -> Dim:
        return _combine("subi", operator.sub, self, other)

    def __rsub__(self, other: Dim) -> Dim:
        return _combine("subi", operator.sub, other, self)

    def __mul__(self, other: Dim) -> Dim:
        return self if other == 1 else _combine("muli", operator.mul, self, other)

    def __floordiv__(self, other: Dim) -> Dim:
        """For operands that are not negative."""
        return _combine("divsi", operator.floordiv, self, other)

    __radd__ = __add__
    __rmul__ = __mul__


Dim: TypeAlias = int | Size


def _value_of(size: Dim) -> int:
    return size.value if isinstance(size, Size) else size


def _combine(name: str, function: Callable[[int, int], int], a: Dim, b: Dim) -> Dim:
    value = function(_value_of(a), _value_of(b))
    for size in (a, b):
        if isinstance(size, Size):
            trace = size.trace
            index = trace.emit(f"arith.{name}", [trace.index(a), trace.index(b)])
            return Size(trace, value, functools.partial(int, index))
    return value


def least(a: Dim, b: Dim) -> Dim:
    return _combine("minsi", min, a, b)


def greatest(a: Dim, b: Dim) -> Dim:
    return _combine("maxsi", max, a, b)


def truncated_remainder(a: Dim, b: Dim) -> Dim:
    return _combine("remsi", lambda a, b: a % b if a >= 0 else -(-a % b), a, b)


def unless_one(a: Dim, b: Dim) -> Dim:
    """`a`, or `b` in the calls where `a` is 1."""
    if not isinstance(a, Size) or a is b:
        return b if a == 1 else a
    if not isinstance(b, Size):
        return a if b == 1 else b
    trace = a.trace
    is_one = trace.emit("arith.cmpi", [a.index, trace.index(1)], predicate="eq")
    index = trace.emit("arith.select", [is_one, b.index, a.index])
    return Size(trace, b.value if a.value == 1 else a.value, functools.partial(int, index))


def _is_ours(function: object) -> bool:
    return type(function) is FunctionType and function.__code__.co_filename.startswith(PACKAGE)


@dataclasses.dataclass(eq=False, slots=True)
class Scope:
    """The function's own block, or one of a loop or a branch."""

    block: int | None = None
    is_closed: bool = False


class Trace:
    """Values of the IR are integers that `builder` hands out."""

    def __init__(self, call: _native.Call, options: Options, form: Standalone | None) -> None:
        self.builder = _native.Builder()
        self.program = _native.Program(call)
        self.device = call.device
        self.options = options
        self.saved_numbers = form.numbers if form else None
        self.is_general = form is not None and form.is_general
        self.standalone = form is not None
        self.host_arithmetic = HostArithmetic()
        self.notes = Notes()
        # Each by the `id` of an object.
        self.visits: dict[int, Visit] = {}
        self.integers: dict[int, tuple[RunTimeNumber, Any]] = {}
        self.captured: dict[int, tuple[Array, Any]] = {}
        # Arguments may overlap, so a store outdates every earlier load.
        self.stores = 0
        # Those of them that went to the caller's memory.
        self.outer_stores = 0
        self.writes_captured = False
        self.scope = self.outermost = Scope()
        # How often a block has been entered or left. Any write may lie between two turns of a loop.
        self.scope_changes = 0
        self.has_varying_sizes = False
        # Whether it replaces an attribute that it has read.
        self.keeps_state = False
        # Whether the function has seen a value that other calls would not share.
        self.is_specific = False
        self.pins_numbers = False
        self.has_failed = False
        # Whether a number stands in some shape or index.
        self.has_sizing_numbers = False
        # The number behind each scalar argument, by position.
        self.number_arguments: dict[int, RunTimeNumber] = {}
        # By a block and the tensor of a mask.
        self.selected_counts: dict[tuple[Scope, int], Size] = {}
        # In a standalone trace, those that stand in for a boolean.
        self.booleans: list[RunTimeNumber] = []
        self._place = ("", 0)
        self._is_located = False
        self._literals: dict[tuple[object, ...], int] = {}

    def require_current(self) -> None:
        if _native.current_trace() is not self:
            raise TypeError(ESCAPED)

    def attempt(self, function: Callable[..., Any], args: Sequence[Any], kwargs: Any = None) -> Any:
        """Notes an error about values, since the traced function may catch it and carry on."""
        # All the ops of one of the package's functions are on one line of its caller.
        locates = not self._is_located and _is_ours(function)
        if locates:
            self.locate_caller()
            self._is_located = True
        try:
            return function(*args, **kwargs) if kwargs else function(*args)
        except (ArithmeticError, IndexError, ValueError):
            self.has_failed = True
            raise
        finally:
            if locates:
                self._is_located = False

    @contextlib.contextmanager
    def inside(self, block: int) -> Iterator[None]:
        """Emits into a block of `builder.create_block`."""
        outer, inner = self.scope, Scope(block)
        self._change_scope(inner)
        try:
            yield
        finally:
            inner.is_closed = True
            self._change_scope(outer)

    def _change_scope(self, scope: Scope) -> None:
        self.scope = scope
        self.scope_changes += 1
        self.stores += 1
        self.builder.append_to(scope.block)

    def release(self) -> None:
        """Drops all that it holds of the call. Tracers that were kept can only complain."""
        vars(self).clear()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise TypeError(ESCAPED)

    def locate(self, file: str, line: int) -> None:
        if self.options.is_jit and (file, line) != self._place:
            self._place = (file, line)
            self.builder.locate(os.fsencode(file), line)

    def locate_caller(self) -> None:
        if self._is_located or not self.options.is_jit:
            return
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code.co_filename.startswith(_NOT_CALLERS):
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
        self.locate_caller()
        if integers is not None:
            operands = list(operands)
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
        # It may come from a size. As an argument, it lets every size share the kernels.
        is_argument = self.is_specific and not self.standalone and value != 0
        self.locate_caller()
        # Equal numbers can differ in their type, or in the sign of a zero.
        key = (self._place, name, is_argument, value, repr(value))
        if key not in self._literals and is_argument:
            _native.check_scalar(value, name)
            self.program.bind_fixed(value, name)
            self._literals[key] = self.builder.add_scalar(name)
        elif key not in self._literals:
            self._literals[key] = self.builder.create_immediate(value, name)
        return self._literals[key]

    def keep_equal(self, first: Sequence[Dim], second: Sequence[Dim], complaint: str) -> None:
        """Compares, now and at each launch, sizes that no op would or that one would broadcast."""
        for a, b in zip(first, second, strict=True):
            if a != b:
                if _value_of(a) != _value_of(b) and not (self.varies(a) or self.varies(b)):
                    raise ValueError(complaint.format(_value_of(a), _value_of(b)))
                sizes = self.index(a), self.index(b)
                self.check(self.emit("arith.cmpi", sizes, predicate="eq"), complaint, *sizes)

    def varying(self, index: int, example: int) -> Size:
        """A size that only the running call knows. Shapes are traced as if it were `example`."""
        self.has_varying_sizes = True
        return Size(self, example, functools.partial(int, index))

    def read_back(self, tensor: int, example: int) -> Size:
        """Has each call wait for a 0-d boolean or integer."""
        return self.varying(self.emit("nd.read_back", [tensor]), example)

    def varies(self, size: Dim) -> bool:
        """Whether it depends on one that is `varying`."""
        return (
            self.has_varying_sizes
            and isinstance(size, Size)
            and self.builder.varies_in_call(size.index)
        )

    def numbers_behind(self, size: Size) -> list[RunTimeNumber]:
        sources = self.builder.find_sources(size.index) if self.has_sizing_numbers else ()
        return [self.number_arguments[position] for position in sources]

    def pin_size(self, size: Dim) -> int:
        """Keeps this trace for calls in which one size is as it is now, whatever the others are.

        A saved module has no other trace to turn to, so an op must check the size too.
        """
        if not isinstance(size, Size):
            return size
        if self.varies(size):
            raise TypeError(_VARIES)
        for number in self.numbers_behind(size) if size.number is None else [size.number]:
            number.pin()
        if size.number is None and not self.standalone:
            for argument, axis in self.builder.find_axes(size.index):
                self.program.pin_axis(argument, axis)
                self.notes.read_sizes_at = self.notes.read_sizes_at or self.describe_caller()
        return size.value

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
