"""NumPy's older functions, which draw from one hidden generator on the default device."""

from __future__ import annotations

import functools
from typing import Any

from .._core.array import Array, ArrayLike, Shape
from .._core.dtypes import INT64, DTypeLike
from .._ops import copies
from .._tracing.trace import tracing
from . import draws
from .generator import Generator, as_float, default_rng, initial_state


@functools.cache
def _hidden() -> Generator:
    # A jitted function may be the first to ask, and must capture the state like any other array.
    with tracing(None):
        return default_rng()


def seed(seed: Any = None) -> None:
    """Has these functions draw what `default_rng(seed)` would, and not NumPy's older stream."""
    _hidden().state[...] = copies.asarray(initial_state(seed))


def random(size: Shape | None = None) -> Array:
    """See `Generator.random`."""
    return _hidden().random(size)


def rand(*shape: int) -> Array:
    """`random`, with the sizes as separate arguments."""
    return _hidden().random(shape)


def uniform(low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Shape | None = None) -> Array:
    """See `Generator.uniform`; here `high` may be below `low`."""
    return draws.uniform(_hidden().state, as_float(low), as_float(high) - as_float(low), size)


def randint(
    low: ArrayLike,
    high: ArrayLike | None = None,
    size: Shape | None = None,
    dtype: DTypeLike = INT64,
) -> Array:
    """See `Generator.integers`."""
    return _hidden().integers(low, high, size, dtype)


def standard_normal(size: Shape | None = None) -> Array:
    """See `Generator.standard_normal`."""
    return _hidden().standard_normal(size)


def randn(*shape: int) -> Array:
    """`standard_normal`, with the sizes as separate arguments."""
    return _hidden().standard_normal(shape)


def normal(loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
    """See `Generator.normal`."""
    return _hidden().normal(loc, scale, size)


def exponential(scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
    """See `Generator.exponential`."""
    return _hidden().exponential(scale, size)


def choice(
    a: ArrayLike, size: Shape | None = None, replace: bool = True, p: ArrayLike | None = None
) -> Array:
    """See `Generator.choice`."""
    return _hidden().choice(a, size, replace, p)


def permutation(x: ArrayLike) -> Array:
    """See `Generator.permutation`."""
    return _hidden().permutation(x)


def shuffle(x: Any) -> None:
    """See `Generator.shuffle`."""
    _hidden().shuffle(x)
