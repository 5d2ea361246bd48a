"""Kernels that are written by hand."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._tracing.memory import lending
from .._tracing.numbers import as_dim, is_number, peek
from .._tracing.operands import cast, lift, spread, writable
from .._tracing.operation import operation
from .._tracing.trace import current
from .._tracing.tracer import Tracer
from . import grids
from .modules import holds_number


class Kernel:
    """A `gpu.func` for `launch`.

    `source` is MLIR text with a `gpu.module`, or the `Path` of a file of it. `name` chooses among
    several kernels. See docs/kernels.md for how to write one.

    >>> nd.Kernel('''
    ... gpu.module @kernels {
    ...   gpu.func @idle() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    ...     gpu.return
    ...   }
    ... }''')
    <ndopt kernel @idle>
    """

    def __init__(self, source: str | os.PathLike[str], /, name: str | None = None) -> None:
        if isinstance(source, str):
            text, file = source.encode(), b"<kernel>"
        else:
            text, file = Path(source).read_bytes(), os.fsencode(source)
        self._source = _native.Kernel(text, file, name or "")
        self._parameters = self._source.parameters
        self._run = _as_operation(self._source)

    def __repr__(self) -> str:
        return f"<ndopt kernel @{self._source.name}>"


def launch(
    kernel: Kernel, /, *args: ArrayLike, grid: grids.Grid, check_bounds: bool = True
) -> None:
    """Runs `kernel` on arrays, which it may write, and numbers.

    `grid` counts the workgroups along one to three axes. It may be a function of `args`, in which
    each array has only `shape`, `size` and `ndim`; if it keeps to `+`, `-`, `*` and `//`, one trace
    or saved module serves every size. Without `check_bounds`, an index out of range is undefined
    behaviour, and no longer an `IndexError`.

    >>> fill = nd.Kernel('''
    ... !out = !nd.view<?xf32, access = discard_write>
    ... gpu.module @kernels {
    ...   gpu.func @fill(%y: !out, %value: f32) kernel
    ...       attributes {known_block_size = array<i32: 1, 1, 1>} {
    ...     %i = gpu.global_id x
    ...     nd.store_element %value, %y[%i] : !out
    ...     gpu.return
    ...   }
    ... }''')
    >>> y = nd.empty(3, nd.float32)
    >>> nd.launch(fill, y, 7.0, grid=y.size)
    >>> print(y)
    [7. 7. 7.]
    """
    if not isinstance(kernel, Kernel):
        raise TypeError(f"launch takes an nd.Kernel, not {type(kernel).__name__}")
    name, parameters = kernel._source.name, kernel._parameters
    if len(args) != len(parameters):
        raise TypeError(f"@{name} takes {len(parameters)} arguments, not {len(args)}")
    for k, (x, parameter) in enumerate(zip(args, parameters, strict=True)):
        if not isinstance(x, (Array, np.ndarray)) and not (
            parameter.sizes is None and is_number(x)
        ):
            wanted = "a number" if parameter.sizes is None else "an array"
            raise TypeError(f"argument {k} of @{name} must be {wanted}, not {type(x).__name__}")
    written = [
        (k, x)
        for k, (x, parameter) in enumerate(zip(args, parameters, strict=True))
        if isinstance(x, Array) and parameter.sizes is not None and parameter.access != "read"
    ]
    for (k, x), (j, other) in itertools.permutations(written, 2):
        if parameters[k].is_row_major and _copy_would_miss_writes(x, other):
            raise ValueError(
                f"argument {k} of @{name} must be row-major, since a copy of it would miss "
                f"what is written through argument {j}"
            )
    kernel._run(grids.evaluate(grid, args), bool(check_bounds), *args)


def _copy_would_miss_writes(x: Array, other: Array) -> bool:
    if isinstance(x, Tracer) or isinstance(other, Tracer):
        x, other = lift(x), lift(other)
        return x.buffer is other.buffer and not x._is_always_row_major
    return not x._row_major and _native.may_overlap(x, other)


def _as_operation(kernel: _native.Kernel) -> Any:
    def run(grid: Sequence[int], is_checked: bool, *args: ArrayLike) -> None:
        _emit(kernel, grid, is_checked, args)

    run.__name__ = kernel.name
    return operation(run)


def _emit(
    kernel: _native.Kernel, grid: Sequence[int], is_checked: bool, args: Sequence[Any]
) -> None:
    trace, parameters = current(), kernel.parameters
    trace.locate_caller()
    values: dict[int, int] = {}
    arrays: dict[int, Tracer] = {}
    for k, (x, parameter) in enumerate(zip(args, parameters, strict=True)):
        subject = f"argument {k} of @{kernel.name}"
        if parameter.sizes is None:
            values[k] = _as_scalar(x, parameter.type, subject)
        else:
            arrays[k] = _as_array(x, parameter, subject)
    placed = {
        k: cast(x, x.dtype) if parameters[k].is_row_major and not x._is_always_row_major else x
        for k, x in arrays.items()
    }
    counts = [trace.index(as_dim(count)) for count in grid]
    with lending([(x, parameters[k].access) for k, x in placed.items()]) as views:
        values.update(zip(placed, views, strict=True))
        kernel.launch(trace.builder, counts, [values[k] for k in sorted(values)], is_checked)
    for k, x in arrays.items():
        if placed[k] is not x and parameters[k].access != "read":
            x.write(placed[k])


def _as_scalar(x: Any, type: str, subject: str) -> int:
    dtype = dtypes.INT64 if type == "index" else dtypes.named(type)
    if is_number(x):
        if not holds_number(dtype, peek(x)):
            raise TypeError(f"{subject} is {type}, so cannot be {peek(x)!r}")
    elif type == "index" or x.ndim != 0 or not dtypes.can_cast(x.dtype, dtype, "same_kind"):
        raise TypeError(f"{subject} is {type}, so cannot be an array of {x.ndim} axes of {x.dtype}")
    if type == "index":
        return current().index(as_dim(x))
    return spread(x if is_number(x) else lift(x), dtype, ()).read()


def _as_array(item: Any, parameter: _native.KernelParameter, subject: str) -> Tracer:
    x = lift(item) if parameter.access == "read" else writable(item, subject)
    if x._type != parameter.type:
        raise TypeError(f"{subject} must be {parameter.type}, but is {x._type}")
    sizes = parameter.sizes or []
    if x.ndim != len(sizes) or any(
        a not in (None, b) for a, b in zip(sizes, x._shape, strict=True)
    ):
        wanted = str(tuple(sizes)).replace("None", "?")
        raise ValueError(f"{subject} must have shape {wanted}, but has {x._shape}")
    return x
