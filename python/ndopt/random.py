"""Random numbers on a device, with NumPy's names. See docs/python.md.

>>> nd.random.default_rng(42).normal(size=(2, 3)).shape
(2, 3)
"""

import typing as _typing

import numpy as _np

from ._interop import missing as _missing
from ._random.generator import Generator, default_rng
from ._random.legacy import (
    choice,
    exponential,
    normal,
    permutation,
    rand,
    randint,
    randn,
    random,
    seed,
    shuffle,
    standard_normal,
    uniform,
)

random_sample = random

if not _typing.TYPE_CHECKING:

    def __getattr__(name):
        # Importing `numpy.random` is slow.
        if name == "RandomState":
            return _np.random.RandomState
        raise _missing.lacks(__name__, name, _np.random)


__all__ = [
    "Generator",
    "choice",
    "default_rng",
    "exponential",
    "normal",
    "permutation",
    "rand",
    "randint",
    "randn",
    "random",
    "random_sample",
    "seed",
    "shuffle",
    "standard_normal",
    "uniform",
]
