"""Steps that view, join and overwrite arrays."""

from ..program import spell
from ..reference import require
from ..writer import Writer


class LayoutSteps(Writer):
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

    def store(self, x):
        target = self.view(x) if self.chance(0.7) else x
        require(self.values[target].flags.writeable)
        self.write(target, self.partner(target))
        return x
