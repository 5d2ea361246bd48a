"""Writes a program line by line, running each with NumPy to learn what may follow."""

import functools
import math
import random
import re

import ml_dtypes
import numpy as np
from oracle import DTYPES

from .program import Line, Program, Scatter, sizes_in, spell
from .reference import APPROXIMATE, BFLOAT16, AmbiguousError, kind, require

# The schedules change course at these, in elements or in vectors of them.
EDGES = [4, 8, 16, 32, 64, 128, 160, 256, 512, 1024, 1152, 2048, 4096, 2**14, 2**16, 2**18, 2**20]
UNARY = {
    "b": "logical_not bitwise_invert",
    "i": "negative abs sign square bitwise_invert",
    "f": "negative abs sign square floor ceil trunc round sqrt isnan isfinite",
    "c": "negative conj",
}
ORDERED = "maximum minimum less greater_equal equal"
BINARY = {
    "b": "logical_and logical_or logical_xor not_equal",
    "i": f"{ORDERED} floor_divide remainder fmod bitwise_xor bitwise_and left_shift right_shift",
    "f": f"{ORDERED} divide divide floor_divide remainder",
    "c": "not_equal",
}


def extent(shape):
    """Reducing an empty axis leaves this many elements."""
    return math.prod(size or 1 for size in shape)


