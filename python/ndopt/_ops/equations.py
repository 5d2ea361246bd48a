"""Reads the subscripts of `einsum`, and chooses the order of its products."""

from __future__ import annotations

import dataclasses
import functools
import operator
import string
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._tracing.shapes import Sizes

# In NumPy's order, which is that of an implicit output and of the numbers in a sublist.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase
# The axes under an ellipsis are labelled with the characters from here on, the last axis first.
_FIRST_UNNAMED = 0x100
# Up to this many operands, trying every order takes less time than tracing does.
_MOST_SEARCHED = 4


@dataclasses.dataclass(frozen=True)
class Equation:
    """A label for each axis of each operand, and of the result."""

    inputs: tuple[str, ...]
    output: str


# Each step takes the operands at some positions out of the list, and appends their product.
Path = tuple[tuple[int, ...], ...]


def describe(label: str) -> str:
    return f"subscript '{label}'" if label in _LETTERS else "an axis under the ellipsis"


def from_sublists(inputs: Sequence[Any], output: Any | None) -> str:
    """`[[0, 1], [1, ...]]` and `[0, ...]` are `"AB,B...->A..."`."""

    def letter(number: Any) -> str:
        if number is ...:
            return "..."
        if not 0 <= operator.index(number) < len(_LETTERS):
            raise ValueError(f"subscript {number} is not within the valid range [0, 52)")
        return _LETTERS[number]

    terms = ",".join("".join(map(letter, sublist)) for sublist in inputs)
    return terms if output is None else f"{terms}->{''.join(map(letter, output))}"


def _split(term: str, owner: str) -> tuple[str, bool, str]:
    """The letters before the ellipsis, whether there is one, and those after it."""
    before, ellipsis, after = (part.replace(" ", "") for part in term.partition("..."))
    for character in before + after:
        if character == ".":
            raise ValueError(f"the subscripts of {owner} have a '.' outside their one ellipsis")
        if character not in _LETTERS:
            raise ValueError(f"invalid subscript {character!r} for {owner}; they must be letters")
    return before, bool(ellipsis), after


def _unnamed(count: int) -> str:
    return "".join(chr(_FIRST_UNNAMED + k) for k in reversed(range(count)))


@functools.lru_cache(maxsize=256)
def parse(subscripts: str, ranks: tuple[int, ...]) -> Equation:
    left, arrow, right = subscripts.partition("->")
    terms = left.split(",")
    if len(terms) != len(ranks):
        raise ValueError(
            f"the subscripts are for {len(terms)} operands, but there are {len(ranks)}"
        )
    inputs, most_unnamed = [], 0
    for position, (term, rank) in enumerate(zip(terms, ranks, strict=True)):
        before, has_ellipsis, after = _split(term, f"operand {position}")
        unnamed = rank - len(before + after)
        if unnamed < 0 or (unnamed and not has_ellipsis):
            raise ValueError(
                f"operand {position} has {rank} axes, but its subscripts {term!r} name "
                f"{rank - unnamed}"
            )
        inputs.append(before + _unnamed(unnamed) + after)
        most_unnamed = max(most_unnamed, unnamed)

    if not arrow:
        single = "".join(letter for letter in _LETTERS if left.count(letter) == 1)
        return Equation(tuple(inputs), _unnamed(most_unnamed) + single)
    before, has_ellipsis, after = _split(right, "the output")
    if most_unnamed and not has_ellipsis:
        raise ValueError("the output needs an ellipsis, for the axes under those of the operands")
    for letter in before + after:
        if right.count(letter) > 1:
            raise ValueError(f"the output has subscript '{letter}' more than once")
        if letter not in left:
            raise ValueError(f"the output has subscript '{letter}', but no operand does")
    return Equation(tuple(inputs), before + _unnamed(most_unnamed) + after)


def _is_path(optimize: Any) -> bool:
    return isinstance(optimize, tuple) and optimize[:1] == ("einsum_path",)


def needs_sizes(equation: Equation, optimize: Any) -> bool:
    """Whether the path depends on them."""
    return len(equation.inputs) > 2 and not _is_path(optimize)


@functools.lru_cache(maxsize=256)
def choose_path(equation: Equation, shapes: tuple[Sizes, ...] | None, optimize: Any) -> Path:
    """NumPy searches, or checks the path that `optimize` gives."""
    if optimize is True:
        optimize = "optimal" if len(equation.inputs) <= _MOST_SEARCHED else "greedy"
    if isinstance(optimize, str):
        # By default, a step may not be larger than an operand, which rules out the best orders.
        optimize = (optimize, sys.maxsize)
    elif _is_path(optimize):
        optimize = list(optimize)
    sizes = dict.fromkeys("".join(equation.inputs), 1)
    if len(sizes) > len(_LETTERS):
        return (tuple(range(len(equation.inputs))),)
    for term, shape in zip(equation.inputs, shapes or (), strict=False):
        for label, size in zip(term, shape, strict=True):
            sizes[label] = max(sizes[label], size)
    letters = str.maketrans(dict(zip(sizes, _LETTERS, strict=False)))
    stand_ins = [np.broadcast_to(False, [sizes[label] for label in t]) for t in equation.inputs]
    subscripts = f"{','.join(equation.inputs)}->{equation.output}".translate(letters)
    _, *steps = np.einsum_path(subscripts, *stand_ins, optimize=optimize)[0]
    return tuple(tuple(map(operator.index, step)) for step in steps)
