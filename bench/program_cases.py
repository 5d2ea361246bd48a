"""Seeded random programs, of the kinds that people write in several fields."""

import contextlib
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .data import Input, Shape

# Of the first input, at full scale. The least is well above any cache.
SIZES = (128 << 20, 512 << 20)
MOST_OPERATIONS = 15
SHORT_AXES = (2, 3, 7, 96)


@dataclass(frozen=True)
class Step:
    """Lines that rewrite `x`, with an input like `x` before them, and its shape after."""

    lines: tuple[str, ...]
    before: Input
    shape: Shape


@dataclass(frozen=True)
class Case:
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...]

    @property
    def shape(self) -> Shape:
        return self.steps[-1].shape

    @property
    def lines(self) -> list[str]:
        lines = [line for step in self.steps for line in step.lines]
        # Otherwise some would return a view.
        is_view = lines[-1].startswith(("x = x[", "x = xp.permute_dims", "x = xp.flip"))
        return [*lines, "x = x + x"] if is_view else lines

    def parts(self) -> Iterator["Case"]:
        """Each step alone, and then each with the next, unless that is the whole."""
        for length in range(1, min(3, len(self.steps))):
            for start in range(len(self.steps) - length + 1):
                yield self._part(self.steps[start : start + length])

    def _part(self, steps: Sequence[Step]) -> "Case":
        names: dict[str, str] = {}

        def rename(name: re.Match[str]) -> str:
            return names.setdefault(name[0], f"a{len(names) + 1}")

        renamed = tuple(
            replace(step, lines=tuple(re.sub(r"\ba\d+\b", rename, line) for line in step.lines))
            for step in steps
        )
        return Case((steps[0].before, *(self.inputs[int(name[1:])] for name in names)), renamed)

    def function(self) -> Callable[..., Any]:
        """Of a namespace of arrays, and the inputs."""
        names = "".join(f", a{k}" for k in range(len(self.inputs)))
        body = "".join(f"    {line}\n" for line in ("x = a0", *self.lines, "return x"))
        scope: dict[str, Any] = {"__name__": __name__}
        exec(f"def program(xp{names}):\n{body}", scope)
        program: Callable[..., Any] = scope["program"]
        return program

    def __str__(self) -> str:
        kinds = (f"{x.dtype}{list(x.shape)}" for x in self.inputs)
        return "; ".join([f"x, ... = {', '.join(kinds)}", *self.lines])


