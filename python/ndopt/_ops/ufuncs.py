"""How an elementwise function becomes an op: NumPy's promotion, then broadcasting."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import BOOL, DType, DTypeLike
from .._tracing.numbers import Number, derive, not_negative, peek
from .._tracing.operands import (
    Operand,
    align,
    cast,
    deliver,
    is_weak,
    kind_of,
    lift,
    operand,
    out_of,
    spread,
    writable,
)
from .._tracing.operation import operation
from .._tracing.shapes import common_dims
from .._tracing.trace import current
from .._tracing.tracer import Tracer, computed_like
from .copies import wants_columns

F = TypeVar("F", bound=Callable[..., Any])
Rule = Callable[..., Tracer]

_ORDERING = ("less", "less_equal", "greater", "greater_equal", "minimum", "maximum")

_PARAMETERS = """\
It works element by element, on `x` or on `x1` and `x2`, which broadcast. The result goes to `out`
if that is given, and then only `where` a mask holds. `dtype` is the type to compute in, and
`casting` the rule for converting. Unlike NumPy's, it raises no floating-point warning, `order`
cannot be "F", and `subok` is ignored.
"""

# The function of the namespace that does each of NumPy's.
BY_UFUNC: dict[np.ufunc, Callable[..., Array]] = {}


class Unary(Protocol):
    def __call__(self, x: ArrayLike, /, out: Array | None = None, **options: Any) -> Array: ...


class Binary(Protocol):
    """`ufunc_methods` adds the methods."""

    outer: Callable[..., Array]

    def __call__(
        self, x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, **options: Any
    ) -> Array: ...


class Combining(Binary, Protocol):
    accumulate: Callable[..., Array]
    reduce: Callable[..., Array]

    def at(self, x: Array, indices: Any, values: ArrayLike, /) -> None: ...


def apply(op: str, operands: Sequence[Operand], loop: Sequence[DType]) -> Tracer:
    """`loop` has the type of each operand, then that of the result."""
    trace = current()
    if trace.saved_numbers and op != "div" and loop[-1] != BOOL:
        types = (dtypes.unpacked(x.dtype) for x in operands if isinstance(x, Tracer))
        has_floats = any(map(dtypes.is_inexact, types))
        for x in () if has_floats else operands:
            trace.saved_numbers.require_kind(x)
    tensors, model = align(operands, loop)
    is_loose = trace.options.basic_range and op in ("mul", "div") and loop[-1].kind == "c"
    flags: dict[str, Any] = {"basic_range": True} if is_loose else {}
    try:
        tensor = trace.emit(f"nd.{op}", tensors, **flags)
    except TypeError:
        reason = ", which have no order" if loop[0].kind == "c" and op in _ORDERING else ""
        raise TypeError(f"{op} does not take {loop[0]} numbers{reason}") from None
    result = computed_like(tensor, loop[-1], model)
    if not result._shape and op in ("add", "sub", "mul") and dtypes.is_integer(loop[-1]):
        result.formula = (op, operands)
    return result


def like(ufunc: np.ufunc, op: str) -> Rule:
    """The op, on the types that `ufunc` would use."""
    return lambda *operands: apply(op, operands, dtypes.resolve(ufunc, *map(kind_of, operands)))


def logical(op: str) -> Rule:
    return lambda *operands: apply(op, operands, [BOOL] * (len(operands) + 1))


def _comparison(op: str, compare: Callable[[int, int], bool]) -> Rule:
    """Integers compare by value, even where no type holds both."""

    def rule(*operands: Operand) -> Tracer:
        if current().standalone and dtypes.is_integer(dtypes.promote(*map(kind_of, operands))):
            # Later calls may pass a number that the array's type cannot hold.
            operands = tuple(lift(x) if isinstance(x, Number) else x for x in operands)
        dtype = dtypes.promote(*map(kind_of, operands))
        if dtypes.is_integer(dtype):
            # Nor need it hold a loop's counter.
            operands = tuple(cast(x, x.dtype) if is_weak(x) else x for x in operands)
        kinds = [*map(kind_of, operands)]
        dtype = dtypes.promote(*kinds)
        for side, (x, kind) in enumerate(zip(operands, kinds, strict=True)):
            if kind is int and dtypes.is_integer(dtype) and not dtypes.fits(peek(x), dtype):
                other = operands[1 - side]
                pair = (int(x), 0 if isinstance(other, Tracer) else int(other))
                answer = compare(*(pair[::-1] if side else pair))
                return spread(answer, BOOL, common_dims(operands))
        letters = [kind.kind if isinstance(kind, np.dtype) else "" for kind in kinds]
        if sorted(letters) != ["i", "u"] or dtypes.is_integer(dtype):
            return apply(op, operands, [dtype, dtype, BOOL])
        signed = letters.index("i")
        unsigned = np.dtype(np.uint64)
        is_negative = apply("less", [operands[signed], 0], [dtypes.INT64, dtypes.INT64, BOOL])
        answer = compare(0, -1) if signed else compare(-1, 0)
        as_unsigned = apply(op, operands, [unsigned, unsigned, BOOL])
        return apply("where", [is_negative, answer, as_unsigned], [BOOL] * 4)

    return rule


# As in NumPy, these are exact. Products of three and four factors keep within the contract.
_EXACT_POWERS = {-1: "reciprocal", 0.5: "sqrt", 1: "positive", 2: "square"}
_SIMPLE_POWERS = (*_EXACT_POWERS, 3, 4)


def _simple_power(base: Operand, exponent: float, dtype: DType, is_root: bool) -> Tracer:
    if exponent == 0.5 and not is_root:
        # C's `pow` differs from `sqrt` at -0 and -inf.
        is_least = apply("equal", [base, -np.inf], [dtype, dtype, BOOL])
        root = apply("abs", [apply("sqrt", [base], [dtype] * 2)], [dtype] * 2)
        return apply("where", [is_least, np.inf, root], [BOOL, dtype, dtype, dtype])
    if exact := _EXACT_POWERS.get(exponent):
        return apply(exact, [base], [dtype] * 2)
    wide = lift(lift(base, dtype), dtypes.widened(dtype))
    square = apply("square", [wide], [wide.dtype] * 2)
    return cast(apply("mul", [square, wide if exponent == 3 else square], [wide.dtype] * 3), dtype)


def power(base: Operand, exponent: Operand, is_operator: bool = False) -> Tracer:
    loop = dtypes.resolve(np.power, kind_of(base), kind_of(exponent))
    dtype = loop[-1]
    if isinstance(exponent, Tracer):
        return apply("pow", [base, exponent], loop)
    if not dtypes.is_inexact(dtype):
        # For an unsigned type, NumPy calls a negative exponent out of range.
        checked = exponent if dtype.kind == "u" else derive(not_negative, exponent)
        return apply("pow", [base, checked], loop)
    # Of 16-bit floats, NumPy takes a root only for `float16 ** 0.5`.
    is_root = dtype.itemsize > 2 or (
        is_operator and dtype == np.float16 and kind_of(exponent) is float
    )
    if isinstance(exponent, Number) and current().standalone:
        result = apply("pow", [base, exponent], loop)
        for simple in _SIMPLE_POWERS:
            choices = [exponent == simple, _simple_power(base, simple, dtype, is_root), result]
            result = apply("where", choices, [BOOL, dtype, dtype, dtype])
        return result
    if derive(lambda number: number not in _SIMPLE_POWERS, exponent):
        return apply("pow", [base, exponent], loop)
    return _simple_power(base, complex(exponent).real, dtype, is_root)


def reciprocal(x: Operand) -> Tracer:
    dtype = dtypes.resolve(np.reciprocal, kind_of(x))[-1]
    if dtypes.is_inexact(dtype):
        return apply("reciprocal", [x], [dtype] * 2)
    x = lift(x, dtype)
    is_unit = apply("equal", [apply("abs", [x], [dtype] * 2), 1], [dtype, dtype, BOOL])
    return apply("where", [is_unit, x, 0], [BOOL, dtype, dtype, dtype])


def as_mask(where: ArrayLike) -> Tracer:
    """The argument `where` of an elementwise function or a reduction."""
    mask = lift(where)
    if isinstance(where, (Array, np.ndarray)) and mask.dtype != BOOL:
        raise TypeError(f"where must hold booleans, not {mask.dtype}")
    return lift(mask, BOOL)


def typed(name: str, inputs: list[Operand], dtype: DTypeLike | None, casting: Any) -> list[Any]:
    """The operands of the loop that NumPy picks for that type of result and that rule."""
    if dtype is None and casting in ("same_kind", "unsafe"):
        return inputs
    wanted = None if dtype is None else dtypes.as_dtype(dtype)
    ufunc = getattr(np, name, None)
    if not isinstance(ufunc, np.ufunc) or (wanted is not None and dtypes.is_bfloat16(wanted)):
        return inputs if wanted is None else [lift(x, wanted) for x in inputs]
    signature: Any = (*[None] * ufunc.nin, *[wanted] * ufunc.nout)
    kinds = (*map(kind_of, inputs), *[None] * ufunc.nout)
    loop = ufunc.resolve_dtypes(kinds, signature=signature, casting=casting)[: ufunc.nin]
    # A comparison's operands keep their values.
    if wanted is None or (wanted == BOOL and loop[0] != BOOL):
        return inputs
    return [lift(x, dtypes.as_dtype(each)) for x, each in zip(inputs, loop, strict=True)]


def finish(
    result: Array, out: Any, where: ArrayLike, casting: Any, order: str, *, broadcasts: bool = True
) -> Array:
    """What a function returns, under the options that all of NumPy's ufuncs have."""
    out = out_of(out)
    if order != "K" and wants_columns(order) and out is None and result.ndim > 1:
        raise ValueError("the result is row-major; pass it to asfortranarray for order 'F'")
    if where is True and casting == "same_kind":
        return deliver(result, out, broadcasts=broadcasts)
    others: Operand = False
    if out is not None:
        others = writable(out, "output array")
        if not dtypes.can_cast(result.dtype, others.dtype, casting):
            raise TypeError(
                f"cannot cast the output from {result.dtype} to {others.dtype} "
                f"with casting rule {casting!r}"
            )
        result = lift(result, others.dtype)
    if where is not True:
        result = apply("where", [as_mask(where), result, others], [BOOL, *[result.dtype] * 3])
    return deliver(result, out, broadcasts=broadcasts)


