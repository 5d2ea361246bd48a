"""A program as lines of Python: running it both ways, and shrinking it."""

import ast
import dataclasses
import functools
import re
import warnings

import numpy as np

import ndopt as nd

from . import reference


@dataclasses.dataclass(frozen=True)
class Line:
    """`name = expression`, or with an operator such as `=` or `+=`, a store into `name`."""

    name: str
    expression: str
    operator: str | None = None

    def __str__(self):
        target = f"{self.name}[...] {self.operator}" if self.operator else f"{self.name} ="
        return f"{target} {self.expression}"

    def operands(self):
        return re.findall(r"\bv\d+\b", self.expression)

    def evaluate(self, values):
        """Runs with NumPy, and gives what the expression came to."""
        with warnings.catch_warnings(action="ignore"):
            names = {"xp": reference.Reference(), "data": reference.data, **values}
            value = np.asarray(eval(self.expression, names))
            if self.operator:
                target = values[self.name]
                updated = {"x": target.copy(), "y": value}
                exec(f"x[...] {self.operator} y", updated)
                reference.require_portable(updated["x"])
                target[...] = updated["x"]
                return value
            reference.require_portable(value)
        operands = [values[name] for name in self.operands()]
        if value.flags.writeable and not any(np.may_share_memory(value, x) for x in operands):
            value = value.copy()  # Row-major, as ours are.
        return value


@dataclasses.dataclass(frozen=True)
class Program:
    """Whatever `setup` names is passed to `body`, which is jitted unless `options` is None."""

    setup: tuple[Line, ...]
    body: tuple[Line, ...]
    results: tuple[str, ...]
    options: dict | None

    def source(self):
        arguments = ", ".join(line.name for line in self.setup)
        lines = [*map(str, self.body), f"return [{', '.join(self.results)}]"]
        return "\n".join(
            [
                *map(str, self.setup),
                *([] if self.options is None else [f"@xp.jit(**{self.options})"]),
                f"def body({arguments}):",
                *(f"    {line}" for line in lines),
                f"results = body({arguments})",
            ]
        )

    def expected(self):
        values = {}
        for line in self.setup + self.body:
            value = line.evaluate(values)
            values.setdefault(line.name, value)
        return values

    def fault(self):
        """How ndopt departs from NumPy in results and arguments, if it does."""
        expected = self.expected()
        actual = {"xp": nd, "data": reference.data}
        try:
            exec(self.source(), actual)
            actual.update(zip(self.results, actual["results"], strict=True))
            names = [*self.results, *(line.name for line in self.setup)]
            actual = {name: np.asarray(actual[name]) for name in names}
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        faults = (_difference(name, actual[name], expected[name]) for name in names)
        return next(filter(None, faults), None)

    def _simpler(self):
        change = functools.partial(dataclasses.replace, self)
        names = [line.name for line in self.body if not line.operator]
        for count in range(len(self.body)):
            yield change(body=self.body[: count + 1], results=(self.body[count].name,))
        for name in self.results:
            yield change(results=tuple(other for other in self.results if other != name))
        for line in reversed(self.setup + self.body):
            yield change(**{part: _without(getattr(self, part), line) for part in _PARTS})
        for name, value in self.expected().items():
            if name in names:
                fresh = f"xp.asarray(data(1, {value.shape}, {spell(value.dtype)}))"
                body = tuple(line for line in self.body if line.name != name or line.operator)
                yield change(setup=(*self.setup, Line(name, fresh)), body=body)
        for size in sorted(self._sizes(), reverse=True):
            for smaller in (size // 2, size - 1) if size < 20 else (3, size // 2):
                yield change(**{p: _resized(getattr(self, p), size, smaller) for p in _PARTS})
        if self.options:
            yield change(options={})

    def _sizes(self):
        shapes = re.findall(r"data\(\d+, (\(.*?\))", self.source())
        return {size for shape in shapes for size in ast.literal_eval(shape) if size > 3}

    def shrunk(self):
        """A program that fails in the same way, from which no one step leads to a smaller one."""
        sort = self.fault().partition(":")[0]
        for candidate in self._simpler():
            try:
                fault = candidate != self and candidate._is_closed() and candidate.fault()
            except (reference.AmbiguousError, IndexError, TypeError, ValueError):
                continue
            if fault and fault.partition(":")[0] == sort:
                return candidate.shrunk()
        return self

    def _is_closed(self):
        lines = self.setup + self.body
        defined = {line.name for line in lines if not line.operator}
        return defined >= {*self.results, *(n for x in lines for n in (x.name, *x.operands()))}


_PARTS = ("setup", "body")


def spell(dtype):
    return f"xp.{np.dtype(dtype).name}"


def _without(lines, line):
    return tuple(other for other in lines if other is not line)


def _resized(lines, size, smaller):
    return tuple(
        dataclasses.replace(x, expression=re.sub(rf"\b{size}\b", str(smaller), x.expression))
        for x in lines
    )


def _difference(name, actual, expected):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"type: {name} is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    with np.errstate(invalid="ignore"):
        wrong = (actual != expected) & ((actual == actual) | (expected == expected))
    if not wrong.any():
        return None
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"value: {name}{list(at)} is {actual[at]}, not {expected[at]}; {wrong.sum()} are wrong"