class _Writer:
    """Each step rewrites `x`, or does nothing if it does not apply."""

    def __init__(self, draw: random.Random, scale: float) -> None:
        self.draw, self.pick = draw, draw.choice
        self.inputs: list[Input] = []
        self.lines: list[str] = []
        self.steps: list[Step] = []
        self.operations = 0
        self.dtype, self.shape = self.first_input(scale)
        self.other(self.shape)

    def first_input(self, scale: float) -> tuple[str, Shape]:
        """In each layout, 0 stands for the axes that share what is left."""
        short, floats = self.pick(SHORT_AXES), ["float32"] * 3 + ["float64"]
        halves, batch = ["float16", "bfloat16", "float32"], self.pick([1, 8, 32, 96])
        layout, dtypes = self.pick(
            [
                ((batch, 0, 0, self.pick([3, 3, 4])), ["uint8", "uint8", "uint16", *halves]),
                ((batch, self.pick([3, 16, 96]), 0, 0), halves),
                ((self.pick([*SHORT_AXES, 1024]), 0), ["int16", "complex64", *floats]),
                ((0,), ["int32", "complex64", *floats]),
                ((0, 0), ["int32", *floats]),
                ((0, 0, 0), floats),
                ((0, short), ["int64", *floats]),
                ((0, self.pick([short, 1000])), floats),
                ((batch, 0, self.pick([64, 96, 768, 4096])), halves),
            ]
        )
        dtype = self.pick(dtypes)
        elements = self.draw.uniform(*SIZES) * scale**2 / np.dtype(dtype).itemsize
        side = (elements / math.prod(filter(None, layout))) ** (1 / layout.count(0))
        unit = self.pick([1, 2, 8, 32] if side > 64 else [1, 2])
        sizes = [
            n or max(4, int(side * self.draw.uniform(0.8, 1.25)) // unit * unit) for n in layout
        ]
        return dtype, tuple(n for n in sizes if n > 1)

    def other(self, shape: Shape, dtype: str | None = None) -> str:
        self.inputs.append(Input(shape, dtype or self.dtype, 1, len(self.inputs)))
        return f"a{len(self.inputs) - 1}"

    def write(self, operations: int, *lines: str) -> None:
        self.operations += operations
        self.lines += lines

    def resize(self, axis: int, *sizes: int) -> None:
        self.shape = (*self.shape[:axis], *sizes, *self.shape[axis + 1 :])

    def axis(self, least: int = 2) -> int:
        """The last is the likeliest."""
        axes = [k for k, size in enumerate(self.shape) if size >= least]
        return self.pick(axes + axes[-1:])

    def axes(self) -> tuple[int, ...]:
        rank = len(self.shape)
        if self.draw.random() < 0.5:
            return (self.axis(),)
        return tuple(sorted(self.draw.sample(range(rank), self.draw.randint(1, max(1, rank - 1)))))

    def make_real(self) -> None:
        if self.dtype == "complex64":
            self.write(1, "x = xp.abs(x)")
        elif "int" in self.dtype:
            self.write(2, f"x = xp.astype(x, xp.float32) * {1 / np.iinfo(self.dtype).max:.3g}")
        else:
            return
        self.dtype = "float32"

    def arithmetic(self) -> None:
        self.make_real()
        formula, operations = self.pick(
            [
                ("x * x", 1),
                ("xp.tanh(x)", 1),
                ("xp.clip(2 * x - 0.5, 0, 1)", 3),
                ("xp.where(x > 0, x, 0.1 * x)", 3),
                ("xp.log1p(xp.abs(x))", 2),
                ("x / (1 + xp.exp(-x))", 4),
                ("xp.sin(x) * xp.exp(-x * x)", 5),
                ("xp.sqrt(x * x + 1)", 3),
            ]
        )
        self.write(operations, f"x = {formula}")

    def broadcast(self) -> None:
        axis = self.axis()
        along = tuple(size if k == axis else 1 for k, size in enumerate(self.shape))
        shape = self.pick([along[axis:], along[axis:], self.shape])
        if "int" in self.dtype:
            self.write(1, f"x = x // 2 + {self.other(shape)} // 2")
        else:
            self.write(2, f"x = x * {self.other(shape)} + {self.other(shape)}")

    def cast(self) -> None:
        self.make_real()
        self.dtype = "float16" if self.dtype == "float32" else "float32"
        self.write(1, f"x = xp.astype(x, xp.{self.dtype})")

    def view(self) -> None:
        axis, rank = self.axis(4), len(self.shape)
        kind = self.pick(["1:-1", "::2", "flip", "permute", "permute"])
        if kind == "permute" and rank > 1:
            order = tuple(self.draw.sample(range(rank), rank))
            self.write(1, f"x = xp.permute_dims(x, {order})")
            self.shape = tuple(self.shape[k] for k in order)
        elif kind in ("flip", "permute"):
            self.write(1, f"x = xp.flip(x, axis={axis})")
        else:
            self.write(1, f"x = x[{':, ' * axis}{kind}]")
            self.resize(axis, self.shape[axis] - 2 if kind == "1:-1" else -(-self.shape[axis] // 2))

    def reduce(self) -> None:
        name, axes = (
            self.pick(["sum", "mean", "max", "min", "var", "norm", "weighted"]),
            self.axes(),
        )
        if name not in ("max", "min") or self.dtype in ("complex64", "uint16"):
            self.make_real()
        count = math.prod(self.shape[k] for k in axes)
        if count > 1000 and self.dtype == "float16" and name in ("sum", "norm", "weighted"):
            name = "mean"
        if name == "norm":
            self.write(3, f"x = xp.sqrt(xp.sum(x * x, axis={axes}))")
        elif name == "weighted":
            weights = self.other(tuple(n if k in axes else 1 for k, n in enumerate(self.shape)))
            self.write(2, f"x = xp.sum(x * {weights}, axis={axes})")
        else:
            self.write(1, f"x = xp.{name}(x, axis={axes})")
        self.shape = tuple(n for k, n in enumerate(self.shape) if k not in axes)

    def normalize(self) -> None:
        self.make_real()
        kept = f"axis={self.axes()}, keepdims=True"
        kind = self.pick(["standard", "standard", "softmax", "unit", "range"])
        if kind == "standard":
            self.write(2, f"x = x - xp.mean(x, {kept})")
            self.write(5, f"x = x / xp.sqrt(xp.mean(x * x, {kept}) + 0.01)")
        elif kind == "softmax" and self.dtype != "float16":
            self.write(5, f"x = xp.exp(x - xp.max(x, {kept}))", f"x = x / xp.sum(x, {kept})")
        elif kind == "range":
            self.write(2, f"x = x - xp.min(x, {kept})")
            self.write(3, f"x = x / (xp.max(x, {kept}) + 0.01)")
        else:
            self.write(4, f"x = x / (xp.max(xp.abs(x), {kept}) + 0.01)")

    def argmax(self) -> None:
        if self.dtype in ("complex64", "uint16"):
            self.make_real()
        axis = self.axis()
        self.write(MOST_OPERATIONS, f"x = xp.{self.pick(['argmax', 'argmin'])}(x, axis={axis})")
        self.resize(axis)

    def scan(self) -> None:
        self.make_real()
        if self.dtype in ("float32", "float64"):
            self.write(1, f"x = xp.cumsum(x, axis={self.axis()})")

    def join(self) -> None:
        axis = self.axis()
        if self.draw.random() < 0.5:
            self.write(1, f"x = xp.concatenate([x, {self.other(self.shape)}], axis={axis})")
            self.resize(axis, 2 * self.shape[axis])
        else:
            others = [self.other(self.shape) for _ in range(self.pick([1, 1, 2]))]
            axis = self.pick([0, len(self.shape), len(self.shape)])
            self.write(1, f"x = xp.stack([x, {', '.join(others)}], axis={axis})")
            self.shape = (*self.shape[:axis], len(others) + 1, *self.shape[axis:])

    def roll(self) -> None:
        self.make_real()
        axes = self.axes()[:2]
        terms = [f"xp.roll(x, {by}, axis={k})" for k in axes for by in (1, -1)[: len(axes)]]
        self.write(2 * len(terms) + 1, f"x = {' + '.join(terms)} - {len(terms) / 2} * x")

    def pad(self) -> None:
        axis, width = self.axis(8), self.pick([1, 2, 4])
        widths = tuple((width, width) if k == axis else (0, 0) for k in range(len(self.shape)))
        self.write(1, f"x = xp.pad(x, {widths})")
        self.resize(axis, self.shape[axis] + 2 * width)

    def stencil(self) -> None:
        self.make_real()
        axis = self.axis(4)
        a, b, c = (f"x[{':, ' * axis}{part}]" for part in (":-2", "1:-1", "2:"))
        self.write(6, f"x = {a} - 2 * {b} + {c}")
        self.resize(axis, self.shape[axis] - 2)

    def gather(self) -> None:
        axis = self.axis()
        indices = f"{self.other((self.shape[axis],), 'int32')} % {self.shape[axis]}"
        self.write(2, f"x = x[{':, ' * axis}{indices}]")

    def window(self) -> None:
        self.make_real()
        axis, size = self.axis(64), self.pick([3, 5, 9, 32])
        windows = f"xp.sliding_window_view(x, {size}, {axis})"
        if self.draw.random() < 0.5:
            self.write(3, f"x = xp.sum({windows} * {self.other((size,))}, axis=-1)")
        else:
            self.write(2, f"x = xp.{self.pick(['mean', 'max'])}({windows}, axis=-1)")
        self.resize(axis, self.shape[axis] - size + 1)

    def pool(self) -> None:
        self.make_real()
        size, long = self.pick([2, 2, 3, 4]), [k for k, n in enumerate(self.shape) if n >= 16]
        axes = [self.axis(16)] if len(long) < 2 else long[-2:]
        split: list[str] = []
        for k in range(len(self.shape)):
            split += [f"n[{k}] // {size}", str(size)] if k in axes else [f"n[{k}]"]
        whole = [
            f":n[{k}] // {size} * {size}" if k in axes else ":" for k in range(len(self.shape))
        ]
        blocks = f"x[{', '.join(whole)}].reshape({', '.join(split)})"
        within = tuple(axis + k + 1 for k, axis in enumerate(axes))
        self.write(
            3, "n = x.shape", f"x = xp.{self.pick(['max', 'mean'])}({blocks}, axis={within})"
        )
        self.shape = tuple(n // size if k in axes else n for k, n in enumerate(self.shape))

    def project(self) -> None:
        if len(self.shape) > 1 and self.shape[-1] <= 4096:
            self.make_real()
            width = self.pick([2, 3, 7, 16] if self.shape[-1] > 7 else [2, 3])
            self.write(1, f"x = x @ {self.other((self.shape[-1], width))}")
            self.resize(len(self.shape) - 1, width)

    def case(self) -> Case:
        steps = [self.arithmetic, self.broadcast, self.view, self.reduce, self.normalize] * 2
        steps += [self.cast, self.argmax, self.scan, self.join, self.roll, self.pad]
        steps += [self.stencil, self.gather, self.window, self.pool, self.project]
        wanted, first = self.draw.randint(2, MOST_OPERATIONS - 6), math.prod(self.shape)
        # A program ends once little is left to do, and before it has grown too large.
        while self.operations < wanted and first / 8 <= math.prod(self.shape) <= 3 * first:
            if max(self.shape) < 64 and self.lines:
                break
            before, written = Input(self.shape, self.dtype, 1, 0), len(self.lines)
            with contextlib.suppress(IndexError):  # No axis is long enough for it.
                self.pick(steps)()
            if lines := tuple(self.lines[written:]):
                self.steps.append(Step(lines, before, self.shape))
        return Case(tuple(self.inputs), tuple(self.steps))


def draw_case(seed: int, number: int, scale: float) -> Case:
    return _Writer(random.Random(f"program {seed} {number}"), scale).case()