def two_results(
    name: str,
    compute: Callable[..., tuple[Array, Array]],
    inputs: Sequence[ArrayLike],
    out1: Array | None = None,
    out2: Array | None = None,
    /,
    *,
    out: tuple[Array | None, Array | None] | None = None,
    where: ArrayLike = True,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str = "K",
    subok: bool = True,
) -> tuple[Array, Array]:
    """A call of a ufunc such as `divmod`."""
    if out is None:
        out = (out1, out2)
    elif out1 is not None or out2 is not None:
        raise TypeError(f"{name} takes its outputs by position or as out, but not both")
    elif not isinstance(out, tuple) or len(out) != 2:
        raise TypeError(f"the out of {name} must be a tuple of two arrays")
    results = compute(*typed(name, [*map(operand, inputs)], dtype, casting))
    first, second = (
        finish(result, each, where, casting, order)
        for result, each in zip(results, out, strict=True)
    )
    return first, second


def _publish(function: F, name: str, doc: str) -> F:
    summary, _, example = inspect.cleandoc(doc).partition("\n")
    function.__name__ = function.__qualname__ = name
    function.__module__ = "ndopt"
    function.__doc__ = f"{summary}\n\n{_PARAMETERS}\n{example}"
    published = operation(function)
    if isinstance(ufunc := getattr(np, name, None), np.ufunc):
        BY_UFUNC[ufunc] = published
        vars(published).update(nin=ufunc.nin, nout=ufunc.nout, identity=ufunc.identity)
    return published


