"""`einsum`: each step lines up views of its operands, multiplies them, and sums once."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import DType, DTypeLike, as_dtype
from .._tracing.numbers import Number
from .._tracing.operands import cast, deliver, lift
from .._tracing.operation import operation
from .._tracing.shapes import loosened
from .._tracing.trace import STAND_IN_SIZE, Size
from .._tracing.tracer import Tracer
from . import equations
from .copies import asarray
from .equations import Equation, Path
from .products import sum_of_products
from .views import as_array


class _Labelled(NamedTuple):
    array: Array
    labels: str


def _diagonals(x: Array, labels: str) -> _Labelled:
    """A view in which no label repeats."""
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            first, last = labels.index(label), labels.rindex(label)
            complaint = f"the axes of one operand with subscript '{label}' have sizes {{}} and {{}}"
            if isinstance(x, Tracer):
                x.traced_by.attempt(
                    x.traced_by.keep_equal, ([x._dims[first]], [x._dims[last]], complaint)
                )
            elif x._shape[first] != x._shape[last]:
                raise ValueError(complaint.format(x._shape[first], x._shape[last]))
            x = x._diagonal(first, last, 0)
            labels = labels[:first] + labels[first + 1 : last] + labels[last + 1 :] + label
    return _Labelled(x, labels)


def _arranged(term: _Labelled, order: str) -> Array:
    """A view whose axes have these labels; those that the term lacks have size 1."""
    x, labels = term
    axes = [labels.index(label) for label in order if label in labels]
    x = x if axes == sorted(axes) else x._transpose(axes)
    missing = [axis for axis, label in enumerate(order) if label not in labels]
    return x._expand_dims(missing) if missing else x


def _labels_of(terms: Sequence[_Labelled]) -> str:
    return "".join(dict.fromkeys("".join(term.labels for term in terms)))


def _contract(terms: Sequence[_Labelled], kept: str) -> _Labelled:
    summed = "".join(label for label in _labels_of(terms) if label not in kept)
    factors = [_arranged(term, kept + summed) for term in terms]
    return _Labelled(sum_of_products(factors, len(summed)), kept)


def _contract_unneeded(terms: Sequence[_Labelled], needed: str) -> _Labelled:
    return _contract(terms, "".join(label for label in _labels_of(terms) if label in needed))


def _follow(path: Path, terms: list[_Labelled], output: str) -> Array:
    # An axis that only one operand has is cheaper to sum before that operand is multiplied.
    for position, term in enumerate(terms if len(terms) > 1 else ()):
        needed = output + _labels_of(terms[:position] + terms[position + 1 :])
        if any(label not in needed for label in term.labels):
            terms[position] = _contract_unneeded([term], needed)
    for step in path[:-1]:
        taken = [terms[position] for position in sorted(step)]
        terms = [term for position, term in enumerate(terms) if position not in step]
        terms.append(_contract_unneeded(taken, output + _labels_of(terms)))
    return _contract(terms, output).array


def _require_broadcastable(terms: Sequence[_Labelled]) -> None:
    """The product would refuse them too, but would name the shapes of our views."""
    sizes: dict[str, int] = {}
    for position, (x, labels) in enumerate(terms):
        for label, size in zip(labels, loosened(x), strict=True):
            if size not in (1, STAND_IN_SIZE) and sizes.setdefault(label, size) != size:
                raise ValueError(
                    f"operands could not be broadcast together: {equations.describe(label)} has "
                    f"size {size} in operand {position}, but {sizes[label]} in an earlier one"
                )


@dataclasses.dataclass(frozen=True)
class _Plan:
    equation: Equation
    # None for one product of all operands.
    path: Path | None


@operation
def _evaluate(
    operands: Sequence[ArrayLike], plan: _Plan, dtype: DType | None, casting: str, out: Array | None
) -> Array:
    arrays = [lift(x) for x in operands]
    if dtype is None:
        dtype = dtypes.promote(*(x.dtype for x in (*arrays, out) if isinstance(x, Array)))
    casts = [(f"operand {position}", x.dtype, dtype) for position, x in enumerate(arrays)]
    casts += [("the result", dtype, out.dtype)] if isinstance(out, Array) else []
    for what, source, target in casts:
        if not dtypes.can_cast(source, target, casting):
            raise TypeError(f"cannot cast {what} from {source} to {target} by the rule {casting!r}")
    terms = [
        _diagonals(lift(x, dtypes.widened(dtype)), labels)
        for x, labels in zip(arrays, plan.equation.inputs, strict=True)
    ]
    _require_broadcastable(terms)
    output = plan.equation.output
    total = _follow(plan.path, terms, output) if plan.path else _contract(terms, output).array
    result = cast(lift(total), dtype)
    return deliver(lift(result, out.dtype) if isinstance(out, Array) else result, out)


def _size_to_plan_for(size: Any) -> int:
    """Any order is right, so a guess serves for a size that changes within a call."""
    return size.value if isinstance(size, Size) and size.trace.varies(size) else int(size)


def _as_setting(item: Any) -> Any:
    """Real numbers, in tuples."""
    if isinstance(item, (list, tuple)):
        return tuple(map(_as_setting, item))
    return item.pin() if isinstance(item, Number) else item


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    order: str = "K",
    casting: str = "safe",
    optimize: Any = True,
) -> Array:
    """Sums of products, in Einstein's notation: `einsum(subscripts, x1, x2, ...)`.

    The subscripts give each axis of the other `operands` a letter, and after `->` those of the
    result. Axes with one letter run together, and broadcast; a letter that the result lacks is
    summed. Without `->`, the result has the letters that occur once, in order. `...` stands for any
    further axes. `einsum(x1, [0, 1], x2, [1, 2], [0, 2])` has numbers for letters.

    >>> x = nd.arange(6).reshape(2, 3)
    >>> nd.einsum("ij,kj->ik", x, x).tolist()  # x @ x.T
    [[5, 14], [14, 50]]
    >>> nd.einsum("...j,...j", x, x).tolist()  # each row with itself
    [5, 50]
    >>> nd.einsum("ii", x[:, :2]).item()  # the trace
    4

    Parameters
    ----------
    out
        Takes the result. Its type promotes with those of the operands.
    dtype
        The type to compute in; each operand must cast to it by the rule `casting`. Halves are
        multiplied and summed in float32, and rounded once, at the end.
    order
        "F" for a column-major result. Otherwise it is row-major.
    optimize
        The order in which three or more operands are multiplied, as for `numpy.einsum_path`.
        Unlike in NumPy, a good one is chosen by default. That reads the shapes, so `jit` traces
        once for each; a path that is given does not. False multiplies all operands at once.

    With one operand and nothing to sum, the result is a view. That of a diagonal is read-only.
    """
    if operands and isinstance(operands[0], (str, bytes)):
        subscripts, *given = operands
        subscripts = subscripts if isinstance(subscripts, str) else subscripts.decode()
    else:
        given = list(operands[: len(operands) // 2 * 2 : 2])
        output = operands[-1] if len(operands) % 2 and given else None
        subscripts = equations.from_sublists(operands[1::2], output)
    if not given:
        raise ValueError("einsum needs subscripts and at least one operand")
    arrays = [as_array(x) for x in given]
    equation = equations.parse(subscripts, tuple(x.ndim for x in arrays))
    wanted = None if dtype is None else as_dtype(dtype)

    optimize, path = _as_setting(optimize), None
    if optimize is not None and optimize is not False:
        needs_sizes = equations.needs_sizes(equation, optimize)
        shapes = (
            tuple(tuple(map(_size_to_plan_for, x._dims)) for x in arrays) if needs_sizes else None
        )
        path = equations.choose_path(equation, shapes, optimize)

    (x, *others), labels = arrays, equation.inputs[0]
    is_unchanged = out is None and (wanted is None or wanted == x.dtype)
    if not others and labels and set(labels) == set(equation.output) and is_unchanged:
        return _arranged(_diagonals(x[...], labels), equation.output)
    result = _evaluate(arrays, _Plan(equation, path), wanted, casting, out)
    return result if order == "K" or out is not None else asarray(result, order=order)
