"""Programs that are inspected, saved and loaded."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _native
from .._core.array import Array
from .._core.devices import choose_device
from .._core.dtypes import DType, named
from .._core.host import require_plain, wrap_operand
from .._native import Device, Walk
from .._ops import copies
from .._tracing.arguments import is_boolean
from .._tracing.compiled_function import CompiledFunction
from .._tracing.memory import lending
from .._tracing.numbers import Number, peek
from .._tracing.operands import cast, lift, spread, writable
from .._tracing.program_builder import ProgramBuilder
from .._tracing.trace import Standalone, current
from .._tracing.tracer import Tracer, computed
from . import saved_numbers

# A module has a function for each combination of up to this many boolean arguments.
_MOST_BOOLEANS = 5
_SPECIAL, _GENERAL = Standalone(saved_numbers), Standalone(saved_numbers, is_general=True)


class Lowered:
    """The program that a jitted function becomes for some arguments; `Jitted.lower` gives it.

    >>> lowered = nd.jit(lambda x: x * 2 + 1).lower(nd.ones(3))
    >>> lowered.dispatches, lowered.remarks
    (1, [])
    """

    def __init__(
        self, function: CompiledFunction, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._function, self._args, self._kwargs = function, args, kwargs
        leaves: list[object] = []
        for key, argument in (*enumerate(args), *kwargs.items()):
            if key not in function._options.static:
                _native.map_tree(argument, leaves.append)
        booleans = tuple(bool(leaf) for leaf in leaves if is_boolean(leaf))
        self._booleans = booleans if len(booleans) <= _MOST_BOOLEANS else None
        self._builder = self._record(_SPECIAL, self._booleans, warns=True)
        self._compilation = self._builder.compilation()

    def _record(
        self, form: Standalone, booleans: Sequence[bool] | None, *, warns: bool = False
    ) -> ProgramBuilder:
        call = _native.Call(Walk.ARGUMENTS, self._function._owners, self._args, self._kwargs)
        builder = ProgramBuilder(self._function, call, form, booleans=booleans)
        builder.run(self._args, self._kwargs, warns=warns)
        return builder

    @property
    def mlir(self) -> str:
        """The traced function, in the `nd` dialect.

        >>> "nd.sqrt" in nd.jit(lambda x: nd.sqrt(x)).lower(nd.ones(3)).mlir
        True
        """
        return self.ir("nd")

    def ir(self, stage: Literal["nd", "kernels", "plan", "gpu", "spirv"]) -> str:
        """The IR after a `stage` of the compiler: "nd", "kernels", "plan", "gpu" or "spirv".

        >>> lowered = nd.jit(lambda x: x * 2 + 1).lower(nd.ones(3))
        >>> "gpu.func" in lowered.ir("gpu")
        True
        """
        return self._compilation.print(stage)

    @functools.cached_property
    def spirv(self) -> dict[str, bytes]:
        """The binary of every kernel that the program may run, by name.

        >>> lowered = nd.jit(lambda x: x * 2 + 1).lower(nd.ones(3))
        >>> {binary[:4].hex() for binary in lowered.spirv.values()}  # SPIR-V's magic number
        {'03022307'}
        """
        return self._compilation.spirv()

    @functools.cached_property
    def dispatches(self) -> int:
        """How many kernels run for these arguments.

        >>> nd.jit(lambda x: (x * x).sum()).lower(nd.ones(3)).dispatches
        1
        """
        return self._compilation.load(os.fsencode(self._function._name)).count_dispatches(
            self._builder.arguments.leaves
        )

    @functools.cached_property
    def remarks(self) -> list[str]:
        """Why each temporary or further dispatch is needed, with its file and line.

        >>> lowered = nd.jit(lambda x: nd.sort(x)[::-1] + x).lower(nd.ones(3))
        >>> len(lowered.remarks) > 0
        True
        """
        return self._compilation.remarks()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes to `path` a module that `load` and `ndrun` run.

        >>> nd.jit(lambda x: x * 2).lower(nd.ones(3)).save("double.ndm")
        >>> print(nd.load("double.ndm")(nd.arange(4.0)))
        [0. 2. 4. 6.]
        """
        if reason := _reason_not_to_save(self._builder):
            raise TypeError(f"cannot save a function {reason}")
        _native.save([*self._variants()], os.fsencode(path))

    def _variants(self) -> Iterator[tuple[_native.Compilation, dict[int, bool], bool]]:
        """For each value of the booleans: the function for these layouts, then one for any."""
        given = self._booleans
        # If what it captured has changed since, further traces would be of another function.
        again = self._try(_SPECIAL, given)
        is_repeatable = again is not None and again.compilation().print("nd") == self.mlir
        others = itertools.product((False, True), repeat=len(given or ())) if is_repeatable else ()
        for booleans in (given, *(values for values in others if values and values != given)):
            special = self._builder if booleans == given else self._try(_SPECIAL, booleans)
            general = self._try(_GENERAL, booleans) if is_repeatable and special else None
            is_exact = general is None or general.trace.program.strides_are_pinned
            for builder in filter(None, (special, None if is_exact else general)):
                needs_strides = is_exact and (general is not None or _pins_strides(builder))
                yield builder.compilation(), builder.arguments.booleans, needs_strides

    def _try(self, form: Standalone, booleans: Sequence[bool] | None) -> ProgramBuilder | None:
        """Without this one, the module refuses the calls that would need it."""
        try:
            builder = self._record(form, booleans)
        except Exception:
            return None
        is_alike = _describe_interface(builder) == _describe_interface(self._builder)
        return builder if is_alike and not _reason_not_to_save(builder) else None


