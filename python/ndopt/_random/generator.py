"""`Generator`, which checks its arguments as NumPy's does and leaves the work to `draws`."""

from __future__ import annotations

import math
from collections.abc import MutableSequence
from typing import Any

import numpy as np

from .. import _native
from .._core import dtypes
from .._core.array import Array, ArrayLike, Shape
from .._core.dtypes import BOOL, FLOAT64, INT64, DTypeLike, as_dtype
from .._native import Device
from .._ops import copies, gathers, views
from .._ops.guards import comparable, refuse
from .._tracing.numbers import Number, as_dim, peek
from .._tracing.operands import lift
from .._tracing.shapes import as_dims, one_axis
from .._tracing.trace import Dim, Size, current, greatest, least
from . import draws, pcg


def as_float(parameter: ArrayLike) -> Any:
    item = comparable(parameter)
    if getattr(item, "dtype", None) is None:
        item = item * 1.0
    if np.dtype(getattr(item, "dtype", type(peek(item)))).kind == "c":
        raise TypeError("the parameters of a distribution must be real")
    return item.astype(FLOAT64) if hasattr(item, "astype") else item


def _scale(scale: ArrayLike) -> Any:
    item = as_float(scale)
    return refuse(item < 0, item, "scale < 0")


def _as_operand(size: Dim) -> Any:
    return lift(size) if isinstance(size, Size) else size


def _population(items: Any, axis: int) -> tuple[Array | None, Dim]:
    """The array to pick from, unless that is a range; and how many there are to pick."""
    items = comparable(items)
    if getattr(items, "ndim", 0) == 0:
        return None, as_dim(items)
    array = views.as_array(items)
    return array, array._dims[one_axis(axis, array.ndim)]


def _probabilities(p: ArrayLike, count: Dim) -> Any:
    given = comparable(p)
    if getattr(given, "ndim", 0) != 1:
        raise ValueError("p must be 1-dimensional")
    (length,) = given._dims if isinstance(given, Array) else given.shape
    complaint = "a and p must have same size"
    if _native.current_trace() is not None:
        current().keep_equal([length], [count], complaint)
    elif length != count:
        raise ValueError(complaint)
    precision = np.finfo(given.dtype if given.dtype.kind == "f" else FLOAT64).eps
    weights = as_float(given)
    is_off = ~(abs(weights.sum() - 1) <= math.sqrt(precision))
    weights = refuse(weights < 0, weights, "probabilities are not non-negative")
    return refuse(is_off, weights, "probabilities do not sum to 1")


