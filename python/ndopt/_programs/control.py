"""Loops and branches that a compiled function takes as it runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike
from .._core.dtypes import BOOL, INT64
from .._tracing.numbers import Number, as_dim, peek
from .._tracing.operands import cast, lift
from .._tracing.trace import Dim, current
from .._tracing.tracer import NeedsMemory
from . import plan_integers
from .carried import Form, Leaf, Tree, dims_of, receive
from .jit import jit
from .running_numbers import RunningNumber, is_python_number, on_host

T = TypeVar("T")

_CHANGED = "a loop must keep the form of what it carries, but {} is {} before a turn and {} after"
_RESIZED = "a loop must keep the shapes of what it carries, but a size of {} becomes {}"
_DIFFERENT = "both branches must return the same form, but {} is {} in one and {} in the other"


def fori_loop(
    lower: ArrayLike,
    upper: ArrayLike,
    body_fun: Callable[[Any, T], T],
    init_val: T,
    *,
    unroll: int | bool | None = None,
) -> T:
    """`for i in range(lower, upper): value = body_fun(i, value)`, with the body compiled once.

    The value is an array or a number, or nested containers of them. It starts as a copy of
    `init_val`, and keeps its shapes and types. The host never waits for the device, unless a bound
    is an array. Outside `jit`, each call traces the body again. JAX's `unroll` has no effect.

    >>> nd.fori_loop(0, 3, lambda i, x: x * 2 + i, nd.zeros(2, nd.float32))
    Array([4., 4.], dtype=float32)
    """
    if _native.current_trace() is None:

        def loop(lower: ArrayLike, upper: ArrayLike, value: T) -> T:
            return fori_loop(lower, upper, body_fun, value)

        return _run_once("fori_loop", loop, lower, upper, init_val)
    trace = current()
    first, last = _as_bound(lower), _as_bound(upper)
    bounds = trace.index(first), trace.index(last)

    def attempt(state: _State) -> list[int] | None:
        block, (counter, *values) = trace.builder.create_block([bounds[0], *state.initial])
        with trace.inside(block):
            i = RunningNumber.of_index(counter, INT64, peek(first))
            following = state.advance(values, body_fun(i, state.receive(values)))
        if following is None:
            return None
        trace.locate_caller()
        return trace.builder.create_for(*bounds, state.initial, block, following)

    state = _State(init_val)
    try:
        result: T = state.settle(attempt)
    except (IndexError, ValueError):
        if peek(first) < peek(last) or trace.varies(first) or trace.varies(last):
            raise
        # There is no first turn to trace. This keeps the trace for calls like this one.
        trace.has_failed = True
        result = state.settle(lambda state: state.initial)
    return result


def while_loop(cond_fun: Callable[[T], ArrayLike], body_fun: Callable[[T], T], init_val: T) -> T:
    """`while cond_fun(value): value = body_fun(value)`, with both compiled once.

    The value starts from `init_val`, and is as for `fori_loop`. Each turn waits for a condition
    that comes from an array.

    >>> nd.while_loop(lambda x: x.sum() < 10, lambda x: x * 2, nd.ones(2))
    Array([8., 8.], dtype=float64)
    """
    if _native.current_trace() is None:

        def loop(value: T) -> T:
            return while_loop(cond_fun, body_fun, value)

        return _run_once("while_loop", loop, init_val)
    trace = current()

    def attempt(state: _State) -> list[int] | None:
        test, values = trace.builder.create_block(state.initial)
        with trace.inside(test):
            condition = _as_condition(cond_fun(state.receive(values)))
        body, values = trace.builder.create_block(state.initial)
        with trace.inside(body):
            following = state.advance(values, body_fun(state.receive(values)))
        if following is None:
            return None
        trace.locate_caller()
        return trace.builder.create_while(state.initial, test, condition, body, following)

    result: T = _State(init_val).settle(attempt)
    return result


def cond(
    pred: ArrayLike, true_fun: Callable[..., T], false_fun: Callable[..., T], *operands: Any
) -> T:
    """`true_fun(*operands) if pred else false_fun(*operands)`, where `pred` may be a traced array.

    Under `jit` both are then compiled, and must return the same shapes and types. Each call waits
    for `pred`, and runs one.

    >>> x = nd.asarray([1, -5])
    >>> nd.jit(lambda x: nd.cond(x.sum() < 0, nd.negative, nd.positive, x))(x)
    Array([-1,  5], dtype=int64)
    """
    trace = _native.current_trace()
    _require_scalar(pred, "a condition")
    # A trace keeps to one side of a test on a number, and a saved module cannot be traced again.
    if trace is None or not (
        isinstance(pred, Array) or (isinstance(pred, Number) and trace.standalone)
    ):
        return true_fun(*operands) if pred else false_fun(*operands)
    condition = _as_condition(pred)
    result: T = _with_memory(lambda: _branch(condition, (true_fun, false_fun), operands))
    return result


def _run_once(name: str, function: Callable[..., T], *arguments: Any) -> T:
    """A body may read any variable, so its trace holds for this call alone."""
    function.__name__ = name
    return jit(function)(*arguments)


def _require_scalar(item: Any, role: str) -> None:
    shape = item._shape if isinstance(item, Array) else getattr(item, "shape", ())
    if shape != ():
        raise TypeError(f"{role} must be a number or a 0-d array, but has shape {shape}")


def _as_bound(bound: Any) -> Dim:
    _require_scalar(bound, "a loop's bound")
    if not isinstance(bound, Array):
        return as_dim(bound)
    array = lift(bound)
    if not dtypes.is_integer(array.dtype):
        raise TypeError(f"a loop's bound must be an integer, not {array.dtype}")
    return current().read_back(array.read(), 0) if array.host_index is None else array.host_index


def _as_condition(item: Any) -> int:
    """An `i1`."""
    _require_scalar(item, "a condition")
    trace = current()
    size = on_host(item) if is_python_number(item) else None
    if size is None:
        size = trace.read_back(cast(lift(item), BOOL).read(), 0)
    return plan_integers.compare("ne", trace.index(size), 0)


def _with_memory(attempt: Callable[[], T]) -> T:
    """Traces again whenever a block turns out to need an array of the present one in memory."""
    while True:
        try:
            return attempt()
        except NeedsMemory as need:
            if need.array.buffer.scope is not current().scope:
                raise
            need.array.buffer.refresh()
            need.array.memory(is_written=False)


class _State:
    """What a loop carries. A Python number takes the type that the body turns it into."""

    def __init__(self, start: Any) -> None:
        self._tree = Tree(start, "the value")
        self._leaves = self._tree.take_apart(start, _CHANGED)
        self._forms = [leaf.form for leaf in self._leaves]
        self.initial: list[int] = []

    def settle(self, attempt: Callable[[_State], list[int] | None]) -> Any:
        """`attempt` gives the loop's results, or None if `advance` did."""
        results = None
        while results is None:
            self.initial = [*map(Leaf.convert, self._leaves, self._forms)]
            results = _with_memory(lambda: attempt(self))
        return self._tree.assemble(map(receive, results, self._forms))

    def receive(self, values: Sequence[int]) -> Any:
        """What the first turn sees."""
        examples = [leaf.example for leaf in self._leaves]
        return self._tree.assemble(map(receive, values, self._forms, examples))

    def advance(self, values: Sequence[int], returned: Any) -> list[int] | None:
        """The values for the next turn; None if they need wider forms, which it then has."""
        leaves = self._tree.take_apart(returned, _CHANGED)
        wider = [form.widened(leaf.form) for form, leaf in zip(self._forms, leaves, strict=True)]
        forms = [new or old for new, old in zip(wider, self._forms, strict=True)]
        if forms != self._forms:
            self._forms = forms
            return None
        _require_all(wider, _CHANGED, self._tree, forms, leaves)
        following = [*map(Leaf.convert, leaves, forms)]
        for old, new, form in zip(values, following, forms, strict=True):
            current().keep_equal(dims_of(old, form), dims_of(new, form), _RESIZED)
        return following


