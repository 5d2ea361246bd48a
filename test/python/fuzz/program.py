"""A program as lines of Python: running it both ways, and shrinking it."""

import ast
import dataclasses
import functools
import re
import tempfile
import warnings

import numpy as np

import ndopt as nd

from . import plain, reference
from .comparison import difference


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

    def function(self):
        return self.expression.removeprefix("xp.").partition("(")[0]

    def slices_at_array(self):
        return re.search(r"\b(v\d+):\1 \+", self.expression) is not None

    def ulps(self, value):
        """How far the contract lets this line's value be from the reference."""
        if self.function() not in reference.APPROXIMATE:
            return 0
        return 1 if value.itemsize == 2 else 4

    def loses_signs(self, value):
        """Whether the sign of a zero depends on an order that is open, or on Annex G."""
        products = ("multiply", "prod", "cumprod", "kron", "outer", *reference.PRODUCTS)
        if any(f"xp.{name}(" in self.expression for name in reference.ORDER_STATISTICS):
            return True
        if "lambda" in self.expression:
            return any(f"xp.{name}(" in self.expression for name in ("einsum", *products))
        # Where NumPy's has nothing to sum, it still adds to a zero.
        return self.function() == "einsum" or (
            value.dtype.kind == "c" and self.function() in products
        )

    def evaluate(self, values):
        """Runs with NumPy, and gives what the expression came to."""
        with warnings.catch_warnings(action="ignore"):
            names = {"xp": reference.Reference(), "data": reference.data, **values}
            result = eval(self.expression, {**names, "let": _let, "store": _store})
            if self.operator:
                _store(values[self.name], self.operator, result)
                return np.asarray(result)
            return _let(result, *(values[name] for name in self.operands()))

    def as_expression(self):
        """For the body of a lambda."""
        if self.operator:
            return f"store({self.name}, {self.operator!r}, {self.expression})"
        return (
            f"({self.name} := let({', '.join([self.expression, *dict.fromkeys(self.operands())])}))"
        )


def _let(result, *operands):
    value = np.asarray(result)
    reference.require_portable(value)
    if value.flags.writeable and not any(np.may_share_memory(value, x) for x in operands):
        value = value.copy()  # Row-major, as ours are.
    return value


def _assign(target, operator, source):
    exec(f"x[...] {operator} y", {"x": target, "y": source})


def _store(target, operator, source):
    updated = target.copy()
    _assign(updated, operator, source)
    reference.require_portable(updated)
    target[...] = updated


class Scatter(Line):
    """An expression that writes to the array `name`, and has no value."""

    def __str__(self):
        return self.expression

    as_expression = __str__

    def loses_signs(self, value):
        return self.function() == "multiply.at" and value.dtype.kind == "c"

    def evaluate(self, values):
        copies = {name: values[name].copy() for name in self.operands()}
        with warnings.catch_warnings(action="ignore"):
            eval(self.expression, {"xp": reference.Reference(), **copies})
        reference.require_portable(copies[self.name])
        values[self.name][...] = copies[self.name]
        return values[self.name]


def saved(is_static, **options):
    """Like `jit`, but through a module, where captured arrays are constants."""

    def call(body, *arguments):
        def traced(*arguments):
            for argument in arguments if is_static else ():
                argument.shape  # noqa: B018
            return body(*arguments)

        with tempfile.TemporaryDirectory() as folder:
            nd.jit(traced, **options).lower(*arguments).save(f"{folder}/body.ndm")
            results = nd.load(f"{folder}/body.ndm")(*arguments)
        return [results] if isinstance(results, nd.Array) else results or []

    return lambda body: functools.partial(call, body)


DECORATORS = {
    "eager": "",
    "jit": "@xp.jit(**{})",
    "saved": "@saved(False, **{})",
    "static": "@saved(True, **{})",
}