class Generator:
    """Draws random numbers on a device, with the methods of NumPy's `Generator`.

    `default_rng` makes one. All its state is `state`, an array of six `uint64` that each draw
    changes in place; so a function that is to be saved can take that array, and wrap it.

    >>> rng = nd.random.default_rng(42)
    >>> print(rng.random(3))
    [0.77395605 0.43887844 0.85859792]
    """

    __module__ = "ndopt.random"

    def __init__(self, state: Array) -> None:
        if not isinstance(state, Array) or state.dtype != pcg.UINT64:
            raise TypeError("Generator takes the state of another; to give a seed, use default_rng")
        if state._shape != (pcg.STATE_WORDS,):
            raise ValueError(f"a state has {pcg.STATE_WORDS} elements, not shape {state._shape}")
        self.state = state

    def __repr__(self) -> str:
        return "Generator(PCG64)"

    def random(
        self, size: Shape | None = None, dtype: DTypeLike = FLOAT64, out: Array | None = None
    ) -> Array:
        """Floats from 0 up to but not including 1; NumPy's own, for the same seed.

        `size` is the shape, and `dtype` is `float64` or `float32`; `out` is an array to fill.
        Here and in the other methods, no `size` gives a 0-d array where NumPy gives a number.

        >>> print(nd.random.default_rng(42).random(3))
        [0.77395605 0.43887844 0.85859792]
        """
        return draws.random(self.state, size, as_dtype(dtype), out)

    def uniform(
        self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Floats from `low` up to `high`; NumPy's own, for the same seed.

        The bounds broadcast to the shape `size`, or else to each other.

        >>> print(nd.random.default_rng(42).uniform(10, 20, 3))
        [17.73956049 14.3887844  18.5859792 ]
        """
        start = as_float(low)
        width = as_float(high) - start
        for is_bad in (width < 0, width == math.inf, width != width):
            width = refuse(is_bad, width, "high - low must be finite and not negative")
        return draws.uniform(self.state, start, width, size)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Shape | None = None,
        dtype: DTypeLike = INT64,
        endpoint: bool = False,
    ) -> Array:
        """Integers from `low` and below `high`, or with `endpoint` up to it. One bound is `high`.

        The bounds broadcast to the shape `size`, and must fit `dtype`. The stream is not NumPy's.

        >>> rolls = nd.random.default_rng(0).integers(1, 7, 100).tolist()
        >>> min(rolls), max(rolls)
        (1, 6)
        """
        wanted = as_dtype(dtype)
        if dtypes.is_inexact(wanted):
            raise TypeError(f"dtype must be an integer type or bool, not {wanted}")
        first, end = map(comparable, (0, low) if high is None else (low, high))
        is_empty = first > end if endpoint else first >= end
        last = end if endpoint else end - 1
        lowest, highest = (0, 1) if wanted == BOOL else (np.iinfo(wanted).min, np.iinfo(wanted).max)
        first = refuse(first < lowest, first, f"low is out of bounds for {wanted}")
        first = refuse(is_empty, first, "low > high" if endpoint else "low >= high")
        last = refuse(last > highest, last, f"high is out of bounds for {wanted}")
        return draws.integers(self.state, first, last, size, wanted)

    def standard_normal(
        self, size: Shape | None = None, dtype: DTypeLike = FLOAT64, out: Array | None = None
    ) -> Array:
        """Normal deviates of mean 0 and standard deviation 1. The stream is not NumPy's.

        `size`, `dtype` and `out` are those of `random`.

        >>> nd.random.default_rng(0).standard_normal(3).shape
        (3,)
        """
        return draws.standard_normal(self.state, size, as_dtype(dtype), out)

    def normal(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Normal deviates of mean `loc` and standard deviation `scale`, which is not negative.

        Those broadcast to the shape `size`, or else to each other. The stream is not NumPy's.

        >>> print(nd.random.default_rng(0).normal(5.0, 0.0, 3))
        [5. 5. 5.]
        """
        return draws.normal(self.state, as_float(loc), _scale(scale), size)

    def standard_exponential(
        self, size: Shape | None = None, dtype: DTypeLike = FLOAT64, *, out: Array | None = None
    ) -> Array:
        """Exponential deviates of mean 1. The stream is not NumPy's, and there is no `method`.

        `size`, `dtype` and `out` are those of `random`.

        >>> min(nd.random.default_rng(0).standard_exponential(3).tolist()) > 0
        True
        """
        return draws.standard_exponential(self.state, size, as_dtype(dtype), out)

    def exponential(self, scale: ArrayLike = 1.0, size: Shape | None = None) -> Array:
        """Exponential deviates of mean `scale`, which is not negative and broadcasts to `size`.

        The stream is not NumPy's.

        >>> min(nd.random.default_rng(0).exponential(2.0, 3).tolist()) > 0
        True
        """
        return draws.exponential(self.state, _scale(scale), size)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """A copy of `x` in a random order along `axis`; for an integer, of `arange(x)`.

        The order is not NumPy's, and costs an `argsort`.

        >>> sorted(nd.random.default_rng(0).permutation(4).tolist())
        [0, 1, 2, 3]
        """
        items, count = _population(x, axis)
        order = draws.permutation(self.state, greatest(count, 0))
        return order if items is None else gathers.take(items, order, axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Puts `x`, an array or a list, in the order of a `permutation` along `axis`, in place.

        >>> cards = nd.arange(4)
        >>> nd.random.default_rng(0).shuffle(cards)
        >>> sorted(cards.tolist())
        [0, 1, 2, 3]
        """
        if isinstance(x, MutableSequence):
            if axis != 0:
                raise NotImplementedError("only arrays can be shuffled along another axis than 0")
            items = list(x)
            for place, source in enumerate(self.permutation(len(items)).tolist()):
                x[place] = items[source]
        elif isinstance(x, (Array, np.ndarray)) and x.ndim > 0:
            x[...] = self.permutation(x, axis)
        else:
            raise TypeError("shuffle takes a list, or an array of at least one dimension")

    def choice(
        self,
        a: ArrayLike,
        size: Shape | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """A sample of shape `size` along `axis` of `a`, or of `arange(a)`, with probabilities `p`.

        Without `replace` it sorts the whole population, and is shuffled whatever `shuffle` says.
        The stream is NumPy's only with both `p` and `replace`.

        >>> print(nd.random.default_rng(0).choice(3, 4, p=[0.0, 0.0, 1.0]))
        [2 2 2 2]
        """
        items, count = _population(a, axis)
        dims: list[Any] = [] if size is None else as_dims(size)
        wanted = math.prod(dims)
        _require_at_most(least(wanted, 1), count, "cannot take a sample from an empty population")
        weights: Any = None if p is None else _probabilities(p, count)
        if replace and weights is None:
            last = _as_operand(greatest(count - 1, 0))
            picks = draws.integers(self.state, 0, last, dims, INT64)
        elif replace:
            picks = draws.weighted_positions(self.state, weights, dims)
        else:
            complaint = "cannot take a larger sample than population when replace is False"
            _require_at_most(wanted, count, complaint)
            if weights is None:
                order = draws.permutation(self.state, count)
            else:
                is_short = (weights > 0).sum() < _as_operand(wanted)
                weights = refuse(is_short, weights, "fewer non-zero entries in p than size")
                order = draws.weighted_permutation(self.state, weights)
            picks = views.reshape(views.along(order, 0, (0, wanted, 1)), dims, copy=True)
        return picks if items is None else gathers.take(items, picks, axis)


def _require_at_most(a: Dim, b: Dim, complaint: str) -> None:
    if peek(a) > peek(b):
        raise ValueError(complaint)
    if (trace := _native.current_trace()) is not None:
        holds = trace.emit("arith.cmpi", [trace.index(a), trace.index(b)], predicate="sle")
        trace.check(holds, complaint)


def initial_state(seed: Any) -> Any:
    """On the host."""
    source = getattr(seed, "bit_generator", seed)
    if isinstance(source, np.random.BitGenerator) and not isinstance(source, np.random.PCG64):
        raise TypeError(f"only PCG64 runs on a device, not {type(source).__name__}")
    if not isinstance(source, np.random.PCG64):
        source = np.random.PCG64(
            _native.map_tree(seed, lambda x: x.pin() if isinstance(x, Number) else x)
        )
    return pcg.state_of(source)


def default_rng(seed: Any = None, *, device: Device | None = None) -> Generator:
    """A generator on `device`, in the state that NumPy's `default_rng(seed)` starts in.

    `seed` may also be a NumPy generator, whose state is copied, or one of ours, which is returned.
    PCG64 is the only bit generator.

    >>> nd.random.default_rng(42)
    Generator(PCG64)
    """
    if isinstance(seed, Generator):
        return seed
    return Generator(copies.asarray(initial_state(seed), device=device))
