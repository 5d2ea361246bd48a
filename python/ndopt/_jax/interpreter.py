"""Runs a jaxpr on tracers, one rule for each primitive."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np
from jax.extend import core, source_info_util

from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import DType
from .._frontends.threefry import UINT64, joined
from .._tracing.operands import from_data, lift
from .._tracing.trace import Dim
from . import sizes

# A rule takes a `Step` and the operands. What it returns is cast to the results' types.
Rule = Callable[..., Array | Sequence[Array]]
R = TypeVar("R", bound=Rule)

RULES: dict[str, Rule] = {}


def rule(*primitives: str) -> Callable[[R], R]:
    def register(function: R) -> R:
        RULES.update(dict.fromkeys(primitives, function))
        return function

    return register


def is_key(dtype: Any) -> bool:
    return bool(jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key))


def element_type(dtype: Any) -> DType:
    """A random key is one element here too, so that views and gathers need not know of keys."""
    if is_key(dtype):
        if str(dtype) != "key<fry>":
            raise NotImplementedError(f"only threefry2x32 keys are supported, not {dtype}")
        return UINT64
    return dtypes.BOOL if dtype == jax.dtypes.float0 else dtypes.as_dtype(dtype)


def key_from_words(words: Array) -> Array:
    return joined(words[..., 0], words[..., 1])


def _constant(value: Any, aval: Any) -> Array:
    dtype = element_type(aval.dtype)
    if is_key(aval.dtype):
        return key_from_words(from_data(np.asarray(jax.random.key_data(value))))
    host = np.zeros(aval.shape, dtype) if aval.dtype == jax.dtypes.float0 else np.asarray(value)
    return from_data(host, dtype) if host.ndim else lift(host.astype(dtype)[()])


def _refusal(equation: Any, what: str) -> NotImplementedError:
    place = source_info_util.summarize(equation.source_info)
    return NotImplementedError(f"ndopt cannot compile {what}, at {place}")


def require_rules(jaxpr: Any) -> None:
    for equation in jaxpr.eqns:
        if equation.primitive.name not in RULES:
            raise _refusal(equation, f"the JAX primitive {equation.primitive.name}")
        for inner in core.jaxprs_in_params(equation.params):
            require_rules(inner)


class Step(NamedTuple):
    """An equation, and the values of the variables in its symbolic sizes."""

    equation: Any
    variables: Mapping[str, Dim]

    def param(self, name: str, *default: Any) -> Any:
        params = self.equation.params
        return params.get(name, *default) if default else params[name]

    @property
    def name(self) -> str:
        return str(self.equation.primitive.name)

    @property
    def dtype(self) -> DType:
        """Of the first result."""
        return element_type(self.equation.outvars[0].aval.dtype)

    @property
    def shape(self) -> list[Dim]:
        """Of the first result."""
        return self.dims(self.equation.outvars[0].aval.shape)

    def operand_shape(self, position: int) -> list[Dim]:
        """Unlike the operand's `_dims`, it has integers wherever JAX does."""
        return self.dims(self.equation.invars[position].aval.shape)

    def dim(self, size: Any) -> Dim:
        return sizes.evaluate(size, self.variables)

    def dims(self, shape: Iterable[Any]) -> list[Dim]:
        return [*map(self.dim, shape)]

    def literal(self, position: int, otherwise: Array) -> Any:
        atom = self.equation.invars[position]
        return np.asarray(atom.val, atom.aval.dtype)[()] if is_literal(atom) else otherwise

    def call(self, jaxpr: Any, operands: Sequence[Array]) -> list[Array]:
        return run(jaxpr, operands, self.variables)

    def expand(self, function: Callable[..., Any], *operands: Array) -> list[Array]:
        """Runs a JAX function in place of the primitive."""
        avals = [atom.aval for atom in self.equation.invars]
        examples = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in avals]
        with jax.enable_x64(any(aval.dtype.itemsize >= 8 for aval in avals)):
            return self.call(jax.make_jaxpr(function)(*examples), operands)

    def refusal(self, what: str) -> NotImplementedError:
        return _refusal(self.equation, f"{self.name} {what}")


def is_literal(atom: Any) -> bool:
    return isinstance(atom, core.Literal)


def run(jaxpr: Any, arguments: Sequence[Array], variables: Mapping[str, Dim]) -> list[Array]:
    values = {}
    for var, value in zip(jaxpr.constvars, getattr(jaxpr, "consts", ()), strict=True):
        values[var] = _constant(value, var.aval)
    values.update(zip(jaxpr.invars, arguments, strict=True))

    def read(atom: Any) -> Array:
        return _constant(atom.val, atom.aval) if is_literal(atom) else values[atom]

    for equation in jaxpr.eqns:
        step = Step(equation, variables)
        if step.name not in RULES:
            raise step.refusal("at all")
        found = RULES[step.name](step, *map(read, equation.invars))
        results = [found] if isinstance(found, Array) else found
        for var, result in zip(equation.outvars, results, strict=True):
            values[var] = lift(result, element_type(var.aval.dtype))
    return [*map(read, jaxpr.outvars)]
