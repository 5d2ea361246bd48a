"""Runs a jaxpr on tracers, one rule for each primitive."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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

# The rules of these take storage types as they are. Any other gets them `dtypes.unpacked`.
_PASS_STORAGE_ON = frozenset(
    "bitcast_convert_type broadcast_in_dim call checkpoint closed_call concatenate cond "  # noqa: SIM905
    "convert_element_type copy custom_jvp_call custom_vjp_call device_put dynamic_slice "
    "dynamic_update_slice gather jit name optimization_barrier pad reduce reduce_window remat2 "
    "reshape rev scan scatter select_n slice split squeeze stack stop_gradient tile transpose "
    "unstack while".split()
)
# Their results would then differ.
_DEPEND_ON_WIDTH = frozenset(
    "clz mulhi nextafter population_count reduce_precision shift_right_arithmetic "  # noqa: SIM905
    "shift_right_logical".split()
)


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


class _RefusalError(NotImplementedError):
    """It does not yet name a line of the user's."""

    def __init__(self, what: str) -> None:
        super().__init__(f"ndopt cannot compile {what}")


@contextlib.contextmanager
def _naming_line_of(equation: Any) -> Iterator[None]:
    """In JAX's own jitted functions an equation has no line, so that of their caller serves."""
    try:
        yield
    except _RefusalError as error:
        if place := source_info_util.summarize(equation.source_info):
            raise NotImplementedError(f"{error}, at {place}") from None
        raise


def _rule_for(equation: Any) -> Rule:
    if equation.primitive.name not in RULES:
        raise _RefusalError(f"the JAX primitive {equation.primitive.name}")
    if equation.primitive.name in _DEPEND_ON_WIDTH:
        dtype = element_type(equation.invars[0].aval.dtype)
        if dtypes.is_storage(dtype):
            raise _RefusalError(f"{equation.primitive.name} of {dtype}")
    return RULES[equation.primitive.name]


def require_rules(jaxpr: Any) -> None:
    for equation in jaxpr.eqns:
        with _naming_line_of(equation):
            _rule_for(equation)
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
        return self.working_type(self.equation.outvars[0])

    def working_type(self, atom: Any) -> DType:
        """In which the rule sees an operand or a result."""
        dtype = element_type(atom.aval.dtype)
        return dtype if self.name in _PASS_STORAGE_ON else dtypes.unpacked(dtype)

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
        if not is_literal(atom):
            return otherwise
        return np.asarray(atom.val, atom.aval.dtype).astype(self.working_type(atom))[()]

    def call(self, jaxpr: Any, operands: Sequence[Array]) -> list[Array]:
        return run(jaxpr, operands, self.variables)

    def expand(self, function: Callable[..., Any], *operands: Array) -> list[Array]:
        """Runs a JAX function in place of the primitive."""
        avals = [atom.aval for atom in self.equation.invars]
        examples = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in avals]
        is_wide = any(dtypes.part_of(aval.dtype).itemsize == 8 for aval in avals)
        with jax.enable_x64(is_wide):
            return self.call(jax.make_jaxpr(function)(*examples), operands)

    def refusal(self, what: str) -> NotImplementedError:
        return _RefusalError(f"{self.name} {what}")


def is_literal(atom: Any) -> bool:
    return isinstance(atom, core.Literal)


def run(jaxpr: Any, arguments: Sequence[Array], variables: Mapping[str, Dim]) -> list[Array]:
    values = {}
    for var, value in zip(jaxpr.constvars, getattr(jaxpr, "consts", ()), strict=True):
        values[var] = _constant(value, var.aval)
    values.update(zip(jaxpr.invars, arguments, strict=True))

    def read(atom: Any) -> Array:
        return _constant(atom.val, atom.aval) if is_literal(atom) else values[atom]

    def operand(step: Step, atom: Any) -> Array:
        is_stored = dtypes.is_storage(element_type(atom.aval.dtype))
        return lift(read(atom), step.working_type(atom)) if is_stored else read(atom)

    for equation in jaxpr.eqns:
        step = Step(equation, variables)
        with _naming_line_of(equation):
            found = _rule_for(equation)(step, *(operand(step, atom) for atom in equation.invars))
        results = [found] if isinstance(found, Array) else found
        for var, result in zip(equation.outvars, results, strict=True):
            values[var] = lift(result, element_type(var.aval.dtype))
    return [*map(read, jaxpr.outvars)]
