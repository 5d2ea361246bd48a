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
    """Has these functions draw what `default_rng(seed)` would, and not NumPy's older stream.

    >>> nd.random.seed(42)
    >>> print(nd.random.random(3))
    [0.77395605 0.43887844 0.85859792]
    """
    _hidden().state[...] = copies.asarray(initial_state(seed))


def random(size: Shape | None = None) -> Array:
    """Floats below 1, of shape `size`: `Generator.random` of the generator that `seed` sets.

    >>> nd.random.random(3).shape
    (3,)
    """
    return _hidden().random(size)


def rand(*shape: int) -> Array:
    """`random`, with the sizes in `shape` as separate arguments.

    >>> nd.random.rand(3).shape
    (3,)
    """
    return _hidden().random(shape)


def uniform(low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Shape | None = None) -> Array:
    """Floats from `low` to `high`, which may be below it, of shape `size`; see `seed` for which.

    >>> all(10 <= x <= 20 for x in nd.random.uniform(20, 10, 3).tolist())
    True
    """
    return draws.uniform(_hidden().state, as_float(low), as_float(high) - as_float(low), size)


def randint(
    low: ArrayLike,
    high: ArrayLike | None = None,
    size: Shape | None = None,
    dtype: DTypeLike = INT64,
) -> Array:
    """Integers of `dtype` from `low` and below `high`, of shape `size`: see `Generator.integers`.

    >>> set(nd.random.randint(1, 7, 100).tolist()) <= {1, 2, 3, 4, 5, 6}
    True
    """
    return _hidden().integers(low, high, size, dtype)


def standard_normal(size: Shape | None = None) -> Array:
    """Normal deviates of mean 0 and deviation 1, of shape `size`. The stream is not NumPy's.

    >>> nd.random.standard_normal(3).shape
    (3,)
    """
    return _hidden().standard_normal(size)


def randn(*shape: int) -> Array:
    """`standard_normal`, with the sizes in `shape` as separate arguments.

    >>> nd.random.randn(3).shape
    (3,)
    """
    return _hidden().standard_normal(shape)


def normal(loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
    """Normal deviates of mean `loc` and deviation `scale`, of shape `size`: see `Generator.normal`.

    >>> print(nd.random.normal(5.0, 0.0, 3))
    [5. 5. 5.]
    """
    return _hidden().normal(loc, scale, size)


def exponential(scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
    """Exponential deviates of mean `scale`, of shape `size`. The stream is not NumPy's.

    >>> min(nd.random.exponential(2.0, 3).tolist()) >= 0
    True
    """
    return _hidden().exponential(scale, size)


def choice(
    a: ArrayLike, size: Shape | None = None, replace: bool = True, p: ArrayLike | None = None
) -> Array:
    """A sample of shape `size` from `a`; see `Generator.choice` for `replace` and `p`.

    >>> print(nd.random.choice(3, 4, p=[0.0, 0.0, 1.0]))
    [2 2 2 2]
    """
    return _hidden().choice(a, size, replace, p)


def permutation(x: ArrayLike) -> Array:
    """A copy of `x`, or `arange(x)`, with its rows in a random order, which is not NumPy's.

    >>> sorted(nd.random.permutation(4).tolist())
    [0, 1, 2, 3]
    """
    return _hidden().permutation(x)


def shuffle(x: Any) -> None:
    """Puts the rows of `x`, an array or a list, in the order of a `permutation`, in place.

    >>> cards = ["ace", "jack", "king", "queen"]
    >>> nd.random.shuffle(cards)
    >>> sorted(cards)
    ['ace', 'jack', 'king', 'queen']
    """
    _hidden().shuffle(x)
