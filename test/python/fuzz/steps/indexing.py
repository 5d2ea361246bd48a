"""Steps whose positions come from data."""

import numpy as np

from ..reference import require
from ..writer import extent
from .layout import LayoutSteps
from .ordering import OrderingSteps
from .reductions import ReductionSteps


class IndexingSteps(LayoutSteps, OrderingSteps, ReductionSteps):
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