@dataclasses.dataclass(frozen=True)
class Program:
    """Whatever `setup` names is passed to `body`."""

    setup: tuple[Line, ...]
    body: tuple[Line, ...]
    results: tuple[str, ...]
    options: dict
    route: str = "jit"
    # A number in `setup`, and what replaces it in a second call, which may reuse the trace.
    resize: tuple[int, int] | None = None
    # Decides when a program without `jit` looks at an array, and which arrays it forgets.
    looks: int = 0

    def without_jit(self):
        return dataclasses.replace(self, route="eager", options={}, resize=None)

    def setting(self):
        leftover, target = self.options.get("leftover", "peel"), self.options.get("target")
        return f"{self.route}/{leftover}/{target or 'device'}"

    def _setups(self):
        # On a shorter axis NumPy would clamp such a slice, where ndopt refuses it.
        if not self.resize or any(line.slices_at_array() for line in self.body):
            return [self.setup]
        return [self.setup, resized(self.setup, *self.resize)]

    def _signature(self):
        return f"body({', '.join(line.name for line in self.setup)})"

    def _interludes(self):
        if self.route != "eager":
            return [(None, [])] * len(self.body)
        inputs = [line.name for line in self.setup]
        return [*plain.interludes(self.looks, self.body, inputs, self.results)]

    def _definition(self):
        lines = []
        for k, (seen, forgotten) in enumerate(self._interludes()):
            lines.append(str(self.body[k]))
            lines += [f"seen['{seen} after line {k}'] = np.asarray({seen})"] if seen else []
            lines += [f"del {', '.join(forgotten)}"] if forgotten else []
        lines.append(f"return [{', '.join(self.results)}]")
        head = [DECORATORS[self.route].format(self.options), f"def {self._signature()}:"]
        return "\n".join([*head, *(f"    {line}" for line in lines)]).lstrip()

    def _call(self, setup):
        return "\n".join([*map(str, setup), f"results = {self._signature()}"])

    def source(self):
        return "\n".join([self._definition(), *map(self._call, self._setups())])

    def expected(self, setup):
        values = {}
        looks = [None] * len(setup) + [seen for seen, _ in self._interludes()]
        for k, (line, seen) in enumerate(zip(setup + self.body, looks, strict=True), -len(setup)):
            value = line.evaluate(values)
            values.setdefault(line.name, value)
            if seen:
                values[f"{seen} after line {k}"] = values[seen].copy()
        return values

    def fault(self):
        """How ndopt departs from NumPy in results and arguments, if it does."""
        if self.route != "eager":
            return self._fault()
        for way in plain.WAYS:
            try:
                with plain.running(way):
                    if fault := self._fault():
                        return f"{fault} ({way})"
            except AssertionError as error:
                return str(error)
        return None

    def _fault(self):
        scope = {"xp": nd, "np": np, "data": reference.data, "saved": saved}
        scope |= {"let": lambda value, *operands: value, "store": _assign}
        exec(self._definition(), scope)
        first, *others = self._setups()
        fault = self._compare(scope, first, self.expected(first))
        for setup in () if fault else others:
            try:
                expected = self.expected(setup)
            except (reference.AmbiguousError, IndexError):
                continue
            except ValueError as error:
                fault = self._compare(scope, setup, error)
            else:
                fault = self._compare(scope, setup, expected)
        return fault

    def _compare(self, scope, setup, expected):
        """`expected` has the value of each name, or is NumPy's refusal."""
        try:
            actual = scope["seen"] = {}
            exec(self._call(setup), scope)
            actual.update((line.name, scope[line.name]) for line in setup)
            actual.update(zip(self.results, scope["results"], strict=True))
            actual = {name: np.asarray(array) for name, array in actual.items()}
            nd.synchronize()
        except Exception as error:
            if isinstance(expected, ValueError) and isinstance(error, (IndexError, ValueError)):
                return None
            return f"{type(error).__name__}: {error}"
        if isinstance(expected, ValueError):
            return f"accepted: NumPy says {expected}"
        has_signed_zeros = not any(line.loses_signs(expected[line.name]) for line in self.body)
        ulps = {line.name: line.ulps(expected[line.name]) for line in self.body}
        faults = (
            difference(name, array, expected[name], ulps.get(name.split()[0], 0), has_signed_zeros)
            for name, array in actual.items()
        )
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
        for name, value in self.expected(self.setup).items():
            if name in names:
                fresh = f"xp.asarray(data(1, {value.shape}, {spell(value.dtype)}))"
                body = tuple(line for line in self.body if line.name != name or line.operator)
                yield change(setup=(*self.setup, Line(name, fresh)), body=body)
        for size in sorted(self._sizes(), reverse=True):
            for smaller in (size // 2, size - 1) if size < 20 else (3, size // 2):
                yield change(**{p: resized(getattr(self, p), size, smaller) for p in _PARTS})
        yield change(resize=None)
        if self.route != "eager":
            yield change(route="jit")
            yield change(options={})

    def _sizes(self):
        return {size for size in sizes_in(self.setup + self.body) if size > 3}

    def shrunk(self):
        """A program that fails in the same way, from which no one step leads to a smaller one."""
        sort, tried = self.fault().partition(":")[0], {self.source()}

        def still_fails(candidate):
            if not candidate._is_closed() or candidate.source() in tried:
                return False
            tried.add(candidate.source())
            try:
                return (candidate.fault() or "").partition(":")[0] == sort
            except (reference.AmbiguousError, IndexError, TypeError, ValueError):
                return False

        program = self
        while smaller := next(filter(still_fails, program._simpler()), None):
            program = smaller
        return program

    def _is_closed(self):
        lines = self.setup + self.body
        defined = {line.name for line in lines if not line.operator}
        return defined >= {*self.results, *(n for x in lines for n in (x.name, *x.operands()))}


_PARTS = ("setup", "body")


def spell(dtype):
    return f"xp.{np.dtype(dtype).name}"


def sizes_in(lines):
    shapes = re.findall(r"data\(\d+, (\(.*?\))", "\n".join(map(str, lines)))
    return [size for shape in shapes for size in ast.literal_eval(shape)]


def _without(lines, line):
    return tuple(other for other in lines if other is not line)


def resized(lines, size, smaller):
    return tuple(
        dataclasses.replace(x, expression=re.sub(rf"\b{size}\b", str(smaller), x.expression))
        for x in lines
    )
