"""Launches kernels in which a team of threads works on each matrix of a stack.

Small teams share a workgroup. A matrix may also be cut into parts, with a team for each. Sizes are
run-time values up to a width that is compiled in, so a few kernels serve all of them.
"""

from __future__ import annotations

import dataclasses
import functools
import operator
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import _native
from ..._core.array import Array
from ..._core.dtypes import DType, part_of
from ..._programs.kernels import Kernel, launch
from ..._tracing.numbers import Extent
from ..._tracing.trace import Dim, Size, current, greatest
from .scalars import Body, Real, Scalar, fold, pack, select, unpack

_TYPES = {
    "int32": "i32",
    "float32": "f32",
    "float64": "f64",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}
_BYTES = {"i32": 4, "i64": 8} | {type: np.dtype(name).itemsize for name, type in _TYPES.items()}
_LEAST_LIMITS = {"maxWorkgroupSize": 128, "maxWorkgroupBytes": 16384}
_SHARED_WORKGROUP = 64
_BANKS = 32
# In a larger team, a few threads first reduce the terms of the others.
_DIRECT = 16


def limit(name: str) -> int:
    """Of the device, unless a target is named: then what every target has."""
    trace = current()
    if trace.options.target or os.environ.get("NDOPT_TARGET"):
        return _LEAST_LIMITS[name]
    found = re.search(rf"{name}:(\d+)", str(_native.describe_device(trace.device)["target"]))
    return int(found[1]) if found else _LEAST_LIMITS[name]


def power_of_two(size: int, least: int, most: int) -> int:
    """The first that is no less than `size`, within bounds."""
    return min(max(1 << max(size - 1, 0).bit_length(), least), most)


def block_width(size: int, dtype: DType) -> int:
    """How many elements of a row or a column a thread keeps in registers."""
    return power_of_two(size, 8, 32 if dtype.itemsize <= 8 else 16)


def _index(body: Body, position: Scalar) -> str:
    return body.integer(position).convert("index_cast", "index").name


class Operand:
    """The team's own item of a stack. Outside it, loads give zero and stores do nothing."""

    def __init__(self, team: Team, name: str, dtype: DType, rank: int, access: str) -> None:
        self._team, self._name = team, name
        self.dtype, self.element = dtype, _TYPES[dtype.name]
        strides = ", ".join("?" * rank)
        self._type = f"!nd.view<{'?x' * rank}{self.element}, strides = [{strides}], {access}>"
        self.declaration = f"{name}: {self._type}"
        self._sizes = [team.position(f"nd.dim {name} [{k}] : {self._type}") for k in range(rank)]
        self.shape: list[Scalar] = self._sizes[1:]
        zero = team.constant(0, _TYPES[part_of(dtype).name])
        self.zero: Scalar = zero
        if dtype.kind == "c":
            self.zero = unpack(team.apply("complex.create", zero, zero, type=self.element))

    def _locate(self, key: Any, matrix: Scalar, *, is_clamped: bool = False) -> tuple[Real, str]:
        """Whether the element exists, and its place. A clamped place always does."""
        team = self._team
        positions = [*map(team.integer, (matrix, *(key if isinstance(key, tuple) else [key])))]
        # Taken as unsigned, a negative position is too large.
        fits = [
            team.apply("arith.cmpi ult,", position, size, result="i1")
            for position, size in zip(positions, self._sizes, strict=True)
        ]
        if is_clamped:
            positions = [select(ok, x, 0) for ok, x in zip(fits, positions, strict=True)]
        indices = ", ".join(_index(team, position) for position in positions)
        return functools.reduce(Real.__and__, fits), f"{self._name}[{indices}] : {self._type}"

    def _load(self, place: str) -> Scalar:
        return unpack(self._team.emit(f"nd.load_element {place}", self.element))

    def load(self, key: Any, matrix: Scalar) -> Scalar:
        """Behind a branch, which suits a kernel that streams through memory."""
        fits, place = self._locate(key, matrix)
        return self._team.choose(fits, lambda: [self._load(place)], [self.zero])[0]

    def store(self, key: Any, matrix: Scalar, value: Scalar) -> None:
        fits, place = self._locate(key, matrix)
        with self._team.when(fits):
            self._team.lines.append(f"nd.store_element {pack(self.zero.like(value)).name}, {place}")

    def __getitem__(self, key: Any) -> Scalar:
        """With no branch, so that loads wait together. The stack must not be empty."""
        fits, place = self._locate(key, self._team.matrix, is_clamped=True)
        return select(fits, self._load(place), 0)

    def __setitem__(self, key: Any, value: Scalar) -> None:
        self.store(key, self._team.matrix, value)


@dataclasses.dataclass
class Local:
    """An array in local memory. Nothing checks its indices."""

    team: Team
    name: str
    element: str
    length: int
    start: Scalar

    def _place(self, position: Scalar) -> str:
        return f"%{self.name}[{_index(self.team, self.start + position)}] : !{self.name}"

    def __getitem__(self, position: Scalar) -> Scalar:
        return unpack(self.team.emit(f"memref.load {self._place(position)}", self.element))

    def __setitem__(self, position: Scalar, value: Scalar) -> None:
        self.team.lines.append(f"memref.store {pack(value).name}, {self._place(position)}")


