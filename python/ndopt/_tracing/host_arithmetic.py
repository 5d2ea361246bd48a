"""Repeats, at each call, a traced function's arithmetic on its numbers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class HostArithmetic:
    """A slot is a position among the call's leaves or, if negative, the result of step `~slot`."""

    def __init__(self) -> None:
        # A function, its operands (a slot or else a constant), and the type of its result.
        self.steps: list[tuple[Callable[..., Any], list[tuple[int | None, Any]], type]] = []

    def append(
        self, function: Callable[..., Any], operands: list[tuple[int | None, Any]], value: object
    ) -> int:
        self.steps.append((function, operands, type(value)))
        return -len(self.steps)

    def __call__(self, leaves: list[Any]) -> list[Any] | None:
        # Negative slots count from the end.
        values = leaves + [None] * len(self.steps)
        for step, (function, operands, expected) in enumerate(self.steps):
            try:
                value = function(*(x if slot is None else values[slot] for slot, x in operands))
            except (ArithmeticError, TypeError, ValueError):
                # Tracing again raises it from the user's own line.
                return None
            if type(value) is not expected:
                return None
            values[~step] = value
        return values[: -len(self.steps) - 1 : -1]
