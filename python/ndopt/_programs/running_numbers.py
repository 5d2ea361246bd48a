"""Python numbers that change within a call: a loop's counter, and those that it carries."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from .._core import dtypes
from .._core.array import Array, shadow
from .._core.dtypes import BOOL, INT64, DType
from .._tracing.numbers import Extent, Number, not_negative, peek
from .._tracing.operands import kind_of, lift
from .._tracing.trace import Dim, Size, current
from .._tracing.tracer import Buffer, Tracer
from . import plan_integers
from .plan_integers import INTEGER_RULES

_WEAK_KINDS = {"i": int, "f": float, "c": complex}
_PYTHON_NUMBERS = (bool, int, float, complex)
_LOGICAL = ("and", "or", "xor")
_ARITHMETIC = (
    *("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"),
    *(*_LOGICAL, "lshift", "rshift"),
)


class RunningNumber(Tracer):
    """A 0-d array that, like a Python number, cannot be written and takes an operand's precision.

    The host computes integers and booleans too, for as long as no array has a part in them. They
    then make views and choose branches without a wait.
    """

    def __init__(self, tensor: int, dtype: DType, on_host: Size | None = None) -> None:
        super().__init__(shadow(dtype, (), (), mutable=False), current(), Buffer(tensor))
        self.on_host = on_host
        self.weak_kind = _WEAK_KINDS.get(dtype.kind)
        self.host_index = on_host if dtype == INT64 else None

    @classmethod
    def of_index(cls, index: int, dtype: DType, example: int | None) -> RunningNumber:
        """Without the value that it has in the traced call, it cannot make views."""
        trace = current()
        tensor = trace.emit("nd.fill", [plan_integers.cast_index(index, dtype)], ())
        return cls(tensor, dtype, None if example is None else trace.varying(index, example))

    def require_fits(self, dtype: DType) -> None:
        if self.host_index is not None:
            plan_integers.require_fits(self.traced_by.index(self.host_index), dtype)

    def __invert__(self) -> Array:
        return _apply("xor", (self, True if self.dtype == BOOL else -1))


RunningNumber.__name__ = "number"


def is_python_number(item: object) -> bool:
    return isinstance(item, RunningNumber) or type(peek(item)) in _PYTHON_NUMBERS


def on_host(number: Any) -> Dim | None:
    """A Python integer or boolean, if the plan can have it without a wait."""
    if isinstance(number, RunningNumber):
        number.read()
        return number.on_host
    if type(peek(number)) not in (int, bool) or not dtypes.fits(peek(number), INT64):
        return None
    return number.dim if isinstance(number, Number) else int(number)


def _example_of(number: Any) -> Any:
    if isinstance(number, RunningNumber):
        return (bool if number.dtype == BOOL else int)(peek(number.on_host))
    return peek(number)


def _apply_on_host(function: Callable[..., Any], operands: tuple[Any, ...]) -> Array | None:
    sizes = [size for size in map(on_host, operands) if size is not None]
    if function not in INTEGER_RULES or len(sizes) < len(operands):
        return None
    indices = [*map(current().index, sizes)]
    if function is operator.pow:
        indices[1] = INTEGER_RULES[not_negative](indices[1])
    try:
        example = function(*map(_example_of, operands))
    except (ArithmeticError, ValueError):
        # A branch may keep this turn from getting here. If not, the launch fails.
        example = 0
    dtype = BOOL if type(example) is bool else INT64
    return RunningNumber.of_index(INTEGER_RULES[function](*indices), dtype, int(example))


def _apply(name: str, operands: tuple[Any, ...], *, is_reflected: bool = False) -> Array:
    """The operator `name`, on operands of which the first is running."""
    are_numbers = all(map(is_python_number, operands))
    if are_numbers:
        function = getattr(operator, f"__{name}__")
        found = _apply_on_host(function, operands[::-1] if is_reflected else operands)
        if found is not None:
            return found
        if name not in _LOGICAL and all(kind_of(x) in (bool, BOOL) for x in operands):
            # Python counts with booleans, where NumPy's arrays stay booleans.
            operands = (RunningNumber(lift(operands[0], INT64).read(), INT64), *operands[1:])
    result: Array = getattr(Array, f"__{'r' * is_reflected}{name}__")(*operands)
    if not are_numbers:
        return result
    number = RunningNumber(lift(result).read(), result.dtype)
    number.formula = lift(result).formula
    return number


def _is_running_extent(item: Any) -> bool:
    return isinstance(item, Extent) and item.trace.varies(item.dim)


def _add_operator(name: str, prefix: str = "") -> None:
    full_name = f"__{prefix}{name}__"

    def method(*operands: Any) -> Array:
        return _apply(name, operands, is_reflected=prefix == "r")

    def of_extent(size: Extent, *others: Any) -> Any:
        """A size that depends on data, or on a loop's counter, is a running number too."""
        if any(map(_is_running_extent, (size, *others))) and all(map(is_python_number, others)):
            index = size.trace.index(size.dim)
            return method(RunningNumber.of_index(index, INT64, size.value), *others)
        return getattr(Number, full_name)(size, *others)

    setattr(RunningNumber, full_name, method)
    if prefix != "i":
        setattr(Extent, full_name, of_extent)


for name in ("neg", "pos", "abs", "eq", "ne", "lt", "le", "gt", "ge"):
    _add_operator(name)
for name in _ARITHMETIC:
    # As for Python's numbers, `+=` makes a new one.
    for prefix in ("", "r", "i"):
        _add_operator(name, prefix)
