"""Rules for calls, loops and branches."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from .._core.array import Array
from .._ops import elementwise, reductions, views
from .._ops.views import along
from .._programs import control
from .._tracing.memory import uninitialized
from .._tracing.numbers import as_dim
from .._tracing.operands import assign, lift
from .interpreter import Step, element_type, rule


@rule("call", "checkpoint", "closed_call", "custom_jvp_call", "custom_vjp_call", "jit", "remat2")
def _call(step: Step, *operands: Array) -> list[Array]:
    return step.call(step.param("jaxpr", None) or step.param("call_jaxpr"), operands)


@rule("custom_linear_solve")
def _solve(step: Step, *operands: Array) -> list[Array]:
    lengths = step.param("const_lengths")
    start = lengths.matvec + lengths.vecmat
    constants = operands[start : start + lengths.solve]
    return step.call(step.param("jaxprs").solve, [*constants, *operands[sum(lengths) :]])


def _split(items: Sequence[Array], *counts: int) -> list[list[Array]]:
    ends = [*itertools.accumulate(counts, initial=0), len(items)]
    return [[*items[start:stop]] for start, stop in itertools.pairwise(ends)]


def _scan_counts(step: Step) -> tuple[int, int]:
    """How many operands are constants, and how many are carried."""
    return step.param("num_consts"), step.param("num_carry")


@rule("scan")
def _scan(step: Step, *operands: Array) -> list[Array]:
    constants, carried, inputs = _split(operands, *_scan_counts(step))
    length: Any = step.dim(step.param("length"))
    avals = [var.aval for var in step.equation.outvars[len(carried) :]]
    outputs = [uninitialized(element_type(aval.dtype), step.dims(aval.shape)) for aval in avals]

    def turn(counter: Any, state: list[Array]) -> list[Array]:
        position = length - 1 - as_dim(counter) if step.param("reverse") else as_dim(counter)
        rows = [along(x, 0, position) for x in inputs]
        results = step.call(step.param("jaxpr"), [*constants, *state, *rows])
        for output, row in zip(outputs, results[len(state) :], strict=True):
            assign(lift(along(output, 0, position)), lift(row))
        return results[: len(state)]

    if length != 0:
        carried = control.fori_loop(0, length, turn, carried)
    return [*carried, *outputs]


@rule("while")
def _while(step: Step, *operands: Array) -> list[Array]:
    counts = step.param("cond_nconsts"), step.param("body_nconsts")
    test_constants, constants, carried = _split(operands, *counts)
    is_batched = step.param("cond_jaxpr").out_avals[0].ndim > 0

    def test(state: list[Array]) -> Array:
        return step.call(step.param("cond_jaxpr"), [*test_constants, *state])[0]

    def turn(state: list[Array]) -> list[Array]:
        following = step.call(step.param("body_jaxpr"), [*constants, *state])
        if not is_batched:
            return following
        # Under `vmap`, the members of a batch stop at different turns.
        goes_on = test(state)
        return [
            elementwise.where(views.expand_dims(goes_on, range(goes_on.ndim, new.ndim)), new, old)
            for new, old in zip(following, state, strict=True)
        ]

    return control.while_loop(lambda state: reductions.any(test(state)), turn, carried)


@rule("cond")
def _branch(step: Step, which: Array, *operands: Array) -> list[Array]:
    branches = step.param("branches")

    def from_branch(number: int) -> list[Array]:
        taken = functools.partial(step.call, branches[number], operands)
        if number == len(branches) - 1:
            return taken()
        return control.cond(which <= number, taken, lambda: from_branch(number + 1))

    return from_branch(0)


@rule("platform_index")
def _platform(step: Step) -> Array:
    """Of code that depends on the platform, takes the default, or else the CPU's."""
    platforms = step.param("platforms")
    for number, names in sorted(enumerate(platforms), key=lambda pair: pair[1] is not None):
        if names is None or "cpu" in names:
            return lift(number)
    raise step.refusal(f"for {platforms} alone")