def _pins_strides(builder: ProgramBuilder) -> bool:
    return builder.trace.program.strides_are_pinned


def _describe_interface(builder: ProgramBuilder) -> tuple[int, int]:
    return len(builder.arguments.leaves), len(builder.results.tensors)


def _reason_not_to_save(builder: ProgramBuilder) -> str | None:
    trace = builder.trace
    if trace.pins_numbers:
        return (
            "whose Python code looks at the value of a number argument, or writes through a "
            "reshape that the number could make a copy; declare it static"
        )
    if trace.writes_captured:
        return "that writes a captured array, or one in an object; pass it instead"
    if trace.keeps_state:
        return "that updates an attribute or a container, without returning the new value"
    return None


def load(
    path: str | os.PathLike[str], *, entry: str | None = None, device: Device | None = None
) -> Callable[..., Any]:
    """A function of a `.ndm` module: `entry`, or else `main`, or else the only one.

    It takes arrays and numbers by position, and returns None, an array or a tuple of arrays.
    Under `jit` it becomes part of the caller, which is then traced again for each new layout.
    """
    chosen = choose_device(device)
    function, parameters, loaded = _native.load(Path(path).read_bytes(), chosen, entry or "")
    parameters = [_Parameter(*fields) for fields in parameters]
    name = Path(path).name

    def call(*args: Any) -> Array | tuple[Array, ...] | None:
        if len(args) != len(parameters):
            raise TypeError(f"{path} takes {len(parameters)} arguments, not {len(args)}")
        try:
            if (trace := _native.current_trace()) is None:
                results = function.call(_convert(args, parameters))
            else:
                results = trace.attempt(_call_traced, (loaded, args, parameters))
        except (TypeError, ValueError) as error:
            error.args = (str(error).replace("@main", name),)
            raise
        return results[0] if len(results) == 1 else tuple(results) or None

    return call


class _Parameter(NamedTuple):
    type: str
    is_scalar: bool
    is_written: bool
    # Whether it must be row-major, and is only read.
    wants_copy: bool


def holds_number(dtype: DType, number: Any) -> bool:
    """Whether nothing is lost on the way to `dtype`, but for rounding."""
    given, wanted = (
        "bifc".find(each.kind.replace("u", "i").replace("V", "f"))
        for each in (np.asarray(0 if isinstance(number, int) else number).dtype, dtype)
    )
    return 0 <= given <= max(wanted, 1) and (wanted != 0 or number in (0, 1))


