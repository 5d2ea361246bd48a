"""Loops and branches, and the list of all steps, from which their bodies draw too."""

import re

from ..reference import BFLOAT16, require
from .indexing import IndexingSteps


class ControlSteps(IndexingSteps):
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