class Generator:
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

    def view(self, x):
        value, (axis, size) = self.values[x], self.axis(x)
        before, order = ":, " * axis, self.random.sample(range(value.ndim), value.ndim)
        factor = self.pick([n for n in (1, 2, 3, 4, 5, 16) if size % n == 0])
        split = (*value.shape[:axis], *self.pick([(factor, -1), (-1, factor)]))
        bounds = [self.pick(["", "", 1, 3, size // 2]), self.pick(["", "", -1, -2])]
        step = self.pick([1, 1, 1, -1, -1, 2, 2, -2, 3, 4, 5])
        start, stop = bounds if step > 0 else bounds[::-1]
        choices = [f"{x}[{before}{start}:{stop}:{step}]"] * 6
        choices += [f"xp.permute_dims({x}, {order})"] * 4
        choices += [f"{x}[{before}None]", f"{x}[{before}{self.between(-size, size)}]"]
        choices += [f"{x}.reshape{(*split, *value.shape[axis + 1 :])}"]
        choices += [f"{x}.reshape({(*value.shape[:axis], -1)})"]
        if value.ndim > 1:
            choices += [f"xp.diagonal({x}, {self.between(-2, 2)}, {order[0]}, {order[1]})"]
        if value.dtype.kind == "c":
            choices += [f"{x}.real", f"{x}.imag", f"{x}.view({spell(value.real.dtype)})"]
        if value.dtype.kind in "iu":
            choices += [f"{x}.view(xp.uint{8 * self.pick([1, value.itemsize])})"]
        return self.let(self.pick(choices))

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

    def functions(self, table, x):
        return table[kind(self.values[x].dtype).replace("u", "i")].split()

    def unary(self, x):
        if self.chance():
            return self.cast(x, self.pick(DTYPES))
        return self.let(f"xp.{self.pick(self.functions(UNARY, x))}({x})")

    def binary(self, x, y=None):
        names = ["add", "subtract", "multiply"] if self.chance() else self.functions(BINARY, x)
        if y is None and self.chance(0.15) and self.values[x].dtype != BFLOAT16:
            y = self.between(1, 5)
        elif y is None:
            y = self.partner(x)
        return self.let(f"xp.{self.pick(names)}({x}, {y})")

    def approximate(self, x):
        if kind(self.values[x].dtype) != "f":
            x = self.cast(x, np.dtype("f4"))
        return self.let(f"xp.{self.pick(APPROXIMATE)}({x})")

    def where(self, x):
        mask = self.cast(self.fit(self.values[x].shape), np.dtype(bool))
        return self.let(f"xp.where({mask}, {x}, {self.partner(x)})")

    def reduce(self, x, axes=None, keepdims=None):
        value = self.values[x]
        names = "sum sum sum sum prod any all" + " min max argmin argmax" * (
            value.dtype.kind != "c"
        )
        name = self.pick(names.split())
        if axes is None:
            axes = tuple({self.axis(x)[0] for _ in range(self.pick([1, 1, 1, 2, 4]))})
        if name.startswith("arg"):
            require(value.dtype != BFLOAT16)
            axes = axes[0] if len(axes) == 1 else None
        keepdims = self.chance(0.3) if keepdims is None else keepdims
        return self.let(f"xp.{name}({x}, axis={axes}, keepdims={keepdims})")

    def normalize(self, x):
        axes = (self.pick([-1, self.axis(x)[0]]),)
        for _ in range(self.between(1, 2)):
            x = self.binary(x, self.cast(self.reduce(x, axes, True), self.values[x].dtype))
        return x

    def scan(self, x):
        name = self.pick(["cumsum", "cumsum", "cumprod"])
        return self.let(f"xp.{name}({x}, axis={self.axis(x)[0]})")

    def sort(self, x):
        name = self.pick(["sort", "argsort"])
        return self.let(f"xp.{name}({x}, {self.axis(x)[0]}, descending={self.chance(0.3)})")

    def lexsort(self, x):
        keys = [x, *(self.factor(x, self.values[x].shape) for _ in range(self.between(0, 2)))]
        return self.let(f"xp.lexsort([{', '.join(keys)}], {self.axis(x)[0]})")

    def order_statistic(self, x):
        """Only what NumPy's answer settles, and no rounding can change."""
        value, (axis, size) = self.values[x], self.axis(x)
        require(size and value.dtype != BFLOAT16)
        k, name = self.between(-size, size - 1), self.pick(["partition", "median", "quantile"])
        if name == "partition":
            at = f"xp.take_along_axis({x}, xp.argpartition({x}, {k}, {axis}), {axis})"
            parted = self.pick([at, f"xp.partition({x}, {k}, {axis})"])
            return self.let(f"xp.take({parted}, [{k}], {axis})")
        require(value.dtype.kind != "c")
        if name == "median":
            return self.let(f"xp.median({x}, {axis}, keepdims={self.chance(0.3)})")
        method = self.pick(["linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf"])
        name, whole = self.pick([("quantile", 1), ("percentile", 100)])
        shares = [whole * self.between(0, 8) / 8 for _ in range(self.between(1, 3))]
        return self.let(f"xp.{name}({x}, {self.pick([shares, shares[0]])}, {axis}, {method=})")

    def histogram(self, x):
        require(self.values[x].dtype.kind in "iuf")
        bins = self.pick([f"{self.pick([1, 8, 64])}, (-4.0, 4.0)", "[-2.0, 0.0, 0.5, 3.0]"])
        if self.chance(0.3):
            bins += f", weights={self.indices(self.values[x].shape or (1,), 5)}"
        return self.let(f"xp.histogram({x}, {bins})[0]")

    def search(self, x):
        line = self.let(f"xp.sort({self.factor(x, (self.size(self.budget),))}, 0)")
        return self.let(f"xp.searchsorted({line}, {x}, {self.pick(['left', 'right'])!r})")

    def fourier(self, x):
        """A reversal or a cyclic convolution of small integers, exact once it is rounded."""
        axis, size = self.axis(x)
        length = self.pick([size, size, self.size(2 * size + 1)])
        require(0 < length <= 2**16)
        dtype, real = spell(self.pick(["f4", "f4", "f4", "f8"])), self.pick(["", "r"])
        whole = self.cast(x, np.dtype("i4"))

        def spectrum(y):
            return f"xp.fft.{real}fft(xp.astype({y} % 3 - 1, {dtype}), {length}, {axis})"

        changed = f"xp.conj({spectrum(whole)})"
        # Lavapipe takes long over a kernel with three large transforms.
        if length <= 36 and self.chance():
            changed += f" * {spectrum(self.factor(whole, self.values[x].shape))}"
        signal = f"xp.fft.i{real}fft({changed}, {length}, {axis})"
        return self.let(f"xp.astype(xp.round({signal}.real), xp.int32)")

    def noise(self, x):
        dtype = spell(self.pick(["f4", "f8"]))
        rng = f"xp.random.default_rng({self.between(0, 999)})"
        shape = self.values[x].shape
        call = self.pick([f"random({shape}, {dtype})"] * 2 + [f"uniform(-1.0, 3.0, {shape})"])
        draws = self.let(f"{rng}.{call}")
        return self.binary(draws, self.cast(x, self.values[draws].dtype))

    def window(self, x):
        value, (axis, size) = self.values[x], self.axis(x)
        products = min(64 * self.budget, 2**23)
        taps = self.size(min(size, 4200, products // extent(value.shape)))
        weights = self.array((taps,), value.dtype)
        if self.chance(0.3):
            return self.let(
                f"xp.convolve({x}, {weights}, {self.pick(['full', 'same', 'valid'])!r})"
            )
        step = self.pick([1, 1, 1, 2, 3, 4, 16, 17, -1])
        windows = f"xp.sliding_window_view({x}, {taps}, {axis})[{':, ' * axis}::{step}]"
        if self.chance() and value.itemsize > 2:
            return self.let(f"xp.sum(xp.multiply({windows}, {weights}), axis=-1)")
        name = self.pick(["sum", "sum" if value.dtype.kind == "c" else "max"])
        return self.let(f"xp.{name}({windows}, axis=-1)")

    def factor(self, x, shape):
        return self.let(f"xp.broadcast_to({self.partner(x, shape)}, {shape})")

    def product(self, x):
        value = self.values[x]
        require(value.ndim)
        name = self.pick(["inner", "matvec", "vecmat", "vecdot", "outer", "kron"])
        # The other operand's free axis, for a bounded result and a bounded number of products.
        count, rows = value.shape[-1], extent(value.shape[:-1])
        free = self.size(max(1, min(4 * self.budget // rows, 2**23 // extent(value.shape))))
        if name in ("outer", "kron"):
            require(value.dtype.kind != "c")
            free = self.size(max(1, 4 * self.budget // extent(value.shape)))
        shape = {"inner": (free, count), "vecmat": (count, free), "kron": (free, 1)}.get(name)
        other = self.factor(x, shape or ((free,) if name == "outer" else (count,)))
        return self.let(f"xp.{name}({x}, {other})")

    def einsum(self, x):
        """Further operands share some of the labels so far, and may bring one of their own."""
        shape, letters = self.values[x].shape, iter("abcdefghij")
        terms, operands = ["".join(next(letters) for _ in shape)], [x]
        sizes = dict(zip(terms[0], shape, strict=True))
        for _ in range(self.pick([0, 1, 1, 1, 2, 3])):
            labels = self.random.choices(list(sizes), k=self.between(0, min(2, len(sizes))))
            if self.chance(0.7):
                labels.insert(self.between(0, len(labels)), label := next(letters))
                sizes[label] = self.size(max(1, min(self.budget, 2**21 // extent(sizes.values()))))
            terms.append("".join(labels))
            shape = tuple(1 if self.chance(0.05) else sizes[label] for label in labels)
            require(extent(shape) <= 4 * self.budget)
            operands.append(self.factor(x, shape))
        kept = self.random.sample(list(sizes), self.between(0, len(sizes)))
        # NumPy gives a view where there is nothing to do, which the reference does not.
        require(len(operands) > 1 or len(kept) < len(sizes))
        require(extent(sizes[label] for label in kept) <= 4 * self.budget)
        subscripts = f"{','.join(terms)}->{''.join(kept)}"
        optimize = self.chance(0.8)
        return self.let(f"xp.einsum({subscripts!r}, {', '.join(operands)}, optimize={optimize})")

    def stencil(self, x):
        total = x
        for _ in range(self.between(1, 2)):
            before = ":, " * self.axis(total)[0]
            total = self.let(f"xp.add({total}[{before}2:], {total}[{before}:-2])")
        return total

    def rearrange(self, x):
        value, (axis, size) = self.values[x], self.axis(x)
        widths = [(self.between(0, 3), self.between(0, 3)) for _ in value.shape]
        mode = self.pick(["constant"] * 4 + ["edge", "reflect", "symmetric", "wrap"])
        if self.chance(0.4):
            return self.let(f"xp.pad({x}, {widths}, {mode!r})")
        if self.chance(0.3):
            name = self.pick(["roll", "repeat"])
            return self.let(f"xp.{name}({x}, {self.between(0, 3)}, {axis})")
        shape = (*value.shape[:axis], self.pick([size, 1, 5]), *value.shape[axis + 1 :])
        other = f"xp.broadcast_to({self.partner(x, shape)}, {shape})"
        return self.let(f"xp.{self.pick(['concat', 'stack'])}([{other}, {x}], axis={axis})")

    def indices(self, shape, size):
        """Positions along an axis of that size, from either end."""
        require(size)
        seeds = self.cast(self.fit(shape), np.dtype(self.pick(["i4", "i8"])))
        ramp = f"xp.arange({shape[-1]}, dtype={seeds}.dtype)"
        return self.let(f"({seeds} * 7 + {ramp}) % {2 * size} - {size}")

    def gather(self, x):
        value, (axis, size) = self.values[x], self.axis(x)
        index = self.indices(value.shape if self.chance() else (self.size(size + 3),), size)
        name = "take_along_axis" if self.values[index].ndim == value.ndim else "take"
        taken = extent(value.shape) // size * extent(self.values[index].shape)
        require(name != "take" or taken <= 4 * self.budget)
        return self.let(f"xp.{name}({x}, {index}, axis={axis})")

    def scatter(self, x):
        target = self.view(x) if self.chance(0.4) else x
        value, (axis, size) = self.values[target], self.axis(target)
        require(value.flags.writeable)
        count = self.size(max(1, 2 * self.budget * size // extent(value.shape)))
        key = f"({'slice(None), ' * axis}{self.indices((count,), size)},)"
        source = self.partner(target, (*value.shape[:axis], count, *value.shape[axis + 1 :]))
        names = ["add", "add", "multiply", *["minimum", "maximum"] * (value.dtype.kind != "c")]
        call = (
            f"xp.{self.pick(names)}.at({target}, " if self.chance(0.6) else f"{target}.__setitem__("
        )
        self.update(target, f"{call}{key}, {source})")
        return x

    def update(self, target, call):
        require(self.values[target].flags.writeable)
        line = Scatter(target, call, "=")
        self.evaluate(line)
        self.lines.append(line)
        return target

    def put_along_axis(self, x):
        value, (axis, size) = self.values[x], self.axis(x)
        shape = (*value.shape[:axis], self.size(size + 3), *value.shape[axis + 1 :])
        index = self.let(f"xp.broadcast_to({self.indices(shape, size)}, {shape})")
        source = self.partner(x, shape)
        return self.update(x, f"xp.put_along_axis({x}, {index}, {source}, {axis})")

    def mask(self, x):
        """Of some leading axes."""
        shape = self.values[x].shape[: self.axis(x)[0] + 1]
        return self.cast(self.factor(x, shape), np.dtype(bool))

    def assign_by_mask(self, x):
        """A number, or a selection that can be fused, or one that must be packed."""
        mask, other = self.mask(x), self.factor(x, self.values[x].shape)
        source = self.pick([1, f"{other}[{mask}]", f"{other}[{mask}][::-1]"])
        return self.update(x, f"{x}.__setitem__({mask}, {source})")

    def move(self, x):
        """An index or a slice's start that only the device knows."""
        axis, size = self.axis(x)
        length = self.between(1, size)
        start = self.let(f"{self.indices((1,), size)}[0] % {size - length + 1}")
        # NumPy gives a view for a scalar, but not for a 0-d array.
        key = self.pick([f"{start}[()]", f"{start}:{start} + {length}"])
        part = f"{x}[{':, ' * axis}{key}, ...]"
        if self.chance():
            return self.let(f"xp.copy({part})")
        return self.update(x, f"{part}.__setitem__(..., {self.partner(x, ())})")

    def membership(self, x):
        return self.let(f"xp.isin({x}, {self.factor(x, (self.size(self.budget),))})")

    def select(self, x):
        """Its size depends on data, so no step that spells out shapes can follow."""
        axis, size = self.axis(x)
        name = self.pick(["mask", "mask", "compress", "nonzero", "repeat", "unique", "bincount"])
        if name == "mask":
            later = self.pick([str, self.unary, self.sort, self.scan])
            return later(self.let(f"{x}[{self.mask(x)}]"))
        if name == "compress":
            return self.let(f"xp.compress({self.factor(x, (size,))}, {x}, {axis})")
        if name == "repeat":
            return self.let(f"xp.repeat({x}, {self.indices((size,), 5)} % 3, {axis})")
        if name == "unique":
            options = "return_inverse=True, return_counts=True"
            return self.let(f"xp.unique({x}, {options})[{self.between(0, 2)}]")
        if name == "bincount":
            return self.let(f"xp.bincount(abs({self.indices((size,), self.size(5000))}))")
        return self.let(f"xp.nonzero({x})[{axis}]")

    def store(self, x):
        target = self.view(x) if self.chance(0.7) else x
        require(self.values[target].flags.writeable)
        self.write(target, self.partner(target))
        return x

    def write(self, target, source):
        is_complex = self.values[target].dtype.kind == "c"
        line = Line(target, source, self.pick(["=", "=", "+=", "-=" if is_complex else "*="]))
        self.evaluate(line)
        self.lines.append(line)
        return target

    def count(self, x):
        """Uses a loop's counter as a position or as a number."""
        i = self.pick(self.counters)
        if self.chance(0.3):
            require(self.values[x].dtype != BFLOAT16)
            return self.binary(x, i)
        axis, size = self.axis(x)
        require(size)
        part = self.let(f"{x}[{':, ' * axis}({i} + {self.between(0, 2)}) % {size}, ...]")
        if self.chance() and self.values[part].flags.writeable:
            self.write(part, self.partner(part))
            return x
        return part

    def turn(self, x):
        """A lambda from a counter and an array like `x` to another such array."""
        outer, known, undo = self.lines, dict(self.values), self.checkpoint()
        self.lines = []
        self.counters.append(f"i{len(known)}")
        try:
            carried, value = self.let(f"xp.copy({x})"), self.values[x]
            for _ in range(self.between(1, 4)):
                last = self.attempt(self.steps() + [self.count] * 8)
            if self.values[last].shape != value.shape:
                last = self.binary(carried) if self.chance() else self.factor(x, value.shape)
            last = self.cast(last, value.dtype)
            parts = [line.as_expression() for line in self.lines[1:]]
            text = f"lambda {self.counters[-1]}, {carried}: [{', '.join([*parts, last])}][-1]"
        finally:
            self.counters.pop()
            self.lines, self.values = outer, known
            undo()
        return re.sub(r"\bv(\d+)\b", lambda m: m[0] if m[0] in known else f"w{m[1]}", text)

    def control(self, x):
        require(len(self.counters) < 2)
        body, turns = self.turn(x), self.between(1, 4)
        tested = self.pick([x, self.recent()])
        choices = [f"xp.fori_loop(0, {turns}, {body}, {x})"]
        choices += [f"xp.fori_loop(0, {self.pick([turns, f'xp.any({tested}) + 1'])}, {body}, {x})"]
        choices += [
            f"xp.while_loop(lambda s: (s[0] == 0) | (s[0] < {turns}) & xp.any(s[1]), "
            f"lambda s: (s[0] + 1, ({body})(*s)), (0, {x}))[1]",
            f"xp.cond(xp.{self.pick(['any', 'any', 'all'])}({tested}), "
            f"lambda: xp.copy(({body})(0, xp.copy({x}))), lambda: xp.copy({x}))",
        ]
        undo = self.checkpoint()
        try:
            return self.let(self.pick(choices))
        except Exception:
            # A later turn may be refused after an earlier one has written.
            undo()
            raise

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

    def arguments(self):
        shape, dtype = self.shape(), self.pick([*DTYPES, *map(np.dtype, ["f4", "f4", "f4", "i4"])])
        for _ in range(self.between(1, 3)):
            other = self.pick([shape, shape, shape, shape[::-1], self.shape()])
            make = self.laid_out if self.chance(0.4) else self.array
            make(other, dtype if self.chance(0.7) else self.pick(DTYPES))
        for _ in range(self.pick([0, 0, 1, 2, 3])):
            self.attempt([self.view])

    def steps(self):
        steps = [self.view, self.binary, self.store] * 3 + [self.unary, self.reduce] * 2
        steps += [self.where, self.normalize, self.scan, self.window, self.stencil]
        steps += [self.rearrange, self.gather, self.product, self.einsum]
        steps += [self.sort, self.search, self.noise]
        steps += [self.scatter, self.scatter, self.membership]
        rare = [self.lexsort, self.order_statistic, self.order_statistic, self.histogram]
        rare += [self.put_along_axis, self.assign_by_mask, self.move, self.fourier]
        steps += [lambda x: self.pick(rare)(x)] * 3
        return [*steps, self.control, self.control]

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
                return self.reduce(y, (-1,))
            return self.reduce(y, self.pick([(2,), (0, 2), (-1,)]))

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
