"""Steps that work element by element."""

import numpy as np
from oracle import DTYPES

from ..program import spell
from ..reference import APPROXIMATE, BFLOAT16, kind
from ..writer import Writer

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


class ElementwiseSteps(Writer):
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

    def noise(self, x):
        dtype = spell(self.pick(["f4", "f8"]))
        rng = f"xp.random.default_rng({self.between(0, 999)})"
        shape = self.values[x].shape
        call = self.pick([f"random({shape}, {dtype})"] * 2 + [f"uniform(-1.0, 3.0, {shape})"])
        draws = self.let(f"{rng}.{call}")
        return self.binary(draws, self.cast(x, self.values[draws].dtype))
