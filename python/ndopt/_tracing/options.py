"""How a function is to be traced and compiled."""

from __future__ import annotations

import dataclasses


@dataclasses.dataclass(frozen=True)
class Options:
    # Positions and names.
    static: frozenset[int | str] = frozenset()
    fastmath: bool = False
    basic_range: bool = False
    leftover: str | None = None
    target: str | None = None
    # An eager operation serves every line that calls it, so it names none.
    is_jit: bool = False
