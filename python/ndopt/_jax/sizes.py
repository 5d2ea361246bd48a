"""JAX's symbolic sizes as those of a trace. They are read in the syntax of `symbolic_shape`."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import jax

from .._programs.plan_integers import INTEGER_RULES, compare
from .._tracing.numbers import peek
from .._tracing.trace import Dim, Size, current

_OPERATORS: dict[object, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "max": max,
    "min": min,
}
# Stand-ins for the variables when no call gives them. Small ones would make axes of size 1.
_STAND_INS = (*range(7, 4097), *range(6, 0, -1))

Shape = Sequence[Any]


def _apply(function: Callable[[int, int], int], a: Dim, b: Dim) -> Dim:
    value = function(peek(a), peek(b))
    if not isinstance(a, Size) and not isinstance(b, Size):
        return value
    trace = current()
    index = INTEGER_RULES[function](trace.index(a), trace.index(b))
    return Size(trace, value, functools.partial(int, index))


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> ast.expr:
    return ast.parse(text.replace("^", "**"), mode="eval").body


def _evaluate(node: ast.expr, variables: Mapping[str, Dim]) -> Dim:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.Name(name):
            return variables[name]
        case ast.UnaryOp(ast.USub(), operand):
            return 0 - _evaluate(operand, variables)
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(exponent))):
            return functools.reduce(operator.mul, [_evaluate(base, variables)] * exponent)
        case ast.BinOp(a, op, b):
            return _apply(_OPERATORS[type(op)], _evaluate(a, variables), _evaluate(b, variables))
        case ast.Call(ast.Name(name), [a, b]):
            return _apply(_OPERATORS[name], _evaluate(a, variables), _evaluate(b, variables))
    raise NotImplementedError(f"the symbolic size {ast.unparse(node)} is not supported")


def evaluate(size: Any, variables: Mapping[str, Dim]) -> Dim:
    if jax.export.is_symbolic_dim(size):
        return _evaluate(_parse(str(size)), variables)
    return operator.index(size)


def _symbolic(shapes: Iterable[Shape]) -> list[Any]:
    return [size for shape in shapes for size in shape if jax.export.is_symbolic_dim(size)]


def _assumptions(shapes: Sequence[Shape]) -> Iterator[tuple[str, Any]]:
    """What JAX took for granted: each is a text, and a size that must not be negative."""
    sizes = _symbolic(shapes)
    for name in sorted({name for size in sizes for name in size.get_vars()}):
        yield f"{name} >= 1", jax.export.symbolic_shape(name, scope=sizes[0].scope)[0] - 1
    for constraint in sizes[0].scope._explicit_constraints if sizes else ():
        yield constraint.debug_str, constraint.diff
        if constraint.cmp.name == "EQ":
            yield constraint.debug_str, -constraint.diff


def solve(shapes: Sequence[Shape], given: Sequence[Sequence[Dim]]) -> dict[str, Dim]:
    """The variables for which `shapes` are the `given` ones. Each call checks that they are."""
    pairs = [pair for both in zip(shapes, given, strict=True) for pair in zip(*both, strict=True)]
    variables: dict[str, Dim] = {}
    open_pairs = [pair for pair in pairs if jax.export.is_symbolic_dim(pair[0])]
    while open_pairs:
        open_pairs.sort(
            key=lambda pair: (len(pair[0].get_vars() - {*variables}), len(str(pair[0])))
        )
        size, actual = open_pairs.pop(0)
        for name in size.get_vars() - {*variables}:
            variables[name] = _solve_linear(size, name, actual, variables)
    trace = current()
    for text, size in _assumptions(shapes):
        margin, complaint = evaluate(size, variables), f"the arguments' sizes must have {text}"
        if peek(margin) < 0:
            raise ValueError(complaint)
        trace.check(compare("sge", trace.index(margin), 0), complaint)
    for position, (shape, dims) in enumerate(zip(shapes, given, strict=True)):
        complaint = f"array {position} must have shape {shape}, but has a size of {{}} for {{}}"
        trace.keep_equal(dims, [evaluate(size, variables) for size in shape], complaint)
    return variables


def _solve_linear(size: Any, name: str, actual: Dim, variables: Mapping[str, Dim]) -> Dim:
    if str(size) == name:
        return actual
    if len(size.get_vars() - {*variables}) == 1:
        base, following = (evaluate(size, {**variables, name: value}) for value in (0, 1))
        if slope := peek(following) - peek(base):
            return _apply(operator.floordiv, actual - base, slope)
    raise ValueError(f"the variable {name} cannot be found from a size of {size}")


def stand_ins(shapes: Sequence[Shape]) -> list[list[int]]:
    """Shapes that a call could have."""
    names = {name for size in _symbolic(shapes) for name in size.get_vars()}
    assumptions = [size for _, size in _assumptions(shapes)]
    for value in _STAND_INS:
        variables = dict.fromkeys(names, value)
        if all(peek(evaluate(size, variables)) >= 0 for size in assumptions):
            return [[peek(evaluate(size, variables)) for size in shape] for shape in shapes]
    raise ValueError("found no sizes that meet the constraints; pass arrays to `lower`")
