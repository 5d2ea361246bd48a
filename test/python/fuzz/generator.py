"""Writes a whole program: one of any steps, or one of a form that those seldom reach."""

import functools

import ml_dtypes
import numpy as np
from oracle import DTYPES

from .program import Program, sizes_in
from .reference import kind, require
from .steps.control import ControlSteps
from .writer import extent


class Generator(ControlSteps):
    def arguments(self):
        shape, dtype = self.shape(), self.pick([*DTYPES, *map(np.dtype, ["f4", "f4", "f4", "i4"])])
        for _ in range(self.between(1, 3)):
            other = self.pick([shape, shape, shape, shape[::-1], self.shape()])
            make = self.laid_out if self.chance(0.4) else self.array
            make(other, dtype if self.chance(0.7) else self.pick(DTYPES))
        for _ in range(self.pick([0, 0, 1, 2, 3])):
            self.attempt([self.view])

    def any_steps(self):
        self.arguments()
        setup, self.lines = tuple(self.lines), []
        made = [self.attempt(self.steps()) for _ in range(self.between(1, 6))]
        last = [self.approximate] * 3 + [self.select] * 5
        made += [self.attempt([self.pick(last)])] if self.chance(0.16) else []
        used = {name for line in self.lines for name in line.operands()}
        return setup, [name for name in dict.fromkeys(made) if name not in used or self.chance(0.1)]

    def mixed_layouts(self):
        """Large arrays with short, odd axes in clashing orders, which few other programs meet."""
        self.budget = min(self.most_elements, 2**17)
        sizes = []
        for _ in range(self.between(1, 5)):
            size = self.pick([self.between(2, 9), self.between(2, 70)])
            sizes += [size] if 2 * size * extent(sizes) < self.budget else []
        sizes.append(self.between(self.budget // 2, self.budget) // extent(sizes))
        shape, dtype = tuple(self.random.sample(sizes, len(sizes))), self.pick(DTYPES)
        destination, *sources = (
            self.laid_out(
                tuple(1 if k and self.chance(0.05) else size for size in shape),
                dtype if self.chance(0.7) else self.pick(DTYPES),
            )
            for k in range(self.pick([2, 2, 2, 3, 3, 4, 5]))
        )
        setup, self.lines = tuple(self.lines), []

        def combine(_):
            first, *others = (self.cast(x, self.values[destination].dtype) for x in sources)
            total = functools.reduce(self.binary, others, first)
            if self.chance():
                return self.let(f"xp.copy({total})")
            return self.write(destination, total)

        result = self.attempt([combine])
        return setup, [] if result == destination else [result]

    def contraction(self):
        """Two arrays that each lack an axis of the result, with enough terms to be tiled."""
        terms = min(self.most_elements, self.pick([2**18, 2**19, 2**20]))
        self.budget = 2 * terms
        rows, columns = (max(2, self.size(self.pick([20, 70, 300]))) for _ in range(2))
        batch = (self.between(2, 40),) * self.chance(0.3)
        depth = terms // extent((*batch, rows, columns)) + self.between(1, 9)
        depth += -depth % self.pick([1, 8])
        dtype = self.pick([*DTYPES, *map(np.dtype, ["f2", "f2", "f4", "f4"])])
        a = self.laid_out((*batch, rows, depth), dtype)
        b = self.laid_out((*batch[self.chance(0.3) :], columns, depth), dtype)
        setup, self.lines = tuple(self.lines), []

        def contract(_):
            x, y = (self.unary(x) if self.chance(0.2) else x for x in (a, b))
            x = self.binary(x) if self.chance(0.2) else x
            y = self.cast(y, self.values[x].dtype)
            if self.chance(0.6):
                return self.let(f"xp.matmul({x}, xp.swapaxes({y}, -1, -2))")
            pairs = self.binary(self.let(f"{x}[..., None, :]"), f"{y}[..., None, :, :]")
            value = self.values[pairs]
            if "multiply" in str(self.lines[-1]) and kind(value.dtype) == "f":
                # A sum may take the products before they are rounded.
                require(np.all(abs(value) <= 2 ** ml_dtypes.finfo(value.dtype).nmant))
            return self.reduce(pairs, (-1,))

        result = self.attempt([contract])
        for _ in range(self.between(0, 2)):
            result = self.attempt([self.unary, self.binary])
        return setup, [result]

    def chain(self):
        """A product whose many rows are reduced, and perhaps multiplied again."""
        self.budget = 2**23
        rows, columns = self.between(32, 90), self.between(64, 100)
        batch, depth = 2048 // rows + 1, self.pick([self.between(1, 20), 8, 16])
        dtype = np.dtype(self.pick(["f2", "f4", "f4", "f8"]))
        a = self.laid_out((batch, rows, depth), dtype)
        b = self.laid_out((*(batch,) * self.chance(), depth, columns), dtype)
        c = self.laid_out((*(batch,) * self.chance(), columns, self.between(1, 20)), dtype)
        setup, self.lines = tuple(self.lines), []

        def link(_):
            x = self.let(f"xp.matmul({a}, {b})")
            x = self.pick([self.unary, self.binary])(x) if self.chance(0.3) else x
            if self.chance():
                return self.reduce(x, (-1,))
            require(self.values[x].dtype.kind != "c")
            top = self.let(f"xp.{self.pick(['max', 'min'])}({x}, axis=-1, keepdims=True)")
            weights = self.cast(self.let(f"{x} {self.pick(['-', '=='])} {top}"), dtype)
            return self.let(f"xp.matmul({weights}, {c})")

        return setup, [self.attempt([link])]

    def short_rows(self):
        """Many rows of a few elements, side by side or overlapping."""
        self.budget = 2**16
        outer, lanes = self.between(1, 4), self.between(64, 150)
        short = [self.between(2, 4) for _ in range(self.between(0, 2))]
        x = self.array((outer, lanes, *short), self.pick(DTYPES))
        setup, self.lines = tuple(self.lines), []

        def along_rows(_):
            y = self.let(f"{x}[:, {self.between(0, 4)}:]") if self.chance(0.3) else x
            y = self.pick([self.unary, self.binary])(y) if self.chance() else y
            if not short or self.chance(0.2):
                y = self.let(f"xp.sliding_window_view({y}, {self.between(2, 9)}, 1)")
                y = self.reduce(y, (-1,))
            else:
                y = self.reduce(y, self.pick([(2,), (0, 2), (-1,)]))
            return self.pick([self.reduce, self.scan])(y) if self.chance(0.4) else y

        return setup, [self.attempt([along_rows])]

    def program(self):
        kinds = [self.mixed_layouts] * 4 + [self.contraction] * 4 + [self.any_steps] * 41
        kinds += [self.short_rows] * 3
        kinds += [self.chain] * (self.most_elements >= 2**20)
        setup, results = self.pick(kinds)()
        route = self.pick(["jit"] * 15 + ["eager", "eager", "saved", "static", "static"])
        options, resize = {}, None
        if route != "eager":
            options["leftover"] = self.pick(["peel", "shift"])
            options |= {"target": "portable"} if self.chance(0.3) else {}
        size = self.pick(sizes_in(setup) or [0])
        # Both sides of a branch are traced, so one that NumPy skips may refuse another size.
        has_branch = any("xp.cond" in line.expression for line in self.lines)
        if route == "jit" and size > 2 and self.chance(0.2) and not has_branch:
            resize = size, self.pick([size - 1, size - 1, size // 2 + 1, 2, 1])
        return Program(setup, tuple(self.lines), tuple(results), options, route, resize)


def generate(seed, most_elements=2**20):
    return Generator(seed, most_elements).program()
