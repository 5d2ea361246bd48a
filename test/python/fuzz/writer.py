"""Writes a program line by line, running each with NumPy to learn what may follow."""

import math
import random

import numpy as np

from .program import Line, Scatter, spell
from .reference import AmbiguousError, require

# The schedules change course at these, in elements or in vectors of them.
EDGES = [4, 8, 16, 32, 64, 128, 160, 256, 512, 1024, 1152, 2048, 4096, 2**14, 2**16, 2**18, 2**20]


def extent(shape):
    """Reducing an empty axis leaves this many elements."""
    return math.prod(size or 1 for size in shape)


class Writer:
    def __init__(self, seed, most_elements):
        self.random = random.Random(seed)
        self.pick, self.between = self.random.choice, self.random.randint
        self.most_elements = most_elements
        self.budget = min(most_elements, int(128 * (most_elements / 32) ** self.random.random()))
        self.values, self.lines = {}, []
        # Those of the loops around the line that is being written.
        self.counters = []

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def size(self, most):
        edges = [n for n in EDGES if n < most]
        if self.chance(0.02):
            return self.pick([0, 1, 1])
        if not edges or self.chance(0.25):
            return self.between(1, max(1, min(most, 7)))
        if self.chance(0.25):
            return self.between(1, most)
        return self.pick(edges[-3:] if self.chance() else edges) + self.pick([-1, 0, 0, 1])

    def shape(self):
        sizes = []
        for later in reversed(range(self.pick([0] + [1] * 5 + [2] * 12 + [3] * 6 + [4, 4, 5]))):
            room = max(1, self.budget // extent(sizes) >> later)
            sizes.append(room if not later and self.chance(0.3) else self.size(room))
        return tuple(self.random.sample(sizes, len(sizes)))

    def evaluate(self, line):
        return line.evaluate(self.values | dict.fromkeys(self.counters, 0))

    def let(self, expression):
        line = Line(f"v{len(self.values)}", expression)
        value = self.evaluate(line)
        require(extent(value.shape) <= 4 * self.budget and value.ndim <= 6)
        self.values[line.name] = value
        self.lines.append(line)
        return line.name

    def write(self, target, source):
        is_complex = self.values[target].dtype.kind == "c"
        line = Line(target, source, self.pick(["=", "=", "+=", "-=" if is_complex else "*="]))
        self.evaluate(line)
        self.lines.append(line)
        return target

    def update(self, target, call):
        require(self.values[target].flags.writeable)
        line = Scatter(target, call, "=")
        self.evaluate(line)
        self.lines.append(line)
        return target

    def checkpoint(self):
        """Gives what restores the elements of every array."""
        contents = [(x, x.copy()) for x in self.values.values() if x.flags.writeable]
        return lambda: [np.copyto(*pair) for pair in contents]

    def attempt(self, steps):
        """Takes one of the steps, and tries again if NumPy refuses it."""
        for _ in range(20):
            count, names = len(self.lines), set(self.values)
            try:
                return self.pick(steps)(self.recent())
            except (AmbiguousError, IndexError, TypeError, ValueError):
                del self.lines[count:]
                self.values = {name: x for name, x in self.values.items() if name in names}
        return self.recent()

    def array(self, shape, dtype):
        return self.let(f"xp.asarray(data({self.between(0, 999)}, {shape}, {spell(dtype)}))")

    def laid_out(self, shape, dtype):
        """An array of this shape, whose axes lie in memory in any order, and perhaps with gaps."""
        order = self.random.sample(range(len(shape)), len(shape))
        stored = [shape[axis] for axis in order]
        cuts = [":"] * len(shape)
        if shape and self.chance():
            axis = self.pick([-1, self.random.randrange(len(shape))])
            start, step = min(self.between(0, 3), stored[axis]), self.pick([1, 1, 1, -1, 2])
            stored[axis] = start + stored[axis] * abs(step)
            cuts[axis] = f"{start}::{step}" if step > 0 else f"{-start - 1}::-1"
        view = f"{self.array(tuple(stored), dtype)}[{', '.join([*cuts, '...'])}]"
        return self.let(f"xp.permute_dims({view}, {np.argsort(order).tolist()})")

    def recent(self):
        names = list(self.values)
        return self.pick(names[-self.pick([1, 1, 2, len(names)]) :])

    def axis(self, x):
        require(self.values[x].ndim)
        axis = self.random.randrange(self.values[x].ndim)
        return axis, self.values[x].shape[axis]

    def cast(self, x, dtype):
        same = self.values[x].dtype == dtype
        return x if same else self.let(f"xp.astype({x}, {spell(dtype)})")

    def fit(self, shape):
        """Some array that broadcasts to `shape`."""
        same = [name for name, value in self.values.items() if value.shape == shape]
        if same and self.chance():
            return self.pick(same)
        x = self.recent()
        while self.values[x].ndim > len(shape):
            x = self.let(f"{x}[0]")
        if self.values[x].ndim > 1 and self.chance(0.3):
            x = self.let(f"xp.swapaxes({x}, -1, -2)")
        cuts, widths = [], []
        for size, wanted in zip(self.values[x].shape[::-1], shape[::-1], strict=False):
            wanted = 1 if size == 1 or self.chance(0.1) else wanted
            start = self.between(0, abs(size - wanted))
            cuts.insert(0, f"{start}:{start + wanted}" if size > wanted else ":")
            widths.insert(0, (start, wanted - size - start) if size < wanted else (0, 0))
        if set(cuts) - {":"}:
            x = self.let(f"{x}[{', '.join(cuts)}]")
        return self.let(f"xp.pad({x}, {widths}, constant_values=1)") if np.any(widths) else x

    def partner(self, x, shape=None):
        value = self.values[x]
        shape = value.shape if shape is None else shape
        if self.chance(0.1):
            return self.array(shape[self.between(0, len(shape)) :], value.dtype)
        if self.chance(0.03):
            return self.let(f"xp.full({shape}, {self.between(0, 3)}, dtype={spell(value.dtype)})")
        return self.cast(self.fit(shape), value.dtype)

    def factor(self, x, shape):
        return self.let(f"xp.broadcast_to({self.partner(x, shape)}, {shape})")

    def indices(self, shape, size):
        """Positions along an axis of that size, from either end."""
        require(size)
        seeds = self.cast(self.fit(shape), np.dtype(self.pick(["i4", "i8"])))
        ramp = f"xp.arange({shape[-1]}, dtype={seeds}.dtype)"
        return self.let(f"({seeds} * 7 + {ramp}) % {2 * size} - {size}")