def _default_rule(name: str, rule: Rule | str | None) -> Rule:
    return rule if callable(rule) else like(getattr(np, name), rule or name)


def unary(name: str, doc: str, rule: Rule | str | None = None) -> Unary:
    """By default the op, and the ufunc whose types it takes, have the function's own name.

    The first line of `doc` says what it computes, and the rest is an example.
    """
    compute = _default_rule(name, rule)

    def function(
        x: ArrayLike,
        /,
        out: Array | None = None,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike | None = None,
        casting: str = "same_kind",
        order: str = "K",
        subok: bool = True,
    ) -> Array:
        return finish(
            compute(*typed(name, [operand(x)], dtype, casting)), out, where, casting, order
        )

    return _publish(function, name, doc)  # type: ignore[return-value]


def binary(name: str, doc: str, rule: Rule | str | None = None) -> Binary:
    compute = _default_rule(name, rule)

    def function(
        x1: ArrayLike,
        x2: ArrayLike,
        /,
        out: Array | None = None,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike | None = None,
        casting: str = "same_kind",
        order: str = "K",
        subok: bool = True,
    ) -> Array:
        inputs = typed(name, [operand(x1), operand(x2)], dtype, casting)
        return finish(compute(*inputs), out, where, casting, order)

    return _publish(function, name, doc)  # type: ignore[return-value]


def combining(name: str, doc: str, op: Rule | str | None = None) -> Combining:
    return binary(name, doc, op)  # type: ignore[return-value]


def compare(name: str, doc: str, on_integers: Callable[[int, int], bool]) -> Binary:
    return binary(name, doc, _comparison(name, on_integers))
