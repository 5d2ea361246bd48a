"""Steps that combine elements along axes: reductions, scans, products and transforms."""

import numpy as np

from ..program import spell
from ..reference import BFLOAT16, require
from ..writer import extent
from .elementwise import ElementwiseSteps


class ReductionSteps(ElementwiseSteps):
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
