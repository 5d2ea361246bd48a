"""Seeded random chains of views, arithmetic, loads and stores, on integers so as to be exact."""

import math
import random

import numpy as np
from tracing import Program

I32 = np.int32


class Generator:
    def __init__(self, seed, program=None):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.program = program or Program()
        self.program.static = self.chance(0.4)
        common = self.shape()
        shapes = [common if self.chance(0.7) else self.shape() for _ in range(4)]
        self.tensors = [self.program.tensor(self.data(shape)) for shape in shapes[:2]]
        self.views = [self.program.view(self.data(s), strided=self.chance()) for s in shapes[2:]]

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def shape(self):
        sizes = [0] + [1] * 3 + [2, 3, 4, 4, 5, 6] * 5
        return tuple(self.random.choices(sizes, k=self.random.choice([1, 2, 2, 2, 3])))

    def data(self, shape):
        return self.numbers.integers(-99, 99, shape, I32)

    def integer(self, value):
        return self.program.index(value) if self.chance(0.1) else value

    def sizes(self, shape):
        """Each size as a constant, an argument, or the size of some tensor."""
        known = {int(size): size for size in self.recent().dims()}
        return [known[n] if n in known and self.chance(0.7) else self.integer(n) for n in shape]

    def recent(self):
        return self.random.choice(self.tensors[-3:] if self.chance(0.7) else self.tensors)

    def rearrange(self, x):
        """A random view; that of a view stays writable."""
        rank, pick = x.data.ndim, self.random.randrange
        if rank == 0:
            return x.expand_dims(0)
        axis = pick(rank)
        size, before = x.shape[axis], (slice(None),) * axis
        kind = self.random.choice(["slice"] * 4 + ["transpose", "reshape"] * 2 + ["other"] * 3)
        if kind == "transpose":
            return x.transpose(*self.random.sample(range(rank), rank))
        if kind == "reshape" and x.data.size:
            factor = self.random.choice([n for n in range(1, size + 1) if size % n == 0])
            shape = [*x.shape[:axis], factor, size // factor, *x.shape[axis + 1 :]]
            if not x.access and self.chance(0.7):
                shape = self.random.sample(shape, len(shape)) if self.chance(0.3) else shape
                at = pick(len(shape) - 1)
                shape[at : at + 3] = [math.prod(shape[at : at + 3])]
            shape = self.sizes(shape)
            if self.chance():
                shape[pick(len(shape))] = -1
            return x.reshape(*shape) if len(shape) < 5 else x
        if kind == "other":
            if rank > 1 and self.chance(0.3):
                return x.diagonal(self.integer(pick(-1, 2)), *self.random.sample(range(rank), 2))
            if rank < 4 and not x.access and size and self.chance():
                return x.window(axis, self.integer(pick(1, size + 1)))
            if size and self.chance(0.7):
                return x[(*before, self.integer(pick(-size, size)))]
            return x.expand_dims(axis) if rank < 4 else x
        step = self.random.choice([1, 1, 1, -1, -1, 2, -2])
        first, last = (self.random.choice(c) for c in ([None, None, 1, -size - 1], [None, -1, 9]))
        bounds = (first, last) if step > 0 else (last, first)
        parts = [None if part is None else self.integer(part) for part in (*bounds, step)]
        return x[(*before, slice(*parts))]

    def fit(self, shape):
        """Some tensor, brought to `shape`."""
        same = [x for x in self.tensors if x.shape == shape]
        if same and self.chance(0.6):
            return self.random.choice(same[-4:])
        x = self.recent()
        while x.data.ndim > len(shape):
            x = x[0] if x.shape[0] and self.chance() else x.reduce("add", x.data.ndim - 1)
        while x.data.ndim < len(shape):
            x = x.expand_dims(self.random.randint(0, x.data.ndim))
        for axis, (size, wanted) in enumerate(zip(x.shape, shape, strict=True)):
            start = self.random.randint(0, abs(size - wanted))
            if size > wanted:
                x = x[(*(slice(None),) * axis, slice(start, start + wanted))]
            elif 1 != size < wanted:
                unit = np.eye(len(shape), dtype=int)[axis]
                x = x.pad(7, unit * start, unit * (wanted - size - start))
        return x if x.shape == shape else x.broadcast(self.sizes(shape))

    def compute(self):
        x, pick = self.recent(), self.random.choice
        axis = self.random.randrange(x.data.ndim) if x.data.ndim else None
        rare = ["scan", "sort", "search", "concat", "gather", "new"]
        kind = pick(["binary"] * 6 + ["reduce", "spread"] * 2 + rare)
        if kind == "binary" or axis is None:
            return x.apply(pick(["add", "sub", "mul", "floor_divide"]), self.fit(x.shape))
        if kind == "reduce":
            axes = {axis, self.random.randrange(x.data.ndim)}
            combiner = pick(["add", "max", "argmin"]) if x.data.size else "add"
            return x.reduce(combiner, *axes).cast(I32)
        if kind == "spread":
            return x - x.reduce("add", axis).expand_dims(axis).broadcast(x.dims())
        if kind == "scan":
            return x.scan("add", axis)
        if kind == "sort":
            values, positions = x.sort(axis)
            return pick([values, positions.cast(I32), values + positions.cast(I32)])
        if kind == "search":
            return x.search(self.fit((self.random.randint(1, 6),)).sort(0)[0]).cast(I32)
        other = (*x.shape[:axis], self.random.randint(1, 4), *x.shape[axis + 1 :])
        if kind == "concat":
            return self.program.concat([x, self.fit(pick([x.shape, other]))], axis)
        if kind == "gather" and (size := x.shape[axis]):
            return x.gather({axis: self.fit(other).apply("remainder", 2 * size) - size})
        if self.chance():
            return (x.bitcast(np.int16) * 3).bitcast(I32)
        return x + self.program.iota(x.dims(), axis, I32)

    def view(self):
        view = self.random.choice(self.views)
        while self.chance(0.45):
            view = self.rearrange(view)
            self.views.append(view)
        return view

    def step(self):
        kinds = ["compute"] * 6 + ["rearrange", "load", "store"] * 3 + ["update"] * 2 + ["alloc"]
        kind = self.random.choice(kinds)
        if kind == "alloc":
            self.views.append(self.program.alloc(self.recent()))
        elif kind == "store":
            view = self.view()
            sources = [other for other in self.views if other.shape == view.shape]
            view.store(self.random.choice(sources) if self.chance(0.2) else self.fit(view.shape))
        elif kind == "update":
            view = self.view()
            self.tensors.append(view.load())
            view.store(self.tensors[-1] + self.fit(view.shape))
        elif kind == "load":
            self.tensors.append(self.view().load())
        else:
            x = self.compute() if kind == "compute" else self.rearrange(self.recent())
            self.tensors.append(x)

    def run(self, steps):
        """Gives the results."""
        with np.errstate(all="ignore"):
            for _ in range(steps):
                self.step()
        return [self.tensors[-1], self.recent(), self.random.choice(self.views).load()]