def _require_all(
    wider: Sequence[Form | None],
    complaint: str,
    tree: Tree,
    forms: Sequence[Form],
    leaves: Sequence[Leaf],
) -> list[Form]:
    """`wider` has what holds both a form and a leaf, wherever anything does."""
    for found, path, form, leaf in zip(wider, tree.paths(), forms, leaves, strict=True):
        if found is None:
            raise TypeError(complaint.format(path, form, leaf.form))
    return [*filter(None, wider)]


def _branch(
    condition: int, functions: Sequence[Callable[..., Any]], operands: Sequence[Any]
) -> Any:
    trace = current()
    blocks = [trace.builder.create_block([])[0] for _ in functions]
    with trace.inside(blocks[0]):
        returned = functions[0](*operands)
        tree = Tree(returned, "the result")
        first = tree.take_apart(returned, _DIFFERENT)
    with trace.inside(blocks[1]):
        second = tree.take_apart(functions[1](*operands), _DIFFERENT)
    wider = [a.form.widened(b.form) for a, b in zip(first, second, strict=True)]
    forms = _require_all(wider, _DIFFERENT, tree, [leaf.form for leaf in first], second)
    values = []
    for block, leaves in zip(blocks, (first, second), strict=True):
        with trace.inside(block):
            values.append([*map(Leaf.convert, leaves, forms)])
    trace.locate_caller()
    results = trace.builder.create_if(condition, blocks[0], values[0], blocks[1], values[1])
    return tree.assemble(map(receive, results, forms))
