"""Seeded random programs: the sum of up to three views, or the negative of one."""

import math
import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from .data import HostArray, Input, Shape

SECTOR = 32
LARGE = 256 << 20
LARGEST = 1 << 30
DTYPES = ["uint8", "int16", "float16", "int32", "float32", "int64", "float64", "complex64"]


def touched_bytes(offset: int, shape: Shape, strides: Shape, itemsize: int) -> int:
    """The size of the sectors that hold any element of a permuted slice of a row-major array."""
    axes = list(zip(shape, strides, strict=True))
    offset += sum((size - 1) * stride for size, stride in axes if stride < 0)
    starts = np.arange(SECTOR)
    # The sectors of the axes taken so far, for each place in a sector at which they may start.
    counts, span = (starts + itemsize - 1) // SECTOR + 1, itemsize
    for stride, size in sorted((abs(stride), size) for size, stride in axes if size > 1):
        total = np.zeros(SECTOR, np.int64)
        # Indices that are SECTOR apart start at the same place.
        for index in range(min(size, SECTOR)):
            first = starts + index * stride
            shares_with_next = (first + span - 1) // SECTOR == (first + stride) // SECTOR
            total += counts[first % SECTOR] * len(range(index, size, SECTOR))
            total -= shares_with_next * len(range(index, size - 1, SECTOR))
        counts, span = total, span + (size - 1) * stride
    return int(counts[offset % SECTOR]) * SECTOR


def _slice_text(s: slice) -> str:
    bounds = ":".join("" if bound is None else str(bound) for bound in (s.start, s.stop))
    return bounds if s.step == 1 else f"{bounds}:{s.step}"


@dataclass(frozen=True)
class Operand:
    source: Input
    slices: tuple[slice, ...]
    axes: tuple[int, ...]

    def view(self, array: Any) -> Any:
        return array[self.slices].transpose(self.axes)

    def layout(self) -> tuple[int, HostArray]:
        """The view's offset in bytes, and an array with its shape and strides, never touched."""
        base = np.empty(self.source.shape, self.source.dtype)
        view = self.view(base)
        return view.ctypes.data - base.ctypes.data, view

    def touched_bytes(self) -> int:
        offset, view = self.layout()
        return touched_bytes(offset, view.shape, view.strides, view.itemsize)

    def at(self, index: tuple[HostArray, ...]) -> HostArray:
        offset, view = self.layout()
        steps = zip(index, view.shape, view.strides, strict=True)
        return self.source.at(
            np.asarray(offset + sum(i % size * stride for i, size, stride in steps))
            // view.itemsize
        )

    def __str__(self) -> str:
        text = f"empty({self.source.shape}, '{self.source.dtype}')"
        if any(s != slice(None, None, 1) for s in self.slices):
            text += f"[{', '.join(map(_slice_text, self.slices))}]"
        return text if list(self.axes) == sorted(self.axes) else f"{text}.transpose{self.axes}"


def program(*operands: Any) -> Any:
    return -operands[0] if len(operands) == 1 else sum(operands[1:], operands[0])


@dataclass(frozen=True)
class Case:
    shape: Shape
    operands: tuple[Operand, ...]

    def bytes_moved(self) -> int:
        itemsize = np.dtype(self.operands[0].source.dtype).itemsize
        return math.prod(self.shape) * itemsize + sum(x.touched_bytes() for x in self.operands)

    def expected(self, start: int, stop: int) -> HostArray:
        """A range of the flattened result."""
        index = np.unravel_index(np.arange(start, stop), self.shape)
        return np.asarray(program(*(x.at(index) for x in self.operands)))

    def __str__(self) -> str:
        return "-" * (len(self.operands) == 1) + " + ".join(map(str, self.operands))


def _draw_shape(draw: random.Random, elements: float) -> Shape:
    weights = [draw.random() + 0.05 for _ in range(draw.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6]))]
    sizes = [max(2, round(elements ** (weight / sum(weights)))) for weight in weights]
    return tuple(2 ** round(math.log2(size)) if draw.random() < 0.25 else size for size in sizes)


def _draw_axis(draw: random.Random, size: int) -> tuple[int, slice]:
    """The length of an axis, and a slice that leaves `size` of it."""
    kind = draw.choices(["whole", "trimmed", "reversed", "stepped"], [12, 4, 2, 2])[0]
    if kind == "trimmed":
        before, after = draw.randint(0, 3), draw.randint(0, 3)
        return before + size + after, slice(before, before + size, 1)
    step = {"whole": 1, "reversed": -1, "stepped": draw.choice([2, 2, 3, -2])}[kind]
    return size * abs(step), slice(None, None, step)


def _draw_operand(draw: random.Random, shape: Shape, dtype: str, position: int) -> Operand:
    # The first operand is whole, or else the result could be compressed.
    broadcasts = position > 0 and draw.random() < 0.5
    sizes = [1 if broadcasts and draw.random() < 0.5 else size for size in shape]
    axes = list(range(len(shape)))
    if draw.random() < 0.4:
        draw.shuffle(axes)
    lengths, slices = zip(
        *(_draw_axis(draw, sizes[axes.index(axis)]) for axis in range(len(shape))), strict=True
    )
    return Operand(Input(lengths, dtype, 2e4, position), slices, tuple(axes))


def draw_case(seed: int, number: int, scale: float) -> Case:
    """Odd numbers move 256 MiB to 1 GiB, and even ones 1 KiB to 256 MiB, at full scale."""
    draw = random.Random(f"{seed} {number}")
    least, most = (LARGE * scale**2, LARGEST * scale**2) if number % 2 else (1024, LARGE * scale**2)
    dtype, count = draw.choice(DTYPES), draw.choice([1, 1, 2, 2, 3])
    while True:
        wanted = least * (most / least) ** draw.random()
        shape = _draw_shape(draw, wanted / np.dtype(dtype).itemsize / (count + 1))
        case = Case(shape, tuple(_draw_operand(draw, shape, dtype, k) for k in range(count)))
        fits = sum(x.source.nbytes for x in case.operands) <= 4 * most
        if fits and least < case.bytes_moved() <= most:
            return case
