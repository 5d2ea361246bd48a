"""Writes programs about what lies above the kernels: numbers, `out`, indices and arguments."""

import dataclasses
import re

import numpy as np
from oracle import DTYPES

from .calls import HELPERS, Call, CalledProgram
from .generator import Generator
from .program import Line, resized, sizes_in, spell
from .reference import BFLOAT16, Reference, require

# ml_dtypes mixes bfloat16 with Python's numbers by rules of its own.
PLAIN_DTYPES = [dtype for dtype in DTYPES if dtype != BFLOAT16]
INTEGER_EDGES = [
    sign * 2**bits + offset
    for bits in (7, 8, 15, 16, 24, 31, 32, 53, 63, 64)
    for sign in (1, -1)
    for offset in (-1, 0, 1)
]
FLOAT_EDGES = [0.0, -0.0, 0.1, 0.5, -1.0, 2.0, 2.5, 65504.0, 65520.0, 3.5e38, 1e300, np.inf, np.nan]
COMPARISONS = ["less", "less_equal", "greater", "equal", "not_equal"]


class CallGenerator(Generator):
    """Its numbers are `n` and `m` (any integer), `k` and `j` (small), `a`, `t` and `flag`."""

    def __init__(self, seed):
        super().__init__(seed, 256)
        self.scalar_type = self.pick(
            [np.int8, np.uint8, np.int32, np.int64, np.float32, np.float64]
        )
        self.numbers = self.draw_numbers(edges=0.3, most_bits=63)

    def draw_numbers(self, edges, most_bits):
        def integer():
            fitting = [n for n in INTEGER_EDGES if n.bit_length() <= most_bits]
            return self.pick(fitting) if self.chance(edges) else self.between(-3, 9)

        return {
            "n": integer(),
            "m": integer(),
            "k": self.between(-3, 4),
            "j": self.between(0, 3),
            "a": self.pick(FLOAT_EDGES),
            "t": self.scalar_type(self.pick([0, 1, 3, 100, 127])),
            "flag": self.chance(),
        }

    def evaluate(self, line):
        if self.lines is self.setup:
            # In the layout that it is passed in.
            return np.asarray(eval(line.expression, {"xp": Reference(), **HELPERS, **self.values}))
        try:
            return line.evaluate(self.values | self.numbers | HELPERS)
        except (OverflowError, ZeroDivisionError) as error:
            raise ValueError from error

    def integer(self, depth=2):
        if depth == 0 or self.chance(0.4):
            return self.pick(["n", "n", "n", "m", "k", "flag"])
        x, y = self.integer(depth - 1), self.pick([self.integer(0), self.between(-2, 5)])
        choices = [f"({x} {operator} {y})" for operator in "+ - * // % & | ^ < ==".split()]  # noqa: SIM905
        choices += [f"(-{x})", f"abs({x})", f"({x} >> j)", f"({x} << j)", f"({x} ** j)", "(1 << k)"]
        return self.pick(choices)

    def real(self):
        choices = ["a", "a", "t", "(t + 1)", "(-a)", "(1 / a)", "(a * k)", "(a + j)", "(k / j)"]
        return self.pick(
            [*choices, "(2**k)", "(2**k - j)", "(10**k * 0 + 1)", "(a > k)", "(t * a)"]
        )

    def number(self):
        return self.integer() if self.chance(0.6) else self.real()

    def small(self):
        return self.pick(["k", "j", "(k - 1)", "(j + k)", "(k % 3)", "(j * 2)", "(k // 2)"])

    def plain(self, x):
        require(self.values[x].dtype != BFLOAT16)
        return self.values[x]

    def with_number(self, x):
        kind = self.plain(x).dtype.kind
        names = ["add", "subtract"] + ([] if kind == "c" else ["multiply", "maximum", *COMPARISONS])
        operands = self.random.sample([x, self.number()], 2)
        return self.let(f"xp.{self.pick(names)}({', '.join(operands)})")

    def other_uses_of_numbers(self, x):
        kind = self.plain(x).dtype.kind
        choices = [f"xp.where(flag, {x}, xp.ones_like({x}))", f"xp.multiply({x}, flag)"]
        choices += [f"xp.copy({x}) if flag is True else xp.zeros_like({x})"]
        if kind in "iu":
            choices += [f"xp.clip({x}, {self.integer(1)}, None)", f"xp.clip({x}, None, n)"]
            choices += [
                f"xp.power({x}, {self.small()})",
                f"xp.floor_divide({x}, {self.integer(1)})",
            ]
        if kind == "f":
            choices += [f"xp.power({x}, {self.pick(['(j % 2 + 1)', '(j % 2 * 1.5 + 0.5)'])})"]
        return self.let(self.pick(choices))

    def store_number(self, x):
        is_float = self.plain(x).dtype.kind in "fc"
        require(self.values[x].flags.writeable)
        line = Line(x, self.pick([self.integer(1), "a"][: 1 + is_float]), self.pick(["=", "+="]))
        self.evaluate(line)
        self.lines.append(line)
        return x

    def number_as_position(self, x):
        axis, _ = self.axis(x)
        before, p = ":, " * axis, self.small()
        choices = [f"{x}[{before}{key}, ...]" for key in (p, f"{p}:", f":{p}", f"{p}:{p} + 2")]
        choices += [f"xp.roll({x}, {p}, {axis})", f"xp.repeat({x}, {p}, {axis})"]
        return self.let(self.pick(choices))

    def array_as_position(self, x):
        axis, size = self.axis(x)
        flat = self.cast(self.recent(), np.dtype(self.pick(["i4", "u1", "i8"])))
        found = self.let(f"xp.{self.pick(['argmax', 'argmin', 'count_nonzero'])}({flat})")
        index = self.let(f"{found} % {size + self.pick([0, 0, 1])} - {self.pick([0, size])}")
        if self.chance(0.3):
            return self.let(f"xp.roll({x}, scalar({index}), {axis})")
        row = self.let(f"{x}[{':, ' * axis}scalar({index}), ...]")
        return self.store(row) if self.chance() else row

    def totals(self, x):
        value, (axis, _) = self.plain(x), self.axis(x)
        name, dtype = self.pick(["sum", "sum", "prod", "cumsum", "mean"]), self.pick(PLAIN_DTYPES)
        if self.chance():
            return self.let(f"xp.{name}({x}, axis={axis}, dtype={spell(dtype)})")
        shape = value.shape if name == "cumsum" else tuple(np.delete(value.shape, axis).tolist())
        return self.let(f"xp.{name}({x}, axis={axis}, out=xp.zeros({shape}, {spell(dtype)}))")

    def into(self, x):
        out = self.view(x) if self.chance() else x
        require(self.values[out].flags.writeable)
        name, other = self.pick(["add", "subtract"]), self.fit(self.values[out].shape)
        self.plain(out), self.plain(other)
        return self.let(f"xp.{name}({other}, {self.partner(other)}, out={out})")

    def broadcast_pair(self, x):
        """Of arguments as they are, so that a second call may broadcast them in another way."""
        y = self.pick(list(self.values))
        self.plain(x), self.plain(y)
        return self.let(f"xp.add({x}, {y})")

    def array(self, shape, dtype):
        if self.lines is not self.setup or self.chance(0.6):
            return super().array(shape, dtype)
        values = f"data({self.between(0, 999)}, {shape}, {spell(dtype)})"
        if self.chance():
            return self.let(f"shifted(xp, {values}, {self.between(1, 7)})")
        return self.let(f"packed(xp, {values}, {self.between(0, 3)}, {self.between(0, 2)})")

    def second_setup(self, setup):
        """Other elements, and perhaps another size, or another order of axes in memory."""
        sizes = sizes_in(setup)
        if sizes and self.chance(0.4):
            size = self.pick(sizes)
            changed = resized(setup, size, self.pick([1, size + 1, max(size - 1, 0)]))
            # NumPy reads any negative size as -1.
            if not any(re.search(r"reshape\([^)]*-2", line.expression) for line in changed):
                setup = changed

        def change(line):
            seed = re.sub(r"data\(\d+", f"data({self.between(0, 999)}", line.expression)
            turned = re.sub(r"xp\.asarray\((.*)\)$", r"xp.asarray(\1.T.copy()).T", seed)
            return dataclasses.replace(line, expression=turned if self.chance(0.3) else seed)

        return tuple(map(change, setup))

    def program(self):
        self.setup = self.lines
        self.arguments()
        setup, self.lines = tuple(self.lines), []
        steps = [self.with_number] * 4 + [self.totals, self.number_as_position] * 2
        steps += [self.other_uses_of_numbers, self.store_number, self.array_as_position, self.into]
        steps += [self.broadcast_pair, self.view, self.store]
        for _ in range(self.between(1, 3)):
            self.attempt(steps)
        calls = [Call(setup, self.numbers)]
        second = Call(self.second_setup(setup), self.draw_numbers(edges=0.6, most_bits=65))
        try:
            second.arguments(np)
        except (IndexError, TypeError, ValueError):
            second = dataclasses.replace(second, setup=setup)
        packing = self.pick(["list", "nested", "named tuple", "dataclass", "object"])
        return CalledProgram(tuple(self.lines), (*calls, second), packing, self.chance(0.25))


def generate_calls(seed):
    return CallGenerator(seed).program()