def _as_scalar(position: int, number: Any, type: str) -> Any:
    number = require_plain(number).item() if isinstance(number, (Array, np.ndarray)) else number
    if not holds_number(named(type), number):
        raise TypeError(f"argument {position} of @main is saved as {type}, so cannot be {number!r}")
    return number


def _convert(args: Sequence[Any], parameters: Sequence[_Parameter]) -> list[Any]:
    converted = [
        _as_scalar(k, x, parameter.type)
        if parameter.is_scalar
        else (x if isinstance(x, Array) else wrap_operand(np.asanyarray(require_plain(x))))
        for k, (x, parameter) in enumerate(zip(args, parameters, strict=True))
    ]
    written = [
        x for x, parameter in zip(converted, parameters, strict=True) if parameter.is_written
    ]
    for k, (x, parameter) in enumerate(zip(converted, parameters, strict=True)):
        is_misplaced = parameter.wants_copy and x._device is not None and not x._row_major
        # The module refuses it otherwise, which is better than a copy that misses a write.
        if is_misplaced and not any(_native.may_overlap(x, other) for other in written):
            converted[k] = copies.copy(x)
    return converted


def _call_traced(
    loaded: _native.LoadedFunction, args: Sequence[Any], parameters: Sequence[_Parameter]
) -> list[Tracer]:
    """Layouts and some numbers decide the fallback and the results' shapes, so they are pinned."""
    trace = current()
    trace.locate_caller()
    arrays = _lift_arrays(args, parameters)
    numbers = {
        k: _as_traced_scalar(k, x, parameters[k].type)
        for k, x in enumerate(args)
        if k not in arrays
    }
    outcome = loaded.foresee(
        [arrays[k] if k in arrays else peek(numbers[k]) for k in range(len(args))]
    )
    for k in outcome.sizing_scalars:
        numbers[k] = numbers[k].pin() if isinstance(numbers[k], Number) else numbers[k]
    values = {k: spread(x, named(parameters[k].type), ()).read() for k, x in numbers.items()}
    uses = [(x, "read_write" if parameters[k].is_written else "read") for k, x in arrays.items()]
    with lending(uses) as views:
        values.update(zip(arrays, views, strict=True))
        memories = loaded.call(trace.builder, outcome, [values[k] for k in sorted(values)])
    results = []
    for memory, (type, shape) in zip(memories, outcome.results, strict=True):
        results.append(computed(memory, named(type), shape))
        results[-1].buffer.in_memory = True
    return results


def _as_traced_scalar(position: int, number: Any, type: str) -> Any:
    if isinstance(number, Tracer):
        raise TypeError(f"argument {position} of @main must be a number, not a traced array")
    if not isinstance(number, Number):
        number = _as_scalar(position, number, type)
    elif type == "bool":
        number = number.pin()
    _as_scalar(position, peek(number), type)
    # The host converts a Python number, and a kernel would a NumPy one.
    return (
        number.item() if isinstance(number, np.generic) and number.dtype != named(type) else number
    )


def _lift_arrays(args: Sequence[Any], parameters: Sequence[_Parameter]) -> dict[int, Tracer]:
    arrays = {}
    for k, (x, parameter) in enumerate(zip(args, parameters, strict=True)):
        if not parameter.is_scalar:
            arrays[k] = writable(x, f"argument {k} of @main") if parameter.is_written else lift(x)
            arrays[k].pin_layout()
    written = [x.buffer for k, x in arrays.items() if parameters[k].is_written]
    for k, x in arrays.items():
        # As in `_convert`; any two of the caller's arrays may overlap.
        may_overlap = any(
            other is x.buffer or (other.origin is not None and x.buffer.origin is not None)
            for other in written
        )
        if parameters[k].wants_copy and not x._row_major and not may_overlap:
            arrays[k] = cast(x, x.dtype)
    return arrays
