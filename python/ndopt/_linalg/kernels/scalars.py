"""Writes the body of a kernel as MLIR text, from Python's operators on scalars.

One formula then serves real and complex numbers of both precisions, and Python's loops unroll it.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

# A `Real` or a `Complex`; as an operand, also a Python number.
Scalar: TypeAlias = Any

_FLOATS = {"f32": (np.float32, np.uint32), "f64": (np.float64, np.uint64)}


def _operator(for_floats: str, for_integers: str = "", *, is_reflected: bool = False) -> Any:
    def method(self: Real, other: Scalar) -> Scalar:
        if isinstance(other, Complex):
            return NotImplemented
        operands = [self, self.like(other)][:: -1 if is_reflected else 1]
        op = for_floats if self.type in _FLOATS else for_integers
        return self.body.apply(f"arith.{op}", *operands, result="i1" if "cmp" in op else self.type)

    return method


@dataclasses.dataclass(frozen=True, eq=False)
class Real:
    """A float, an integer or a boolean. `//` and `%` are for integers that are not negative."""

    body: Body
    name: str
    type: str

    __add__ = __radd__ = _operator("addf", "addi")
    __mul__ = __rmul__ = _operator("mulf", "muli")
    __sub__, __rsub__ = _operator("subf", "subi"), _operator("subf", "subi", is_reflected=True)
    __truediv__, __rtruediv__ = _operator("divf"), _operator("divf", is_reflected=True)
    __floordiv__, __mod__ = _operator("", "divui"), _operator("", "remui")
    __and__, __or__ = _operator("", "andi"), _operator("", "ori")
    __lt__, __le__ = _operator("cmpf olt,", "cmpi slt,"), _operator("cmpf ole,", "cmpi sle,")
    __gt__, __ge__ = _operator("cmpf ogt,", "cmpi sgt,"), _operator("cmpf oge,", "cmpi sge,")
    __eq__, __ne__ = _operator("cmpf oeq,", "cmpi eq,"), _operator("cmpf une,", "cmpi ne,")
    maximum = _operator("maximumf", "maxsi")

    def __bool__(self) -> bool:
        raise TypeError("only the kernel knows this value")

    def __neg__(self) -> Real:
        return self.body.apply("arith.negf", self)

    def __invert__(self) -> Scalar:
        return self == 0

    def like(self, value: Scalar) -> Real:
        return value if isinstance(value, Real) else self.body.constant(value, self.type)

    def convert(self, op: str, type: str) -> Real:
        return self.body.emit(f"arith.{op} {self.name} : {self.type} to {type}", type)

    def bits(self) -> Real:
        return self.convert("bitcast", self.type.replace("f", "i"))

    def sqrt(self) -> Real:
        return self.body.apply("math.sqrt", self)

    def with_sign_of(self, other: Real) -> Real:
        return self.body.apply("math.copysign", self, other)

    def plus(self, a: Real, b: Real) -> Real:
        """`self + a * b`, fused."""
        return self.body.apply("math.fma", a, b, self)

    # The rest is what it has in common with a `Complex`.

    @property
    def parts(self) -> tuple[Real, ...]:
        return (self,)

    @property
    def real(self) -> Real:
        return self

    def conj(self) -> Real:
        return self

    def magnitude(self) -> Real:
        return self.body.apply("math.absf", self)

    def squared(self) -> Scalar:
        return self * self


@dataclasses.dataclass(frozen=True, eq=False)
class Complex:
    """Products follow the textbook, as in BLAS."""

    real: Scalar
    imag: Scalar

    @property
    def parts(self) -> tuple[Real, ...]:
        return self.real, self.imag

    def like(self, value: Scalar) -> Complex:
        if isinstance(value, Complex):
            return value
        return Complex(self.real.like(value), self.real.like(0))

    def __neg__(self) -> Complex:
        return Complex(-self.real, -self.imag)

    def __add__(self, other: Complex) -> Complex:
        return Complex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: Scalar) -> Complex:
        if isinstance(other, Complex):
            return Complex(self.real - other.real, self.imag - other.imag)
        return Complex(self.real - other, self.imag)

    def __mul__(self, other: Scalar) -> Complex:
        if isinstance(other, Complex):
            scaled = self * other.real
            return Complex(
                scaled.real.plus(-self.imag, other.imag), scaled.imag.plus(self.real, other.imag)
            )
        return Complex(self.real * other, self.imag * other)

    __rmul__ = __mul__

    def __truediv__(self, other: Scalar) -> Complex:
        if not isinstance(other, Complex):
            return Complex(self.real / other, self.imag / other)
        return unpack(self.real.body.apply("complex.div", pack(self), pack(other)))  # type: ignore[no-any-return]

    def plus(self, a: Complex, b: Complex) -> Complex:
        return Complex(
            self.real.plus(a.real, b.real).plus(-a.imag, b.imag),
            self.imag.plus(a.real, b.imag).plus(a.imag, b.real),
        )

    def conj(self) -> Complex:
        return Complex(self.real, -self.imag)

    def magnitude(self) -> Scalar:
        """Within a factor of √2, which is how LAPACK compares pivots."""
        return self.real.magnitude() + self.imag.magnitude()

    def squared(self) -> Scalar:
        """The square of the absolute value."""
        return (self.real * self.real).plus(self.imag, self.imag)


def _assemble(parts: Sequence[Real]) -> Scalar:
    return Complex(*parts) if len(parts) == 2 else parts[0]


def pack(x: Scalar) -> Real:
    """As one value of the IR, which is how memory holds a complex number."""
    if not isinstance(x, Complex):
        return x  # type: ignore[no-any-return]
    body: Body = x.real.body
    return body.apply("complex.create", *x.parts, type=f"complex<{x.real.type}>")


def unpack(x: Real) -> Scalar:
    if not x.type.startswith("complex"):
        return x
    part = x.type.removeprefix("complex<").removesuffix(">")
    return Complex(*(x.body.apply(f"complex.{op}", x, result=part) for op in ("re", "im")))


def select(condition: Real, x: Scalar, other: Scalar) -> Scalar:
    """`other` takes the type of `x`."""
    pairs = zip(x.parts, x.like(other).parts, strict=True)
    return _assemble([a.body.apply("arith.select", condition, a, b, type=a.type) for a, b in pairs])


def fold(combine: Callable[[Scalar, Scalar], Scalar], values: Sequence[Scalar]) -> Scalar:
    """By a tree, so that few operations wait for each other."""
    if len(values) == 1:
        return values[0]
    return combine(fold(combine, values[::2]), fold(combine, values[1::2]))


def dot(xs: Sequence[Scalar], ys: Sequence[Scalar]) -> Scalar:
    """With `xs` conjugated."""
    pairs = zip(xs[1:], ys[1:], strict=True)
    first = xs[0].conj() * ys[0]
    return functools.reduce(lambda total, pair: total.plus(pair[0].conj(), pair[1]), pairs, first)


def sum_of_squares(xs: Sequence[Scalar]) -> Scalar:
    parts = [part for x in xs for part in x.parts]
    return dot(parts, parts)


def _flatten(values: Sequence[Scalar]) -> list[Real]:
    return [part for value in values for part in value.parts]


def _types(values: Sequence[Scalar]) -> str:
    return ", ".join(part.type for part in _flatten(values))


def _names(values: Sequence[Scalar]) -> str:
    return ", ".join(part.name for part in _flatten(values))


def _bind(variables: Sequence[Scalar], initial: Sequence[Scalar]) -> str:
    pairs = zip(_flatten(variables), _flatten(initial), strict=True)
    return ", ".join(f"{variable.name} = {value.name}" for variable, value in pairs)


class Body:
    """The lines written so far."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._numbers = itertools.count()

    def _fresh(self, type: str) -> Real:
        return Real(self, f"%{next(self._numbers)}", type)

    def _fresh_like(self, values: Sequence[Scalar]) -> list[Scalar]:
        return [_assemble([self._fresh(part.type) for part in value.parts]) for value in values]

    def emit(self, text: str, type: str) -> Real:
        result = self._fresh(type)
        self.lines.append(f"{result.name} = {text}")
        return result

    def apply(self, op: str, *operands: Real, type: str = "", result: str = "") -> Real:
        """`type` is the one that the op's syntax ends in; by default, the first operand's."""
        type = type or operands[0].type
        return self.emit(f"{op} {_names(operands)} : {type}", result or type)

    def constant(self, value: float, type: str) -> Real:
        text = str(int(value))
        if type in _FLOATS:
            number, bits = _FLOATS[type]
            text = hex(int(np.array(value, number).view(bits)))
        return self.emit(f"arith.constant {text} : {type}", type)

    def integer(self, value: Scalar) -> Real:
        return value if isinstance(value, Real) else self.constant(value, "i32")

    @contextlib.contextmanager
    def when(self, condition: Real) -> Iterator[None]:
        self.lines.append(f"scf.if {condition.name} {{")
        yield
        self.lines.append("}")

    def choose(
        self, condition: Real, compute: Callable[[], Sequence[Scalar]], otherwise: Sequence[Scalar]
    ) -> list[Scalar]:
        """Unlike `select`, it computes nothing where the condition fails."""
        results, types = self._fresh_like(otherwise), _types(otherwise)
        self.lines.append(f"{_names(results)} = scf.if {condition.name} -> ({types}) {{")
        computed = _names(compute())
        self.lines += [f"scf.yield {computed} : {types}", "} else {"]
        self.lines += [f"scf.yield {_names(otherwise)} : {types}", "}"]
        return results

    def loop(
        self, count: Scalar, turn: Callable[..., Any], initial: Sequence[Scalar] = (), step: int = 1
    ) -> list[Scalar]:
        """`for i in range(0, count, step): values = turn(i, *values)`."""
        first, last, stride = (self.integer(bound).name for bound in (0, count, step))
        counter, carried = self._fresh("i32"), self._fresh_like(initial)
        results = self._fresh_like(initial)
        head = f"scf.for {counter.name} = {first} to {last} step {stride}"
        if initial:
            bindings = _bind(carried, initial)
            head = f"{_names(results)} = {head} iter_args({bindings}) -> ({_types(initial)})"
        self.lines.append(f"{head} : i32 {{")
        following = turn(counter, *carried)
        if initial:
            self.lines.append(f"scf.yield {_names(following)} : {_types(initial)}")
        self.lines.append("}")
        return results

    def repeat(
        self, most: int, turn: Callable[..., Sequence[Scalar]], *values: Scalar
    ) -> list[Scalar]:
        """`goes_on, *values = turn(*values)`, until `goes_on` is false or for `most` turns.

        The bound is required, since lavapipe ends an endless loop and so hides it from tests.
        """
        initial = [self.integer(1), *values]
        carried, kept, results = (self._fresh_like(initial) for _ in range(3))
        types = _types(initial)
        self.lines.append(
            f"{_names(results)} = scf.while ({_bind(carried, initial)}) : ({types}) -> ({types}) {{"
        )
        goes_on, *following = turn(*carried[1:])
        goes_on, following = goes_on & (carried[0] < most), [carried[0] + 1, *following]
        arguments = ", ".join(f"{part.name}: {part.type}" for part in _flatten(kept))
        self.lines += [f"scf.condition({goes_on.name}) {_names(following)} : {types}", "} do {"]
        self.lines += [f"^bb0({arguments}):", f"scf.yield {_names(kept)} : {types}", "}"]
        return results[1:]
