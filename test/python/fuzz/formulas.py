"""Writes short elementwise formulas with constants, which drivers rewrite, at times wrongly."""

import numpy as np

from .generator import Generator
from .program import Program, spell
from .steps.elementwise import BINARY, UNARY

BOOL = np.dtype(bool)
TYPES = [*map(np.dtype, "? i1 u1 i2 i2 u2 i4 i4 u4 i8 i8 i8 u8 u8 f2 f4 f4 f8 c8".split())]  # noqa: SIM905
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
ARITHMETIC = {
    "b": "logical_and",
    "i": "add subtract multiply multiply multiply bitwise_and bitwise_and bitwise_or right_shift",
    "f": "add subtract multiply multiply copysign",
    "c": "add subtract multiply",
}


class FormulaGenerator(Generator):
    def constant(self, dtype):
        """One of the numbers that compilers have rules for."""
        if dtype.kind in "fc":
            usual = [0.0, -0.0, 1.0, -1.0]
            return self.pick([*usual, *usual, 2.0, 0.5, 3.0, 255.0, 32768.0, "xp.inf", "xp.nan"])
        if dtype.kind == "b":
            return self.chance()
        limits, bits = np.iinfo(dtype), 8 * dtype.itemsize
        power = 1 << self.pick([7, 8, 15, 16, 31, 32, self.between(2, 63)]) % bits
        numbers = [0, 1, 1, 1, 1, 2, 2, 3, 7, -1, -1, -2, bits // 2, bits - 1, bits - 1]
        number = self.pick([*numbers, power, power - 1, -power, limits.min, limits.max])
        return (number - limits.min) % (1 << bits) + limits.min

    def formula(self, dtype, depth):
        if depth == 0:
            same = [line.name for line in self.setup if self.values[line.name].dtype == dtype]
            return self.cast(self.pick(same or [line.name for line in self.setup]), dtype)

        def operand(dtype, constants=0.0):
            if self.chance(constants):
                return self.constant(dtype)
            return self.formula(dtype, self.pick([depth - 1, self.between(0, depth - 1)]))

        other = self.any_type()
        if dtype == BOOL and other.kind != "c" and self.chance(0.7):
            return self.let(f"xp.{self.pick(COMPARISONS)}({operand(other)}, {operand(other, 0.7)})")
        if self.chance(0.2):
            return self.cast(operand(other), dtype)
        x = self.formula(dtype, depth - 1)
        if self.chance(0.12):
            return self.cast(self.let(f"xp.{self.pick(self.functions(UNARY, x))}({x})"), dtype)
        a, b = [x, x if self.chance(0.08) else operand(dtype, 0.65)][:: self.pick([1, 1, 1, -1])]
        if self.chance(0.15):
            if self.chance(0.3):
                a, b = self.let(f"xp.full_like({x}, {self.constant(dtype)})"), self.constant(dtype)
            return self.let(f"xp.where({operand(BOOL)}, {a}, {b})")
        name = self.pick(self.functions(BINARY, x) + self.functions(ARITHMETIC, x))
        return self.cast(self.let(f"xp.{name}({a}, {b})"), dtype)

    def any_type(self):
        return self.pick(self.dtypes if self.chance(0.6) else TYPES)

    def result(self, _):
        x = self.formula(self.any_type(), self.between(2, 4))
        return self.reduce(x) if self.chance(0.03) else x

    def program(self):
        # With a step, each element is loaded in its own width.
        size, step = self.between(300, 400), self.pick([1, 1, 3])
        self.budget = size
        self.dtypes = [self.pick(TYPES) for _ in range(self.between(1, 3))]
        for dtype in self.dtypes * self.between(1, 3):
            values = f"data({self.between(0, 999)}, ({size},), {spell(dtype)}, edges=True)"
            self.let(f"xp.asarray({values})[::{step}]")
        self.setup, self.lines = tuple(self.lines), []
        results = dict.fromkeys(self.attempt([self.result]) for _ in range(self.between(4, 16)))
        options = {"target": "portable"} if self.chance(0.2) else {}
        return Program(self.setup, tuple(self.lines), tuple(results), options)


def generate_formulas(seed):
    return FormulaGenerator(seed, 2**10).program()