class Team(Body):
    def __init__(self, threads: int) -> None:
        super().__init__()
        self.threads = threads
        self._locals: list[Local] = []
        self.thread: Scalar = self.position("gpu.thread_id x")
        number, parts = self.position("gpu.global_id y"), Real(self, "%parts", "index")
        self.matrix: Scalar = number // parts.convert("index_cast", "i32")
        self.part: Scalar = number - self.matrix * parts.convert("index_cast", "i32")
        self._within_workgroup = self.position("gpu.thread_id y")

    def position(self, op: str) -> Real:
        return self.emit(op, "index").convert("index_cast", "i32")

    def local(self, element: str, length: int) -> Local:
        # An odd length keeps the teams of one subgroup in different banks.
        length |= self.threads < _BANKS
        start = self._within_workgroup * length
        self._locals.append(Local(self, f"local{len(self._locals)}", element, length, start))
        return self._locals[-1]

    def barrier(self) -> None:
        """For the whole workgroup, so all of its teams must take the same turns."""
        self.lines.append("gpu.barrier")

    def across(
        self, count: Scalar, visit: Callable[..., Any], *totals: Scalar, unrolled: int = 1
    ) -> list[Scalar]:
        """`totals = visit(i, *totals)` for the thread's share of `range(count)` and a few more."""

        def turn(start: Scalar, *totals: Scalar) -> Sequence[Scalar]:
            for k in range(unrolled):
                totals = visit(start + self.thread + k * self.threads, *totals) or ()
            return totals

        return self.loop(count, turn, totals, unrolled * self.threads)

    def combined(
        self, values: Sequence[Scalar], combine: Any = operator.add
    ) -> Callable[[Scalar], Scalar]:
        """Reduces each of some values of one type over the team. The result reads total `k`."""
        t, element, count = self.thread, pack(values[0]).type, len(values)
        pitch = self.threads + (self.threads >= _BANKS and count > 1)
        terms, width = self.local(element, count * pitch), self.threads
        if width <= _DIRECT:
            # An earlier turn of a loop may still be reading them.
            self.barrier()
        for k, value in enumerate(values):
            terms[t + k * pitch] = value
        self.barrier()
        if width > _DIRECT:
            width = 1 << (width.bit_length() - 1) // 2
            subtotals, start = self.local(element, count * width), t // width * pitch + t % width
            with self.when(t < count * width):
                steps = range(0, self.threads, width)
                subtotals[t] = fold(combine, [terms[start + i] for i in steps])
            self.barrier()
            terms, pitch = subtotals, width
        return lambda k: fold(combine, [terms[k * pitch + i] for i in range(width)])

    def total(self, value: Scalar, combine: Any = operator.add) -> Scalar:
        return self.combined([value], combine)(0)

    def anywhere(self, condition: Real) -> Scalar:
        """Whether it holds for any thread of the workgroup."""
        flag = self.local("i32", 1)
        flag.start = self.integer(0)
        self.barrier()
        flag[0] = self.integer(0)
        self.barrier()
        with self.when(condition):
            flag[0] = self.integer(1)
        self.barrier()
        return flag[0] != 0

    def finish(self, name: str, operands: Sequence[Operand]) -> tuple[Kernel, int]:
        """Also gives the number of teams in a workgroup."""
        size = sum(local.length * _BYTES[local.element] for local in self._locals)
        fitting = _LEAST_LIMITS["maxWorkgroupBytes"] // max(size, 1)
        teams = max(min(_SHARED_WORKGROUP // self.threads, fitting), 1)
        space = "#gpu.address_space<workgroup>"
        lines = [
            *(f"!{x.name} = memref<{x.length * teams}x{x.element}, {space}>" for x in self._locals),
            "gpu.module @kernels {",
            f"gpu.func @{name}(%parts: index, {', '.join(x.declaration for x in operands)})",
            f"workgroup({', '.join(f'%{x.name}: !{x.name}' for x in self._locals)}) kernel",
            f"attributes {{known_block_size = array<i32: {self.threads}, {teams}, 1>}} {{",
            *self.lines,
            "gpu.return }}",
        ]
        return Kernel("\n".join(lines)), teams


@functools.cache
def _build(
    write: Callable[..., None],
    forms: tuple[tuple[DType, int, str], ...],
    threads: int,
    **settings: Any,
) -> tuple[Kernel, int]:
    team = Team(threads)
    operands = [Operand(team, f"%array{k}", *form) for k, form in enumerate(forms)]
    write(team, *operands, **settings)
    return team.finish(write.__name__, operands)


def run(
    write: Callable[..., None],
    read: Sequence[Array],
    written: Sequence[Array],
    *,
    threads: int,
    parts: Dim = 1,
    count: Dim | None = None,
    **settings: Any,
) -> None:
    """Launches the kernel that `write(team, *read, *written, **settings)` spells out.

    Each of `count` matrices, by default all of the first array, gets `parts` teams of `threads`.
    """
    forms = tuple(
        (x.dtype, x.ndim, f"access = {access}")
        for arrays, access in ((read, "read"), (written, "read_write"))
        for x in arrays
    )
    kernel, teams = _build(write, forms, threads, **settings)
    count = [*read, *written][0]._dims[0] if count is None else count
    grid: Any = (1, (count * parts + (teams - 1)) // teams)
    divisor = greatest(parts, 1)
    number: Any = Extent(divisor) if isinstance(divisor, Size) else divisor
    launch(kernel, number, *read, *written, grid=grid, check_bounds=False)
